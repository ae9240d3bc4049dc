//! The decisions that turn an imported operation into the plain tool that a person has made of it.

use mcp_contract::{JsonObject, template};
use serde_json::{Value, json};

use crate::compile::{
    layers::{
        INHERITED, KEPT_KEYS, SECRET, TYPE_KEYS,
        machine::{Found, Machine, OTHERS, fields, member, with_root_types},
        request::{PLACES, Request, sole},
    },
    yaml::Node,
};
use crate::import::ID;

pub struct Decider<'a> {
    pub theirs: &'a Machine,
    /// The person's types.
    pub ours: &'a Machine,
    pub lists: JsonObject,
    /// What is taken over as it stands, and so may name one of the person's types.
    pub kept: Vec<Value>,
}

impl Decider<'_> {
    /// `locked` is the tool as it was imported. `None` if it no longer calls what it did.
    pub fn tool(&mut self, plain: &Node, key: &str, locked: &Value) -> Option<Value> {
        let (operation, own) = (self.theirs.operations.get(key)?, with_root_types(plain.clone()));
        // A lock does not tell apart the operations that share a method and a path.
        (operation.text_of("id") == locked[ID].as_str()).then_some(())?;
        let (theirs, ours, written) = (Request::of(operation), Request::of(plain), plain.to_json());
        let requests = theirs.as_ref().zip(ours.as_ref()).filter(|(theirs, ours)| theirs.key == ours.key);
        (requests.is_some() || theirs.is_none() && ours.is_none()).then_some(())?;
        let mut tool = json!({"operation": key});
        ours.iter().filter_map(|ours| ours.binding.get("pin")).for_each(|pin| tool["pin"] = pin.to_json());
        let is_inherited = |key: &str| INHERITED.contains(&key) || ["errors", "preview"].contains(&key);
        for (key, value) in differences(&written, locked, |key| !is_inherited(key) || key == "blocks") {
            match key.as_str() {
                "input" | "output" | "http" | "forward" | ID => {}
                // The short form would show a total.
                "lists" if value.is_string() => tool[key] = json!({"entity": value}),
                "errors" if value.is_null() => tool[key] = json!([]),
                _ if value.is_null() && !is_inherited(&key) => {}
                _ => tool[key] = self.keep(value),
            }
        }
        self.arguments(&mut tool, &own, operation, requests);
        let result = ours.as_ref().and_then(|ours| ours.binding.text_of("result"));
        let part = operation
            .get("output")
            .and_then(|it| result.map_or(Some(it), |at| Some(self.theirs.find(it, at).first()?.field)));
        match own.get("output").map(|output| part.and_then(|part| self.within(output, part)?.pop())) {
            Some(Some(show)) => tool["show"] = show,
            Some(None) => tool["output"] = self.keep(written["output"].clone()),
            None => {}
        }
        Some(tool)
    }

    fn keep(&mut self, value: Value) -> Value {
        self.kept.push(value.clone());
        value
    }

    fn arguments(&mut self, tool: &mut Value, own: &Node, operation: &Node, requests: Option<(&Request, &Request)>) {
        let declared: Vec<_> =
            own.get("input").into_iter().flat_map(|it| self.ours.forms(it)).flat_map(fields).collect();
        let (mut sources, mut places) = (Vec::<(String, &str, &Node)>::new(), Vec::new());
        for (name, field) in operation.get("input").into_iter().flat_map(fields) {
            let is_declared =
                |name: &str| declared.iter().any(|(own, field)| *own == name && field.get("handle").is_none());
            let template = match requests {
                Some((theirs, ours)) => filling(theirs, ours, name, is_declared),
                None => is_declared(name).then(|| Node::word(own.span, format!("{{{name}}}"))),
            };
            places.extend(requests.map(|(theirs, _)| theirs.place(name)));
            match template
                .as_ref()
                .and_then(sole)
                .filter(|own| is_declared(own) && sources.iter().all(|(other, ..)| other != own))
            {
                Some(own) => sources.push((own.to_owned(), name, field)),
                None => template.into_iter().for_each(|template| tool["fixed"][name] = template.to_json()),
            }
        }
        let mut input = Vec::new();
        for (name, own) in declared {
            input.extend(match sources.iter().find(|(own, ..)| own == name) {
                Some((_, source, field)) => self.entries(
                    name,
                    own,
                    Some(*source).filter(|it| *it != name),
                    Found { field, is_uncertain: false },
                ),
                None => vec![json!({name: self.keep(own.spelt_out("type").to_json())})],
            });
        }
        input.first().inspect(|_| tool["input"] = json!(input));
        let Some((theirs, ours)) = requests else { return };
        let [mut own, mut imported] = [ours, theirs].map(|request| request.binding.to_json());
        for binding in [&mut own, &mut imported].into_iter().filter_map(Value::as_object_mut) {
            places.iter().for_each(|(place, wire)| {
                _ = binding.get_mut(*place).and_then(|it| it.as_object_mut()?.shift_remove(*wire))
            });
            binding.retain(|key, it| {
                !["call", "tool", "pin"].contains(&key.as_str()) && *it != json!({}) && !places.contains(&(key, ""))
            });
        }
        for (key, value) in differences(&own, &imported, |_| false) {
            let is_merged = imported[&key].is_object() && (value.is_object() || PLACES.contains(&key.as_str()));
            tool[ours.key][&key] =
                if is_merged { differences(&value, &imported[&key], |_| false).into() } else { value };
        }
    }

    /// An allow-list for each form of `own` that has fields. `None` if one has a field that `imported` lacks.
    fn within(&mut self, own: &Node, imported: &Node) -> Option<Vec<Value>> {
        let objects = self.ours.objects(own);
        match (self.ours.named(own), own.get("anyOf"), member(own)) {
            _ if objects.is_empty() => Some(Vec::from_iter(own.get("properties").map(|_| json!([])))),
            // A list has no place for a person's own keys.
            (Some((_, ty)), ..) if ty.entries().iter().any(|(key, _)| key.starts_with("x-")) => None,
            (Some((name, _)), ..) if self.lists.contains_key(name) => Some(vec![name.into()]),
            (Some((name, _)), ..) => {
                self.lists.insert(name.to_owned(), json!([]));
                let list = self.list(&objects, imported).or_else(|| self.lists.shift_remove(name).and(None))?;
                self.lists.insert(name.to_owned(), list);
                Some(vec![name.into()])
            }
            (_, Some(branches), _) => {
                let lists = branches.items().iter().map(|branch| self.within(branch, imported));
                lists.collect::<Option<Vec<_>>>().map(|lists| lists.concat())
            }
            (.., Some(inner)) => self.within(inner, imported),
            _ => Some(vec![self.list(&objects, imported)?]),
        }
    }

    fn list(&mut self, objects: &[&Node], imported: &Node) -> Option<Value> {
        let (holders, mut list) = (self.theirs.objects(imported), Vec::new());
        for (name, own) in objects.iter().flat_map(|object| fields(object)) {
            let find =
                |path: &str| holders.iter().flat_map(|holder| self.theirs.find(holder, path)).collect::<Vec<_>>();
            let from = own
                .text_of("from")
                .filter(|from| find(name).first().is_none_or(|it| it.field.text_of("from") != Some(from)));
            let found = find(from.unwrap_or(name));
            // Each branch of a union has its own field of that name.
            let found = found.iter().find(|it| it.field.to_json() == own.to_json()).or(found.first()).copied();
            let entries = match found {
                None if from.is_some_and(|from| from.starts_with(mcp_contract::HEADER_PLACE)) => {
                    vec![json!({name: own.to_json()})]
                }
                found => self.entries(name, own, from, found?),
            };
            for entry in entries {
                list.extend((!list.contains(&entry)).then_some(entry));
            }
        }
        Some(list.into())
    }

    fn entries(&mut self, name: &str, own: &Node, from: Option<&str>, found: Found<'_>) -> Vec<Value> {
        let [written, imported] = [own, found.field].map(|field| field.spelt_out("type").to_json());
        let is_shape = |key: &str| TYPE_KEYS.contains(&key) || ["additionalProperties", "tag"].contains(&key);
        let has_fields = self.theirs.has_fields(found.field);
        let lists = has_fields.then(|| self.within(own, found.field)).flatten().filter(|lists| !lists.is_empty());
        let is_edited = |name: &&str| {
            self.ours.types.get(*name).map(Node::to_json) != self.theirs.types.get(*name).map(Node::to_json)
        };
        let is_reshaped = differences(&written, &imported, |_| false).keys().any(|key| is_shape(key));
        let is_own = lists.is_none() && (has_fields || is_reshaped || own.texts().iter().any(is_edited));
        let mut keys = differences(&written, &imported, |key| is_own && !KEPT_KEYS.contains(&key));
        keys.retain(|key, value| key != "from" && (!is_shape(key) || is_own && !value.is_null()) && key != SECRET);
        keys.extend(
            (found.is_uncertain && written.get("optional").is_none() && from.is_some())
                .then(|| ("optional".to_owned(), Value::Null)),
        );
        self.keep(keys.clone().into());
        from.into_iter().for_each(|from| _ = keys.shift_insert(0, "from".to_owned(), from.into()));
        let is_open = !is_own && name != OTHERS && self.ours.is_open(own);
        let mut lists = lists.unwrap_or_default().into_iter().chain(is_open.then(|| json!([OTHERS])));
        let first = match (lists.next(), keys.is_empty()) {
            (None, true) => name.into(),
            (Some(list), true) => json!({name: list}),
            (list, false) => {
                json!({name: keys.into_iter().chain(list.map(|list| ("fields".to_owned(), list))).collect::<Value>()})
            }
        };
        [first].into_iter().chain(lists.map(|list| json!({name: list}))).collect()
    }
}

/// What the person's request has where the imported one has `argument`.
fn filling(theirs: &Request, ours: &Request, argument: &str, is_declared: impl Fn(&str) -> bool) -> Option<Node> {
    let span = ours.binding.span;
    match theirs.place(argument) {
        ("call", _) => theirs.call().1.split('/').zip(ours.call().1.split('/')).find_map(|(imported, own)| {
            let (before, after) = imported.split_once(&format!("{{{argument}}}"))?;
            let is_alone = template::placeholders(imported).count() == 1;
            Some(Node::word(
                span,
                if is_alone {
                    own.strip_prefix(before)?.strip_suffix(after)?
                } else {
                    &imported[before.len()..imported.len() - after.len()]
                },
            ))
        }),
        (place, "") => ours.binding.get(place).cloned(),
        (place, wire) => ours.binding.get(place).and_then(|it| it.get(wire)).cloned().or_else(|| {
            (place == ours.usual_place() && is_declared(wire) && !ours.names(wire))
                .then(|| Node::word(span, format!("{{{wire}}}")))
        }),
    }
}

/// The keys of `own` that differ from those of `imported` or are wanted `anyway`, and a null for each that it lacks.
fn differences(own: &Value, imported: &Value, anyway: impl Fn(&str) -> bool) -> JsonObject {
    let entries = |value: &Value| value.as_object().cloned().unwrap_or_default().into_iter();
    let removed = entries(imported).filter(|(key, _)| own.get(key).is_none()).map(|(key, _)| (key, Value::Null));
    entries(own).filter(|(key, value)| anyway(key) || imported.get(key) != Some(value)).chain(removed).collect()
}
