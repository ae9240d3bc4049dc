//! Responses that are not rmcp's: refusals that have an HTTP status.

use axum::{
    body::Body,
    http::{HeaderName, StatusCode, header},
    response::{IntoResponse, Response},
};
use http_body_util::BodyExt;
use rmcp::{ErrorData, model::ServerJsonRpcMessage};
use serde::Serialize;

use crate::base::hosts::Ambiguous;

/// Boxed, since it is the error of most functions here.
pub(super) struct Reply(Box<Response>);

impl Reply {
    pub fn json(status: StatusCode, body: impl Serialize) -> Self {
        let body = serde_json::to_string(&body).unwrap_or_default();
        Self(Box::new((status, [(header::CONTENT_TYPE, "application/json")], body).into_response()))
    }

    pub fn error(status: StatusCode, error: ErrorData) -> Self {
        Self::json(status, ServerJsonRpcMessage::error(error, None))
    }

    pub fn refuse(status: StatusCode, reason: &str) -> Self {
        Self::error(status, ErrorData::invalid_request(reason.to_owned(), None))
    }

    pub fn unavailable(reason: &str, retry_after_seconds: u32) -> Self {
        Self::error(StatusCode::SERVICE_UNAVAILABLE, ErrorData::internal_error(reason.to_owned(), None))
            .header(header::RETRY_AFTER, retry_after_seconds.to_string())
    }

    pub fn header(mut self, name: HeaderName, value: String) -> Self {
        self.0.headers_mut().extend(value.parse().ok().map(|value| (name, value)));
        self
    }

    pub fn into_response(self) -> Response {
        *self.0
    }
}

/// The response, which keeps `guard` until its body has been sent or abandoned.
pub(super) fn holding(response: Response, guard: impl Send + 'static) -> Response {
    // Of the body's adapters, only this one keeps its length.
    let keep = move |error| {
        let _ = &guard;
        error
    };
    response.map(|body| Body::new(body.map_err(keep)))
}

impl From<Ambiguous> for Reply {
    fn from(Ambiguous(name): Ambiguous) -> Self {
        Self::refuse(StatusCode::BAD_REQUEST, &format!("Send `{name}` once, as text."))
    }
}
