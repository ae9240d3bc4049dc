//! Where in a request an argument goes. That is what identifies an argument, whatever a person calls it.

use mcp_contract::template;
use serde_json::Value;

use super::{call, fields};
use crate::model::{split_call, takes_body};

#[derive(PartialEq)]
pub enum Place<'a> {
    /// The number of its placeholder among those of the path.
    Path(usize),
    WholeBody,
    /// A key of the binding, such as `query`, and the upstream's name for the argument.
    Named(&'a str, &'a str),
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
        let in_path = || template::placeholders(call).position(|name| name == argument).map(Self::Path);
        named.or_else(in_path).unwrap_or(Self::Named(usual_part(tool), argument))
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
