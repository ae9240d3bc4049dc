//! Holds a message to the limits before anything is built from it, and then reads it.

use rmcp::{
    ErrorData,
    model::{
        CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientJsonRpcMessage, JsonObject,
        JsonRpcVersion2_0, RequestId, RequestMetaObject, ServerJsonRpcMessage,
    },
};
use serde::Deserialize;

use crate::{base::numbers, serve::Capacity};

/// How many calls `message` counts as.
pub(super) fn weigh(message: &[u8], capacity: &Capacity) -> Result<u32, ErrorData> {
    let (mut depth, mut values, mut in_string) = (0_usize, 1, false);
    let mut bytes = message.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => (depth, values) = (depth + 1, values + 1),
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            (b',', false) => values += 1,
            _ => {}
        }
        if depth > capacity.nesting {
            let reason = format!("A message nests at most {} deep.", capacity.nesting);
            return Err(ErrorData::invalid_request(reason, None));
        }
    }
    if values > capacity.values {
        return Err(ErrorData::invalid_request(format!("A message holds at most {} values.", capacity.values), None));
    }
    Ok(capacity.weight(message.len(), values))
}

pub(super) fn too_large(capacity: &Capacity) -> ErrorData {
    ErrorData::invalid_request(format!("A message is at most {} bytes.", capacity.message_bytes), None)
}

/// The reply to a message that is not taken, with its id if it shows one.
pub(super) fn refuse(message: &[u8], error: ErrorData) -> ServerJsonRpcMessage {
    #[derive(Deserialize)]
    struct Identified {
        id: RequestId,
    }
    ServerJsonRpcMessage::error(error, serde_json::from_slice(message).ok().map(|Identified { id }| id))
}

/// rmcp buffers a message several times over and tries each kind in turn, which costs more than all the
/// guards. So a plain call is read here, and anything else is left to it.
pub(super) fn parse(message: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Call {
        #[serde(rename = "jsonrpc")]
        _version: JsonRpcVersion2_0,
        #[serde(rename = "method")]
        _method: CallToolRequestMethod,
        id: RequestId,
        params: Parameters,
    }

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Parameters {
        name: String,
        arguments: Option<JsonObject>,
        #[serde(rename = "_meta")]
        meta: Option<RequestMetaObject>,
    }

    let message = &*numbers::mark_all(message);
    // Serde would also take an array for a struct.
    let Some(Ok(Call { id, params, .. })) = message.starts_with(b"{").then(|| serde_json::from_slice(message)) else {
        return serde_json::from_slice(message);
    };
    let mut call = CallToolRequest::new(CallToolRequestParams::new(params.name));
    call.params.arguments = params.arguments;
    if let Some(meta) = params.meta {
        call.extensions.insert(meta);
    }
    Ok(ClientJsonRpcMessage::request(call.into(), id))
}
