//! `NAME.json` in a generated crate's `tools`, `resources` or `prompts`.

use std::{collections::BTreeMap, time::Duration};

use indexmap::IndexMap;
use serde_json::Value;

use crate::{
    Binding, Block, Effect, Feature, Guards, JsonObject, Kind, Listing, PartListing, Storage, keys::keys,
    schema::Schema,
};

pub const CONFIRM_ACTION: &str = "confirm_action";
pub const LIST_RECENT_CHANGES: &str = "list_recent_changes";

/// The field of the form in which a person approves an action.
pub const APPROVE: &str = "approve";
pub const APPROVE_TITLE: &str = "Approve this action";

/// Whether a server's request to its client asks for a person's approval.
pub fn is_approval(request: &Value) -> bool {
    request["params"]["requestedSchema"]["properties"][APPROVE]["title"] == APPROVE_TITLE
}

/// The fields of a time as it leaves a server.
pub const TIME_PARTS: [&str; 5] = ["local", "weekday", "zone", "utc", "relative"];

/// The variable that pins the folder of default ledgers.
pub const DATA_HOME: &str = "MCP_DATA_HOME";

/// The key that leads the answer to a write which an API has accepted, and has not done.
pub const NOT_YET_DONE: &str = "not_yet_done";

/// The key that stands in place of a finished write's result, when none of that can be shown.
pub const RESULT_OMITTED: &str = "result_omitted";

keys! {
    in "snake_case";

    pub struct Contract {
        pub generated: String,
        pub effect: Effect,
        pub permission: Option<String> = default,
        pub toolset: Option<String> = default,
        /// Whether it stays in the list when search is on.
        pub pinned: bool = default,
        /// What a person might say, for search.
        pub requests: Vec<String> = default,
        pub storage: Option<Storage> = default,
        pub external: bool = default,
        pub timeout_ms: u64,
        /// The most that the JSON and the text blocks of one answer may take.
        pub max_result_bytes: Option<usize> = default,
        /// Added to every result as it is.
        pub deprecated: Option<Value> = default,
        pub guards: Guards = default,
        /// The request that serves it, in place of a handler.
        pub http: Option<Binding> = default,
        /// The upstream tool that serves it, in place of a handler.
        pub forward: Option<crate::Forward> = default,
        /// For reviewers: what the schemas of its result, preview and errors cannot say, by JSON pointer. The generated Rust
        /// types enforce it.
        pub outputs: IndexMap<String, String> = default,
        pub errors: IndexMap<String, DeclaredError> = default,
        pub next: Option<NextTemplate> = default,
        /// The implied result fields that the spec renamed.
        pub names: BTreeMap<String, String> = default,
        pub examples: Vec<Example> = default,
        /// For reviewers: the contract tests that are not run, each with the reason.
        pub waived: IndexMap<String, String> = default,
        pub task: bool = default,
        pub asks: IndexMap<String, Form> = default,
        pub uses: Vec<Feature> = default,
        pub blocks: Vec<Block> = default,
        /// The arguments that a handler completes.
        pub complete: Vec<String> = default,
        pub subscribe: bool = default,
        pub cache_ms: Option<u64> = default,
        /// The text of a resource or prompt that has no handler.
        pub text: Option<String> = default,
        pub resource: Option<PartListing> = default,
        pub prompt: Option<PartListing> = default,
        /// The name and the schemas of a resource or prompt, which has no `tool`.
        pub signature: Listing = default,
        pub tool: Listing = default,
        /// The schema that a handler's result is held to, where `tool` does not advertise all of it: for a two-step
        /// tool, whose result `confirm_action` returns, and on a lean server.
        pub result: Option<Schema> = default,
    }

    pub struct DeclaredError {
        pub message: String,
        pub hint: String,
        pub retry: bool = default,
        pub next: Option<NextTemplate> = default,
        /// The schema of the error's fields.
        pub details: Option<Value> = default,
    }

    pub struct NextTemplate {
        pub tool: String,
        pub arguments: JsonObject,
        pub hint: Option<String> = default,
    }

    pub struct Example {
        pub arguments: JsonObject = default,
        pub result: Option<Value> = default,
        pub error: Option<String> = default,
    }

    pub struct Form {
        pub message: String,
        pub schema: Value,
    }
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

    /// Whether another program serves it.
    pub fn is_bound(&self) -> bool {
        self.http.is_some() || self.forward.is_some()
    }

    /// Whether it may overwrite or remove what is there, and does not just add.
    pub fn edits(&self) -> bool {
        let guards = &self.guards;
        let of_request = |http: &Binding| http.method != "POST" || http.path.contains('{');
        let may_edit = self.effect == Effect::Delete
            || guards.target.as_ref().is_some_and(|target| target.version.is_some())
            || guards.batch.is_some()
            || self.tool.annotations.as_ref().is_some_and(|hints| hints.idempotent_hint)
            || self.forward.is_some()
            || self.http.as_ref().is_some_and(of_request);
        may_edit && self.effect != Effect::Read && guards.create.is_none()
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms)
    }

    /// The wire name of an implied result field.
    pub fn field(&self, implied: &str) -> String {
        self.names.get(implied).map_or(implied, String::as_str).to_owned()
    }
}

/// How the last sentence of a two-step tool's description begins. That sentence is for the model alone.
pub const PREVIEW_ONLY: &str = "Returns only a preview";
