//! Gives a client its reply in a form that it takes. rmcp serves only clients that list both JSON and event streams in
//! `Accept`, and chooses between the two by itself.

use std::{convert::Infallible, future::ready, time::Duration};

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::{
    FutureExt, StreamExt,
    stream::{self, BoxStream},
};
use serde::{Deserialize, de::IgnoredAny};
use tokio::time::{Instant, timeout, timeout_at};

use super::reply::Reply;

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";

/// Proxies close a connection that is silent for long: nginx and many load balancers after 60 s.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// What a client takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Accept {
    Json,
    Events,
    /// It lists both.
    Both,
    /// It sends a wildcard or nothing. Such a client may never have heard of event streams, so it gets JSON if possible.
    Anything,
}

/// The JSON-RPC messages of a response.
pub(super) type Messages = BoxStream<'static, String>;

impl Accept {
    /// Reads the request's `Accept`, and leaves one there that rmcp takes.
    pub fn take(headers: &mut HeaderMap) -> Result<Self, Reply> {
        let ranges =
            headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok()).flat_map(|it| it.split(','));
        let ranges: Vec<_> = ranges.map(weighted).filter(|(range, _)| !range.is_empty()).collect();
        let says =
            |range: &str| ranges.iter().find(|(sent, _)| sent.eq_ignore_ascii_case(range)).map(|(_, takes)| *takes);
        let takes =
            |kind, family| says(kind).or_else(|| says(family)).or_else(|| says("*/*")).unwrap_or(ranges.is_empty());
        let accept = match (takes(JSON, "application/*"), takes(EVENTS, "text/*")) {
            (true, true) if says(EVENTS).is_some() => Self::Both,
            (true, true) => Self::Anything,
            (true, false) => Self::Json,
            (false, true) => Self::Events,
            (false, false) => {
                return Err(Reply::refuse(StatusCode::NOT_ACCEPTABLE, &format!("Accept {JSON} or {EVENTS}.")));
            }
        };
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        Ok(accept)
    }

    /// The reply to one POSTed message. If rmcp's response is slow to come, the reply begins without it.
    pub async fn reply(self, handled: impl Future<Output = Response> + Send + 'static) -> Response {
        let mut handled = Box::pin(handled);
        let Ok(response) = timeout(KEEP_ALIVE, &mut handled).await else {
            return self.stream(handled.map(messages).flatten_stream().boxed(), Framing::One);
        };
        let is_taken = matches!(
            (self, is_stream(&response)),
            (Self::Both, _) | (Self::Events, true) | (Self::Json | Self::Anything, false)
        );
        if is_taken || response.status() != StatusCode::OK {
            return response;
        }
        let session = response.headers().get("mcp-session-id").cloned();
        let mut reply = self.gather(messages(response), Framing::One).await;
        reply.headers_mut().extend(session.map(|id| (header::HeaderName::from_static("mcp-session-id"), id)));
        reply
    }

    /// Answers with plain JSON if the client takes that, and if all the messages are replies that come soon.
    pub async fn gather(self, mut messages: Messages, framing: Framing) -> Response {
        let (mut gathered, deadline) = (Vec::new(), Instant::now() + KEEP_ALIVE);
        while self != Self::Events
            && let Ok(message) = timeout_at(deadline, messages.next()).await
        {
            match message {
                None if gathered.is_empty() => return StatusCode::ACCEPTED.into_response(),
                None => return ([(header::CONTENT_TYPE, JSON)], framing.join(gathered)).into_response(),
                Some(reply) if is_reply(&reply) => gathered.push(reply),
                Some(_) if self == Self::Json => {}
                Some(other) => {
                    gathered.push(other);
                    break;
                }
            }
        }
        self.stream(stream::iter(gathered).chain(messages).boxed(), framing)
    }

    /// Fills each long silence with something that means nothing: a comment among events, or white space before JSON.
    fn stream(self, messages: Messages, framing: Framing) -> Response {
        let (kind, filler, chunks) = match self {
            Self::Json => {
                let replies = messages.filter(|message| ready(is_reply(message))).collect();
                (JSON, "\n", replies.map(move |replies| framing.join(replies)).into_stream().boxed())
            }
            _ => (EVENTS, ":\n\n", messages.map(|message| format!("data: {message}\n\n")).boxed()),
        };
        let filled = stream::unfold(chunks, async move |mut chunks| {
            let chunk = timeout(KEEP_ALIVE, chunks.next()).await.unwrap_or_else(|_| Some(filler.to_owned()))?;
            Some((Ok::<_, Infallible>(chunk), chunks))
        });
        let headers = [("content-type", kind), ("cache-control", "no-cache"), ("x-accel-buffering", "no")];
        (headers, Body::from_stream(filled)).into_response()
    }
}

/// Whether the request was one message or a batch.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    One,
    Batch,
}

impl Framing {
    fn join(self, replies: Vec<String>) -> String {
        match self {
            Self::One => replies.concat(),
            Self::Batch => format!("[{}]", replies.join(",")),
        }
    }
}

/// A media range, and whether its weight is above zero.
fn weighted(entry: &str) -> (&str, bool) {
    let mut parts = entry.split(';').map(str::trim);
    let is_zero = |parameter: &str| {
        parameter.strip_prefix(['q', 'Q']).and_then(|it| it.strip_prefix('=')?.parse().ok()) == Some(0.0)
    };
    (parts.next().unwrap_or_default(), !parts.any(is_zero))
}

fn is_stream(response: &Response) -> bool {
    response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == EVENTS)
}

fn is_reply(message: &str) -> bool {
    #[derive(Deserialize)]
    struct Envelope {
        method: Option<IgnoredAny>,
    }
    serde_json::from_str::<Envelope>(message).is_ok_and(|envelope| envelope.method.is_none())
}

/// The data of an event, or `None` for a comment. rmcp writes each event as one chunk, with one line of data.
fn data(event: &Bytes) -> Option<&[u8]> {
    event.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(b"data:")).map(<[u8]>::trim_ascii)
}

pub(super) fn messages(response: Response) -> Messages {
    let is_stream = is_stream(&response);
    let message = move |chunk: Bytes| {
        let json = if is_stream { data(&chunk)? } else { &chunk };
        (!json.is_empty()).then(|| String::from_utf8_lossy(json).into_owned())
    };
    response.into_body().into_data_stream().filter_map(move |chunk| ready(chunk.ok().and_then(message))).boxed()
}

/// Takes out the empty event with which a stream begins from protocol version 2025-11-25 on. Older clients report it as an error.
pub(super) fn without_priming(response: Response) -> Response {
    if !is_stream(&response) {
        return response;
    }
    let is_kept = |chunk: &Result<Bytes, _>| ready(!chunk.as_ref().is_ok_and(|event| data(event) == Some(&[])));
    response.map(|body| Body::from_stream(body.into_data_stream().filter(is_kept)))
}
