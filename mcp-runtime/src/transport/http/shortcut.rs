//! A plain read of the newer era, answered in the connection's own task.
//!
//! rmcp starts a service of three tasks for each request. Whatever is the least unusual, or wrong, still
//! goes that way, so every refusal is rmcp's. Both ways lead through the same pipeline.

use std::sync::Arc;

use axum::http::{Method, request::Parts};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, GetMeta, ProtocolVersion, ServerJsonRpcMessage};

use super::admission::sole;
use crate::{
    pipeline::{Kind, Request, Visitor},
    protocol,
    server::Core,
    transport::message,
};

const ERA: ProtocolVersion = ProtocolVersion::V_2026_07_28;

/// `None` if nothing has run.
pub(super) async fn answer(
    server: &Arc<Core>,
    head: &Parts,
    body: &[u8],
    visitor: &Visitor,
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
        server.registry.find(Kind::Tool, header("mcp-name")?).ok()?.filter(|tool| is_usual && tool.is_plain_read())?;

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
        || call.name != tool.name
        || call.request_state.is_some()
        || call.input_responses.is_some()
    {
        return None;
    }

    let (arguments, client, resumption) = (call.arguments.unwrap_or_default(), Arc::default(), Default::default());
    let read = Request { tool, arguments, visitor: visitor.clone(), client, resumption, traceparent };
    Some(match protocol::plain_read(server, read).await {
        Ok(result) => ServerJsonRpcMessage::response(result, request.id),
        Err(error) => ServerJsonRpcMessage::error(error, Some(request.id)),
    })
}
