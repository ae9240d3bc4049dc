//! Keeps the server's credential out of what a model reads. An API may quote it in an error, or repeat it in a link.

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;

use super::styles::encode;

const MARK: &str = "[secret]";

/// A shorter credential, such as `admin`, could be a true part of a result.
const SHORTEST_IN_RESULT: usize = 8;

/// Some APIs take a key as the user's name, with a password such as `X`.
const LONGEST_DUMMY_PASSWORD: usize = 1;

/// Each way in which an API is likely to spell the credential.
#[derive(Default)]
pub struct Redaction(Vec<String>);

impl Redaction {
    /// `prefix` is what goes before the credential in a request, such as `Bearer `.
    pub fn of(credential: &str, prefix: &str) -> Self {
        let bare = credential.strip_prefix(prefix).unwrap_or(credential);
        let pair = BASE64.decode(bare).ok().filter(|_| prefix == "Basic ").and_then(|it| String::from_utf8(it).ok());
        let secret_half = pair
            .as_ref()
            .and_then(|pair| pair.split_once(':'))
            .map(|(user, password)| if password.len() > LONGEST_DUMMY_PASSWORD { password } else { user });
        let spellings =
            |it: &str| [it.to_owned(), encode(it), form_urlencoded::byte_serialize(it.as_bytes()).collect()];
        let mut all: Vec<_> =
            [bare].into_iter().chain(secret_half).filter(|it| !it.is_empty()).flat_map(spellings).collect();
        all.dedup();
        Self(all)
    }

    pub fn of_error(&self, text: String) -> String {
        self.0.iter().fold(text, |text, spelling| text.replace(spelling, MARK))
    }

    pub fn of_result(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Some(hidden) = self.hidden(text) {
                    *text = hidden;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.of_result(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.of_result(field)),
            _ => {}
        }
    }

    /// A field can take its value from a header.
    pub fn of_headers(&self, headers: &mut HeaderMap) {
        for value in headers.values_mut() {
            if let Some(text) = self.hidden(value.to_str().unwrap_or_default()) {
                *value = text.try_into().unwrap_or(HeaderValue::from_static(MARK));
            }
        }
    }

    /// `None` if the text does not hold the credential.
    fn hidden(&self, text: &str) -> Option<String> {
        let spellings = || self.0.iter().filter(|spelling| spelling.len() >= SHORTEST_IN_RESULT);
        spellings()
            .any(|spelling| text.contains(spelling))
            .then(|| spellings().fold(text.to_owned(), |text, spelling| text.replace(spelling, MARK)))
    }
}
