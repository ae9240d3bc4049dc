//! Changes of an API that would get around a person's edit without touching the line that holds it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Lock, Spec, described::type_name, fields, place::Place, usage};

pub struct Edits<'a> {
    lock: &'a Lock,
    imported: &'a Value,
    /// The named types that differ between the spec and the last import.
    types: BTreeSet<&'a str>,
}

impl<'a> Edits<'a> {
    pub fn new(spec: &Spec, lock: &'a Lock, imported: &'a Value) -> Self {
        let edited = lock.section("types").filter(|(name, base)| spec.get("types", name).is_some_and(|it| it != *base));
        Self { lock, imported, types: edited.map(|(name, _)| name).collect() }
    }

    /// An edited type that `old` uses, and `new` does not.
    pub fn lost_type(&self, old: &Value, new: &Value) -> Option<String> {
        let kept = usage::reached([new], |name| self.imported["types"].get(name));
        self.types_within(old).find(|name| !kept.contains(name))
    }

    /// An argument of a tool that the person has edited or removed, and the other argument that now fills its place.
    pub fn bypass<'t>(&self, base: &'t Value, mine: &Value, theirs: &'t Value) -> Option<(&'t str, &'t str)> {
        let is_edited = |(name, old): &(&String, &Value)| {
            mine["input"].get(name) != Some(old) || self.types_within(old).next().is_some()
        };
        fields(&base["input"]).filter(is_edited).find_map(|(edited, _)| {
            let mut others = fields(&theirs["input"]).map(|(name, _)| name).filter(|name| *name != edited);
            let (place, is_gone) = (Place::of(base, edited), theirs["input"].get(edited).is_none());
            let takes_over = |other: &&String| {
                let has_place = (is_gone || !place.is_in_path()) && place.overlaps(&Place::of(theirs, other));
                // FastAPI nests a body under a name once an operation has two.
                let is_holder = is_gone
                    && base["input"].get(other).is_none()
                    && matches!(place, Place::Named(_, name) if self.has_field(&theirs["input"][other], name));
                mine["input"].get(other).is_none() && (has_place || is_holder)
            };
            others.find(takes_over).map(|other| (edited.as_str(), other.as_str()))
        })
    }

    /// Whether two imports differ in a type, or in a named type that it reaches.
    pub fn has_changed(&self, old: &Value, new: &Value) -> bool {
        let before = |name: &str| self.lock.get("types", name);
        old != new || usage::reached([old], before).iter().any(|name| before(name) != self.imported["types"].get(name))
    }

    /// Whether a type of the new import is an object with this field.
    fn has_field(&self, ty: &Value, name: &str) -> bool {
        let named = type_name(ty).and_then(|name| self.imported["types"].get(name));
        named.unwrap_or(ty)["properties"].get(name).is_some()
    }

    fn types_within(&self, old: &Value) -> impl Iterator<Item = String> {
        let reached = usage::reached([old], |name| self.lock.get("types", name));
        reached.into_iter().filter(|name| self.types.contains(name.as_str()))
    }
}
