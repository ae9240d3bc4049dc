//! The body of a successful response, and whether it is the API's answer at all.

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use futures_util::future::OptionFuture;
use mcp_contract::{Binding, Encoding, Shape, template};
use reqwest::{StatusCode, header};
use serde_json::{Value, json};

use super::{
    client::{Exchange, Intent, Response, Sender},
    request::Request,
};
use crate::{
    api::{Gap, Result},
    base::numbers,
    upstream::{
        Upstreams, memory,
        projection::{
            Projector,
            pruning::{Pruner, Want},
        },
        values::at,
    },
};

pub const FITS_NOTHING: &str = "nothing in the API's response fits what the spec declares";
pub const WEB_PAGE: &str = "the API's response is a web page, such as one to sign in";
const NOT_JSON: &str = "the API's response is not JSON";

/// The fields that say whether a call has succeeded, and whether a response is a record.
const SIGNS: [&str; 7] = ["ok", "success", "error", "errors", "status", "id", "jsonrpc"];

impl Upstreams {
    /// Sends a request, and parses of a success what the binding needs and what is `wanted` of its `result`. A success that
    /// has the binding's `failure` in it becomes a refusal.
    pub async fn fetch(
        &self,
        binding: &Binding,
        request: Request,
        sender: Sender<'_>,
        intent: Intent,
        wanted: Vec<Want<'_>>,
    ) -> Result<Exchange> {
        let api = self.api(&binding.upstream)?;
        let mut exchange = api.exchange(request, sender, intent).await?;
        let Some(response) = exchange.response.as_mut().ok().filter(|it| it.status.is_success()) else {
            return Ok(exchange);
        };
        let (body, most) = (response.body.as_deref().unwrap_or_default(), memory::most_values(api.max_response_bytes));
        let is_large = body.len() > memory::SMALL && binding.response_type.is_none();
        let count = is_large.then(|| memory::count_values(body).min(most));
        let mut room =
            OptionFuture::from(count.map(|it| self.memory.for_values(it, sender.owner, sender.deadline))).await;
        response.document = match &mut room {
            None => response.parsed(binding, |text| numbers::parse(text).map_err(|_| NOT_JSON.to_owned())),
            Some(None) => Err("the server has too many large responses at once".to_owned()),
            Some(Some(room)) => response.parsed(binding, |text| {
                let (pruner, marked) = (Pruner::new(self, most), numbers::mark_all(text.as_bytes()));
                let mut json = serde_json::Deserializer::from_slice(&marked);
                let document = pruner.prune(&mut json, &wants(binding, wanted)).and_then(|it| json.end().map(|()| it));
                room.keep(most - pruner.room.get());
                let too_many = format!(
                    "the spec keeps more than {most} values of the API's response, which `max_response_bytes` allows"
                );
                document.map_err(|_| if pruner.room.get() == 0 { too_many } else { NOT_JSON.to_owned() })
            }),
        };
        response.room.extend(room.flatten());
        if response.is_garbled {
            sender
                .dialogue
                .note(Gap::misfit("Some of the API's bytes are no characters of its charset, and show as \u{FFFD}."));
        }
        let failure = binding.failure.as_ref().and_then(|path| at(response.document.as_ref().ok()?, path));
        if failure.is_some_and(|it| !it.is_null() && *it != false) {
            (response.status, exchange.may_have_run) = (StatusCode::BAD_REQUEST, exchange.was_repeated);
        }
        Ok(exchange)
    }
}

fn wants<'a>(binding: &'a Binding, wanted: Vec<Want<'a>>) -> Vec<Want<'a>> {
    let paging = binding.paging.iter().flat_map(|it| [&it.next, &it.more, &it.total]);
    let places = paging.chain([&binding.failure]).chain(binding.wait.iter().map(|wait| &wait.state)).flatten();
    let of_job = binding.wait.iter().flat_map(|wait| &wait.path).flat_map(|path| template::placeholders(path));
    let places = places.map(String::as_str).chain(of_job).chain(SIGNS).map(|place| Want::At(place, Want::All.into()));
    let result = binding.result.as_deref().unwrap_or(".");
    let wanted = wanted.into_iter().chain(binding.output.iter().map(Want::Shape));
    wanted.map(|want| Want::At(result, want.into())).chain(places).collect()
}

impl Response {
    /// The body as JSON, or why it cannot be had. No content is null, and plain text is a string. For a binding with a
    /// `response_type` it is an object.
    pub fn document(&self) -> Result<&Value, String> {
        self.document.as_ref().map_err(Clone::clone)
    }

    fn parsed(&self, binding: &Binding, parse: impl FnOnce(&str) -> Result<Value, String>) -> Result<Value, String> {
        let body = self.body.as_ref().map_err(Clone::clone)?;
        if self.is_stray_page(binding) {
            return Err(WEB_PAGE.to_owned());
        }
        if let Some(expected) = &binding.response_type {
            let media_type = self.media_type().unwrap_or(expected);
            return Ok(match Encoding::of(expected) {
                Encoding::Binary => json!({"media_type": media_type, "size": body.len(), "data": BASE64.encode(body)}),
                _ => json!({"media_type": media_type, "text": String::from_utf8_lossy(body)}),
            });
        }
        let (text, is_text) =
            (String::from_utf8_lossy(body), self.media_type().map(Encoding::of) == Some(Encoding::Text));
        match parse(&text) {
            _ if text.trim().is_empty() => Ok(Value::Null),
            // As a number, the version `1.20` would lose its zero.
            Ok(Value::Number(_)) if is_text => Ok(text.trim().into()),
            Err(reason) if is_text && reason == NOT_JSON => Ok(text.into()),
            parsed => parsed,
        }
    }

    /// Many frameworks call any text HTML, so that type alone says little.
    pub fn is_stray_page(&self, binding: &Binding) -> bool {
        let is_html = self.media_type().is_some_and(|it| it.to_ascii_lowercase().contains("html"));
        let is_page = |body: &Vec<u8>| {
            let start = body.trim_ascii_start().iter().take(16).map(u8::to_ascii_lowercase).collect::<Vec<_>>();
            let is_document = start.starts_with(b"<!doctype html") || start.starts_with(b"<html");
            is_html && start.starts_with(b"<") || is_document && binding.response_type.is_none()
        };
        // A download may be of a page.
        let is_expected = binding.response_type.as_ref().is_some_and(|it| it.contains("html") || it.contains('*'))
            || self.headers.contains_key(header::CONTENT_DISPOSITION);
        !is_expected && self.body.as_ref().map_or(is_html, is_page)
    }

    /// Only if it is well formed, since a model reads it.
    pub fn media_type(&self) -> Option<&str> {
        let name = self.headers.get(header::CONTENT_TYPE)?.to_str().ok()?.split(';').next()?.trim();
        let is_plain = name.len() < 100 && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"/+.-".contains(&it));
        is_plain.then_some(name)
    }
}

/// The part of the document that the binding's `result` names.
pub fn result<'a>(binding: &Binding, document: &'a Value) -> Result<&'a Value, String> {
    let Some(path) = binding.result.as_ref().filter(|_| !document.is_null()) else { return Ok(document) };
    at(document, path).ok_or_else(|| format!("the API's response has no `{path}`"))
}

/// That part, if any of it fits `shape`.
pub fn fitting<'a>(
    projector: &Projector<'_>,
    binding: &Binding,
    document: &'a Value,
    shape: &Shape,
) -> Result<&'a Value, String> {
    let value = result(binding, document)?;
    projector.resembles(value, shape, !tells_of_failure(document)).then_some(value).ok_or(FITS_NOTHING.to_owned())
}

pub fn tells_of_failure(document: &Value) -> bool {
    !signs_of_failure(document).is_empty()
}

/// The fields by which APIs usually tell of a failure. A record may have one such field of its own.
pub fn signs_of_failure(document: &Value) -> Vec<&'static str> {
    let is_sign = |field: &&str| match (*field, &document[field]) {
        ("ok" | "success", value) => *value == false,
        ("status", value) => *value == "error",
        ("error" | "errors", Value::Array(items)) => !items.is_empty(),
        ("error" | "errors", Value::Object(fields)) => !fields.is_empty(),
        ("error" | "errors", value) => *value == true || value.as_str().is_some_and(|text| !text.is_empty()),
        _ => false,
    };
    let signs: Vec<_> = SIGNS.into_iter().filter(is_sign).collect();
    let is_record = !document["id"].is_null() && document["jsonrpc"].is_null();
    if tells_of_success(document) || is_record && signs.len() == 1 { Vec::new() } else { signs }
}

pub fn tells_of_success(document: &Value) -> bool {
    document["ok"] == true || document["success"] == true
}
