//! A pending action in words that a person can judge: a headline, and below it a line for each value.
//!
//! The values come from a model or a third party. None of them can hide a character, or begin a line of its own.

use std::{collections::HashMap, fmt};

use mcp_contract::{
    Effect, Kind, PREVIEW_ONLY,
    schema::escape_pointer,
    text::{cut, visible, visible_lines},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    api::{Result, Seen, Time, Typed, Types},
    engine::{Call, Tool, call::records},
    store::PendingAction,
};

/// The fields by which a person knows a record, best first.
const NAMING_FIELDS: [&str; 6] = ["name", "display_name", "full_name", "title", "label", "subject"];

/// How much of a deleted record the audit log keeps.
const TARGET_LENGTH: usize = 500;

/// How much of a description a person is shown.
const ABOUT_LENGTH: usize = 300;

/// What is stored with a preview, beyond its summary and content, to outline it.
#[derive(Default, Serialize, Deserialize)]
pub struct Layout {
    /// Set where the runtime has described the call, in a content of `target` and either `request` or `arguments`.
    pub headline: Option<String>,
    pub types: Types,
    /// Set where the content has a `request`.
    pub arguments: Option<Value>,
    /// Who rejected the same call before.
    pub rejected: Option<String>,
}

/// It displays as the question that a client puts to its person.
#[derive(Serialize)]
pub struct Outline {
    pub headline: String,
    /// What the tool does.
    pub about: Option<String>,
    /// The handle of its target, if the headline does not have it.
    pub record: Option<String>,
    /// The records that would be acted on, as the preview showed them.
    pub target: Vec<Line>,
    /// What would be sent or written.
    pub sent: Vec<Line>,
    /// The same as an upstream would get it, which few need to read.
    pub request: Vec<Line>,
    pub is_final: bool,
    /// Why the tool's `routine` does not cover it.
    pub not_routine: Option<String>,
    pub rejected: Option<String>,
}

#[derive(Serialize)]
pub struct Line {
    pub depth: usize,
    pub label: String,
    /// What the spec says of the argument.
    pub help: Option<String>,
    /// `None` where deeper lines follow. It may hold line breaks.
    pub value: Option<String>,
    pub is_third_party: bool,
}

/// Whether a value says what would be sent, or only describes the record that would be acted on.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Sent,
    Target,
}

/// The names of records, by handle.
pub type Names = HashMap<String, Name>;

pub struct Name {
    text: String,
    is_third_party: bool,
}

struct Writer<'a> {
    types: &'a Types,
    names: &'a Names,
    lines: Vec<Line>,
}

impl Outline {
    /// Records are named by their handles alone.
    pub fn plain(action: &PendingAction, tool: &Tool) -> Self {
        Self::new(action, tool, &Names::new())
    }

    pub async fn named(call: &Call, action: &PendingAction, tool: &Tool) -> Result<Self> {
        Ok(Self::new(action, tool, &names(call, &json!([action.content, action.layout["arguments"]])).await?))
    }

    fn new(action: &PendingAction, tool: &Tool, names: &Names) -> Self {
        let Layout { headline, types, arguments, rejected } = Layout::deserialize(&action.layout).unwrap_or_default();
        let (listing, content) = (&tool.contract.tool, &action.content);
        let lines = |pointer, part| lines(content, pointer, part, &types, names);
        let (target, sent, request) = match (&headline, arguments.as_ref().or(content.get("arguments"))) {
            (None, _) => (Vec::new(), lines("", Part::Sent), Vec::new()),
            (Some(_), None) => (lines("/target", Part::Target), lines("/request", Part::Sent), Vec::new()),
            (Some(_), Some(arguments)) => {
                let mut writer = Writer { types: &Types::new(), names, lines: Vec::new() };
                writer.fields(arguments, &json!(listing.input_schema.object()), "", 0, Part::Sent);
                (lines("/target", Part::Target), writer.lines, lines("/request", Part::Sent))
            }
        };
        let record = headline.as_ref().and_then(|headline| {
            let handle = content["target"].get("handle").unwrap_or(&content["target"]).as_str()?;
            (!headline.contains(handle)).then(|| visible(handle))
        });
        Self {
            headline: visible(headline.as_ref().unwrap_or(&action.summary).trim_end_matches(['.', '?'])),
            about: listing.description.as_ref().and_then(|it| Some(opening(it.rsplit_once(PREVIEW_ONLY)?.0))),
            record,
            target,
            sent,
            request,
            is_final: tool.contract.effect == Effect::Delete,
            not_routine: action.not_routine.as_deref().map(visible),
            rejected: rejected.as_deref().map(visible),
        }
    }

    /// The start of the target on one line, without the fields that a third party wrote.
    pub fn target_in_short(&self) -> Option<String> {
        let own = self.target.iter().filter(|line| !line.is_third_party);
        let fields = own.filter_map(|line| Some(format!("{}: {}", line.label, visible(line.value.as_ref()?))));
        Some(cut(&fields.collect::<Vec<_>>().join("; "), TARGET_LENGTH)).filter(|text| !text.is_empty())
    }
}

/// A form cannot fold anything away, so the request is shown only with `{:#}`.
impl fmt::Display for Outline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |Line { depth, label, value, is_third_party, .. }: &Line| {
            let (indent, note) =
                ("  ".repeat(*depth), if *is_third_party { " (written by a third party)" } else { "" });
            let value = value.as_ref().map(|value| format!(" {}", value.replace('\n', &format!("\n{indent}  > "))));
            format!("{indent}{label}{note}:{}", value.unwrap_or_default())
        };
        let record = self.record.iter().map(|handle| format!("record: {handle}"));
        let paragraphs = [
            Some(format!("{}?", self.headline)),
            self.about.clone(),
            Some(record.chain(self.target.iter().chain(&self.sent).map(line)).collect::<Vec<_>>().join("\n")),
            out.alternate().then(|| self.request.iter().map(line).collect::<Vec<_>>().join("\n")),
            self.rejected.clone(),
            self.not_routine.as_ref().map(|why| format!("This is not routine, because {why}.")),
            self.is_final.then(|| "This cannot be undone.".to_owned()),
        ];
        write!(out, "{}", paragraphs.into_iter().flatten().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }
}

/// The first paragraph, on one line. What follows is usually for the model.
fn opening(description: &str) -> String {
    let words = description.split("\n\n").next().unwrap_or_default().split_whitespace();
    visible(&cut(&words.collect::<Vec<_>>().join(" "), ABOUT_LENGTH))
}

/// The names of the records whose handles stand in `content`. It names only records that the caller could
/// read.
pub async fn names(call: &Call, content: &Value) -> Result<Names> {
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
        let shown = call.show_typed(|| record.presented.to_json())?;
        let name = NAMING_FIELDS.iter().find_map(|key| {
            let (field, is_third_party) =
                (&shown.json[key], shown.types.get(&format!("/{key}")) == Some(&Typed::Untrusted));
            let text = if is_third_party { &field["untrusted_text"] } else { field };
            Some(Name { text: visible(text.as_str()?), is_third_party })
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

/// A line for each field of the object at `pointer`, or for each item of the array.
pub fn lines(whole: &Value, pointer: &str, part: Part, types: &Types, names: &Names) -> Vec<Line> {
    let mut writer = Writer { types, names, lines: Vec::new() };
    writer.fields(whole.pointer(pointer).unwrap_or_default(), &Value::Null, pointer, 0, part);
    writer.lines
}

impl Writer<'_> {
    fn fields(&mut self, value: &Value, schema: &Value, pointer: &str, depth: usize, part: Part) {
        let is_record = self.types.get(pointer) == Some(&Typed::Record);
        // A version tells a person nothing, and the headline has named the one record that is its target.
        let is_said = |index| is_record && (index == 1 || index == 0 && depth == 0 && part == Part::Target);
        for (index, (name, field)) in value.as_object().into_iter().flatten().enumerate() {
            if !is_said(index) && (part != Part::Target || !field.is_null()) {
                let (schema, pointer) = (&schema["properties"][name], format!("{pointer}/{}", escape_pointer(name)));
                let label = schema["title"].as_str().map_or_else(|| name.replace('_', " "), str::to_owned);
                self.line(&label, (field, schema), &pointer, depth, if is_record { Part::Target } else { part });
            }
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            self.line(&(index + 1).to_string(), (item, &schema["items"]), &format!("{pointer}/{index}"), depth, part);
        }
    }

    fn line(&mut self, label: &str, (value, schema): (&Value, &Value), pointer: &str, depth: usize, part: Part) {
        let typed = self.types.get(pointer).copied();
        let is_wrapped = typed == Some(Typed::Untrusted);
        let name = value.as_str().and_then(|handle| self.names.get(handle));
        let is_third_party = is_wrapped || name.is_some_and(|name| name.is_third_party);
        let shown = match if is_wrapped { &value["untrusted_text"] } else { value } {
            Value::String(text) => Some(match name.map(|name| &name.text) {
                Some(name) if part == Part::Target => name.clone(),
                Some(name) => format!("{name} ({})", visible(text)),
                None if text.is_empty() => "(empty)".to_owned(),
                None => visible_lines(text),
            }),
            Value::Object(_) => value["local"].as_str().filter(|_| typed == Some(Typed::Time)).and_then(time_in_words),
            Value::Null => Some("(none)".to_owned()),
            Value::Array(items) => items.is_empty().then(|| "(none)".to_owned()),
            Value::Bool(is_so) => Some(if *is_so { "yes" } else { "no" }.to_owned()),
            Value::Number(number) => Some(number.to_string()),
        };
        let has_more = shown.is_none();
        let help = schema["description"].as_str().map(opening);
        self.lines.push(Line { depth, label: visible(label), help, value: shown, is_third_party });
        if has_more {
            self.fields(value, schema, pointer, depth + 1, part);
        }
    }
}

fn time_in_words(local: &str) -> Option<String> {
    let time: Time = local.parse().ok()?;
    let clock = if time.zoned().second() == 0 { "%R" } else { "%T" };
    Some(time.zoned().strftime(&format!("%A, %-d %B %Y at {clock} (%Q)")).to_string())
}
