//! A server's tools and results, as lines for a person.

use serde_json::Value;

use crate::compile::text::visible;

const SUMMARY_LENGTH: usize = 110;

/// The types that a schema takes, but for null.
pub fn kinds(schema: &Value) -> Vec<&str> {
    let mut kinds: Vec<_> = types(schema).into_iter().filter(|kind| *kind != "null").collect();
    kinds.dedup();
    kinds
}

pub fn takes_null(schema: &Value) -> bool {
    types(schema).contains(&"null")
}

fn types(schema: &Value) -> Vec<&str> {
    let own = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let own = own.iter().filter_map(Value::as_str);
    let branches =
        ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten().flat_map(types);
    own.chain(branches).collect()
}

/// As a function's signature, with the start of its description beneath.
pub fn tool(tool: &Value) -> Vec<String> {
    let (schema, hints) = (&tool["inputSchema"], &tool["annotations"]);
    let argument = |(name, argument): (&String, &Value)| {
        let is_required =
            schema["required"].as_array().is_some_and(|required| required.contains(&name.as_str().into()));
        let choices = argument["enum"].as_array().filter(|values| values.len() <= 6);
        let choices = choices.map(|values| {
            values.iter().map(|it| it.as_str().map_or(it.to_string(), str::to_owned)).collect::<Vec<_>>().join("|")
        });
        let kind = choices.or(Some(kinds(argument).join("|"))).filter(|it| !it.is_empty());
        format!("{name}{}: {}", if is_required { "" } else { "?" }, kind.as_deref().unwrap_or("json"))
    };
    let arguments: Vec<_> = schema["properties"].as_object().into_iter().flatten().map(argument).collect();
    let mark = if hints["readOnlyHint"] == true { "" } else { "  [writes]" };
    let head = format!("{}({}){mark}", tool["name"].as_str().unwrap_or_default(), arguments.join(", "));
    let summary =
        tool["description"].as_str().and_then(|text| text.lines().find(|line| !line.trim().is_empty())).map(|line| {
            let more = (line.chars().count() > SUMMARY_LENGTH).then_some('…');
            format!("    {}", line.chars().take(SUMMARY_LENGTH).chain(more).collect::<String>())
        });
    [head].into_iter().chain(summary).collect()
}

fn as_yaml(value: &Value) -> Vec<String> {
    serde_yaml::to_string(value).unwrap_or_default().lines().map(visible).collect()
}

pub fn preview(preview: &Value) -> Vec<String> {
    let summary = visible(&format!("Preview: {}", preview["confirm_summary"].as_str().unwrap_or_default()));
    [summary].into_iter().chain(as_yaml(&preview["content"]).iter().map(|line| format!("  {line}"))).collect()
}

pub fn result(result: &Value) -> Vec<String> {
    let structured = result.get("structuredContent").filter(|structured| structured.is_object());
    let block = |block: &Value| match (block["text"].as_str(), block["type"].as_str().unwrap_or_default()) {
        (Some(text), _) => text.lines().map(str::to_owned).collect(),
        (None, kind) => {
            let labels = [&block["mimeType"], &block["uri"], &block["resource"]["uri"]];
            vec![format!("[{kind}: {}]", labels.into_iter().find_map(Value::as_str).unwrap_or_default())]
        }
    };
    let is_new = |block: &&Value| !structured.zip(block["text"].as_str()).is_some_and(|(it, text)| repeats(text, it));
    let blocks = result["content"].as_array().into_iter().flatten().filter(is_new);
    structured.map(as_yaml).unwrap_or_default().into_iter().chain(blocks.flat_map(block)).collect()
}

/// Whether a block's text is the structured result, or one field of it. The text of our own errors ends with the result.
fn repeats(text: &str, structured: &Value) -> bool {
    let parsed = [text].into_iter().chain(text.lines().last()).find_map(|it| serde_json::from_str::<Value>(it).ok());
    let fields = structured.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain([structured]).any(|value| value == text || Some(value) == parsed.as_ref())
}
