//! What follows from a binding's keys.

use mcp_contract::{FORM_TYPE, JSON_TYPE, MULTIPART_TYPE, template};
use serde_json::Value;

use super::{Entity, Field, Name, Role, Server, Tool};
use crate::compile::source::Span;
pub use crate::compile::spec::{
    AccountClient, Auth, EntityHttp, Forward, Http, OAuthClient, Paging, Personal, Upstream,
};

/// The method and the path of `POST /orders`.
pub fn split_call(call: &str) -> (&str, &str) {
    call.trim().split_once(' ').map_or((call, ""), |(method, path)| (method, path.trim()))
}

/// Whether an API may take two names for one. Headers have no case, and CGI and its heirs read `-` as `_`.
pub fn are_alike(one: &str, other: &str) -> bool {
    let folded = |name: &str| name.to_lowercase().replace('-', "_");
    folded(one) == folded(other)
}

/// Every string within a template, each with the place of the whole.
pub fn texts<Place: Copy>(template: &Value, span: Place) -> Vec<(&str, Place)> {
    match template {
        Value::String(text) => vec![(text, span)],
        Value::Array(items) => items.iter().flat_map(|item| texts(item, span)).collect(),
        Value::Object(fields) => fields.values().flat_map(|field| texts(field, span)).collect(),
        _ => Vec::new(),
    }
}

fn unnamed<'a>(tool: &'a Tool, templates: &[(&str, Span)]) -> Vec<&'a Field> {
    let named: Vec<_> = templates.iter().flat_map(|(text, _)| template::placeholders(text)).collect();
    let is_named =
        |field: &Field| named.iter().any(|name| *field.name == *name || name.split('.').next() == Some(&field.name));
    tool.input.fields().iter().filter(|field| field.role == Role::Declared && !is_named(field)).collect()
}

impl Forward {
    pub fn templates(&self) -> Vec<(&str, Span)> {
        self.arguments.0.iter().flat_map(|(_, value)| texts(value, value.span)).collect()
    }

    /// The arguments that go under their own names.
    pub fn others<'a>(&self, tool: &'a Tool) -> Vec<&'a Field> {
        unnamed(tool, &self.templates())
    }
}

impl Http {
    pub fn method(&self) -> &str {
        split_call(&self.call).0
    }

    /// Every text of the binding that can hold a placeholder.
    pub fn templates(&self) -> Vec<(&str, Span)> {
        let values =
            [&self.query, &self.headers, &self.cookies].into_iter().flat_map(|map| &map.0).map(|(_, value)| value);
        let values = values.chain(&self.body).flat_map(|value| texts(value, value.span));
        let files = self.files.0.iter().map(|(_, name)| (name.as_str(), name.span));
        [(split_call(&self.call).1, self.call.span)].into_iter().chain(values).chain(files).collect()
    }

    /// The arguments that the spec writes and no placeholder names.
    pub fn others<'a>(&self, tool: &'a Tool) -> Vec<&'a Field> {
        unnamed(tool, &self.templates())
    }

    /// The media type of its body, if it has one.
    pub fn media_type(&self, tool: &Tool) -> Option<&str> {
        let takes_others = || takes_body(self.method()) && !self.others(tool).is_empty();
        match self.body_type.as_ref().map(|name| name.as_str()) {
            None if self.body.is_none() && self.resend.is_none() && !takes_others() => None,
            None | Some("json") => Some(JSON_TYPE),
            Some("form") => Some(FORM_TYPE),
            Some("multipart") => Some(MULTIPART_TYPE),
            other => other,
        }
    }
}

/// Whether arguments that no placeholder names go to the body of a request with this method, and not to its query.
pub fn takes_body(method: &str) -> bool {
    matches!(method, "POST" | "PUT" | "PATCH" | "QUERY")
}

impl Entity {
    /// Whether its records show no handle and no version.
    pub fn is_bare(&self) -> bool {
        self.http.as_ref().is_some_and(|http| http.bare)
    }

    /// Whether the app must have a loader for it.
    pub fn is_loaded_in_rust(&self) -> bool {
        self.fields.is_some() && self.http.is_none()
    }
}

impl Server {
    /// The tools that need a handler, and the entities that need a loader.
    pub fn needing_rust(&self) -> impl Iterator<Item = &Name> {
        let entities = self.entities.values().filter(|entity| entity.is_loaded_in_rust()).map(|entity| &entity.name);
        self.handled().map(|tool| &tool.name).chain(entities)
    }

    /// The upstream that a binding names, or else the only one.
    pub fn upstream(&self, named: Option<&Name>) -> Option<(&String, &Upstream)> {
        match named {
            Some(name) => self.upstreams.get_key_value(name.as_str()),
            None => self.upstreams.iter().next().filter(|_| self.upstreams.len() == 1),
        }
    }
}

impl Upstream {
    pub fn is_personal(&self) -> bool {
        self.auth.as_ref().is_some_and(|auth| auth.personal.is_some())
    }
}
