//! The HTTP client of rmcp's transport. rmcp's own parses a response before it can be vetted, and waits for good after an
//! error without an id, which is what a server sends that no longer knows a session.

use std::{
    collections::HashMap,
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use mcp_contract::JSON_TYPE;
use reqwest::header::{self, HeaderName, HeaderValue};
use rmcp::{
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::streamable_http_client::{
        SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
    },
};
use serde_json::json;
use sse_stream::{Sse, SseStream};

use super::intake::{self, Intake};
use crate::base::web::Unread;

const SESSION: &str = "mcp-session-id";

type Headers = HashMap<HeaderName, HeaderValue>;
type Sent<T> = Result<T, StreamableHttpError<reqwest::Error>>;

#[derive(Clone)]
pub struct Poster {
    pub client: reqwest::Client,
    pub intake: Intake,
    /// Set once the server has named a session, and so may keep something in it.
    pub has_state: Arc<AtomicBool>,
}

impl Poster {
    /// The stream of one answer is held to the limit as a whole.
    fn events(&self, response: reqwest::Response, id: serde_json::Value) -> BoxStream<'static, Result<Sse, SseError>> {
        let (intake, mut room) = (self.intake.clone(), self.intake.most_bytes);
        let bytes = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(io::Error::other)?;
            room = room.checked_sub(chunk.len()).ok_or(io::ErrorKind::FileTooLarge)?;
            io::Result::Ok(chunk)
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let vetted = SseStream::from_bytes_stream(bytes)
            .map_ok(move |event| Sse { data: event.data.map(|it| text(&intake.vet(it.as_bytes()))), ..event });
        let is_too_large = |error: &SseError| matches!(error, SseError::Body(cause) if cause.downcast_ref().is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::FileTooLarge));
        vetted
            .map(move |event| match event {
                Err(error) if is_too_large(&error) => Ok(Sse::default().data(text(&intake::too_large(&id)))),
                event => event,
            })
            .boxed()
    }
}

impl StreamableHttpClient for Poster {
    type Error = reqwest::Error;

    /// The credential is among the `headers`.
    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Sent<StreamableHttpPostResponse> {
        let id = if let ClientJsonRpcMessage::Request(request) = &message { Some(request.id.clone()) } else { None };
        let request = self.client.post(&*uri).header(header::ACCEPT, "text/event-stream, application/json");
        let request = request.header(header::CONTENT_TYPE, JSON_TYPE).headers(headers.into_iter().collect());
        let request = session.iter().fold(request, |request, session| request.header(SESSION, &**session));
        let mut response = request.body(serde_json::to_vec(&message)?).send().await?;

        let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let (status, session, media_type) =
            (response.status(), header(SESSION), header("content-type").unwrap_or_default());
        self.has_state.fetch_or(session.is_some(), Ordering::Relaxed);
        let unexpected = || StreamableHttpError::UnexpectedServerResponse(format!("HTTP {}", status.as_u16()).into());
        match status.as_u16() {
            200..300 if id.is_none() => return Ok(StreamableHttpPostResponse::Accepted),
            202 | 204 => return Ok(StreamableHttpPostResponse::Accepted),
            200..300 if media_type.to_lowercase().starts_with("text/event-stream") => {
                return Ok(StreamableHttpPostResponse::Sse(self.events(response, json!(id)), session));
            }
            401 | 403 | 429 => return Err(unexpected()),
            _ => {}
        }
        let Intake { memory, owner, most_bytes } = &self.intake;
        let (body, _room) = match memory.read(&mut response, *most_bytes, owner).await {
            Err(Unread::TooLarge(_)) => (intake::too_large(&json!(id)), None),
            read => read.map_err(|_| StreamableHttpError::UnexpectedEndOfStream)?,
        };
        match serde_json::from_slice(&self.intake.vet(&body)) {
            Ok(ServerJsonRpcMessage::Error(error)) if id.is_some() => {
                Ok(StreamableHttpPostResponse::Json(ServerJsonRpcMessage::error(error.error, id), session))
            }
            Ok(reply) if status.is_success() => Ok(StreamableHttpPostResponse::Json(reply, session)),
            _ => Err(unexpected()),
        }
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Sent<()> {
        self.client.delete_session(uri, session, token, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Sent<BoxStream<'static, Result<Sse, SseError>>> {
        self.client.get_stream(uri, session, last_event, token, headers).await
    }

    async fn get_stream_with_max_sse_event_size(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
        most: usize,
    ) -> Sent<BoxStream<'static, Result<Sse, SseError>>> {
        self.client.get_stream_with_max_sse_event_size(uri, session, last_event, token, headers, most).await
    }
}
