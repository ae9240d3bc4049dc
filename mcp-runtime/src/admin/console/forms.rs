//! What a browser sends.

use std::time::Duration;

use axum::{
    body::{Body, Bytes},
    http::{StatusCode, header, request::Parts},
};

use super::page::Stop;

const MAX_FORM_BYTES: usize = 32 << 10;

/// The fields of a form or a query, without those that are blank.
#[derive(Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Result<Self, Stop> {
        let fields = form_urlencoded::parse(encoded).map(|(name, value)| (name.into_owned(), value.trim().to_owned()));
        let fields: Vec<_> = fields.filter(|(_, value)| !value.is_empty()).collect();
        match fields.iter().any(|(_, value)| value.contains('\0')) {
            true => Err(Stop::bad_request("A field holds the character NUL.")),
            false => Ok(Self(fields)),
        }
    }

    pub fn get<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).next()
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    /// Where a page begins: the field `after`, which is a time and an id.
    pub fn after(&self) -> Result<Option<(i64, &str)>, Stop> {
        let Some(after) = self.get("after") else { return Ok(None) };
        let parsed = after.split_once('.').and_then(|(time, id)| Some((time.parse().ok()?, id)));
        parsed.map(Some).ok_or_else(|| Stop::bad_request("This link to a page of a list is damaged."))
    }
}

pub fn query<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

pub fn host(request: &Parts) -> Option<&str> {
    let named = request.headers.get(header::HOST).map(|value| value.to_str().unwrap_or_default());
    named.or(request.uri.authority().map(|authority| authority.as_str()))
}

/// Reads a POST, unless the browser says that another site sent it.
pub async fn read(request: &Parts, body: Body, own_origin: Option<&str>, patience: Duration) -> Result<Fields, Stop> {
    let header = |name| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = host(request);
    let is_own = |origin: &str| {
        own_origin == Some(origin) || origin.split_once("://").is_some_and(|(_, name)| Some(name) == host)
    };
    if header("sec-fetch-site").is_some_and(|from| from != "same-origin") || !header("origin").is_none_or(is_own) {
        return Err(Stop::forbidden("This form was sent by another site, so nothing was done."));
    }
    Fields::parse(&self::body(body, patience).await?)
}

pub async fn body(body: Body, patience: Duration) -> Result<Bytes, Stop> {
    let arrival = tokio::time::timeout(patience, axum::body::to_bytes(body, MAX_FORM_BYTES));
    let unread = || Stop::new(StatusCode::PAYLOAD_TOO_LARGE, "Not sent", "The form was too large or too slow.");
    arrival.await.ok().and_then(Result::ok).ok_or_else(unread)
}
