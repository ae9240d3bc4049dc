//! How far the links between an API's types are followed.
//!
//! In a large API every type reaches every other. Each is therefore taken as deep as fits a budget, and a link past that
//! depth is cut. The depth belongs to the type and not to a tool, so that tools which share a type still share it.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use mcp_contract::schema::{references, target};
use serde_json::{Value, json};

use super::{
    named::{Named, children},
    operation::{Operation, entries},
    simplify::Simplifier,
};
use crate::import::{
    Purpose, dialect,
    schema::{NOTES, Side},
};

/// Budgets count schemas: one for each field, item and branch. An argument that is cut goes unchecked, so inputs get more.
const RESULT_BUDGET: usize = 200;
const WIDE_BUDGET: usize = 8000;
/// A type of at most this size is never cut. One that would be left so small is an envelope, and is taken deeper.
const SMALL: usize = 24;
const MAX_LINKS: usize = 4;
const MAX_LEVELS: usize = 20;
const MAX_STEM: usize = 48;

/// A part is a linked object without an `id`. No other call can fetch it, so it is worth more room.
const PARTS_BUDGET: usize = 2000;

/// How many more links may be followed to a record, and to a part.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Depth {
    records: usize,
    parts: usize,
}

/// The depth at which nothing is cut.
const WHOLE: Depth = Depth::even(usize::MAX);

impl Depth {
    const fn even(links: usize) -> Self {
        Self { records: links, parts: links }
    }

    fn further(self) -> Self {
        Self { records: self.records.saturating_sub(1), parts: self.parts - 1 }
    }
}

type Key = (String, Side);

pub struct Views<'a> {
    pub purpose: Purpose,
    document: &'a Value,
    /// The references that some response reaches.
    in_responses: HashSet<&'a str>,
    /// By side.
    named: [Named<'a>; 2],
    sizes: HashMap<(Key, Depth), Size>,
    /// The reference into `definitions` for each type at each depth.
    defined: HashMap<(Key, Depth), String>,
    definitions: Value,
}

#[derive(Clone, Copy)]
struct Size {
    nodes: usize,
    is_cut: bool,
}

impl<'a> Views<'a> {
    pub fn new(document: &'a Value, operations: &[Operation<'a>], purpose: Purpose) -> Self {
        let responses = operations.iter().flat_map(|it| it.responses("2")).map(|(_, response)| response);
        let in_responses = references(responses, |reference| target(reference, document)).into_keys().collect();
        let named = [Side::Input, Side::Output].map(|side| Named::new(Simplifier::new(document, purpose, side)));
        let (sizes, defined) = Default::default();
        Self { purpose, document, in_responses, named, sizes, defined, definitions: json!({"$defs": {}}) }
    }

    /// What the references in a view point into.
    pub fn definitions(&self) -> &Value {
        &self.definitions
    }

    pub fn simplifier(&self, side: Side) -> Simplifier<'a> {
        Simplifier::new(self.document, self.purpose, side)
    }

    /// A simplified schema, with its links cut to fit.
    pub fn view(&mut self, schema: &Value, side: Side) -> Value {
        let limit = self.limit(side);
        let mut depths = [(WHOLE, limit.max(self.parts_budget(side) + SMALL))]
            .into_iter()
            .chain((1..=MAX_LINKS).rev().map(|it| (Depth::even(it), limit)));
        let depth = depths.find(|(depth, limit)| self.size(schema, side, *depth, true).nodes <= *limit);
        self.cut(schema, side, depth.map_or(Depth::even(1), |(depth, _)| depth), true).unwrap_or_else(nothing)
    }

    /// A view, with a reference at its top replaced by what it points to.
    pub fn opened(&self, view: &Value) -> Value {
        dialect::inline(view, &self.definitions).into()
    }

    fn budget(&self, side: Side) -> usize {
        if side == Side::Output && self.purpose != Purpose::Comparison { RESULT_BUDGET } else { WIDE_BUDGET }
    }

    fn parts_budget(&self, side: Side) -> usize {
        PARTS_BUDGET.max(self.budget(side)).min(WIDE_BUDGET - SMALL)
    }

    /// The budget of a whole result or input.
    fn limit(&self, side: Side) -> usize {
        (2 * self.budget(side)).min(WIDE_BUDGET)
    }

    fn named(&mut self, reference: &str, side: Side) -> Option<Rc<Value>> {
        self.named[side as usize].get(reference)
    }

    /// `None` if it is past the budget.
    fn whole_size(&mut self, reference: &str, side: Side) -> Option<usize> {
        let extent = self.named[side as usize].extent(reference);
        (extent.nodes <= self.budget(side) && extent.levels <= MAX_LEVELS).then_some(extent.nodes)
    }

    /// The depth of a type that a tool names itself.
    fn own_depth(&mut self, reference: &str, side: Side) -> Depth {
        if self.whole_size(reference, side).is_some() {
            return WHOLE;
        }
        let (budget, mut depth) = (self.budget(side), Depth::even(0));
        while depth.records < MAX_LINKS
            && (self.size_of(reference, side, depth).nodes <= SMALL
                || self.size_of(reference, side, Depth::even(depth.records + 1)).nodes <= budget)
        {
            depth = Depth::even(depth.records + 1);
        }
        while depth.parts < MAX_LINKS {
            let deeper = Depth { parts: depth.parts + 1, ..depth };
            let [now, then] = [depth, deeper].map(|depth| self.size_of(reference, side, depth).nodes);
            if then == now || then > self.parts_budget(side) {
                break;
            }
            depth = deeper;
        }
        if self.size_of(reference, side, depth).is_cut { depth } else { WHOLE }
    }

    /// The depth of the type behind a link. `None` if the link is cut.
    fn behind(&mut self, reference: &str, side: Side, depth: Depth, is_root: bool) -> Option<Depth> {
        let is_small = self.whole_size(reference, side).is_some_and(|size| size <= SMALL);
        let is_record = self.stub(&Value::Null, reference, side).is_some();
        match is_root.then(|| self.own_depth(reference, side)) {
            _ if is_small => Some(WHOLE),
            own if depth == WHOLE => own.or(Some(WHOLE)),
            _ if depth.parts == 0 || is_record && depth.records == 0 => None,
            Some(own) if own.parts < depth.parts => Some(own),
            _ => Some(if self.size_of(reference, side, depth.further()).is_cut { depth.further() } else { WHOLE }),
        }
    }

    fn size_of(&mut self, reference: &str, side: Side, depth: Depth) -> Size {
        let key = ((reference.to_owned(), side), depth);
        if !self.sizes.contains_key(&key) {
            let size = match (self.whole_size(reference, side), self.named(reference, side)) {
                (Some(nodes), _) if depth == WHOLE => Size { nodes, is_cut: false },
                // Only a type of which nothing is cut at some depth comes here as whole.
                (_, Some(target)) => self.size(&target, side, depth.min(Depth::even(MAX_LINKS)), false),
                (_, None) => Size { nodes: 1, is_cut: false },
            };
            self.sizes.insert(key.clone(), size);
        }
        self.sizes[&key]
    }

    fn size(&mut self, schema: &Value, side: Side, depth: Depth, is_root: bool) -> Size {
        if let Some(reference) = schema["$ref"].as_str() {
            let behind = self.behind(reference, side, depth, is_root);
            return behind.map_or(Size { nodes: 1, is_cut: true }, |depth| self.size_of(reference, side, depth));
        }
        children(schema).fold(Size { nodes: 1, is_cut: false }, |sum, child| {
            let size = self.size(child, side, depth, is_root);
            Size { nodes: sum.nodes.saturating_add(size.nodes), is_cut: sum.is_cut || size.is_cut }
        })
    }

    /// `None` if nothing of it is left.
    fn cut(&mut self, schema: &Value, side: Side, depth: Depth, is_root: bool) -> Option<Value> {
        let (mut view, mut lost) = (json!({}), Vec::new());
        for (keyword, value) in entries(schema) {
            let mut inner = |schema: &Value| self.cut(schema, side, depth, is_root);
            view[keyword] = match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => match self.behind(reference, side, depth, is_root) {
                    Some(depth) => self.define(reference, side, depth).into(),
                    None => return self.stub(schema, reference, side),
                },
                ("properties", Value::Object(fields)) => {
                    let kept = fields.iter().filter_map(|(name, field)| match inner(field) {
                        None => {
                            lost.push(name);
                            None
                        }
                        field => Some((name.clone(), field?)),
                    });
                    Some(kept.collect::<Value>()).filter(|kept| *kept != json!({}) || fields.is_empty())?
                }
                ("anyOf", Value::Array(branches)) => {
                    let (branches, mut distinct) = (branches.iter().map(inner).collect::<Vec<_>>(), Vec::new());
                    branches.iter().find(|branch| branch.is_some())?;
                    for branch in branches.into_iter().map(|branch| branch.unwrap_or_else(nothing)) {
                        distinct.extend((!distinct.contains(&branch)).then_some(branch));
                    }
                    distinct.into()
                }
                ("items" | "additionalProperties", Value::Object(_)) => inner(value)?,
                _ => value.clone(),
            };
        }
        for name in lost {
            view[NOTES][format!(".{name}")] =
                "left out of results, since it leads too far from what was asked for".into();
            view.get_mut("required")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|required| required.retain(|it| it != name));
        }
        Some(view)
    }

    /// What stands for a link that is cut.
    fn stub(&mut self, link: &Value, reference: &str, side: Side) -> Option<Value> {
        let mut stub = match side {
            Side::Input => json!({NOTES: {"": "is too large to list, so it takes any JSON"}}),
            Side::Output => {
                let target = self.named(reference, side)?;
                let kind =
                    target["properties"]["id"].get("type").filter(|kind| *kind == "string" || *kind == "integer")?;
                json!({"type": "object", "properties": {"id": {"type": kind}}, NOTES: {"": "results show only its `id`"}})
            }
        };
        entries(link)
            .filter(|(keyword, _)| *keyword != "$ref")
            .for_each(|(keyword, value)| stub[keyword] = value.clone());
        Some(stub)
    }

    fn define(&mut self, reference: &str, side: Side, depth: Depth) -> String {
        let Some(target) = self.named(reference, side) else { return reference.to_owned() };
        // An object is never shared between the sides, or a field that a caller may newly send would also be shown.
        let is_in_both = side == Side::Input && self.in_responses.contains(reference);
        if is_in_both && target.get("enum").is_some() && self.named(reference, Side::Output).as_ref() == Some(&target) {
            return self.define(reference, Side::Output, WHOLE);
        }
        let key = ((reference.to_owned(), side), depth);
        if let Some(defined) = self.defined.get(&key) {
            return defined.clone();
        }
        let extent = match depth {
            _ if depth == self.own_depth(reference, side) => String::new(),
            WHOLE => " whole".to_owned(),
            Depth { parts: 0, .. } => " brief".to_owned(),
            Depth { parts, .. } => format!(" depth {parts}"),
        };
        let stem =
            reference.rsplit('/').next().unwrap_or_default().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        // A long name tells most at its end.
        let starts = [0].into_iter().chain(stem.match_indices('_').map(|(at, _)| at + 1));
        let stem = starts.map(|at| &stem[at..]).find(|rest| rest.len() <= MAX_STEM).unwrap_or(&stem);
        let name = format!("{stem}{}{extent}", if is_in_both { " input" } else { "" }).replace(' ', "_");
        let number = self.defined.len().to_string();
        let defined = format!("#/$defs/{number}/{name}");
        self.defined.insert(key, defined.clone());
        self.definitions["$defs"][number][name] = self.cut(&target, side, depth, false).unwrap_or_else(nothing);
        defined
    }
}

/// An object that shows none of its fields.
fn nothing() -> Value {
    json!({"type": "object", "additionalProperties": false, NOTES: {"": "results show none of its fields, which lead too far"}})
}
