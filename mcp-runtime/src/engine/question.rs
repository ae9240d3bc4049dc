//! A pending action in words that a person can judge: a question, and below it a line for each value.
//!
//! The values come from a model or a third party. None of them can hide a character, or begin a line of its own.

use std::collections::HashMap;

use mcp_contract::{Effect, Kind, text::visible};
use serde_json::Value;

use super::{Call, Tool, records};
use crate::{
    JsonObject,
    api::{Result, Seen, Time},
    store::PendingAction,
};

/// The fields by which a person knows a record, best first.
const NAMING_FIELDS: [&str; 6] = ["name", "display_name", "full_name", "title", "label", "subject"];

/// Whether a value says what would be sent, or only describes the record that would be acted on.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Sent,
    Target,
}

struct Writer {
    /// By handle.
    names: HashMap<String, String>,
    text: String,
}

pub(super) async fn of(call: &Call, action: &PendingAction, tool: &Tool) -> Result<String> {
    let (content, listing) = (&action.content, &tool.contract.tool);
    let title = listing.title.as_ref().unwrap_or(&listing.name);
    let mut writer = Writer { names: names(call, content).await?, text: String::new() };
    // This is the content of a tool that has no first step of its own.
    if content["title"] != **title
        || !content["arguments"].is_object()
        || content.as_object().is_some_and(|it| it.len() != 3)
    {
        writer.question(&action.summary);
        writer.fields(content, 0, Part::Sent);
        return Ok(writer.text.trim_end().to_owned());
    }

    let warning = action.summary.split_inclusive(": ").next().filter(|_| !action.summary.starts_with(title.as_str()));
    let subject = match &content["target"] {
        Value::Array(targets) => format!(" ({} in all)", targets.len()),
        Value::Object(record) => {
            record.values().next().and_then(Value::as_str).map(|it| format!(" {it}")).unwrap_or_default()
        }
        Value::String(handle) => format!(" {handle}"),
        _ => String::new(),
    };
    let title = title.replace(['_', '-'], " ");
    let (initial, rest) = title.split_at(title.ceil_char_boundary(1));
    writer.question(&format!("{}{}{rest}{subject}", warning.unwrap_or_default(), initial.to_uppercase()));
    writer.fields(&content["target"], 0, Part::Target);
    writer.fields(&content["arguments"], 0, Part::Sent);
    if tool.contract.effect == Effect::Delete {
        writer.text = format!("{}\n\nThis cannot be undone.", writer.text.trim_end());
    }
    Ok(writer.text.trim_end().to_owned())
}

/// The names of the records whose handles stand in `content`. The question goes to the client, so it names only records
/// that the caller could read.
async fn names(call: &Call, content: &Value) -> Result<HashMap<String, String>> {
    let registry = &call.deps.registry;
    let is_readable = |entity: &str| {
        registry.all(Kind::Tool).any(|tool| {
            let guards = &tool.contract.guards;
            let shown = guards.page.as_ref().map(|page| &page.entity).or(guards.target.as_ref().map(|it| &it.entity));
            tool.contract.effect == Effect::Read
                && shown.is_some_and(|shown| shown == entity)
                && call.may_use(tool.name())
        })
    };
    let (mut wanted, texts) = (Vec::new(), texts(content));
    for (entity, facts) in registry.manifest.entities.iter().filter(|(entity, _)| is_readable(entity)) {
        let Some(prefix) = facts.prefix.as_ref().map(|prefix| format!("{prefix}_")) else { continue };
        let handles = texts.iter().filter(|text| text.starts_with(&prefix) && text.len() <= 256);
        wanted.extend(handles.map(|handle| Seen {
            entity: entity.clone(),
            handle: (*handle).to_owned(),
            version: String::new(),
        }));
    }
    if wanted.is_empty() {
        return Ok(HashMap::new());
    }
    let mut names = HashMap::new();
    for record in records::reload(call, &wanted).await?.records.values().flat_map(HashMap::values) {
        let shown = call.show(&*record.presented)?;
        let name = NAMING_FIELDS.iter().find_map(|key| shown[key].as_str().or(shown[key]["untrusted_text"].as_str()));
        names.extend(name.map(|name| (record.handle.clone(), visible(name))));
    }
    Ok(names)
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

impl Writer {
    fn question(&mut self, summary: &str) {
        self.text = format!("{}?\n", visible(summary.trim_end_matches(['.', '?'])));
    }

    /// A line for each field of an object, or each item of an array.
    fn fields(&mut self, value: &Value, depth: usize, part: Part) {
        match value {
            Value::Object(fields) => {
                // A record begins with its handle and its version. The question has named the one record that is its target.
                let is_record = is_record(fields, part);
                let is_said = |index| is_record && (index == 1 || index == 0 && depth == 0 && part == Part::Target);
                for (index, (name, field)) in fields.iter().enumerate() {
                    if !is_said(index) && (part == Part::Sent || !field.is_null()) {
                        self.line(&name.replace('_', " "), field, depth, if is_record { Part::Target } else { part });
                    }
                }
            }
            Value::Array(items) => {
                (1..).zip(items).for_each(|(at, item)| self.line(&at.to_string(), item, depth, part))
            }
            _ => {}
        }
    }

    fn line(&mut self, label: &str, value: &Value, depth: usize, part: Part) {
        let indent = "  ".repeat(depth);
        self.text += &format!("\n{indent}{}", visible(label));
        let (note, text) = match value {
            Value::Object(fields) if is_untrusted(fields) => (" (written by a third party)", &value["untrusted_text"]),
            _ => ("", value),
        };
        let shown = match text {
            Value::String(text) => match self.names.get(text) {
                Some(name) if part == Part::Target => name.clone(),
                Some(name) => format!("{name} ({})", visible(text)),
                None if text.is_empty() => "(empty)".to_owned(),
                None => text.split('\n').map(visible).collect::<Vec<_>>().join(&format!("\n{indent}  > ")),
            },
            Value::Object(fields) if let Some(time) = time(fields) => time,
            Value::Null => "(none)".to_owned(),
            Value::Array(items) if items.is_empty() => "(none)".to_owned(),
            Value::Bool(is_so) => if *is_so { "yes" } else { "no" }.to_owned(),
            Value::Number(number) => number.to_string(),
            Value::Array(_) | Value::Object(_) => {
                self.text.push(':');
                return self.fields(value, depth + 1, part);
            }
        };
        self.text += &format!("{note}: {shown}");
    }
}

/// A model can send an object of any shape, so this and the next two match only the runtime's exact forms.
fn is_record(fields: &JsonObject, part: Part) -> bool {
    let is_version = |text: &str| {
        text.strip_prefix('v').is_some_and(|it| it.len() == 12 && it.bytes().all(|it| it.is_ascii_hexdigit()))
    };
    let second = fields.iter().nth(1).filter(|(name, _)| part == Part::Target || *name == "version");
    second.and_then(|(_, version)| version.as_str()).is_some_and(is_version)
}

fn is_untrusted(fields: &JsonObject) -> bool {
    let has = |key, is_right: fn(&Value) -> bool| fields.get(key).is_some_and(is_right);
    fields.len() == 3
        && has("untrusted_text", Value::is_string)
        && has("altered", Value::is_boolean)
        && has("notice", |notice| notice == crate::api::UNTRUSTED_NOTICE)
}

fn time(fields: &JsonObject) -> Option<String> {
    let time: Time = fields.get("local")?.as_str()?.parse().ok()?;
    let is_short = |value: &Value| value.as_str().is_some_and(|text| text.len() < 80);
    let is_time = fields.keys().eq(["local", "weekday", "zone", "utc", "relative"]) && fields.values().all(is_short);
    let clock = if time.zoned().second() == 0 { "%R" } else { "%T" };
    is_time.then(|| time.zoned().strftime(&format!("%A, %-d %B %Y at {clock} (%Q)")).to_string())
}
