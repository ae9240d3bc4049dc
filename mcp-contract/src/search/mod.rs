//! Finding a tool among many: the index, and the built-in tools that stand in the list for all that are not pinned.

mod index;
mod words;

use std::time::Duration;

pub use index::Index;
use serde_json::{Value, json};

use crate::{Annotations, Contract, Effect, Listing};

pub const SEARCH_TOOLS: &str = "search_tools";
pub const CALL_READ_TOOL: &str = "call_read_tool";
pub const CALL_WRITE_TOOL: &str = "call_write_tool";
pub const NAMES: [&str; 3] = [SEARCH_TOOLS, CALL_READ_TOOL, CALL_WRITE_TOOL];

/// The built-in tool through which a tool of this effect is called.
pub fn caller(effect: Effect) -> &'static str {
    if effect == Effect::Read { CALL_READ_TOOL } else { CALL_WRITE_TOOL }
}

/// In the order of [`NAMES`]. Each counts as a read, since a caller that is used rightly is replaced by the tool that it
/// names before any guard runs. Its annotations still tell a host the worst that it can lead to.
pub fn contracts() -> [Contract; 3] {
    let object = |fields: Value, required: &str| json!({"type": "object", "properties": fields, "required": [required], "additionalProperties": false});
    let query = json!({
        "query": {"type": "string", "minLength": 1, "maxLength": 2000, "description": "What you want to do, in plain words."},
        "limit": {"type": "integer", "minimum": 1, "maximum": 20, "default": 5},
    });
    let call = object(json!({"name": {"type": "string"}, "arguments": {"type": "object"}}), "name");
    let contract = |name: &str, description: &str, input: Value| {
        let reads = name != CALL_WRITE_TOOL;
        let hints = Annotations {
            read_only_hint: reads,
            destructive_hint: !reads,
            idempotent_hint: reads,
            open_world_hint: name != SEARCH_TOOLS,
        };
        let (name, description) = (name.to_owned(), Some(description.to_owned()));
        let tool =
            Listing { name, description, input_schema: input.into(), annotations: Some(hints), ..Listing::default() };
        Contract { tool, ..Contract::new("", Effect::Read, Duration::from_secs(50)) }
    };
    [
        contract(
            SEARCH_TOOLS,
            "Finds this server's other tools, which are not listed. Returns them best first, each with its input schema.",
            object(query, "query"),
        ),
        contract(
            CALL_READ_TOOL,
            "Calls a tool whose effect is read, as search_tools or a next_step names it.",
            call.clone(),
        ),
        contract(CALL_WRITE_TOOL, "Calls a tool with any other effect, as search_tools or a next_step names it.", call),
    ]
}
