//! Where in a request an argument goes. That is what identifies an argument, whatever a person calls it.

use serde_json::Value;

use super::{call, fields};
use crate::compile::model::{split_call, takes_body};

pub enum Place<'a> {
    /// How many segments follow its own, and how many placeholders follow it within that. A person may have put a fixed
    /// value in another segment, or a prefix before them all.
    Path(usize, usize),
    WholeBody,
    /// A key of the binding, such as `query`, and the upstream's name for the argument.
    Named(&'a str, &'a str),
}

impl PartialEq for Place<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Path(a, b), Self::Path(c, d)) => (a, b) == (c, d),
            (Self::WholeBody, Self::WholeBody) => true,
            (Self::Named("headers", a), Self::Named("headers", b)) => a.eq_ignore_ascii_case(b),
            (Self::Named(a, b), Self::Named(c, d)) => (a, b) == (c, d),
            _ => false,
        }
    }
}

impl<'a> Place<'a> {
    pub fn of(tool: &'a Value, argument: &'a str) -> Self {
        let (call, placeholder) = (call(tool).unwrap_or_default(), format!("{{{argument}}}"));
        let binding = &tool[binding_key(tool)];
        if binding["body"] == placeholder {
            return Self::WholeBody;
        }
        let named = ["query", "headers", "cookies", "body", "arguments"].into_iter().find_map(|part| {
            let (name, _) = fields(&binding[part]).find(|(_, value)| **value == placeholder)?;
            Some(Self::Named(part, name))
        });
        let in_path = || {
            let mut rest = call.trim_end_matches('/').split_once(&placeholder)?.1.split('/');
            let placeholders = rest.next()?.matches('{').count();
            Some(Self::Path(rest.count(), placeholders))
        };
        named.or_else(in_path).unwrap_or(Self::Named(usual_part(tool), argument))
    }

    pub fn is_in_path(&self) -> bool {
        matches!(self, Self::Path(..))
    }

    /// The argument of an imported tool that goes here.
    pub fn argument_of<'t>(&self, tool: &'t Value) -> Option<&'t String> {
        fields(&tool["input"]).map(|(name, _)| name).find(|name| Place::of(tool, name) == *self)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let is_in_body = |place: &Self| matches!(place, Self::WholeBody | Self::Named("body", _));
        self == other || [self, other].contains(&&Self::WholeBody) && is_in_body(self) && is_in_body(other)
    }
}

pub fn binding_key(tool: &Value) -> &'static str {
    if tool.get("forward").is_some() { "forward" } else { "http" }
}

/// The key of a tool's binding that takes the arguments which are in no placeholder.
pub fn usual_part(tool: &Value) -> &'static str {
    let has_body = tool["http"].get("body_type").is_some() || takes_body(split_call(call(tool).unwrap_or_default()).0);
    match tool.get("forward") {
        Some(_) => "arguments",
        None if has_body => "body",
        None => "query",
    }
}
