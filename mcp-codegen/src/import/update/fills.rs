//! The API's parameters that a spec fills in itself, with a fixed value, the caller's tenant, a handle or a page's
//! number. An import makes each of them an argument, which a model must not get.

use serde_json::{Value, json};

use super::{
    fields,
    place::{Place, binding_key, usual_part},
};
use crate::compile::model::are_alike;

pub struct Fills<'a> {
    /// The tool in the last import, and in the spec with the import's names. Both are null for a new tool.
    pub base: &'a Value,
    pub mine: &'a Value,
    pub upstream: &'a Value,
}

/// An import's argument that the spec fills in. `part` is a key of the binding, such as `query`.
pub struct Fill<'a> {
    pub argument: &'a str,
    pub part: &'a str,
    pub sent_as: &'a str,
}

impl Fills<'_> {
    pub fn within<'t>(&self, imported: &'t Value) -> impl Iterator<Item = Fill<'t>> {
        fields(&imported["input"]).filter_map(|(argument, _)| {
            let place @ Place::Named(part, sent_as) = Place::of(imported, argument) else { return None };
            (self.sends(part, sent_as) && !self.takes(argument, &place)).then_some(Fill { argument, part, sent_as })
        })
    }

    fn sends(&self, part: &str, name: &str) -> bool {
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
        for Fill { argument, part, sent_as } in self.within(imported) {
            remove(&mut tool, "input", argument);
            let Some(binding) = tool.get_mut(key) else { continue };
            remove(binding, part, sent_as);
            remove(binding, "styles", argument);
            remove(binding, "body_requires", argument);
        }
        tool
    }

    /// The lock's entry for a tool that was merged without those arguments. It needs them, to miss one next time.
    pub fn put_back(&self, mut lock: Value, imported: &Value) -> Value {
        if lock == self.left_out_of(imported) {
            return imported.clone();
        }
        let key = binding_key(imported);
        for Fill { argument, part, sent_as } in self.within(imported) {
            lock["input"][argument] = imported["input"][argument].clone();
            if let Some(template) = imported[key][part].get(sent_as)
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
