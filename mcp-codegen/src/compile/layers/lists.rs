//! Allow-lists: the arguments that a tool takes, and the fields that it shows.

use std::collections::BTreeSet;

use mcp_contract::HEADER_PLACE;
use serde_json::json;

use super::{
    Joiner,
    machine::{Found, OTHERS, fields, type_name},
};
use crate::compile::{
    source::{At, Span},
    yaml::{Node, Yaml},
};

/// These keys give a field a type of the person's own.
pub const TYPE_KEYS: [&str; 7] = ["type", "enum", "handle", "anyOf", "schema", "items", "properties"];

/// One name of an allow-list, with all that is said of it.
#[derive(Clone)]
pub struct Entry<'a> {
    pub name: At<String>,
    pub from: Option<&'a Node>,
    /// The allow-lists for its own fields. A field of a union may have one for each branch.
    pub lists: Vec<&'a Node>,
    /// The keys of a field, which replace the imported ones.
    pub keys: Vec<(At<String>, Node)>,
}

impl Entry<'_> {
    pub fn bare(name: At<String>) -> Self {
        Self { name, from: None, lists: Vec::new(), keys: Vec::new() }
    }

    /// What the API calls it.
    pub fn source(&self) -> &str {
        self.from.and_then(Node::text).unwrap_or(&self.name)
    }

    pub fn span(&self) -> Span {
        self.from.map_or(self.name.span, |from| from.span)
    }

    pub fn key(&self, key: &str) -> Option<&Node> {
        self.keys.iter().find(|(name, _)| **name == key).map(|(_, value)| value)
    }

    pub fn has_type(&self) -> bool {
        TYPE_KEYS.iter().any(|key| self.key(key).is_some_and(|it| !it.is_null()))
    }

    pub fn is_of_header(&self) -> bool {
        self.source().starts_with(HEADER_PLACE)
    }

    /// All that it says, wherever that is written.
    pub fn content(&self) -> String {
        let keys: Vec<_> = self.keys.iter().map(|(key, value)| (key.as_str(), value.to_json())).collect();
        json!([*self.name, self.source(), self.lists.iter().map(|list| list.to_json()).collect::<Vec<_>>(), keys])
            .to_string()
    }

    /// Whether it says more than `import` writes.
    pub fn is_decision(&self) -> bool {
        !self.keys.is_empty() || self.from.is_some_and(|from| from.text() != Some("."))
    }
}

impl<'a> Joiner<'a> {
    /// An allow-list is a list, a mapping, or the name of one under `fields`.
    pub(super) fn resolved(&mut self, list: &'a Node) -> Option<&'a Node> {
        let Some(name) = list.text() else { return Some(list) };
        let named = self.lists.get(name).copied();
        if named.is_none() {
            self.diagnostics.unknown("list of `fields`", &list.span.on(name.to_owned()), self.lists.keys());
        }
        named
    }

    /// `lists` are resolved.
    pub(super) fn entries(&mut self, lists: &[&'a Node]) -> Vec<Entry<'a>> {
        let mut entries = mcp_contract::IndexMap::<&str, Entry<'a>>::new();
        for item in
            lists.iter().flat_map(|list| list.items().iter().chain(Some(*list).filter(|it| it.items().is_empty())))
        {
            if let Some(name) = item.text() {
                entries.entry(name).or_insert_with(|| Entry::bare(item.span.on(name.to_owned())));
            } else if !item.items().is_empty() {
                let help = "write a field's own fields after its name, as in `user: [login]`";
                self.diagnostics.error("wrong-type", item.span, "expected a name, found a list").help(help);
            }
            for (name, value) in item.entries() {
                self.read(entries.entry(name).or_insert_with(|| Entry::bare(name.clone())), value);
            }
        }
        entries.into_values().map(|entry| Entry { lists: distinct(entry.lists), ..entry }).collect()
    }

    fn read(&mut self, entry: &mut Entry<'a>, value: &'a Node) {
        match (value.text().map(|name| self.lists.get(name)), &value.value) {
            (Some(Some(named)), _) => entry.lists.push(named),
            (Some(None), _) => entry.keys.push((value.span.on("type".to_owned()), value.clone())),
            (None, Yaml::List(_)) => entry.lists.push(value),
            _ => {}
        }
        for (key, value) in value.entries() {
            match key.as_str() {
                "from" if value.text().is_some() => entry.from = Some(value),
                "fields" => entry.lists.extend(self.resolved(value)),
                _ => entry.keys.push((key.clone(), value.clone())),
            }
        }
    }

    /// Reports each name, at any depth, that none of the `holders` has.
    pub(super) fn verify(&mut self, lists: &[&'a Node], holders: Vec<&'a Node>, what: &str) {
        let mut pending = vec![(lists.to_vec(), holders)];
        while let Some((lists, holders)) = pending.pop() {
            if !self.verified.insert((addresses(&lists), addresses(&holders), self.is_lenient)) {
                continue;
            }
            let entries = self.entries(&lists);
            let forms: Vec<_> = holders.iter().flat_map(|holder| self.machine.forms(holder)).collect();
            if let Some((others, name)) = others(&entries).zip(forms.iter().find_map(|it| unlisted(it, &entries))) {
                self.lost(others.span(), format!("`{name}` is not listed, but `\"*\"` would let it through"), false)
                    .help(format!("list `{name}`, or remove `\"*\"`"));
            }
            for entry in entries.into_iter().filter(|entry| !entry.is_of_header()) {
                // A name that one branch of a union lists is not among the unlisted keys of another.
                let listing: Vec<_> =
                    holders.iter().copied().filter(|it| self.machine.lists(it, entry.source())).collect();
                let meant = if listing.is_empty() { &holders } else { &listing };
                let found: Vec<_> = meant.iter().flat_map(|it| self.machine.find(it, entry.source())).collect();
                if found.is_empty() && entry.source() != OTHERS {
                    self.unknown(what, &entry, forms.iter().flat_map(|it| fields(it)).map(|(name, _)| name).collect());
                } else if let Some(objects) = self.own_fields(&entry, &found) {
                    pending.push((entry.lists, objects));
                }
            }
        }
    }

    pub(super) fn unknown(&mut self, what: &str, entry: &Entry<'a>, known: Vec<&str>) {
        let message = format!("the API has no {what} `{}` here", entry.source());
        self.lost(entry.span(), message, entry.is_decision()).suggest(entry.source(), known);
    }

    /// The objects that the entry's lists are for. A field has a list just if it has fields, or a new one would be let in.
    pub(super) fn own_fields(&mut self, entry: &Entry<'a>, found: &[Found<'a>]) -> Option<Vec<&'a Node>> {
        let objects: Vec<_> = found.iter().flat_map(|found| self.machine.objects(found.field)).collect();
        let (name, is_decision) = (&entry.name, entry.is_decision());
        match (entry.lists.is_empty(), objects.first().and_then(|object| fields(object).next())) {
            (true, _) if entry.has_type() => {}
            (false, _)
                if entry.key("type").is_some_and(|own| found.iter().all(|it| type_name(it.field) != own.text())) =>
            {
                self.diagnostics.error("misplaced-key", name.span, "`fields` cannot stand beside a `type` of your own");
            }
            (true, None) if entry.source() != OTHERS && found.iter().any(|it| self.machine.is_open(it.field)) => {
                let help = format!("to let all of it through, write `{name}: [\"*\"]`");
                self.lost(name.span, format!("`{name}` may have any keys"), is_decision).help(help);
            }
            (true, None) => {}
            (false, None) if self.entries(&entry.lists).iter().all(|it| it.source() == OTHERS) => {}
            (true, Some((first, _))) => {
                let help = format!("list those that are wanted, as in `{name}: [{first}]`");
                self.lost(name.span, format!("`{name}` has fields of its own"), is_decision).help(help);
            }
            (false, None) => {
                let message = format!("the API lists no fields of `{name}`");
                self.lost(name.span, message, is_decision).help("remove its list, or remove it");
            }
            (false, Some(_)) => return Some(distinct(objects)),
        }
        None
    }
}

/// The entry that lets through whatever the API does not list.
pub fn others<'e, 'a>(entries: &'e [Entry<'a>]) -> Option<&'e Entry<'a>> {
    entries.iter().find(|entry| entry.source() == OTHERS)
}

/// A field of `object` that no entry names.
pub fn unlisted<'n>(object: &'n Node, entries: &[Entry<'_>]) -> Option<&'n str> {
    fields(object).map(|(name, _)| name).find(|name| *name != OTHERS && entries.iter().all(|it| it.source() != *name))
}

/// Tells parts of the files apart, however alike they are.
fn addresses(nodes: &[&Node]) -> BTreeSet<usize> {
    nodes.iter().map(|node| std::ptr::from_ref(*node).addr()).collect()
}

/// Types that hold one another are reached in many ways.
fn distinct(mut nodes: Vec<&Node>) -> Vec<&Node> {
    let mut left = addresses(&nodes);
    nodes.retain(|node| left.remove(&std::ptr::from_ref(*node).addr()));
    nodes
}
