//! The words for a two-step tool that has no first step to write its own.
//!
//! A summary stays in the audit log for good. So it quotes what says which thing is acted on, and only names the arguments
//! that hold content, which may be a password or a whole file.

use mcp_contract::{Mark, schema::escape_pointer, template};
use serde_json::Value;

use crate::{JsonObject, api::Scope, base::digest, engine::Call};

const QUOTED_LENGTH: usize = 300;

/// The last words of the names of texts that say which thing is meant.
const NAMING_WORDS: &str =
    "id name path file directory folder source destination to recipient channel branch repo owner";

pub fn of(call: &Call, scope: &Scope) -> String {
    let mut arguments = arguments(call);
    arguments.values_mut().for_each(|value| _ = call.dialogue.veil().hide_in(value));
    let (quoted, named): (JsonObject, JsonObject) =
        arguments.into_iter().partition(|(name, value)| is_quoted(call, name, value));
    let parts: Vec<_> =
        quote(quoted).into_iter().chain(named.into_iter().map(|(name, _)| format!("`{name}`"))).collect();
    subject(call, scope) + if parts.is_empty() { "" } else { " with " } + &parts.join(", ")
}

/// The summary that is part of a plan's hash in ledgers up to schema 5.
pub fn quoting_all(call: &Call, scope: &Scope) -> String {
    subject(call, scope) + &quote(arguments(call)).map(|quoted| format!(" with {quoted}")).unwrap_or_default()
}

/// All but those that name its records.
pub fn arguments(call: &Call) -> JsonObject {
    let guards = &call.contract().guards;
    let target = guards.target.iter().flat_map(|target| [Some(&target.handle), target.version.as_ref()]).flatten();
    let implied: Vec<_> = target.chain(guards.batch.iter().map(|batch| &batch.handles)).collect();
    let Value::Object(shown) = call.arguments.shown() else { return JsonObject::new() };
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

fn quote(arguments: JsonObject) -> Option<String> {
    let quoted = digest::canonical(Some(arguments).filter(|arguments| !arguments.is_empty())?.into());
    let cut: String = quoted.chars().take(QUOTED_LENGTH).collect();
    Some(format!("{cut}{}", if cut.len() < quoted.len() { "…" } else { "" }))
}

fn subject(call: &Call, scope: &Scope) -> String {
    format!("{} {}", title(call), scope.subject_handles().join(", ")).trim_end().to_owned()
}

pub fn headline(call: &Call, scope: &Scope) -> String {
    let (title, handles) = (title(call).replace(['_', '-'], " "), scope.subject_handles());
    let (initial, rest) = title.split_at(title.ceil_char_boundary(1));
    let is_batch = call.contract().guards.batch.is_some();
    let subject = if is_batch { format!("({} in all)", handles.len()) } else { handles.concat() };
    format!("{}{rest} {subject}", initial.to_uppercase()).trim_end().to_owned()
}

pub fn title(call: &Call) -> &str {
    call.contract().tool.title.as_deref().unwrap_or(call.tool.name())
}
