//! A pending action in words that a person can judge: a headline, and below it a line for each value.
//!
//! The values come from a model or a third party. None of them can hide a character, or begin a line of its own.

use std::{collections::HashMap, fmt};

use mcp_contract::{
    Effect, Kind, LEAN_TIME_PARTS, TIME_PARTS,
    text::{visible, visible_lines},
};
use serde::Serialize;
use serde_json::Value;

use super::{Call, Tool, records};
use crate::{
    JsonObject,
    api::{Result, Seen, Time},
    store::PendingAction,
};

/// The fields by which a person knows a record, best first.
const NAMING_FIELDS: [&str; 6] = ["name", "display_name", "full_name", "title", "label", "subject"];

/// How much of a deleted record the audit log keeps.
const TARGET_LENGTH: usize = 500;

/// It displays as the question that a client puts to its person.
#[derive(Serialize)]
pub struct Outline {
    pub headline: String,
    /// The records that would be acted on, as the preview showed them.
    pub target: Vec<Line>,
    /// What would be sent or written.
    pub sent: Vec<Line>,
    pub is_final: bool,
}

#[derive(Serialize)]
pub struct Line {
    pub depth: usize,
    pub label: String,
    /// `None` where deeper lines follow. It may hold line breaks.
    pub value: Option<String>,
    pub is_third_party: bool,
}

/// Whether a value says what would be sent, or only describes the record that would be acted on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// As a model wrote it, so no object in it counts as one of the runtime's own forms.
    Arguments,
    Sent,
    Target,
}

/// The names of records, by handle.
pub(super) type Names = HashMap<String, Name>;

pub(super) struct Name {
    text: String,
    is_third_party: bool,
}

struct Writer<'a> {
    names: &'a Names,
    lines: Vec<Line>,
}

impl Outline {
    /// Records are named by their handles alone.
    pub fn plain(action: &PendingAction, tool: &Tool) -> Self {
        Self::new(action, tool, &Names::new())
    }

    pub(super) async fn named(call: &Call, action: &PendingAction, tool: &Tool) -> Result<Self> {
        Ok(Self::new(action, tool, &names(call, &action.content).await?))
    }

    fn new(action: &PendingAction, tool: &Tool, names: &Names) -> Self {
        let (content, listing) = (&action.content, &tool.contract.tool);
        let title = listing.title.as_ref().unwrap_or(&listing.name);
        let sent = content.get("request").unwrap_or(&content["arguments"]);
        let is_final = tool.contract.effect == Effect::Delete;
        let tidy = |headline: &str| visible(headline.trim_end_matches(['.', '?']));
        let has_first_step =
            content["title"] != **title || !sent.is_object() || content.as_object().is_some_and(|it| it.len() != 3);
        if has_first_step {
            let sent = lines(content, Part::Sent, names);
            return Self { headline: tidy(&action.summary), target: Vec::new(), sent, is_final };
        }

        let warning =
            action.summary.split_inclusive(": ").next().filter(|_| !action.summary.starts_with(title.as_str()));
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
        Self {
            headline: tidy(&format!("{}{}{rest}{subject}", warning.unwrap_or_default(), initial.to_uppercase())),
            target: lines(&content["target"], Part::Target, names),
            sent: lines(sent, Part::Arguments, names),
            is_final,
        }
    }

    /// The start of the target on one line, without the fields that a third party wrote.
    pub(super) fn target_in_short(&self) -> Option<String> {
        let own = self.target.iter().filter(|line| !line.is_third_party);
        let fields = own.filter_map(|line| Some(format!("{}: {}", line.label, visible(line.value.as_ref()?))));
        let text = fields.collect::<Vec<_>>().join("; ");
        let cut: String = text.chars().take(TARGET_LENGTH).collect();
        Some(format!("{cut}{}", if cut.len() < text.len() { "…" } else { "" })).filter(|text| !text.is_empty())
    }
}

impl fmt::Display for Outline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = format!("{}?\n", self.headline);
        for Line { depth, label, value, is_third_party } in self.target.iter().chain(&self.sent) {
            let (indent, note) =
                ("  ".repeat(*depth), if *is_third_party { " (written by a third party)" } else { "" });
            let value = value.as_ref().map(|value| format!(" {}", value.replace('\n', &format!("\n{indent}  > "))));
            text += &format!("\n{indent}{label}{note}:{}", value.unwrap_or_default());
        }
        write!(out, "{}{}", text.trim_end(), if self.is_final { "\n\nThis cannot be undone." } else { "" })
    }
}

/// The names of the records whose handles stand in `content`. It names only records that the caller could
/// read.
pub(super) async fn names(call: &Call, content: &Value) -> Result<Names> {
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
        return Ok(Names::new());
    }
    let mut names = Names::new();
    for record in records::reload(call, &wanted).await?.records.values().flat_map(HashMap::values) {
        let shown = call.show(&*record.presented)?;
        let name = NAMING_FIELDS.iter().map(|key| &shown[key]).find_map(|field| {
            let text = visible(field.as_str().or(field["untrusted_text"].as_str())?);
            Some(Name { text, is_third_party: field.is_object() })
        });
        names.extend(name.map(|name| (record.handle.clone(), name)));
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

/// A line for each field of an object, or each item of an array.
pub(super) fn lines(value: &Value, part: Part, names: &Names) -> Vec<Line> {
    let mut writer = Writer { names, lines: Vec::new() };
    writer.fields(value, 0, part);
    writer.lines
}

impl Writer<'_> {
    fn fields(&mut self, value: &Value, depth: usize, part: Part) {
        match value {
            Value::Object(fields) => {
                // A record begins with its handle and its version. The headline has named the one record that is its target.
                let is_record = part != Part::Arguments && is_record(fields, part);
                let is_said = |index| is_record && (index == 1 || index == 0 && depth == 0 && part == Part::Target);
                for (index, (name, field)) in fields.iter().enumerate() {
                    if !is_said(index) && (part != Part::Target || !field.is_null()) {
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
        let is_wrapped = part != Part::Arguments && value.as_object().is_some_and(is_untrusted);
        let name = value.as_str().and_then(|handle| self.names.get(handle));
        let is_third_party = is_wrapped || name.is_some_and(|name| name.is_third_party);
        let shown = match if is_wrapped { &value["untrusted_text"] } else { value } {
            Value::String(text) => Some(match name.map(|name| &name.text) {
                Some(name) if part == Part::Target => name.clone(),
                Some(name) => format!("{name} ({})", visible(text)),
                None if text.is_empty() => "(empty)".to_owned(),
                None => visible_lines(text),
            }),
            Value::Object(fields) => time(fields).filter(|_| part != Part::Arguments),
            Value::Null => Some("(none)".to_owned()),
            Value::Array(items) => items.is_empty().then(|| "(none)".to_owned()),
            Value::Bool(is_so) => Some(if *is_so { "yes" } else { "no" }.to_owned()),
            Value::Number(number) => Some(number.to_string()),
        };
        let has_more = shown.is_none();
        self.lines.push(Line { depth, label: visible(label), value: shown, is_third_party });
        if has_more {
            self.fields(value, depth + 1, part);
        }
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
    let is_time = (fields.keys().eq(TIME_PARTS) || fields.keys().eq(LEAN_TIME_PARTS)) && fields.values().all(is_short);
    let clock = if time.zoned().second() == 0 { "%R" } else { "%T" };
    is_time.then(|| time.zoned().strftime(&format!("%A, %-d %B %Y at {clock} (%Q)")).to_string())
}
