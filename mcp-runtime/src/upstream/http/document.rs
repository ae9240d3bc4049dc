//! The body of a successful response, and whether it is the API's answer at all.

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use mcp_contract::{Binding, Encoding, Shape};
use reqwest::header;
use serde_json::{Value, json};

use super::client::Response;
use crate::{
    base::numbers,
    upstream::{projection::Projector, values::at},
};

pub const FITS_NOTHING: &str = "nothing in the API's response fits what the spec declares";
pub const WEB_PAGE: &str = "the API's response is a web page, such as one to sign in";

impl Response {
    /// The whole body as JSON, or why it cannot be had. No content is null, and plain text is a string. For a binding with a
    /// `response_type` it is an object.
    pub fn document(&self, binding: &Binding) -> Result<Value, String> {
        let mut document = self.unredacted(binding)?;
        self.redaction.of_result(&mut document);
        Ok(document)
    }

    pub fn unredacted(&self, binding: &Binding) -> Result<Value, String> {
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
        match numbers::parse(&text) {
            _ if text.trim().is_empty() => Ok(Value::Null),
            // As a number, the version `1.20` would lose its zero.
            Ok(Value::Number(_)) if is_text => Ok(text.trim().into()),
            Ok(json) => Ok(json),
            Err(_) if is_text => Ok(text.into()),
            Err(_) => Err("the API's response is not JSON".to_owned()),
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

/// Whether it has one of the usual signs of a failure. A record, which has an id, may have such a field of its own.
pub fn tells_of_failure(document: &Value) -> bool {
    let is_filled = |value: &Value| match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        Value::String(text) => !text.is_empty(),
        other => *other == true,
    };
    let has_error = is_filled(&document["error"]) || is_filled(&document["errors"]) || document["status"] == "error";
    denial(document).is_some() || has_error && document.get("id").is_none()
}

/// The field by which it says outright that the call did not succeed.
pub fn denial(document: &Value) -> Option<&'static str> {
    ["ok", "success"].into_iter().find(|field| document[field] == false && document.get("id").is_none())
}
