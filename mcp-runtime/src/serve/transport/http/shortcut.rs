//! A plain read of the newer era, answered in the connection's own task.
//!
//! rmcp starts a service of three tasks for each request. Whatever is the least unusual, or wrong, still
//! goes that way, so every refusal is rmcp's. Both ways lead through the same pipeline.

use std::sync::Arc;

use axum::http::{Method, request::Parts};
use mcp_contract::{Effect, Kind};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, GetMeta, ProtocolVersion, ServerJsonRpcMessage};

use super::admission::sole;
use crate::{
    engine::{Engine, Request, Requester, Tool},
    serve::{protocol, transport::message},
};

const ERA: ProtocolVersion = ProtocolVersion::V_2026_07_28;

/// `None` if nothing has run.
pub(super) async fn answer(
    engine: &Engine,
    head: &Parts,
    body: &[u8],
    requester: &Requester,
) -> Option<ServerJsonRpcMessage> {
    let header = |name| sole(&head.headers, name).ok().flatten();
    let is_extra = |name: &str| name == "mcp-session-id" || name.starts_with("mcp-param-");
    let is_usual = head.method == Method::POST
        && header("mcp-method")? == "tools/call"
        && header("mcp-protocol-version")? == ERA.as_str()
        && header("content-type")? == "application/json"
        && header("accept")? == "application/json, text/event-stream"
        && !head.headers.keys().any(|name| is_extra(name.as_str()));
    let tool =
        engine.registry().find(Kind::Tool, header("mcp-name")?).filter(|tool| is_usual && is_plain_read(tool))?.clone();

    let ClientJsonRpcMessage::Request(request) = message::parse(body).ok()? else { return None };
    let meta = request.request.get_meta();
    let is_whole = meta.protocol_version() == Some(ERA) && meta.missing_required_keys(&ERA).is_empty();
    let is_quiet = meta.get_progress_token().is_none();
    let traceparent =
        meta.get("traceparent").and_then(|sent| sent.as_str()).or(header("traceparent")).map(str::to_owned);
    let ClientRequest::CallToolRequest(call) = request.request else { return None };
    let call = call.params;
    if !is_whole
        || !is_quiet
        || call.name != tool.name()
        || call.request_state.is_some()
        || call.input_responses.is_some()
    {
        return None;
    }

    let (arguments, client, resumption) = (call.arguments.unwrap_or_default(), Arc::default(), Default::default());
    let read = Request { tool, arguments, requester: requester.clone(), client, resumption, traceparent };
    Some(match protocol::plain_read(engine, read).await {
        Ok(result) => ServerJsonRpcMessage::response(result, request.id),
        Err(error) => ServerJsonRpcMessage::error(error, Some(request.id)),
    })
}

/// Whether a call of it is one request and one reply, with no argument repeated in a header.
fn is_plain_read(tool: &Tool) -> bool {
    let mut arguments = tool
        .contract
        .tool
        .input_schema
        .object()
        .get("properties")
        .and_then(|all| all.as_object())
        .into_iter()
        .flatten();
    tool.contract.effect == Effect::Read
        && !tool.may_ask()
        && !tool.contract.task
        && arguments.all(|(_, schema)| schema.get("x-mcp-header").is_none())
}
