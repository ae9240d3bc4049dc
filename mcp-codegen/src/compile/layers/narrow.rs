//! An imported type, with only the fields that an allow-list names.

use serde_json::json;

use super::{
    Joiner,
    lists::{Entry, TYPE_KEYS, others, unlisted},
    machine::{Found, OTHERS, fields, is_required, member, type_name},
};
use crate::compile::{
    resolve::MAX_DEPTH,
    source::Span,
    yaml::{Node, Yaml},
};

/// What a field keeps when a person gives it another type.
pub const KEPT_KEYS: [&str; 6] = ["optional", "nullable", "default", "description", "from", "rust_name"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Input,
    Output,
}

pub struct Pick<'a> {
    /// `None` takes every field.
    pub lists: Option<Vec<&'a Node>>,
    pub side: Side,
    /// Where a name that is missing belongs.
    pub span: Span,
}

impl<'a> Joiner<'a> {
    pub(super) fn narrow(&mut self, ty: &'a Node, pick: &Pick<'a>) -> Node {
        if self.depth > 4 * MAX_DEPTH {
            self.diagnostics.error("too-large", pick.span, "this nests too deep");
            return Node::word(pick.span, "json");
        }
        self.depth += 1;
        let mut narrowed = Node::map(ty.span);
        let own = ty.spelt_out("type");
        *narrowed.entries_mut() = own.entries().iter().filter(|(key, _)| **key != super::SECRET).cloned().collect();
        if let Some((name, named)) = self.machine.named(ty) {
            narrowed.set("type", Node::word(pick.span, self.named_type(name, named, pick)));
        } else if let Some(branches) = ty.get("anyOf") {
            self.union(&mut narrowed, branches.items(), pick);
        } else if let Some(inner) = member(ty) {
            let key = if ty.get("items").is_some() { "items" } else { "additionalProperties" };
            narrowed.set(key, self.narrow(inner, pick));
        } else if ty.get("properties").is_some() {
            let mut listed = self.select(ty, pick);
            // One list serves all the branches of a union, so its order is none of theirs.
            let place = |name: &str, field: &Node| {
                fields(ty).position(|(own, _)| own == name || Some(own) == field.text_of("from"))
            };
            listed.entries_mut().sort_by_cached_key(|(name, field)| place(name, field).unwrap_or(usize::MAX));
            narrowed.remove("additionalProperties");
            listed.remove(OTHERS).into_iter().for_each(|others| narrowed.set("additionalProperties", others));
            narrowed.set("properties", listed);
        }
        self.depth -= 1;
        narrowed.shortened("type")
    }

    fn named_type(&mut self, name: &'a str, ty: &'a Node, pick: &Pick<'a>) -> String {
        // The list of a union says of each branch what that type's own list says, and the two then share one type.
        let objects = self.machine.objects(ty);
        let entries = pick.lists.as_ref().filter(|_| !objects.is_empty()).map(|lists| self.entries(lists));
        let applies = |entry: &&Entry<'a>| {
            entry.is_of_header()
                || entry.source() == OTHERS && self.machine.is_open(ty)
                || objects.iter().any(|it| !self.machine.find(it, entry.source()).is_empty())
        };
        let said = entries.map(|entries| entries.iter().filter(applies).map(Entry::content).collect());
        let key = (name, said, pick.side, self.is_lenient);
        self.types.begin(&key).unwrap_or_else(|| {
            let narrowed = self.narrow(ty, pick);
            self.types.finish(key, narrowed)
        })
    }

    /// A branch is left out if it needs an argument which is not listed, or would let through a field which is not.
    fn union(&mut self, union: &mut Node, branches: &'a [Node], pick: &Pick<'a>) {
        let entries = pick.lists.as_ref().map(|lists| self.entries(lists));
        let is_closed = entries.as_ref().is_some_and(|listed| !listed.is_empty() && others(listed).is_none());
        let is_listed = |branch: &&Node| !is_closed || self.machine.has_fields(branch) || !self.machine.is_open(branch);
        let (branches, entries) = (branches.iter().filter(is_listed), entries.filter(|_| pick.side == Side::Input));
        let is_usable = |branch: &&'a Node| {
            let is_whole = |form: &&Node| entries.as_ref().is_none_or(|listed| missing(form, listed).next().is_none());
            self.machine.forms(branch).iter().any(is_whole)
        };
        let usable: Vec<_> = branches.clone().filter(is_usable).collect();
        let usable = if usable.is_empty() { branches.collect() } else { usable };
        let mut narrowed: Vec<_> = usable.into_iter().map(|branch| self.narrow(branch, pick)).collect();
        if narrowed.len() > 1 {
            return union.set("anyOf", union.span.on(Yaml::List(narrowed)));
        }
        ["anyOf", "tag"].iter().for_each(|key| _ = union.remove(key));
        let sole = narrowed.pop().map(|sole| sole.spelt_out("type"));
        sole.iter().flat_map(Node::entries).for_each(|entry| union.replace(entry));
    }

    /// The listed fields of `holder`, by name. Names that it lacks are reported elsewhere, since another branch may have them.
    pub(super) fn select(&mut self, holder: &'a Node, pick: &Pick<'a>) -> Node {
        let mut selected = Node::map(pick.span);
        let Some(lists) = &pick.lists else {
            for (name, field) in fields(holder) {
                selected.entries_mut().push((field.span.on(name.to_owned()), self.narrow(field, pick)));
            }
            return selected;
        };
        let mut entries = self.entries(lists);
        let span = lists.first().map_or(pick.span, |list| list.span);
        let needed: Vec<_> = missing(holder, &entries).filter(|_| pick.side == Side::Input).collect();
        if unlisted(holder, &entries).is_some() {
            entries.retain(|entry| entry.source() != OTHERS);
        }
        // In a result, a constant tells the branches of a union apart, and reveals nothing.
        let is_tag = |field: &Node| pick.side == Side::Output && field.get("const").is_some() && is_required(field);
        let tags =
            fields(holder).filter(|(name, field)| is_tag(field) && entries.iter().all(|it| it.source() != *name));
        entries.extend(tags.map(|(name, _)| Entry::bare(span.on(name.to_owned()))).collect::<Vec<_>>());
        entries.extend(needed.into_iter().map(|name| self.required(name, span)));
        for entry in entries {
            // A bare name that is meant for another branch must not open this one to any value.
            let is_meant = !entry.lists.is_empty() || entry.has_type() || self.machine.lists(holder, entry.source());
            let found = self.machine.find(holder, entry.source()).first().copied();
            let found = found.filter(|found| is_meant || !self.machine.is_open(found.field));
            let field = match found {
                _ if entry.is_of_header() => {
                    Some(self.decided(Node::of(span, &json!({"type": "string"})), &entry, true))
                }
                found => found.and_then(|found| self.field(&entry, found, pick.side)),
            };
            let Some(mut field) = field.map(|field| field.spelt_out("type")) else { continue };
            // A listed field may have a place of its own already.
            if !self.machine.lists(holder, entry.source()) {
                field.remove("from");
            }
            if let Some(from) = entry.from.filter(|_| entry.source() != *entry.name && field.get("from").is_none()) {
                field.set("from", from.clone());
            }
            selected.entries_mut().push((entry.name, field.shortened("type")));
        }
        selected
    }

    /// An unreviewed tool takes it all the same.
    pub(super) fn required(&mut self, name: &str, span: Span) -> Entry<'a> {
        let help = "list it under `input`, or give an argument its value under `fixed`";
        self.lost(span, format!("the API requires `{name}`"), false).help(help);
        Entry::bare(span.on(name.to_owned()))
    }

    /// `None` for a field whose own fields can no longer be told apart.
    pub(super) fn field(&mut self, entry: &Entry<'a>, found: Found<'a>, side: Side) -> Option<Node> {
        let is_same = entry.key("type").is_some_and(|it| it.text() == type_name(found.field));
        let is_built_in = is_same && self.machine.named(found.field).is_none();
        let has_shape = TYPE_KEYS[1..].iter().any(|key| entry.key(key).is_some());
        let field = if entry.has_type() && (!is_built_in || has_shape) {
            let mut kept = found.field.spelt_out("type");
            kept.entries_mut().retain(|(key, _)| KEPT_KEYS.contains(&key.as_str()));
            kept
        } else if !entry.lists.is_empty() && !self.machine.has_fields(found.field) {
            // A union has this field in another form too, or else the API has changed.
            (!self.machine.is_open(found.field) || others(&self.entries(&entry.lists)).is_some()).then_some(())?;
            self.narrow(found.field, &Pick { lists: None, side, span: entry.name.span })
        } else {
            self.narrow(found.field, &Pick { lists: Some(entry.lists.clone()), side, span: entry.name.span })
        };
        Some(self.decided(field, entry, found.is_uncertain))
    }

    /// With the person's keys in place of the imported ones.
    pub(super) fn decided(&self, field: Node, entry: &Entry<'a>, may_lack: bool) -> Node {
        let mut field = field.spelt_out("type");
        field.span = entry.name.span;
        if may_lack && field.get("default").is_none() {
            field.set("optional", Node::of(field.span, &true.into()));
        }
        if entry.source() != *entry.name {
            field.remove("rust_name");
        }
        if entry.key("default").is_some_and(|default| !default.is_null()) {
            field.remove("optional");
        }
        entry.keys.iter().for_each(|key| field.replace(key));
        field.entries_mut().sort_by_key(|(key, _)| !TYPE_KEYS[..3].contains(&key.as_str()));
        field.shortened("type")
    }
}

/// The required fields that no entry names.
fn missing<'n>(object: &'n Node, entries: &[Entry<'_>]) -> impl Iterator<Item = &'n str> {
    let is_listed = |name: &str| name == OTHERS || entries.iter().any(|entry| entry.source() == name);
    fields(object).filter(move |(name, it)| is_required(it) && !is_listed(name)).map(|(name, _)| name)
}
