//! An upstream's result as ours: its declared fields, and whatever else it said that cannot show what the spec hides.

use std::collections::HashSet;

use mcp_contract::{Block as BlockKind, Contract, Effect, Forward, Shape};
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::{answer, call::Failure};
use crate::{
    api::{Answer, Block, Body, Gap, GapKind, Render, Rendering, Result, Untrusted},
    base::numbers,
    upstream::{
        Upstreams, memory,
        projection::{
            Projector,
            pruning::{Pruner, Want},
            shown::Shown,
        },
        values::as_text,
    },
};

const FITS_NOTHING: &str = "nothing in it fits what the spec declares";

/// What an upstream said, sorted by what becomes of it.
struct Said<'a> {
    /// The declared fields are taken from this.
    document: Value,
    /// The text blocks that only spell out the document.
    copies: Vec<&'a str>,
    more: Vec<String>,
}

pub fn answer(upstreams: &Upstreams, forward: &Forward, contract: &Contract, mut result: Value) -> Result<Answer> {
    let is_write = contract.effect != Effect::Read;
    let structured = result.get_mut("structuredContent").map(Value::take).filter(|it| !it.is_null());
    let content = match (result["content"].as_array(), &structured) {
        (None, None) => return Err(answer::of_failure(Failure::Unusable("it is not a tool's result"), is_write)),
        (content, _) => content.map_or(&[][..], Vec::as_slice),
    };
    let (texts, others): (Vec<_>, Vec<_>) = content.iter().partition(|block| block["type"] == "text");
    let texts: Vec<_> = texts.into_iter().filter_map(|block| block["text"].as_str()).collect();
    if result["isError"] == true {
        let text = structured.filter(|_| texts.is_empty()).map_or_else(|| texts.join("\n"), |it| it.to_string());
        return Err(answer::refused(&text, is_write && !forward.atomic));
    }
    let Said { document, copies, more } = Said::sort(structured, texts, forward.output.as_ref());
    let headers = HeaderMap::new();
    let projector = Projector::new(upstreams, &headers, None);
    let is_blank = document.is_null() && more.is_empty();
    let fitted = match &forward.output {
        None => Some(Shown::Object(Vec::new())),
        Some(Shape::Json) => Some(Shown::of_any(document.clone())),
        Some(shape) => projector
            .output(&document, shape)
            .ok()
            .filter(|_| is_blank || projector.resembles(&document, shape, !document.is_null())),
    };
    let Some(Shown::Object(mut fields)) = fitted else {
        // The upstream has said outright that the call succeeded.
        return if is_write {
            Ok(Body::Unreadable(FITS_NOTHING.to_owned()).into())
        } else {
            Err(answer::unusable(FITS_NOTHING))
        };
    };

    let shown = Rendering::suspend(|| Shown::Object(fields.clone()).to_json())?;
    // A client of the old tool reads its text. That is passed on only if it is the result, or one field of it, to the
    // letter. So it can never show a field that the spec drops, or text that the spec marks as untrusted.
    let passes = spells(&copies.join("\n"), &shown);
    let is_declared = |value: &Value| {
        let (pruner, wants) =
            (Pruner::new(upstreams, usize::MAX), Vec::from_iter(forward.output.iter().map(Want::Shape)));
        pruner.prune(value, &wants).is_ok() && !pruner.has_dropped.get()
    };
    let hides = forward.output.is_none()
        || contract.guards.secrets
        || Shown::Object(fields.clone()).has_gap()
        || !is_declared(&document);
    // A further block may be one more record, with fields that the first lacks.
    let (more, withheld): (Vec<_>, Vec<_>) = more.into_iter().partition(|text| {
        !hides
            && (is_only_text(forward.output.as_ref())
                || !text.trim_start().starts_with(['{', '['])
                || parsed(text).is_some_and(|it| is_declared(&it)))
    });
    let mut extra: Vec<_> = more.iter().map(|text| Shown::Untrusted(Untrusted::cut_at(usize::MAX, text))).collect();
    extra.extend(
        withheld.first().map(|_| hidden("The server said more, which could show what the spec hides.".to_owned())),
    );
    let mut blocks: Vec<_> = copies.iter().filter(|_| passes).map(|text| Block::leading(text)).collect();
    for other in others {
        match block(other) {
            Some(block) if !contract.blocks.contains(&block.kind) => {
                extra.push(hidden(format!(
                    "A block of the kind {} is not among the tool's `blocks`.",
                    json!(block.kind)
                )));
            }
            Some(block) if block.text_bytes() > 0 && (hides || !passes && shown != document) => {
                extra
                    .push(hidden("A resource's text could show what the spec hides or marks as untrusted.".to_owned()));
            }
            Some(block) => blocks.push(block),
            None => extra.push(Shown::LeftOut(Gap::misfit("A block is malformed, or of an unknown kind.").into())),
        }
    }
    fields.extend((!extra.is_empty()).then(|| (contract.field("more_content"), Shown::List(extra))));
    Ok(Answer { blocks, ..Body::Output(Box::new(Shown::Object(fields))).into() })
}

impl<'a> Said<'a> {
    fn sort(structured: Option<Value>, texts: Vec<&'a str>, output: Option<&Shape>) -> Self {
        let (text, is_only_text) = (texts.join("\n"), is_only_text(output));
        let is_json = |value: &Value| value.is_object() || value.is_array();
        let document = match structured {
            Some(fields) if is_only_text && fields["text"].is_string() => fields,
            Some(value) if is_only_text && text.is_empty() => json!({"text": as_text(&value)}),
            structured if is_only_text => {
                let more = structured.filter(|value| !is_within(value, &json!([text, parsed(&text), texts])));
                return Self {
                    document: json!({"text": text}),
                    copies: texts,
                    more: more.iter().map(as_text).collect(),
                };
            }
            Some(value) => value,
            // Many servers send their JSON only as text.
            None => match texts.iter().find_map(|text| parsed(text).filter(is_json)) {
                None if output == Some(&Shape::Json) => json!({"text": text}),
                found => found.unwrap_or_default(),
            },
        };
        let is_whole = spells(&text, &document);
        let (copies, more): (Vec<_>, Vec<_>) = texts.into_iter().partition(|one| is_whole || spells(one, &document));
        Self { document, copies, more: more.into_iter().map(str::to_owned).collect() }
    }
}

fn is_only_text(output: Option<&Shape>) -> bool {
    matches!(output, Some(Shape::Object(fields)) if fields.keys().eq(["text"]))
}

/// `None` too for a text whose values would take far more memory than any result could use.
fn parsed(text: &str) -> Option<Value> {
    (memory::count_values(text.as_bytes()) <= memory::most_values(0)).then(|| numbers::parse(text).ok())?
}

/// Whether `text` is `value` or one field of it, as it stands or as JSON.
fn spells(text: &str, value: &Value) -> bool {
    let parsed = parsed(text);
    let is_it = |value: &Value| *value == text || Some(value) == parsed.as_ref();
    is_it(value) || value.as_object().is_some_and(|fields| fields.values().any(is_it))
}

/// Whether each single value in `part` is also somewhere in `whole`.
fn is_within(part: &Value, whole: &Value) -> bool {
    fn leaves(value: &Value, all: &mut HashSet<String>) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| leaves(item, all)),
            Value::Object(fields) => fields.values().for_each(|field| leaves(field, all)),
            Value::Null => {}
            leaf => _ = all.insert(as_text(leaf)),
        }
    }
    let (mut of_part, mut of_whole) = Default::default();
    leaves(part, &mut of_part);
    leaves(whole, &mut of_whole);
    of_part.is_subset(&of_whole)
}

fn hidden(reason: String) -> Shown {
    Shown::LeftOut(Gap::new(GapKind::Hidden, reason).into())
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
