//! A JSON Schema as the values that it admits, however it is spelt: a choice of branches, each of
//! one JSON type.

use std::collections::BTreeMap;

use mcp_contract::{
    JsonObject,
    schema::{target, validator},
};
use serde_json::Value;

/// A keyword of our own, which says what the runtime makes of a value.
pub const MARK: &str = "x-mcp-codegen-kind";

/// Another, which says where untrusted text is cut.
pub const CUT: &str = "x-mcp-codegen-cut";

/// Two more, which say what `bytes` may hold.
pub const MAX_BYTES: &str = "maxBytes";
pub const MEDIA_TYPE: &str = "mediaType";

/// And the currency of an amount.
pub const CURRENCY: &str = "currency";

/// The keywords that constrain a string or a number.
pub const SCALAR: [&str; 11] = [
    "enum",
    "const",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
];

const MAX_ALTERNATIVES: usize = 1024;
const MAX_HOPS: usize = 32;

#[derive(Clone)]
pub struct Admitted<'a> {
    /// All of them hold.
    pub parts: Vec<&'a Value>,
    pub root: &'a Value,
}

#[derive(Clone)]
pub struct Branch<'a> {
    pub kind: Kind,
    /// All of them hold. Their unions and references are taken apart already.
    pub parts: Vec<&'a JsonObject>,
    /// Those that could not be.
    pub unresolved: Vec<(&'static str, &'a Value)>,
    pub root: &'a Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
    Null,
}

#[derive(Clone, Default)]
struct Alternative<'a> {
    parts: Vec<&'a JsonObject>,
    unresolved: Vec<(&'static str, &'a Value)>,
}

impl Kind {
    const ALL: [Self; 7] =
        [Self::String, Self::Number, Self::Integer, Self::Boolean, Self::Array, Self::Object, Self::Null];

    pub fn word(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Array => "array",
            Self::Object => "object",
            Self::Null => "null",
        }
    }

    pub fn covers(self, other: Self) -> bool {
        self == other || (self, other) == (Self::Number, Self::Integer)
    }

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => Self::Integer,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    fn is_allowed_by(self, part: &JsonObject) -> bool {
        let names = |name: &Value| Self::ALL.iter().any(|kind| name == kind.word() && kind.covers(self));
        let lists = |value: &Value| self.covers(Self::of(value));
        let is_typed = match part.get("type") {
            Some(Value::Array(kinds)) => kinds.iter().any(names),
            Some(kind) => names(kind) || (self == Self::Null && part.get("nullable").is_some_and(|it| it == true)),
            None => true,
        };
        is_typed && listed(part).is_none_or(|values| values.iter().any(lists))
    }
}

fn listed(part: &JsonObject) -> Option<&[Value]> {
    part.get("const").map(std::slice::from_ref).or(part.get("enum").and_then(Value::as_array).map(Vec::as_slice))
}

impl<'a> Admitted<'a> {
    pub fn of(root: &'a Value) -> Self {
        Self { parts: vec![root], root }
    }

    pub fn branches(&self) -> Vec<Branch<'a>> {
        let (mut branches, mut fuel) = (Vec::new(), MAX_ALTERNATIVES * MAX_HOPS);
        let start = vec![Alternative::default()];
        let all = self.parts.iter().fold(start, |all, part| self.and(all, part, MAX_HOPS, &mut fuel));
        for Alternative { parts, unresolved } in all {
            let allows = |kind: Kind| parts.iter().all(|part| kind.is_allowed_by(part));
            let kinds =
                Kind::ALL.into_iter().filter(|&kind| allows(kind) && !(kind == Kind::Integer && allows(Kind::Number)));
            let branch = |kind| Branch { kind, parts: parts.clone(), unresolved: unresolved.clone(), root: self.root };
            branches.extend(kinds.map(branch));
        }
        branches
    }

    /// The ways in which a value can meet one of `all`, and `schema` too.
    fn and(
        &self,
        mut all: Vec<Alternative<'a>>,
        schema: &'a Value,
        hops: usize,
        fuel: &mut usize,
    ) -> Vec<Alternative<'a>> {
        let Some(keywords) = schema.as_object() else { return if *schema == false { Vec::new() } else { all } };
        *fuel = fuel.saturating_sub(all.len().max(1));
        all.iter_mut().for_each(|alternative| alternative.parts.push(keywords));
        for keyword in ["$ref", "allOf", "anyOf", "oneOf"] {
            let Some(value) = keywords.get(keyword) else { continue };
            let target = value.as_str().and_then(|reference| target(reference, self.root));
            let can_go_on = hops > 0 && *fuel > 0;
            all = match (keyword, target, value.as_array()) {
                ("$ref", Some(target), _) if can_go_on => self.and(all, target, hops - 1, fuel),
                ("allOf", _, Some(parts)) if can_go_on => {
                    parts.iter().fold(all, |all, part| self.and(all, part, hops - 1, fuel))
                }
                (_, _, Some(choices))
                    if can_go_on && keyword != "$ref" && all.len() * choices.len() <= MAX_ALTERNATIVES =>
                {
                    let each: Vec<_> =
                        choices.iter().map(|choice| self.and(all.clone(), choice, hops - 1, fuel)).collect();
                    let overlaps = keyword == "oneOf" && !are_disjoint(&each);
                    let mut all = each.concat();
                    all.iter_mut()
                        .for_each(|alternative| alternative.unresolved.extend(overlaps.then_some((keyword, value))));
                    all
                }
                _ => {
                    all.iter_mut().for_each(|alternative| alternative.unresolved.push((keyword, value)));
                    all
                }
            };
        }
        all
    }

    /// A keyword that admits every value, such as `description`.
    pub fn note(&self, keyword: &str) -> Option<&'a Value> {
        let through_reference = |part: &&'a Value| target(part["$ref"].as_str()?, self.root)?.get(keyword);
        self.parts.iter().find_map(|part| part.get(keyword)).or_else(|| self.parts.iter().find_map(through_reference))
    }
}

/// Whether a `oneOf` says no more than an `anyOf`: its choices differ in type, in value or in a tag.
fn are_disjoint(choices: &[Vec<Alternative<'_>>]) -> bool {
    let differ = |a: &JsonObject, b: &JsonObject| {
        listed(a).zip(listed(b)).is_some_and(|(a, b)| a.iter().all(|value| value.is_string() && !b.contains(value)))
    };
    let tags_differ = |a: &JsonObject, b: &JsonObject| {
        let required = a.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        required.into_iter().any(|name| {
            let [a, b] = [a, b].map(|part| part.get("properties")?.get(name)?.as_object());
            a.zip(b).is_some_and(|(a, b)| differ(a, b))
        })
    };
    let exclude = |a: &Alternative<'_>, b: &Alternative<'_>| {
        let mut pairs = a.parts.iter().flat_map(|a| b.parts.iter().map(move |b| (*a, *b)));
        let shared: Vec<_> = Kind::ALL
            .into_iter()
            .filter(|kind| a.parts.iter().chain(&b.parts).all(|part| kind.is_allowed_by(part)))
            .collect();
        shared.is_empty() || pairs.any(|(a, b)| differ(a, b) || (shared == [Kind::Object] && tags_differ(a, b)))
    };
    let earlier = |index: usize| choices[..index].iter().flatten();
    choices.iter().enumerate().all(|(index, choice)| choice.iter().all(|a| earlier(index).all(|b| exclude(a, b))))
}

impl<'a> Branch<'a> {
    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    pub fn mark(&self) -> Option<&'a str> {
        self.all(MARK).find_map(Value::as_str)
    }

    /// Every value that it admits, if they can be listed.
    pub fn values(&self) -> Option<Vec<Value>> {
        let values = match self.kind {
            Kind::Null => &[Value::Null],
            Kind::Boolean => &[Value::Bool(true), Value::Bool(false)][..],
            Kind::Array | Kind::Object => return None,
            _ => self.parts.iter().find_map(|part| listed(part))?,
        };
        let mut values = values.to_vec();
        values.retain(self.admits());
        Some(values)
    }

    /// For scalars. What `unread` names is not heeded.
    pub fn admits(&self) -> impl Fn(&Value) -> bool + use<'_> {
        let own = |part: &&JsonObject| {
            SCALAR.iter().filter_map(|keyword| Some((*keyword, part.get(*keyword)?.clone()))).collect::<Value>()
        };
        let validators: Vec<_> = self.parts.iter().map(own).filter_map(|schema| validator(schema).ok()).collect();
        move |value| self.kind.covers(Kind::of(value)) && validators.iter().all(|validator| validator.is_valid(value))
    }

    pub fn items(&self) -> Admitted<'a> {
        Admitted { parts: self.all("items").filter(|items| !items.is_array()).collect(), root: self.root }
    }

    /// What holds for a key that no part lists.
    pub fn rest(&self) -> Admitted<'a> {
        Admitted { parts: self.all("additionalProperties").collect(), root: self.root }
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.all("required").filter_map(Value::as_array).flatten().filter_map(Value::as_str)
    }

    pub fn fields(&self) -> BTreeMap<&'a str, Admitted<'a>> {
        let listed = self.all("properties").filter_map(Value::as_object).flat_map(JsonObject::keys).map(String::as_str);
        listed.chain(self.required()).map(|name| (name, self.field(name))).collect()
    }

    pub fn field(&self, name: &str) -> Admitted<'a> {
        let of_part = |part: &&'a JsonObject| {
            part.get("properties").and_then(|fields| fields.get(name)).or(part.get("additionalProperties"))
        };
        Admitted { parts: self.parts.iter().filter_map(of_part).collect(), root: self.root }
    }
}
