//! One entry of `tools/list`.

use std::collections::BTreeMap;

use mcp_contract::{
    JsonObject,
    schema::{references, target},
};
use serde_json::{Value, json};

use super::{
    Importer,
    schema::{Converter, Side},
};
use crate::compile::{
    addresses,
    model::{CONFIRM_ACTION, LIST_RECENT_CHANGES},
    names,
};

/// What the runtime may add to the result of an imported tool.
const ADDED_TO_RESULTS: &[&str] = &["next_step", "dropped_arguments", "deprecated", "more_content", "left_out"];

fn valid_name(original: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);
    let mut plain = original.replace(|character| !is_plain(character), "_");
    if !plain.contains(char::is_alphanumeric) || [CONFIRM_ACTION, LIST_RECENT_CHANGES].contains(&&*plain) {
        plain += "_tool";
    }
    plain.truncate(if plain.len() > 64 { 60 } else { 64 });
    plain
}

/// The first argument, at any depth, that is an unrestricted URL or host.
fn open_address(input: &Value, views: Option<&Value>) -> Option<String> {
    let resolve = |reference: &str| target(reference, views.unwrap_or(input));
    let definitions = references([input], resolve).into_values().flatten();
    let mut pending: Vec<_> = definitions.chain([input]).map(|schema| ("", "", schema, 0)).collect();
    while let Some((name, outer, schema, hops)) = pending.pop() {
        let (Some(keywords), description) = (schema.as_object(), schema["description"].as_str()) else { continue };
        let description = Some(outer).filter(|outer| !outer.is_empty()).or(description).unwrap_or_default();
        let is_whole = !["$ref", "anyOf", "oneOf", "allOf", "properties"].iter().any(|key| keywords.contains_key(*key));
        if (is_whole || keywords.contains_key("type"))
            && !name.is_empty()
            && addresses::is_open(name, description, keywords)
        {
            return Some(name.to_owned());
        }
        // Each definition has its own turn for its fields, so a reference is followed only to learn a field's type.
        let fields = schema["properties"].as_object().filter(|_| hops == 0).into_iter().flatten();
        pending.extend(fields.map(|(name, field)| (name.as_str(), "", field, 0)));
        let branches = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        let inner = branches.chain([&schema["items"], &schema["additionalProperties"]]);
        pending.extend(inner.map(|inner| (name, description, inner, hops)));
        let named = schema["$ref"].as_str().filter(|_| hops < 3).and_then(resolve);
        pending.extend(named.map(|named| (name, description, named, hops + 1)));
    }
    None
}

impl Importer {
    /// Each tool's name in the spec, and its `rust_name` if it needs one. Valid names go first, so that each is kept.
    pub(super) fn name_tools(&mut self, originals: &[&str]) -> Vec<(String, Option<String>)> {
        let mut order: Vec<_> = originals.iter().enumerate().collect();
        order.sort_by_cached_key(|(_, original)| valid_name(original) != **original);
        let named: BTreeMap<_, _> =
            order.into_iter().map(|(index, original)| (index, self.name_tool(original))).collect();
        named.into_values().collect()
    }

    fn name_tool(&mut self, original: &str) -> (String, Option<String>) {
        let plain = valid_name(original);
        let name = self.file_numbers.unique(&plain, |name| self.taken.insert(format!("{}.yaml", name.to_lowercase())));
        if name != original {
            let rule = "a tool's name is unique, and holds up to 64 letters, digits, `_` and `-`";
            self.note(original, format!("renamed to `{name}`: {rule}"));
        }
        let rust_name = self.type_numbers.unique(&name, |name| {
            let types = ["", "Output", "Preview", "Error"].map(|suffix| names::pascal(name) + suffix);
            let wanted = [&types[..], &[names::module(name) + ".rs"]].concat();
            wanted.iter().all(|name| !self.taken.contains(name))
                && wanted.into_iter().all(|name| self.taken.insert(name))
        });
        (name.clone(), Some(rust_name).filter(|rust_name| *rust_name != name))
    }

    /// `$ref`s point into the definitions of `views`, or else into their own schema. `known` has keys that need no guess.
    pub(super) fn tool(
        &mut self,
        entry: &Value,
        rust_name: Option<String>,
        views: Option<&Value>,
        mut known: JsonObject,
    ) -> Value {
        let mut source = entry.as_object().cloned().unwrap_or_default();
        // The TypeScript SDK spells out the protocol's default for tasks.
        source.retain(|key, value| {
            !value.is_null() && (key != "execution" || *value != json!({"taskSupport": "forbidden"}))
        });
        let at = source.shift_remove("name").and_then(|name| Some(name.as_str()?.to_owned())).unwrap_or_default();
        let hints = source.shift_remove("annotations").unwrap_or_default();
        let mut tool = JsonObject::new();
        for (key, fallback) in [("title", &hints["title"]), ("description", &Value::Null)] {
            let text = source.shift_remove(key).unwrap_or_else(|| fallback.clone());
            tool.extend(text.as_str().filter(|text| !text.is_empty()).map(|text| (key.to_owned(), text.into())));
        }
        let effect = match (hints["readOnlyHint"] == true, hints["destructiveHint"] == true) {
            (true, _) => "read",
            (_, true) => "delete",
            _ => "notify",
        };
        tool.insert("effect".to_owned(), known.shift_remove("effect").unwrap_or(effect.into()));
        let is_idempotent = hints["idempotentHint"] == true && tool["effect"] != "read";
        tool.extend(is_idempotent.then(|| ("idempotent".to_owned(), true.into())));
        tool.insert("unreviewed".to_owned(), true.into());
        tool.extend((hints["openWorldHint"] == true).then(|| ("external".to_owned(), true.into())));
        tool.extend(rust_name.map(|name| ("rust_name".to_owned(), name.into())));

        let input =
            source.shift_remove("inputSchema").or_else(|| source.shift_remove("input_schema")).unwrap_or_default();
        if let Some(argument) = open_address(&input, views).filter(|_| tool["effect"] == "read") {
            tool.insert("approval".to_owned(), "human".into());
            self.note(&at, format!("needs a person's approval, since `{argument}` can name any site"));
        }
        let input = Converter::new(self, views, &input, Side::Input).root(&input, &at).unwrap_or_default();
        tool.extend((!input.is_empty()).then(|| ("input".to_owned(), input.into())));
        let output = source.shift_remove("outputSchema").and_then(|schema| self.output(&schema, views, &at, &mut tool));
        tool.insert("output".to_owned(), output.unwrap_or("json".into()));
        if let Some(content) = known.shift_remove("preview") {
            let fields = Converter::new(self, None, &content, Side::Output).root(&content, &format!("{at} (preview)"));
            tool.extend(fields.map(|fields| ("preview".to_owned(), fields.into())));
        }
        tool.extend(known);
        self.note_dropped(&at, &source);
        tool.into()
    }

    fn output(
        &mut self,
        schema: &Value,
        views: Option<&Value>,
        tool_name: &str,
        tool: &mut JsonObject,
    ) -> Option<Value> {
        let at = format!("{tool_name} (result)");
        let mut converter = Converter::new(self, views, schema, Side::Output);
        if let Some(name) = converter.shared(schema, &[ADDED_TO_RESULTS, &["error"]].concat(), &at) {
            return Some(name);
        }
        let success = converter.without_error_branch(schema, &at);
        let fields = converter.root(&success, &at)?;
        let mut renames = JsonObject::new();
        for added in ADDED_TO_RESULTS.iter().filter(|added| fields.contains_key(**added)) {
            renames.insert((*added).to_owned(), json!(format!("mcp_{added}")));
            self.note(&at, format!("has a field `{added}`, so the runtime's own is renamed to `mcp_{added}`"));
        }
        tool.extend((!renames.is_empty()).then(|| ("names".to_owned(), renames.into())));
        let instead = names::unique("error_detail", |name| !fields.contains_key(name));
        if fields.contains_key("error") {
            self.note(&at, format!("the field `error` is renamed to `{instead}`, since `error` tells a failure"));
        }
        let renamed = |(name, field)| (if name == "error" { instead.clone() } else { name }, field);
        Some(fields.into_iter().map(renamed).collect())
    }
}
