//! Mends what clients are known to send where nothing is lost, fills in defaults, and puts values
//! in their normal form. Whatever it cannot mend it leaves for the schema to refuse.

use std::{
    collections::{HashMap, HashSet},
    mem,
};

use mcp_contract::{
    Manifest,
    schema::{MAX_INTEGER, Validator, escape_pointer, whole},
};
use serde_json::Value;

use super::{
    expected::{Expectations, Expected, Field},
    faults::dotted,
};
use crate::{
    JsonObject,
    api::{Bytes, Error, Fault, Money, Result, Root, Time},
    base::numbers,
};

/// Nested `anyOf`s can take exponential time to tell apart, here and in the validator after.
const MAX_BRANCHES_TRIED: usize = 100_000;

/// JSON text inside JSON text would otherwise get past the parser's own limit.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Findings {
    pub faults: Vec<Fault>,
    pub handles: Vec<(String, String)>,
    pub dropped: Vec<String>,
    /// The pointer of each `anyOf` value, and the branch that it fits.
    pub branches: Vec<(String, usize)>,
    /// The digits of each number for which the values hold only a stand-in, by its pointer.
    pub exact: Vec<(String, String)>,
    pub secrets: Vec<String>,
}

pub(super) struct Mender<'a> {
    expectations: &'a Expectations,
    manifest: &'a Manifest,
    root: Option<&'a Root>,
    /// Whether the tool passes numbers on, and so takes integers of any width.
    takes_wide: bool,
    /// The pointers of the numbers that came as marked strings, which no client has rounded.
    marked: HashSet<String>,
    /// Each wide integer, and how many others came before it.
    wide: HashMap<i128, i64>,
    /// A JSON pointer to the value in hand.
    at: String,
    depth: usize,
    branches_tried: usize,
    found: Findings,
}

impl<'a> Mender<'a> {
    pub fn run(
        expectations: &'a Expectations,
        values: &mut Value,
        manifest: &'a Manifest,
        root: Option<&'a Root>,
        takes_wide: bool,
    ) -> Result<Findings> {
        let mut exact = Vec::new();
        numbers::approximate(values, &mut String::new(), &mut exact);
        let mut mender = Self {
            expectations,
            manifest,
            root,
            takes_wide,
            wide: HashMap::new(),
            marked: exact.iter().map(|(pointer, _)| pointer.clone()).collect(),
            at: String::new(),
            depth: 0,
            branches_tried: 0,
            found: Findings { exact, ..Findings::default() },
        };
        mender.mend(&expectations.root, values)?;
        Ok(mender.found)
    }

    fn mend(&mut self, expected: &Expected, value: &mut Value) -> Result<()> {
        match expected {
            Expected::Text { .. } | Expected::Json { .. } => {}
            Expected::Secret => self.found.secrets.push(self.at.clone()),
            Expected::Integer => self.integer(value),
            Expected::Number => {
                self.unquote(value, Value::is_number);
                *value = whole(value);
            }
            Expected::Boolean => self.unquote(value, Value::is_boolean),
            Expected::Array(item) => {
                self.unquote(value, Value::is_array);
                for (index, value) in value.as_array_mut().into_iter().flatten().enumerate() {
                    self.descend(&index.to_string(), item, value)?;
                }
            }
            Expected::Object { fields, rest } => {
                self.unquote(value, Value::is_object);
                if let Some(object) = value.as_object_mut() {
                    self.object(fields, rest.as_deref(), object)?;
                }
            }
            Expected::Nullable(_) if value.is_null() => {}
            Expected::Nullable(inner) => self.mend(inner, value)?,
            Expected::Reference(reference) => self.mend(self.expectations.resolve(reference), value)?,
            Expected::AnyOf(branches) => self.any_of(branches, value)?,
            Expected::Handle(entity) => self.handle(entity, value),
            Expected::Time => {
                self.normalise(value, |text| text.parse::<Time>().map(|it| it.to_string()).map_err(|it| it.to_string()))
            }
            Expected::Money(amounts) => self.normalise(value, |text| {
                let money = text.parse::<Money>().map_err(|error| error.to_string())?;
                amounts.check(money).map(|()| money.to_string())
            }),
            Expected::Bytes(most) => {
                if let Some(Err(reason)) = value.as_str().map(|text| Bytes::decode(text, *most)) {
                    self.fault(reason.to_string());
                }
            }
            Expected::Path => {
                let root = self.root.ok_or_else(|| Error::defect("the server was started without a root"))?;
                self.normalise(value, |path| root.admit(path).map_err(str::to_owned));
            }
        }
        Ok(())
    }

    fn descend(&mut self, name: &str, expected: &Expected, value: &mut Value) -> Result<()> {
        if self.depth == MAX_DEPTH {
            return Err(Error::invalid_argument(dotted(&self.at), format!("arguments nest at most {MAX_DEPTH} deep")));
        }
        let parent = self.at.len();
        self.at.push('/');
        self.at.push_str(&escape_pointer(name));
        self.depth += 1;
        self.mend(expected, value)?;
        self.depth -= 1;
        self.at.truncate(parent);
        Ok(())
    }

    fn object(&mut self, fields: &[Field], rest: Option<&Expected>, object: &mut JsonObject) -> Result<()> {
        for Field { name, expected, required, default } in fields {
            let is_absent =
                !required && object.get(name).is_some_and(|it| self.expectations.means_absent(expected, it));
            // An object says outright that it stands for nothing.
            if is_absent && object.shift_remove(name).is_some_and(|value| !value.is_object()) {
                self.found.dropped.push(dotted(&format!("{}/{}", self.at, escape_pointer(name))));
            }
            if let Some(default) = default {
                object.entry(name).or_insert_with(|| default.clone());
            }
            if let Some(value) = object.get_mut(name) {
                self.descend(name, expected, value)?;
            }
        }
        let Some(rest) = rest else { return Ok(()) };
        for (name, value) in object.iter_mut().filter(|(name, _)| !fields.iter().any(|field| field.name == **name)) {
            self.descend(name, rest, value)?;
        }
        Ok(())
    }

    /// A branch that fits as sent wins over an earlier one that would need mending.
    fn any_of(&mut self, branches: &[(Expected, Validator)], value: &mut Value) -> Result<()> {
        let mut near_miss = None;
        let mut mended = None;
        for (index, (expected, validator)) in branches.iter().enumerate() {
            self.branches_tried += 1;
            if self.branches_tried > MAX_BRANCHES_TRIED {
                return Err(Error::invalid_argument(dotted(&self.at), "there are too many alternatives to check"));
            }
            let (outer, mut trial) = (mem::take(&mut self.found), value.clone());
            self.mend(expected, &mut trial)?;
            let found = mem::replace(&mut self.found, outer);
            if !validator.is_valid(&trial) {
                // Left as sent, it would pass the schema with none of its handles or paths checked.
                if validator.is_valid(value) {
                    near_miss.get_or_insert(vec![Fault::new(dotted(&self.at), "in its normal form this is not valid")]);
                }
                continue;
            }
            if !found.faults.is_empty() {
                near_miss.get_or_insert(found.faults);
            } else if validator.is_valid(value) {
                mended = Some((index, trial, found));
                break;
            } else {
                mended.get_or_insert((index, trial, found));
            }
        }
        let Some((index, trial, found)) = mended else {
            self.found.faults.extend(near_miss.into_iter().flatten());
            return Ok(());
        };
        *value = trial;
        self.found.handles.extend(found.handles);
        self.found.dropped.extend(found.dropped);
        self.found.exact.extend(found.exact);
        self.found.secrets.extend(found.secrets);
        self.found.branches.extend(found.branches);
        self.found.branches.push((self.at.clone(), index));
        Ok(())
    }

    fn integer(&mut self, value: &mut Value) {
        let is_unrounded = value.is_string() || self.marked.contains(&self.at);
        self.unquote(value, Value::is_number);
        *value = whole(value);
        let Some(wide) = numbers::wide(value).filter(|_| self.takes_wide) else { return };
        // JavaScript prints the shortest digits that give its double, so other digits have not been through one.
        if !is_unrounded && [format!("{}", wide as f64), format!("{:.0}", wide as f64)].contains(&wide.to_string()) {
            self.fault("a host may have rounded this number, so send its digits as a string".to_owned());
        }
        self.found.exact.push((self.at.clone(), wide.to_string()));
        // The stand-in lies beyond any bound that a spec would state, and differs from those of other integers.
        let count = self.wide.len() as i64;
        *value = ((MAX_INTEGER - *self.wide.entry(wide).or_insert(count)) * wide.signum() as i64).into();
    }

    /// Replaces JSON text with what it spells, if that is what is wanted.
    fn unquote(&mut self, value: &mut Value, is_wanted: fn(&Value) -> bool) {
        let Some(mut spelt) = value.as_str().and_then(|text| numbers::parse(text).ok()) else { return };
        let mut exact = Vec::new();
        numbers::approximate(&mut spelt, &mut self.at, &mut exact);
        if is_wanted(&spelt) {
            *value = spelt;
            self.found.exact.extend(exact);
        }
    }

    fn handle(&mut self, entity: &str, value: &Value) {
        let Some(handle) = value.as_str() else { return };
        let facts = self.manifest.entities.get(entity);
        match facts.and_then(|facts| facts.prefix.as_ref()) {
            Some(prefix) if !handle.starts_with(&format!("{prefix}_")) => {
                let source = facts.and_then(|facts| facts.find.as_ref()).map(|find| format!("; {find} returns them"));
                self.fault(format!("{entity} handles begin with `{prefix}_`{}", source.unwrap_or_default()));
            }
            _ => self.found.handles.push((entity.to_owned(), handle.to_owned())),
        }
    }

    fn normalise(&mut self, value: &mut Value, normal_form: impl Fn(&str) -> Result<String, String>) {
        match value.as_str().map(normal_form) {
            Some(Ok(normal)) => *value = normal.into(),
            Some(Err(reason)) => self.fault(reason),
            None => {}
        }
    }

    fn fault(&mut self, reason: String) {
        self.found.faults.push(Fault::new(dotted(&self.at), reason));
    }
}
