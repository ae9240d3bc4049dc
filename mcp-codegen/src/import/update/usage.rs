//! Which named types a spec uses.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Spec, fields};

/// The capitalised names within a type, or within a map of fields, and whether it can hold an object.
pub fn within(value: &Value) -> (BTreeSet<&str>, bool) {
    let (mut names, mut has_fields, mut pending) = (BTreeSet::new(), false, vec![value]);
    while let Some(value) = pending.pop() {
        names.extend(value.as_str().filter(|name| name.starts_with(char::is_uppercase) && !name.contains(' ')));
        has_fields |=
            value.get("properties").or(value.get("schema")).is_some() || *value == "json" || *value == "object";
        pending.extend(value.as_array().into_iter().flatten());
        // A field may be called `enum` too, and then holds a name or a mapping.
        pending
            .extend(fields(value).filter(|(key, inner)| *key != "enum" || !inner.is_array()).map(|(_, inner)| inner));
    }
    (names, has_fields)
}

/// Those that entities, `others` and these keys of any tool reach. What the spec lacks is looked up in the new import.
pub fn types<'a>(
    spec: &'a Spec,
    imported: &'a Value,
    keys: &[&str],
    others: impl IntoIterator<Item = &'a Value>,
) -> BTreeSet<String> {
    let of_tools = spec.section("tools").flat_map(|(_, tool)| keys.iter().map(|key| &tool[key]));
    let roots = of_tools.chain(spec.section("entities").map(|(_, entity)| entity)).chain(others);
    reached(roots, |name| spec.get("types", name).or(imported["types"].get(name)))
}

/// The types that the roots name, and those that these name in turn.
pub fn reached<'a>(
    roots: impl IntoIterator<Item = &'a Value>,
    definition: impl Fn(&str) -> Option<&'a Value>,
) -> BTreeSet<String> {
    let (mut pending, mut used) = (Vec::from_iter(roots), BTreeSet::new());
    while let Some(value) = pending.pop() {
        let new = within(value).0.into_iter().filter(|name| used.insert((*name).to_owned()));
        pending.extend(new.filter_map(&definition));
    }
    used
}
