//! One entry of `tools/list`.

use std::collections::BTreeMap;

use mcp_contract::JsonObject;
use serde_json::{Value, json};

use super::{
    Importer,
    schema::{Converter, Side},
};
use crate::compile::{
    model::{CONFIRM_ACTION, LIST_RECENT_CHANGES},
    names,
};

/// What the runtime may add to the result of an imported tool.
const ADDED_TO_RESULTS: &[&str] = &["next_step", "dropped_arguments", "deprecated"];

fn valid_name(original: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);
    let mut plain = original.replace(|character| !is_plain(character), "_");
    if !plain.contains(char::is_alphanumeric) || [CONFIRM_ACTION, LIST_RECENT_CHANGES].contains(&&*plain) {
        plain += "_tool";
    }
    plain.truncate(if plain.len() > 64 { 60 } else { 64 });
    plain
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
        source.retain(|_, value| !value.is_null());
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
        tool.insert("unreviewed".to_owned(), true.into());
        tool.extend((hints["openWorldHint"] == true).then(|| ("external".to_owned(), true.into())));
        tool.extend(rust_name.map(|name| ("rust_name".to_owned(), name.into())));

        let input =
            source.shift_remove("inputSchema").or_else(|| source.shift_remove("input_schema")).unwrap_or_default();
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
