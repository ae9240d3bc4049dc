//! The files of a generated crate, as the pipeline reads them.
//!
//! Unknown keys are refused: one may be a guard that this release cannot enforce.

use std::{collections::BTreeMap, fmt, time::Duration};

use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::Value;

use crate::JsonObject;

/// What a tool does to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// Changes nothing.
    Read,
    /// Changes something that no customer sees, and tells nobody.
    SilentWrite,
    /// Sends a message to a person.
    Notify,
    /// Interrupts a person, at any hour.
    Wake,
    /// Changes whether or how people are alerted.
    Alert,
    /// Removes something for good.
    Delete,
}

impl fmt::Display for Effect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The calls that one rate limit counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Bucket {
    /// Reads.
    Reads,
    /// Silent writes and confirmations.
    Writes,
    /// The first step of two-step tools.
    Previews,
}

/// `manifest.json`
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    #[serde(rename = "generated")]
    _generated: IgnoredAny,
    pub name: String,
    pub version: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub instructions: Option<String>,
    pub icons: Option<Vec<rmcp::model::Icon>>,
    #[serde(default)]
    pub offers: Vec<Offer>,
    pub page_size: usize,
    pub cache_ms: u64,
    #[serde(default)]
    pub ledger: bool,
    #[serde(default)]
    pub root: bool,
    #[serde(default)]
    pub permissions: BTreeMap<String, String>,
    pub toolsets: Vec<String>,
    #[serde(default)]
    pub entities: BTreeMap<String, EntityFacts>,
    pub rate_limits: BTreeMap<Bucket, u32>,
    #[serde(default)]
    pub ignore_arguments: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, Setting>,
}

/// A part of the protocol that the spec uses.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Offer {
    Tools,
    Resources,
    Subscriptions,
    Prompts,
    Completions,
    Tasks,
    Logging,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Setting {
    pub schema: Value,
    pub default: Option<Value>,
    #[serde(default)]
    pub optional: bool,
    #[serde(default, rename = "secret")]
    _secret: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EntityFacts {
    pub prefix: Option<String>,
    pub find: Option<String>,
}

/// `NAME.json` in `tools`, `resources` or `prompts`
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Contract {
    #[serde(rename = "generated")]
    _generated: IgnoredAny,
    pub effect: Effect,
    pub permission: Option<String>,
    pub toolset: Option<String>,
    pub storage: Option<Storage>,
    timeout_ms: u64,
    pub deprecated: Option<Value>,
    #[serde(default)]
    pub guards: Guards,
    #[serde(default)]
    pub errors: BTreeMap<String, DeclaredError>,
    pub next: Option<NextTemplate>,
    /// Implied result fields that the spec renamed.
    #[serde(default)]
    names: BTreeMap<String, String>,
    #[cfg(feature = "testing")]
    #[serde(default)]
    pub examples: Vec<crate::testing::Example>,
    #[cfg(not(feature = "testing"))]
    #[serde(default, rename = "examples")]
    _examples: Vec<IgnoredAny>,
    #[serde(default)]
    pub task: bool,
    #[serde(default)]
    pub asks: BTreeMap<String, Form>,
    #[serde(default)]
    pub uses: Vec<Feature>,
    #[serde(default)]
    pub blocks: Vec<BlockKind>,
    /// The arguments that a handler completes.
    #[serde(default)]
    pub complete: Vec<String>,
    #[serde(default)]
    pub subscribe: bool,
    #[serde(default)]
    pub cache_ms: u64,
    /// What a resource or prompt without a handler says.
    pub text: Option<String>,
    /// How a resource or prompt is listed.
    #[serde(default, rename = "resource", alias = "prompt")]
    pub entry: Value,
    /// How a tool is listed. A resource or prompt has only the name and the schemas.
    #[serde(alias = "signature")]
    pub tool: rmcp::model::Tool,
    /// For a two-step tool, the schema of what `confirm_action` returns as `result`.
    pub result: Option<Value>,
}

impl Contract {
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms)
    }

    /// The wire name of an implied result field.
    pub fn field(&self, implied: &str) -> String {
        self.names.get(implied).map_or(implied, String::as_str).to_owned()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Form {
    pub message: String,
    pub schema: Value,
}

/// A deprecated feature of clients.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Feature {
    Sampling,
    Roots,
    Logging,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BlockKind {
    Text,
    Image,
    Audio,
    Resource,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Storage {
    Own,
    Shared,
}

/// Each guard names the arguments that it reads.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Guards {
    pub confirm: Option<Approval>,
    pub replay: Option<ReplayGuard>,
    pub target: Option<TargetGuard>,
    pub create: Option<CreateGuard>,
    pub batch: Option<BatchGuard>,
    pub page: Option<PageGuard>,
    #[serde(default)]
    pub secrets: bool,
    /// What the schema cannot say of an argument, by JSON pointer into `inputSchema`.
    #[serde(default)]
    pub values: BTreeMap<String, Mark>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Approval {
    Token,
    Human,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReplayGuard {
    pub key: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TargetGuard {
    pub entity: String,
    pub handle: String,
    pub version: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CreateGuard {
    pub entity: String,
    pub duplicate: Option<DuplicateGuard>,
    pub update: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DuplicateGuard {
    pub key: Vec<String>,
    pub separate: String,
    pub reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BatchGuard {
    pub entity: String,
    pub handles: String,
    pub filter: Option<FilterGuard>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FilterGuard {
    pub fields: Vec<String>,
    pub required: Vec<String>,
    pub count: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PageGuard {
    #[serde(rename = "entity")]
    _entity: IgnoredAny,
    pub cursor: String,
    pub limit: String,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
    Handle(String),
    Time,
    Money,
    Path,
    /// A cursor, key or version: never free text.
    Opaque,
    /// Passed on as it came.
    Json,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeclaredError {
    pub message: String,
    pub hint: String,
    #[serde(default)]
    pub retry: bool,
    pub next: Option<NextTemplate>,
    /// The schema of the error's fields.
    pub details: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NextTemplate {
    pub tool: String,
    pub arguments: JsonObject,
    pub hint: Option<String>,
}
