//! `search_tools`, and the two callers. A call through a caller is the call of the tool that it names, from the first
//! guard on.

use mcp_contract::{
    Code,
    search::{self, SEARCH_TOOLS},
};
use serde_json::{Value, json};

use super::Call;
use crate::{
    JsonObject,
    api::{Error, NextStep, Refusal, Result},
};

pub async fn search(call: &Call) -> Result<Value> {
    let (registry, access) = (&call.deps.registry, &call.access);
    let (index, tools) = registry.index();
    let (query, mut found) = (call.arguments.text("query").unwrap_or_default(), Vec::new());
    let limit = call.arguments.get("limit").and_then(Value::as_u64).unwrap_or_default() as usize;
    // A model that has met a tool's name in a hint asks for it by that name.
    let named = tools.binary_search_by(|tool| tool.name().cmp(query.trim())).ok();
    for tool in
        named.into_iter().chain(index.search(query).filter(|place| Some(*place) != named)).map(|place| &tools[place])
    {
        if found.len() == limit {
            break;
        }
        if access.require_allowed(tool).is_ok()
            && !tool.is_withheld(&access.caller, access.access_token.as_deref()).await
        {
            let (listing, effect) = (&tool.contract.tool, tool.contract.effect);
            let (description, schema) =
                (listing.description.as_deref().unwrap_or_default(), listing.input_schema.to_value());
            found.push(json!({"name": listing.name, "effect": effect, "call_with": search::caller(effect), "description": description, "inputSchema": schema}));
        }
    }
    let hint = found.is_empty().then(|| ("hint", "No tool has any of these words. Try others.".into()));
    Ok([("tools", Value::from(found))].into_iter().chain(hint).collect())
}

fn step(tool: &str, arguments: JsonObject) -> NextStep {
    NextStep { tool: tool.to_owned(), arguments, hint: None }
}

/// Why a caller's call was not passed on.
pub fn misuse(call: &Call) -> Error {
    let name = call.arguments.text("name").unwrap_or_default();
    let (message, next) = match call.deps.registry.callable(name) {
        Some(tool) => match call.access.require_allowed(tool) {
            Err(denied) => return denied,
            Ok(()) => {
                let (effect, caller) = (tool.contract.effect, search::caller(tool.contract.effect));
                (
                    format!("{name} has the effect `{effect}`, so it is called with {caller}."),
                    step(caller, call.arguments.without(&[])),
                )
            }
        },
        None => {
            let query =
                JsonObject::from_iter([("query".to_owned(), name.chars().take(200).collect::<String>().into())]);
            ("No tool of that name can be called this way.".to_owned(), step(SEARCH_TOOLS, query))
        }
    };
    Refusal::new(Code::InvalidArguments, message, "Nothing was done. Make the call in `next_step`.")
        .next(Some(next))
        .into()
}
