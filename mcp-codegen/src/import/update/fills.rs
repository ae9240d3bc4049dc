//! The API's parameters that a spec fills in itself, with a fixed value, the caller's tenant, a handle or a page's
//! number. An import makes each of them an argument, which a model must not get.

use serde_json::{Value, json};

use super::{
    fields,
    place::{Place, binding_key, usual_part},
};
use crate::model::are_alike;

pub struct Fills<'a> {
    /// The tool in the last import, and in the spec with the import's names. Both are null for a new tool.
    pub base: &'a Value,
    pub mine: &'a Value,
    pub upstream: &'a Value,
}

impl Fills<'_> {
    /// The arguments of an imported tool whose places the spec fills, each with its place.
    pub fn within<'t>(&self, imported: &'t Value) -> impl Iterator<Item = (&'t String, Place<'t>)> {
        let places = fields(&imported["input"]).map(|(name, _)| (name, Place::of(imported, name)));
        places.filter(|(name, place)| self.sends(place) && !self.takes(name, place))
    }

    fn sends(&self, place: &Place<'_>) -> bool {
        let Place::Named(part, name) = *place else { return false };
        let (binding, auth) = (&self.mine[binding_key(self.mine)], &self.upstream["auth"]);
        let is_paging = part == usual_part(self.mine)
            && ["cursor", "page", "offset", "size"].iter().any(|key| binding["paging"][key] == name);
        let credential = match part {
            "headers" => &auth["header"],
            "cookies" => &auth["cookie"],
            "query" => &auth["query"],
            _ => &Value::Null,
        };
        let headers = fields(&binding[part]).chain(fields(&self.upstream[part])).filter(|_| part == "headers");
        let mut in_any_case = headers.map(|(name, _)| name.as_str()).chain(credential.as_str());
        is_paging || binding[part].get(name).is_some() || in_any_case.any(|it| are_alike(it, name))
    }

    /// Whether the spec still has this imported argument, or has another imported argument in its place.
    fn takes(&self, argument: &str, place: &Place<'_>) -> bool {
        let has_place = |name: &str| self.base["input"].get(name).is_some() && Place::of(self.mine, name) == *place;
        fields(&self.mine["input"]).any(|(name, _)| name == argument || has_place(name))
    }

    /// An imported tool without those arguments.
    pub fn left_out_of(&self, imported: &Value) -> Value {
        let (mut tool, key) = (imported.clone(), binding_key(imported));
        for (name, place) in self.within(imported) {
            remove(&mut tool, "input", name);
            let (Place::Named(part, sent_as), Some(binding)) = (place, tool.get_mut(key)) else { continue };
            remove(binding, part, sent_as);
            remove(binding, "styles", name);
            remove(binding, "body_requires", name);
        }
        tool
    }

    /// The lock's entry for a tool that was merged without those arguments. It needs them, to miss one next time.
    pub fn put_back(&self, mut lock: Value, imported: &Value) -> Value {
        if lock == self.left_out_of(imported) {
            return imported.clone();
        }
        let key = binding_key(imported);
        for (name, place) in self.within(imported) {
            lock["input"][name] = imported["input"][name].clone();
            if let Place::Named(part, sent_as) = place
                && let Some(template) = imported[key][part].get(sent_as)
                && let Some(binding) = lock[key].as_object_mut()
                && let Value::Object(named) = binding.entry(part).or_insert(json!({}))
            {
                named.insert(sent_as.to_owned(), template.clone());
            }
        }
        lock
    }
}

/// Takes a name out of the map or list under `key`. As in an import, one that is empty is left out.
fn remove(holder: &mut Value, key: &str, name: &str) {
    match holder.get_mut(key) {
        Some(Value::Object(map)) => _ = map.shift_remove(name),
        Some(Value::Array(list)) => list.retain(|item| item != name),
        _ => {}
    }
    if let Value::Object(keys) = holder {
        keys.retain(|other, value| other != key || *value != json!({}) && *value != json!([]));
    }
}
