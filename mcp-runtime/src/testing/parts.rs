//! Resources and prompts, asked for as if they were tools, so that the same checks hold for them.

use mcp_contract::Kind;
use mcp_contract::search::SEARCH_TOOLS;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Answer, Client};
use crate::engine::Tool;

/// Reads a resource or gets a prompt. The answer has the form of a tool's.
pub(super) async fn request(client: &Client, part: &Tool, arguments: &Value) -> Answer {
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let texts = arguments.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), as_text(value)));
    let Answer { request, mut reply } = if part.contract.kind() == Kind::Prompt {
        client.request("prompts/get", json!({"name": part.name(), "arguments": texts.collect::<Value>()})).await
    } else {
        let uri = texts.fold(part.uri().to_owned(), |uri, (name, text)| {
            let escaped = utf8_percent_encode(&text, NON_ALPHANUMERIC).to_string();
            uri.replace(&format!("{{{name}}}"), &escaped).replace(&format!("{{+{name}}}"), &escaped.replace("%2F", "/"))
        });
        client.request("resources/read", json!({"uri": uri})).await
    };
    if let Some(refusal) = reply.pointer("/error/data/error") {
        reply = json!({"result": {"isError": true, "structuredContent": {"error": refusal}}});
    } else if let Some(messages) = reply.pointer("/result/messages") {
        reply = json!({"result": {"structuredContent": {"messages": messages}}});
    } else if let Some(contents) = reply.pointer("/result/contents/0") {
        let json = contents["text"].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        reply = json!({"result": {"structuredContent": json.filter(Value::is_object).as_ref().unwrap_or(contents)}});
    }
    Answer { request, reply }
}

/// Whether the client is offered this tool, resource or prompt.
pub(super) async fn is_listed(client: &Client, tool: &Tool) -> bool {
    let (method, key) = match tool.contract.kind() {
        Kind::Tool => ("tools/list", "tools"),
        Kind::Prompt => ("prompts/list", "prompts"),
        Kind::Resource if tool.uri().contains('{') => ("resources/templates/list", "resourceTemplates"),
        Kind::Resource => ("resources/list", "resources"),
    };
    let mut entries = client.list(method, key).await;
    if entries.iter().any(|entry| entry["name"] == SEARCH_TOOLS) && tool.name() != SEARCH_TOOLS {
        let found = client.call(SEARCH_TOOLS, json!({"query": tool.name()})).await;
        entries.extend(found["tools"].as_array().into_iter().flatten().cloned());
    }
    entries.iter().any(|entry| entry["name"] == tool.name())
}
