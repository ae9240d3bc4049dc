//! Takes a request in, within its owner's share of the server.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes, HttpBody},
    http::{Method, StatusCode, header, request::Parts},
};
use futures_util::StreamExt;
use rmcp::{
    ErrorData,
    model::{InitializeResultMethod, RequestId},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::reply::Reply;
use crate::{
    base::{Held, Owner, Places},
    serve::{
        Capacity,
        capacity::{BYTES_A_CALL, Slot},
        protocol::card,
        transport::message,
    },
};

/// How long a request waits for a place among the calls in flight.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(1);

/// The most of a client's name, a request's id or a method that is taken. A session keeps each of them for a while.
const NAME_BYTES: usize = 1024;

pub(super) struct Intake {
    capacity: Capacity,
    calls: Places,
    /// Each request holds a connection until its response ends. Streams are counted apart, or a client's own streams
    /// could keep its calls out.
    streams: Places,
    others: Places,
}

/// A body that has arrived whole, and its place among the calls in flight.
pub(super) struct Arrived {
    pub body: Bytes,
    pub slot: Slot,
    /// For `initialize`, the protocol version that it asks for.
    pub greeting: Option<Arc<str>>,
}

impl Intake {
    pub fn new(capacity: Capacity, calls: Places) -> Self {
        let [streams, others] = [capacity.connections.div_ceil(2); 2].map(Places::new);
        Self { capacity, calls, streams, others }
    }

    /// The request's place among the open connections. It does not wait, since waiting would hold a connection too.
    pub fn admit(&self, request: &Parts, owner: &Owner) -> Result<Held, Reply> {
        let listens = request.headers.get("mcp-method").is_some_and(|method| method == "subscriptions/listen");
        let (places, what) = if request.method == Method::GET || listens {
            (&self.streams, "streams")
        } else {
            (&self.others, "requests")
        };
        places.try_take(owner, 1).ok_or_else(|| full(&format!("open {what}")))
    }

    /// A declared length costs nothing. Places are taken once the body has arrived, or has outgrown a small buffer.
    pub async fn read(&self, body: Body, owner: &Owner) -> Result<Arrived, Reply> {
        let late = |_| Err(Reply::refuse(StatusCode::REQUEST_TIMEOUT, "The request took too long to arrive."));
        let (body, reserved) =
            timeout(self.capacity.client_timeout(), self.receive(body, owner)).await.unwrap_or_else(late)?;
        let weight = message::weigh(&body, &self.capacity);
        let weight = weight.map_err(|error| Reply::json(StatusCode::BAD_REQUEST, message::refuse(&body, error)))?;
        let mut held = match reserved {
            Some(reserved) => reserved,
            None => self.take(owner, weight).await?,
        };
        held.keep(weight as usize);
        let (body, greeting) = match is_initialize(&body)? {
            true => slim(&body).map(|(body, version)| (body, Some(version)))?,
            false => (body, None),
        };
        Ok(Arrived { body: body.into(), slot: Slot::new(weight, held), greeting })
    }

    async fn receive(&self, body: Body, owner: &Owner) -> Result<(Vec<u8>, Option<Held>), Reply> {
        let capacity = &self.capacity;
        let too_large = || Reply::error(StatusCode::PAYLOAD_TOO_LARGE, message::too_large(capacity));
        let length = body.size_hint().exact().map_or(capacity.message_bytes, |length| length as usize);
        if length > capacity.message_bytes {
            return Err(too_large());
        }
        let (mut chunks, mut received, mut reserved) = (body.into_data_stream(), Vec::new(), None);
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Reply::refuse(StatusCode::BAD_REQUEST, "The request broke off."))?;
            if received.len() + chunk.len() > length {
                return Err(too_large());
            }
            if received.len() + chunk.len() > BYTES_A_CALL && reserved.is_none() {
                // All that it could need, in one step, so that two uploads never wait for each other's places. A value
                // takes two bytes at least.
                reserved = Some(self.take(owner, capacity.weight(length, capacity.values.min(length / 2))).await?);
            }
            received.extend_from_slice(&chunk);
        }
        Ok((received, reserved))
    }

    async fn take(&self, owner: &Owner, weight: u32) -> Result<Held, Reply> {
        timeout(QUEUE_TIMEOUT, self.calls.take(owner, weight as usize)).await.map_err(|_| full("calls in flight"))
    }
}

/// It closes the connection, which would otherwise stay open and belong to nobody.
fn full(what: &str) -> Reply {
    let reason = format!("This credential has as many {what} as the server takes now.");
    Reply::unavailable(&reason, 1).header(header::CONNECTION, "close".to_owned())
}

/// Also refuses an id or a method that is too long. What is not JSON is left for rmcp to refuse.
pub(super) fn is_initialize(body: &[u8]) -> Result<bool, Reply> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Envelope {
        id: Value,
        method: Value,
    }
    let odd = || {
        Reply::refuse(StatusCode::BAD_REQUEST, &format!("Send one id and one method, of at most {NAME_BYTES} bytes."))
    };
    match serde_json::from_slice::<Envelope>(body) {
        Ok(Envelope { id, method })
            if [&id, &method].iter().any(|it| it.as_str().is_some_and(|it| it.len() > NAME_BYTES)) =>
        {
            Err(odd())
        }
        Ok(envelope) => Ok(envelope.method == "initialize"),
        // A key that stands twice could be read differently by rmcp.
        Err(error) if error.is_data() && body.trim_ascii_start().starts_with(b"{") => Err(odd()),
        Err(_) => Ok(false),
    }
}

/// An `initialize` with only what the server reads of it, since its session keeps it. Also returns its protocol version.
fn slim(body: &[u8]) -> Result<(Vec<u8>, Arc<str>), Reply> {
    #[derive(Deserialize)]
    struct Initialize {
        jsonrpc: String,
        id: RequestId,
        params: Parameters,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Parameters {
        protocol_version: String,
        capabilities: Capabilities,
        client_info: Client,
    }
    #[derive(Deserialize)]
    struct Capabilities {
        elicitation: Option<Modes>,
        sampling: Option<IgnoredAny>,
        roots: Option<IgnoredAny>,
        extensions: Option<Extensions>,
    }
    #[derive(Deserialize)]
    struct Extensions {
        #[serde(rename = "io.modelcontextprotocol/ui")]
        apps: Option<Apps>,
    }
    #[derive(Deserialize)]
    struct Apps {
        #[serde(rename = "mimeTypes", default)]
        types: BTreeSet<String>,
    }
    #[derive(Deserialize)]
    struct Modes {
        form: Option<IgnoredAny>,
        url: Option<IgnoredAny>,
    }
    #[derive(Deserialize)]
    struct Client {
        name: String,
        version: String,
    }

    let malformed = |_| {
        if names_its_version(body) {
            let error = ErrorData::method_not_found::<InitializeResultMethod>();
            return Reply::json(StatusCode::NOT_FOUND, message::refuse(body, error));
        }
        let error =
            ErrorData::invalid_params("`initialize` needs `protocolVersion`, `capabilities` and `clientInfo`.", None);
        Reply::json(StatusCode::BAD_REQUEST, message::refuse(body, error))
    };
    let Initialize { jsonrpc, id, params: sent } = serde_json::from_slice(body).map_err(malformed)?;
    let cut = |text: &str| text[..text.floor_char_boundary(NAME_BYTES)].to_owned();
    let present = |keys: [(&str, Option<IgnoredAny>); 2]| -> Value {
        keys.into_iter().filter_map(|(key, sent)| sent.map(|_| (key, json!({})))).collect()
    };
    let Capabilities { elicitation, sampling, roots, extensions } = sent.capabilities;
    let mut capabilities = present([("sampling", sampling), ("roots", roots)]);
    if let Some(Modes { form, url }) = elicitation {
        capabilities["elicitation"] = present([("form", form), ("url", url)]);
    }
    if extensions.and_then(|extensions| extensions.apps).is_some_and(|apps| apps.types.contains(card::MEDIA_TYPE)) {
        capabilities["extensions"] = json!({card::EXTENSION: {"mimeTypes": [card::MEDIA_TYPE]}});
    }
    let client = json!({"name": cut(&sent.client_info.name), "version": cut(&sent.client_info.version)});
    let version = cut(&sent.protocol_version);
    let parameters = json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": client});
    let message = json!({"jsonrpc": jsonrpc, "id": id, "method": "initialize", "params": parameters});
    Ok((message.to_string().into(), version.into()))
}

/// Whether a request is of the era in which each names its protocol version, and in which there is no `initialize`.
fn names_its_version(body: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Request {
        params: Parameters,
    }
    #[derive(Deserialize)]
    struct Parameters {
        _meta: Meta,
    }
    #[derive(Deserialize)]
    struct Meta {
        #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
        version: Option<IgnoredAny>,
    }
    serde_json::from_slice(body).is_ok_and(|request: Request| request.params._meta.version.is_some())
}
