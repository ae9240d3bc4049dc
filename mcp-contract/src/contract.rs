//! `NAME.json` in a generated crate's `tools`, `resources` or `prompts`.
//!
//! Every struct refuses an unknown key, since it may be a guard that this release cannot enforce.

use std::{collections::BTreeMap, time::Duration};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Block, Effect, Feature, Guards, JsonObject, Kind, Listing, PartListing, Storage, is_default, schema::Schema,
};

pub const CONFIRM_ACTION: &str = "confirm_action";
pub const LIST_RECENT_CHANGES: &str = "list_recent_changes";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    pub generated: String,
    pub effect: Effect,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toolset: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub storage: Option<Storage>,
    pub timeout_ms: u64,
    /// Added to every result as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub guards: Guards,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub errors: IndexMap<String, DeclaredError>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<NextTemplate>,
    /// The implied result fields that the spec renamed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub names: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Example>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: bool,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub asks: IndexMap<String, Form>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<Feature>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<Block>,
    /// The arguments that a handler completes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub complete: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subscribe: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_ms: Option<u64>,
    /// The text of a resource or prompt that has no handler.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<PartListing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<PartListing>,
    /// The name and the schemas of a resource or prompt, which has no `tool`.
    #[serde(default, skip_serializing_if = "Listing::is_absent")]
    pub signature: Listing,
    #[serde(default, skip_serializing_if = "Listing::is_absent")]
    pub tool: Listing,
    /// For a two-step tool, the schema of what `confirm_action` returns as `result`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Schema>,
}

impl Contract {
    /// A contract with no guards, to which the caller adds a listing.
    pub fn new(generated: &str, effect: Effect, timeout: Duration) -> Self {
        let least = serde_json::json!({"generated": generated, "effect": effect, "timeout_ms": timeout.as_millis()});
        serde_json::from_value(least).expect("every other key has a default")
    }

    /// Checks every key, but builds each schema only when it is first used. Schemas are most of a contract, and
    /// building them all would slow the start of a server with many tools.
    pub fn parse(text: &'static str) -> serde_json::Result<Self> {
        let mut contract: Self = serde_json::from_str(text)?;
        for (key, listing) in [("tool", &mut contract.tool), ("signature", &mut contract.signature)] {
            listing.input_schema.read_later(text, [key, "inputSchema"].into());
            listing.output_schema.iter_mut().for_each(|schema| schema.read_later(text, [key, "outputSchema"].into()));
        }
        contract.result.iter_mut().for_each(|schema| schema.read_later(text, ["result"].into()));
        Ok(contract)
    }

    pub fn kind(&self) -> Kind {
        match (&self.resource, &self.prompt) {
            (Some(_), _) => Kind::Resource,
            (None, Some(_)) => Kind::Prompt,
            (None, None) => Kind::Tool,
        }
    }

    pub fn listing(&self) -> &Listing {
        if self.kind() == Kind::Tool { &self.tool } else { &self.signature }
    }

    pub fn name(&self) -> &str {
        &self.listing().name
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms)
    }

    /// The wire name of an implied result field.
    pub fn field(&self, implied: &str) -> String {
        self.names.get(implied).map_or(implied, String::as_str).to_owned()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeclaredError {
    pub message: String,
    pub hint: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub retry: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<NextTemplate>,
    /// The schema of the error's fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NextTemplate {
    pub tool: String,
    pub arguments: JsonObject,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: JsonObject,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Form {
    pub message: String,
    pub schema: Value,
}
