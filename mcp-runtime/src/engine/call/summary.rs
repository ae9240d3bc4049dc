//! The words for a two-step tool that has no first step to write its own.
//!
//! A summary stays in the audit log for good. So it quotes what says which thing is acted on, and only names the arguments
//! that hold content, which may be a password or a whole file.

use mcp_contract::{
    Mark,
    schema::escape_pointer,
    template::{self, Piece},
    text::{cut, visible},
};
use serde_json::Value;

use crate::{
    JsonObject,
    api::{Result, Scope},
    base::digest,
    engine::Call,
};

const QUOTED_LENGTH: usize = 300;
const VALUE_LENGTH: usize = 100;

/// The last words of the names of texts that say which thing is meant.
const NAMING_WORDS: &str =
    "id name path file directory folder source destination to recipient channel branch repo owner";

/// The tool's own `summary`, filled from its arguments and its target. No value can begin a line, or crowd out the rest.
pub fn from_spec(call: &Call, scope: &Scope) -> Result<Option<String>> {
    let Some(words) = &call.contract().guards.summary else { return Ok(None) };
    let target = scope.subject_records().first().map(|record| record.presented.to_json());
    let values = call.show_typed(|| {
        let mut values = call.arguments.shown();
        if let Some(target) = target.filter(|_| values.get("target").is_none()) {
            values["target"] = target?;
        }
        Ok(values)
    })?;
    let piece = |piece| match piece {
        Piece::Text(text) | Piece::Stray(text) => text.to_owned(),
        Piece::Placeholder(path) => {
            visible(&cut(&super::template::text(&format!("{{{path}}}"), &values), VALUE_LENGTH))
        }
    };
    Ok(Some(template::pieces(words).map(piece).collect()))
}

pub fn of(call: &Call, scope: &Scope) -> String {
    let mut arguments = arguments(call);
    arguments.sort_keys();
    let part = |(name, value): (&String, &Value)| match is_quoted(call, name, value) {
        true => format!("{name} {}", cut(&value.to_string(), VALUE_LENGTH)),
        false => name.clone(),
    };
    let (subject, parts) =
        (in_words(call, &scope.subject_handles().join(", ")), arguments.iter().map(part).collect::<Vec<_>>());
    if parts.is_empty() { subject } else { format!("{subject} with {}", cut(&parts.join(", "), QUOTED_LENGTH)) }
}

/// The summary that is part of a plan's hash in ledgers up to schema 5.
pub fn quoting_all(call: &Call, scope: &Scope) -> String {
    let subject = format!("{} {}", title(call), scope.subject_handles().join(", ")).trim_end().to_owned();
    let quoted = digest::canonical(arguments(call).into());
    if quoted == "{}" { subject } else { format!("{subject} with {}", cut(&quoted, QUOTED_LENGTH)) }
}

/// All but those that name its records.
pub fn arguments(call: &Call) -> JsonObject {
    let guards = &call.contract().guards;
    let target = guards.target.iter().flat_map(|target| [Some(&target.handle), target.version.as_ref()]).flatten();
    let implied: Vec<_> = target.chain(guards.batch.iter().map(|batch| &batch.handles)).collect();
    let mut shown = call.arguments.shown();
    call.dialogue.veil().hide_in(&mut shown);
    let Value::Object(shown) = shown else { return JsonObject::new() };
    shown.into_iter().filter(|(name, _)| !implied.contains(&name)).collect()
}

fn is_quoted(call: &Call, name: &str, value: &Value) -> bool {
    let (contract, pointer) = (call.contract(), format!("/properties/{}", escape_pointer(name)));
    let is_naming = || {
        let name = name.to_lowercase();
        let is_last = |word: &str| name.trim_end_matches('s').ends_with(word) && (word != "to" || name == "to");
        NAMING_WORDS.split(' ').any(is_last)
    };
    match value {
        Value::Array(items) => items.iter().all(|item| is_quoted(call, name, item)),
        Value::String(_) => {
            matches!(
                contract.guards.values.get(&pointer),
                Some(Mark::Handle(_) | Mark::Time | Mark::Money(_) | Mark::Path)
            ) || contract.tool.input_schema.object()["properties"][name].get("enum").is_some()
                || contract.http.as_ref().is_some_and(|http| template::placeholders(&http.path).any(|it| it == name))
                || is_naming() && value.as_str().is_some_and(|text| !text.contains('\n'))
        }
        _ => !value.is_object(),
    }
}

pub fn headline(call: &Call, scope: &Scope) -> String {
    let (handles, is_batch) = (scope.subject_handles(), call.contract().guards.batch.is_some());
    in_words(call, &if is_batch { format!("({} in all)", handles.len()) } else { handles.concat() })
}

fn in_words(call: &Call, subject: &str) -> String {
    let title = title(call).replace(['_', '-'], " ");
    let (initial, rest) = title.split_at(title.ceil_char_boundary(1));
    format!("{}{rest} {subject}", initial.to_uppercase()).trim_end().to_owned()
}

pub fn title(call: &Call) -> &str {
    call.contract().tool.title.as_deref().unwrap_or(call.tool.name())
}
