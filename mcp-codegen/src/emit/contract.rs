//! `tools/TOOL.json`: what reviewers read, and what the runtime enforces.

use mcp_contract::{
    Annotations, BatchGuard, Contract, CreateGuard, DeclaredError, DuplicateGuard, Example, FilterGuard, Guards,
    Listing, NOT_YET_DONE, NextTemplate, PageGuard, RESULT_OMITTED, ReplayGuard, TargetGuard,
};
use serde_json::{Value, json};

use super::{NOTICE, bindings, parts, present, text, texts};
use crate::compile::model::{
    Approval, CONFIRM_ACTION, Effect, Error, Kind, Next, Server, Subject, Tool, Type, USUAL_CUT,
    schema::{self, Marks, Schemas, Use, object},
};

pub fn of_tool(server: &Server, tool: &Tool) -> Contract {
    let mut schemas = Schemas::for_arguments_of(server, tool);
    let input = schemas.part(&tool.input);
    let (input, marks) = schemas.finish(input);
    let deprecated = tool.deprecated.as_ref().map(|deprecated| {
        let hint = ("hint", deprecation(tool).into());
        present([("use", text(&deprecated.successor).into()), ("removal", json!(deprecated.removal)), hint])
    });
    let examples = tool.examples.iter().map(|example| Example {
        arguments: example.arguments.value.clone(),
        result: example.result.as_deref().cloned(),
        error: text(&example.error),
    });
    let contract = Contract {
        permission: tool.permission.clone(),
        toolset: tool.toolset.clone(),
        pinned: tool.pinned,
        requests: texts(&tool.requests),
        storage: tool.writes().then_some(tool.storage),
        external: tool.external,
        deprecated,
        guards: guards(server, tool, marks),
        http: tool.http.as_ref().map(|http| bindings::binding(server, tool, http)),
        forward: tool.forward.as_ref().map(|forward| bindings::forward(server, tool, forward)),
        outputs: outputs(server, tool).into_iter().collect(),
        errors: server
            .errors_of(tool)
            .map(|error| (error.code.value.clone(), declared_error(server, tool, error)))
            .collect(),
        next: tool.next.as_ref().map(|next| next_step(server, next)),
        names: tool.result_names.iter().map(|(&implied, name)| (implied.to_owned(), name.clone())).collect(),
        examples: examples.collect(),
        waived: tool.waived.iter().map(|(test, reason)| (test.value.clone(), reason.clone())).collect(),
        task: tool.task.is_some(),
        asks: tool.asks.iter().map(|name| parts::form(server, name)).collect(),
        uses: tool.uses.iter().map(|feature| feature.value).collect(),
        blocks: tool.blocks.clone(),
        ..Contract::new(NOTICE, tool.effect, tool.timeout)
    };
    if !tool.is_tool() {
        return parts::listed(contract, server, tool, input);
    }
    let listing = Listing {
        name: tool.name.value.clone(),
        title: text(&tool.title),
        description: description(tool),
        input_schema: input.into(),
        output_schema: Some(output_schema(server, tool).into()),
        annotations: Some(annotations(tool.effect, tool.is_destructive(), tool.idempotent, tool.reaches_outside())),
        icons: tool.icons.clone(),
    };
    let result = (tool.approval.is_some() || server.lean).then(|| {
        let mut schemas = Schemas::for_results_of(server, tool);
        let result = schemas.part(&tool.result);
        schemas.finish(result).0.into()
    });
    Contract { tool: listing, result, max_result_bytes: tool.max_result_bytes, ..contract }
}

/// What a model reads: the spec's words, and what follows from the effect.
pub fn description(tool: &Tool) -> Option<String> {
    let written = tool.description.as_ref().map(|description| description.value.clone());
    // A model must not count on a person to stop a call that may be routine.
    let approval = tool.routine.as_ref().map_or(tool.approval, |_| Some(Approval::Confirm));
    let sentences: Vec<_> = [deprecation(tool), written, approval.map(steps)].into_iter().flatten().collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

pub fn steps(approval: Approval) -> String {
    let person = match approval {
        Approval::Confirm => "",
        Approval::Human => "a person approves it, and then ",
        Approval::Operator => "an operator approves it, and then ",
    };
    format!("{}: nothing happens until {person}{CONFIRM_ACTION}.", mcp_contract::PREVIEW_ONLY)
}

fn deprecation(tool: &Tool) -> Option<String> {
    let deprecated = tool.deprecated.as_ref()?;
    let removal = deprecated.removal.as_ref().map(|version| format!(", and to be removed in {version}"));
    let successor = deprecated.successor.as_ref().map(|tool| format!(": use {tool}"));
    Some(format!("Deprecated{}{}.", removal.unwrap_or_default(), successor.unwrap_or_default()))
}

pub fn annotations(effect: Effect, destructive: bool, idempotent: bool, open_world: bool) -> Annotations {
    Annotations {
        read_only_hint: effect == Effect::Read,
        destructive_hint: destructive,
        idempotent_hint: effect == Effect::Read || idempotent,
        open_world_hint: open_world,
    }
}

fn output_schema(server: &Server, tool: &Tool) -> Value {
    let mut schemas = Schemas::as_advertised(server, tool);
    let success = match (tool.approval, &tool.preview) {
        (None, _) => schemas.part(&tool.result),
        (Some(_), Some(content)) => preview(server, schemas.part(content)),
        (Some(_), None) => preview(server, json!({"type": "object"})),
    };
    let mut schema = schemas.finish(or_error(server, success)).0;
    if let Some(branches) = schema["anyOf"].as_array_mut().filter(|_| tool.writes() && tool.approval.is_none()) {
        let notices = [RESULT_OMITTED].into_iter().chain(tool.http.is_some().then_some(NOT_YET_DONE));
        branches.extend(notices.map(|key| json!({"type": "object", "required": [key]})));
    }
    schema
}

fn preview(server: &Server, content: Value) -> Value {
    let (status, text) = (json!({"type": "string", "const": "PREVIEW"}), json!({"type": "string"}));
    if server.lean {
        return object([("type", "object".into()), ("properties", object([("status", status), ("content", content)]))]);
    }
    required([("status", status), ("confirm_token", text.clone()), ("confirm_summary", text), ("content", content)])
}

/// The schema of an object that has all of these fields.
pub fn required<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let names = fields.iter().map(|(name, _)| *name).collect();
    object([("type", "object".into()), ("properties", object(fields)), ("required", names)])
}

/// Every tool repeats the error branch, so it names only what a client may branch on.
pub fn or_error(server: &Server, success: Value) -> Value {
    let fields =
        json!({"code": {"type": "string"}, "message": {"type": "string"}, "retry_allowed": {"type": "boolean"}});
    let error = match server.lean {
        true => lean_error(),
        false => required([("error", json!({"type": "object", "properties": fields}))]),
    };
    object([("type", "object".into()), ("anyOf", Value::Array(vec![success, error]))])
}

pub fn lean_error() -> Value {
    json!({"type": "object", "required": ["error"]})
}

fn guards(server: &Server, tool: &Tool, marks: Marks<'_>) -> Guards {
    let mut guards = Guards {
        confirm: tool.approval,
        approval_ms: tool.approval_timeout.map(|timeout| timeout.as_secs() * 1000),
        summary: tool.summary.as_deref().cloned(),
        second_person: tool.needs_second_person,
        routine: tool.routine.as_deref().cloned(),
        replay: tool.replay_key.clone().map(|key| ReplayGuard { key }),
        text_offset: tool.text_offset.clone(),
        overwrite: tool.overwrite.clone(),
        secrets: server.holds(&tool.result).secret,
        values: marks.into_iter().filter_map(|(pointer, kind)| Some((pointer, schema::mark(kind)?))).collect(),
        ..Guards::default()
    };
    let entity = tool.subject.entity().unwrap_or_default().to_owned();
    match &tool.subject {
        Subject::None => {}
        Subject::List { cursor, limit, .. } => {
            guards.page = Some(PageGuard { entity, cursor: cursor.clone(), limit: limit.clone() });
        }
        Subject::Target { handle, version, .. } => {
            let is_shown = !tool.writes() && tool.output.is_none();
            guards.target = Some(TargetGuard { entity, handle: handle.clone(), version: version.clone(), is_shown });
        }
        Subject::Create { duplicate, update, .. } => {
            let duplicate = duplicate.as_ref().map(|duplicate| DuplicateGuard {
                key: texts(&duplicate.key),
                separate: duplicate.separate.clone(),
                reason: duplicate.reason.clone(),
            });
            guards.create = Some(CreateGuard { entity, duplicate, update: text(update) });
        }
        Subject::Batch { handles, filter, skips_unknown, .. } => {
            let filter = filter.as_ref().map(|filter| FilterGuard {
                fields: texts(filter.fields.iter().map(|field| &field.name)),
                required: texts(filter.fields.iter().filter(|field| field.is_required()).map(|field| &field.name)),
                count: filter.count.clone(),
            });
            guards.batch = Some(BatchGuard { entity, handles: handles.clone(), filter, skip_unknown: *skips_unknown });
        }
    }
    guards
}

/// The values that leave as something more than their schemas say, each after the place that it leaves in.
fn outputs(server: &Server, tool: &Tool) -> Vec<(String, String)> {
    let mut outputs = Vec::new();
    let mut add = |place: &str, ty: &Type| {
        let mut schemas = Schemas::new(server, Use::Output);
        let root = schemas.part(ty);
        outputs.extend(schemas.finish(root).1.into_iter().filter_map(|(pointer, kind)| {
            let said = match kind {
                Kind::Untrusted { cut, .. } => format!("{}, cut at {}", kind.word(), cut.unwrap_or(USUAL_CUT)),
                Kind::Secret | Kind::Money(_) => kind.word().to_owned(),
                _ => return None,
            };
            Some((format!("{place}{pointer}"), said))
        }));
    };
    add("result", &tool.result);
    tool.preview.iter().for_each(|preview| add("preview", preview));
    for error in server.errors_of(tool).filter(|error| !error.fields.is_empty()) {
        add(&format!("errors/{}", error.code), &Type::object(error.fields.clone(), error.code.span));
    }
    outputs
}

pub fn hint(error: &Error) -> &str {
    let usual = if error.retry { "The same call may succeed later." } else { "Tell the user." };
    error.hint.as_ref().map_or(usual, |hint| hint)
}

fn declared_error(server: &Server, tool: &Tool, error: &Error) -> DeclaredError {
    let details = Type::object(error.fields.clone(), error.code.span);
    DeclaredError {
        message: error.message.value.clone(),
        hint: hint(error).to_owned(),
        retry: error.retry,
        next: error.next.as_ref().map(|next| next_step(server, next)),
        details: (!error.fields.is_empty()).then(|| {
            let mut schemas = Schemas::for_results_of(server, tool);
            let root = schemas.part(&details);
            schemas.finish(root).0
        }),
    }
}

/// Its hint names the arguments that the caller must add.
fn next_step(server: &Server, next: &Next) -> NextTemplate {
    let arguments: mcp_contract::JsonObject =
        next.arguments.iter().map(|(name, value)| (name.value.clone(), value.value.clone())).collect();
    let required = server.tools[&*next.tool].input.fields().iter().filter(|field| field.is_required());
    let missing: Vec<_> =
        required.map(|field| field.name.as_str()).filter(|&name| !arguments.contains_key(name)).collect();
    let add = format!("Add {}.", crate::compile::text::quoted(&missing).replace('{', "{{").replace('}', "}}"));
    let hint: Vec<_> =
        next.hint.iter().map(|hint| hint.as_str()).chain((!missing.is_empty()).then_some(&*add)).collect();
    NextTemplate { tool: next.tool.value.clone(), arguments, hint: (!hint.is_empty()).then(|| hint.join(" ")) }
}
