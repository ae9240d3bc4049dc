//! How a client that has no token finds out where to get one: RFC 9728's metadata, and the challenge that leads to it.

use axum::http::Uri;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

use super::Endpoint;

const METADATA: &str = "/.well-known/oauth-protected-resource";

/// What would end the quoted URL in a challenge.
const UNQUOTABLE: &AsciiSet = &CONTROLS.add(b'"').add(b'\\');

#[derive(Clone)]
pub(super) struct Discovery {
    pub resource: String,
    path: String,
    authorization_server: String,
    scopes: Vec<String>,
}

impl Discovery {
    pub fn new(public: &Uri, authorization_server: String, scopes: Vec<String>) -> Self {
        let [resource, path] = [&public.to_string(), public.path()].map(|text| text.trim_end_matches('/').to_owned());
        Self { resource, path, authorization_server, scopes }
    }

    /// The metadata of each URL names that very URL, with its tenant and its trailing slash.
    pub fn metadata_at(&self, path: &str) -> Option<Value> {
        let suffix = path.strip_prefix(METADATA)?.strip_prefix(&self.path).filter(|suffix| suffix.starts_with('/'));
        Some(json!({
            "resource": format!("{}{}", self.resource, suffix.unwrap_or_default()),
            "authorization_servers": [self.authorization_server],
            "scopes_supported": self.scopes,
            "bearer_methods_supported": ["header"],
        }))
    }

    /// The part of a 401's challenge that leads a client to a token. It names every scope, since a model sees only the tools
    /// that its token allows, and so would never ask for more.
    pub fn challenge(&self, endpoint: Endpoint<'_>) -> String {
        self.asking_for(&self.scopes, endpoint)
    }

    pub fn asking_for(&self, scopes: &[String], endpoint: Endpoint<'_>) -> String {
        let origin = &self.resource[..self.resource.len() - self.path.len()];
        let suffix =
            Some(endpoint.suffix).filter(|suffix| !(self.path.is_empty() && *suffix == "/")).unwrap_or_default();
        let suffix = utf8_percent_encode(suffix, UNQUOTABLE);
        format!("scope=\"{}\", resource_metadata=\"{origin}{METADATA}{}{suffix}\"", scopes.join(" "), self.path)
    }
}
