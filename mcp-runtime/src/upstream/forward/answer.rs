//! What an upstream's result or failure means to our caller.

use mcp_contract::{Block as BlockKind, Code, Contract, Effect, Forward, Shape};
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::{call::Failure, sessions::unreachable};
use crate::{
    JsonObject,
    api::{Answer, Block, Body, Error, Refusal, Render, Rendering, Result},
    upstream::{Upstreams, failures, projection::Projector},
};

pub fn withheld(tool: &str) -> Error {
    let message = format!("{tool} is withheld, since the server behind it has changed it. Nothing was done.");
    Refusal::new(Code::ToolDisabled, message, "Tell the user that the server's operator must review the change.").into()
}

fn unusable(reason: &str) -> Error {
    tracing::warn!(reason, "an upstream's result cannot be used");
    let message = format!("The answer of the server behind this tool cannot be used: {reason}.");
    Refusal::new(Code::UpstreamFailed, message, "Tell the user.").into()
}

/// `may_have_begun` is for a write that ran, and may have done some of its work before it failed.
fn refused(text: &str, may_have_begun: bool) -> Error {
    let hint = "Correct the arguments, or tell the user. `details` has the reason.";
    let error: Error =
        Refusal::new(Code::UpstreamRefused, "The server behind this tool answered with an error.", hint).into();
    Error { said: failures::said(text), partly_done: may_have_begun, ..error }
}

pub fn of_failure(failure: Failure, is_write: bool) -> Error {
    let unknown = |what: &str| failures::outcome_unknown("The server behind this tool", what);
    match failure {
        Failure::NotSent(reason) => unreachable(reason),
        Failure::Asking(error) => error,
        Failure::Error { message, is_refusal } => refused(&message, is_write && !is_refusal),
        Failure::Lost(reason) if is_write => unknown(reason),
        Failure::Unusable(reason) if is_write => unknown(&format!("its answer cannot be used, since {reason}")),
        Failure::TimedOut if is_write => unknown("it did not answer in time"),
        Failure::Lost(reason) => unreachable(reason),
        Failure::TimedOut => unreachable("it did not answer in time"),
        Failure::Unusable(reason) => unusable(reason),
    }
}

pub fn of_result(upstreams: &Upstreams, forward: &Forward, contract: &Contract, mut result: Value) -> Result<Answer> {
    let (is_write, structured) =
        (contract.effect != Effect::Read, result.get_mut("structuredContent").map(Value::take));
    let content = match (result["content"].as_array(), &structured) {
        (None, None) => return Err(of_failure(Failure::Unusable("it is not a tool's result"), is_write)),
        (content, _) => content.map_or(&[][..], Vec::as_slice),
    };
    let texts: Vec<_> =
        content.iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect();
    let text = texts.join("\n");
    if result["isError"] == true {
        return Err(refused(&text, is_write && !forward.atomic));
    }
    // Many servers send their JSON only as text.
    let parsed = serde_json::from_str::<Value>(&text).ok();
    let (structured, is_text) =
        (structured.filter(Value::is_object), forward.output.as_ref().is_some_and(is_only_text));
    let document = match structured {
        Some(fields) if is_text && fields["text"].is_string() => fields,
        Some(fields) if is_text && text.is_empty() => json!({"text": fields.to_string()}),
        _ if is_text => json!({"text": text}),
        structured => structured.or_else(|| parsed.clone().filter(Value::is_object)).unwrap_or(json!({})),
    };
    let (headers, given) = (HeaderMap::new(), JsonObject::new());
    let shown: Box<dyn Render> = match &forward.output {
        None => Box::new(json!({})),
        Some(Shape::Json) if document == json!({}) => Box::new(json!({"text": text})),
        // In a result, `error` tells of a failure.
        Some(Shape::Json) => {
            Box::new(if document.get("error").is_some() { json!({"result": document}) } else { document })
        }
        Some(shape) => match Projector::new(upstreams, &headers, &given).output(&document, shape, contract.effect) {
            Ok(shown) => Box::new(shown),
            Err(reason) if is_write => return Ok(Body::Unreadable(reason.into()).into()),
            Err(reason) => return Err(unusable(&String::from(reason))),
        },
    };
    let (result, is_declared) =
        (Rendering::suspend(|| shown.to_json())?, |value: &Value| *value == text || Some(value) == parsed.as_ref());
    // A client of the old tool reads its text. That is passed on only if it is the result, or one field of it, to the
    // letter. So it can never show a field that the spec drops, or text that the spec marks as untrusted.
    let passes = is_declared(&result) || result.as_object().is_some_and(|fields| fields.values().any(is_declared));
    let is_allowed = |block: &Block| contract.blocks.contains(&block.kind) && (passes || block.text_bytes() == 0);
    let own = texts.iter().filter(|_| passes).map(|text| Block::leading(text));
    Ok(Answer {
        blocks: own.chain(content.iter().filter_map(block).filter(is_allowed)).collect(),
        ..Body::Output(shown).into()
    })
}

/// Beside other fields, the upstream's whole text would show all that those leave out.
fn is_only_text(output: &Shape) -> bool {
    matches!(output, Shape::Object(fields) if fields.keys().eq(["text"]))
}

/// With no key but those that the protocol needs.
fn block(block: &Value) -> Option<Block> {
    let only = |value: &Value, keys: &[&str]| {
        keys.iter()
            .filter_map(|key| Some((*key, value.get(key).filter(|it| it.is_string())?.clone())))
            .collect::<Value>()
    };
    let (kind, json) = match block["type"].as_str()? {
        "image" => (BlockKind::Image, only(block, &["type", "data", "mimeType"])),
        "audio" => (BlockKind::Audio, only(block, &["type", "data", "mimeType"])),
        "resource_link" => (BlockKind::Resource, only(block, &["type", "uri", "name", "mimeType"])),
        "resource" => (
            BlockKind::Resource,
            json!({"type": "resource", "resource": only(&block["resource"], &["uri", "mimeType", "text", "blob"])}),
        ),
        _ => return None,
    };
    // One that is not well formed would fail the whole result on its way out.
    super::session::typed::<rmcp::model::ContentBlock>(json.clone()).ok().map(|_| Block::new(kind, json))
}
