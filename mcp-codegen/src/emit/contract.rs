//! `tools/TOOL.json` and `manifest.json`: what reviewers read, and what the runtime enforces.

use std::collections::BTreeSet;

use mcp_runtime::JsonObject;
use serde_json::{Value, json};

use super::parts;
use crate::model::{
    Approval, CONFIRM_ACTION, Effect, Error, Example, Field, Kind, Name, Next, Server, Subject, Tool, Type,
    schema::{self, Schemas, Use, object},
};

pub fn manifest(server: &Server) -> Value {
    let entities = server.entities.iter().map(|(name, entity)| {
        (name.as_str(), present([("prefix", json!(entity.prefix)), ("find", text(&entity.find))]))
    });
    present([
        ("generated", super::notice().into()),
        ("name", server.name.as_str().into()),
        ("version", server.version.as_str().into()),
        ("title", text(&server.title)),
        ("description", text(&server.description)),
        ("instructions", text(&server.instructions)),
        ("icons", json!(server.icons)),
        ("offers", parts::offers(server)),
        ("page_size", server.page_size.into()),
        ("cache_ms", json!(server.cache.as_millis())),
        ("ledger", server.needs_ledger().into()),
        ("root", server.needs_root().into()),
        ("permissions", json!(server.permissions)),
        ("toolsets", json!(server.tools.values().map(Tool::toolset).chain(["default"]).collect::<BTreeSet<_>>())),
        ("entities", object(entities)),
        ("rate_limits", json!(server.rate_limits)),
        ("ignore_arguments", json!(server.ignore_arguments)),
        ("env", object(server.env.iter().map(|field| (field.name.as_str(), setting(server, field))))),
    ])
}

fn setting(server: &Server, field: &Field) -> Value {
    let mut setting = present([
        ("schema", schema::of(server, &field.ty, Use::Input)),
        ("optional", field.optional.into()),
        ("secret", matches!(field.ty.kind, Kind::Secret).into()),
    ]);
    if let Some(default) = &field.default {
        setting["default"] = default.value.clone();
    }
    setting
}

pub fn of_tool(server: &Server, tool: &Tool) -> Value {
    let mut schemas = Schemas::new(server, Use::Input);
    let input = schemas.part(&tool.input);
    let (input, values) = schemas.finish(input);
    let errors = server.errors_of(tool).map(|error| (error.code.as_str(), declared_error(server, error)));
    let deprecated = tool.deprecated.as_ref().map(|deprecated| {
        let hint = ("hint", deprecation(tool).into());
        present([("use", text(&deprecated.successor)), ("removal", json!(deprecated.removal)), hint])
    });
    let mut contract = present([
        ("generated", super::notice().into()),
        ("effect", json!(tool.effect)),
        ("permission", json!(tool.permission)),
        ("toolset", json!(tool.toolset)),
        ("storage", json!((tool.effect != Effect::Read).then_some(tool.storage))),
        ("timeout_ms", json!(tool.timeout.as_millis())),
        ("deprecated", deprecated.into()),
        ("guards", guards(server, tool, values)),
        ("errors", object(errors)),
        ("next", tool.next.as_ref().map(|next| next_step(server, next)).into()),
        ("names", json!(tool.result_names)),
        ("examples", tool.examples.iter().map(example).collect()),
        ("task", tool.task.is_some().into()),
        ("asks", parts::forms(server, tool)),
        ("uses", tool.uses.iter().map(|feature| json!(feature.value)).collect()),
        ("blocks", json!(tool.blocks)),
    ]);
    let listing = if tool.is_tool() { listing(server, tool, input) } else { parts::listing(server, tool, input) };
    if let (Value::Object(contract), Value::Object(listing)) = (&mut contract, listing) {
        contract.extend(listing);
    }
    contract
}

fn listing(server: &Server, tool: &Tool, input: Value) -> Value {
    let entry = present([
        ("name", tool.name.as_str().into()),
        ("title", text(&tool.title)),
        ("description", description(tool).into()),
        ("inputSchema", input),
        ("outputSchema", output_schema(server, tool)),
        ("annotations", annotations(tool.effect, tool.is_destructive(), tool.idempotent, tool.reaches_outside())),
        ("icons", json!(tool.icons)),
    ]);
    present([("tool", entry), ("result", tool.approval.map(|_| schema::of(server, &tool.result, Use::Output)).into())])
}

/// What a model reads: the spec's words, and what follows from the effect.
pub fn description(tool: &Tool) -> Option<String> {
    let written = tool.description.as_ref().map(|description| description.value.clone());
    let sentences: Vec<_> = [deprecation(tool), written, tool.approval.map(steps)].into_iter().flatten().collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

pub fn steps(approval: Approval) -> String {
    let person = if approval == Approval::Human { "a person approves it, and then " } else { "" };
    format!("Returns only a preview: nothing happens until {person}{CONFIRM_ACTION}.")
}

fn deprecation(tool: &Tool) -> Option<String> {
    let deprecated = tool.deprecated.as_ref()?;
    let removal = deprecated.removal.as_ref().map(|version| format!(", and to be removed in {version}"));
    let successor = deprecated.successor.as_ref().map(|tool| format!(": use {tool}"));
    Some(format!("Deprecated{}{}.", removal.unwrap_or_default(), successor.unwrap_or_default()))
}

pub fn annotations(effect: Effect, destructive: bool, idempotent: bool, open_world: bool) -> Value {
    json!({
        "readOnlyHint": effect == Effect::Read,
        "destructiveHint": destructive,
        "idempotentHint": effect == Effect::Read || idempotent,
        "openWorldHint": open_world,
    })
}

fn output_schema(server: &Server, tool: &Tool) -> Value {
    let mut schemas = Schemas::new(server, Use::Output);
    let success = match (tool.approval, &tool.preview) {
        (None, _) => schemas.part(&tool.result),
        (Some(_), Some(content)) => preview(schemas.part(content)),
        (Some(_), None) => preview(json!({"type": "object"})),
    };
    schemas.finish(or_error(success)).0
}

fn preview(content: Value) -> Value {
    json!({
        "type": "object",
        "properties": {
            "status": {"type": "string", "const": "PREVIEW"},
            "confirm_token": {"type": "string"},
            "confirm_summary": {"type": "string"},
            "content": content,
        },
        "required": ["status", "confirm_token", "confirm_summary", "content"],
    })
}

/// Every tool repeats the error branch, so it names only what a client may branch on.
pub fn or_error(success: Value) -> Value {
    let fields =
        json!({"code": {"type": "string"}, "message": {"type": "string"}, "retry_allowed": {"type": "boolean"}});
    let error = json!({"type": "object", "properties": {"error": {"type": "object", "properties": fields}}, "required": ["error"]});
    object([("type", "object".into()), ("anyOf", Value::Array(vec![success, error]))])
}

fn guards(server: &Server, tool: &Tool, values: JsonObject) -> Value {
    let confirm = tool.approval.map(|approval| if approval == Approval::Human { "human" } else { "token" });
    let subject = match &tool.subject {
        Subject::None => ("target", Value::Null),
        Subject::List { entity, cursor, limit } => {
            ("page", json!({"entity": entity, "cursor": cursor, "limit": limit}))
        }
        Subject::Target { entity, handle, version } => {
            ("target", present([("entity", json!(entity)), ("handle", json!(handle)), ("version", json!(version))]))
        }
        Subject::Create { entity, duplicate, update } => {
            let duplicate = duplicate.as_ref().map(|duplicate| {
                let key: Vec<_> = duplicate.key.iter().map(|name| name.as_str()).collect();
                json!({"key": key, "separate": duplicate.separate, "reason": duplicate.reason})
            });
            (
                "create",
                present([("entity", json!(**entity)), ("duplicate", duplicate.into()), ("update", text(update))]),
            )
        }
        Subject::Batch { entity, handles, filter } => {
            let filter = filter.as_ref().map(|filter| {
                let fields: Vec<_> = filter.fields.iter().map(|field| field.name.as_str()).collect();
                let required =
                    filter.fields.iter().filter(|field| field.is_required()).map(|field| field.name.as_str());
                json!({"fields": fields, "required": required.collect::<Vec<_>>(), "count": filter.count})
            });
            ("batch", present([("entity", json!(entity)), ("handles", json!(handles)), ("filter", filter.into())]))
        }
    };
    present([
        ("confirm", confirm.into()),
        ("replay", tool.replay_key.as_ref().map(|key| json!({"key": key})).into()),
        subject,
        ("secrets", server.holds(&tool.result).secret.into()),
        ("values", values.into()),
    ])
}

pub fn hint(error: &Error) -> &str {
    let usual = if error.retry { "The same call may succeed later." } else { "Tell the user." };
    error.hint.as_ref().map_or(usual, |hint| hint)
}

fn declared_error(server: &Server, error: &Error) -> Value {
    let details = Type::object(error.fields.clone(), error.code.span);
    present([
        ("message", error.message.as_str().into()),
        ("hint", hint(error).into()),
        ("retry", error.retry.into()),
        ("next", error.next.as_ref().map(|next| next_step(server, next)).into()),
        ("details", (!error.fields.is_empty()).then(|| schema::of(server, &details, Use::Output)).into()),
    ])
}

/// Its hint names the arguments that the caller must add.
fn next_step(server: &Server, next: &Next) -> Value {
    let arguments = object(next.arguments.iter().map(|(name, value)| (name.as_str(), value.value.clone())));
    let required = server.tools[&*next.tool].input.fields().iter().filter(|field| field.is_required());
    let missing: Vec<_> =
        required.map(|field| field.name.as_str()).filter(|name| arguments.get(name).is_none()).collect();
    let add = format!("Add {}.", crate::text::quoted(&missing).replace('{', "{{").replace('}', "}}"));
    let hint: Vec<_> =
        next.hint.iter().map(|hint| hint.as_str()).chain((!missing.is_empty()).then_some(&*add)).collect();
    let mut step = json!({"tool": *next.tool, "arguments": arguments});
    if !hint.is_empty() {
        step["hint"] = hint.join(" ").into();
    }
    step
}

fn example(example: &Example) -> Value {
    let result = example.result.as_ref().map(|result| result.value.clone());
    present([("arguments", json!(*example.arguments)), ("result", result.into()), ("error", text(&example.error))])
}

pub fn text(text: &Option<Name>) -> Value {
    text.as_ref().map(|text| text.as_str()).into()
}

/// An object of the entries that say something.
pub fn present<const N: usize>(entries: [(&str, Value); N]) -> Value {
    object(entries.into_iter().filter(|(_, value)| match value {
        Value::Null | Value::Bool(false) => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    }))
}
