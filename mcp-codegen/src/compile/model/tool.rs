//! A tool, and what follows from its effect.

use std::{collections::BTreeMap, time::Duration};

pub use mcp_contract::{CONFIRM_ACTION, LIST_RECENT_CHANGES};
use mcp_contract::{JsonObject, routine::Routine};

use super::{Allowed, Approval, Block, Effect, Error, Feature, Field, Name, Next, Role, Storage, Type};
use crate::compile::source::{At, Span};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(50);
/// What a new spec gets. Claude Code refuses a result past 25,000 tokens, and dense JSON takes under two bytes for each.
pub const USUAL_RESULT_BYTES: usize = 32_000;
pub const TASK_TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Tool {
    pub part: Part,
    pub name: Name,
    /// Its input type; its other types add a suffix.
    pub rust_name: String,
    pub module: String,
    pub title: Option<Name>,
    pub description: Option<Name>,
    pub effect: Effect,
    /// `None` for a tool of one step.
    pub approval: Option<Approval>,
    pub routine: Option<At<Routine>>,
    pub summary: Option<Name>,
    pub approval_timeout: Option<Duration>,
    pub needs_second_person: bool,
    pub idempotent: bool,
    pub permission: Option<String>,
    pub toolset: Option<String>,
    pub storage: Storage,
    pub external: bool,
    pub timeout: Duration,
    /// Its own, or else the server's. It does not hold for a resource or prompt.
    pub max_result_bytes: Option<usize>,
    pub task: Option<Span>,
    pub asks: Vec<Name>,
    pub uses: Vec<At<Feature>>,
    pub blocks: Vec<Block>,
    pub icons: Vec<mcp_contract::Icon>,
    /// What a resource or prompt without a handler says.
    pub text: Option<Name>,
    /// The arguments that a handler completes.
    pub complete: Vec<Name>,
    pub subject: Subject,
    /// The argument that holds the idempotency key of a replay-guarded write.
    pub replay_key: Option<String>,
    /// The argument by which a read shows a later part of a long text.
    pub text_offset: Option<String>,
    pub overwrite: Option<mcp_contract::OverwriteGuard>,
    /// An object of every argument, declared or implied.
    pub input: Type,
    /// The named type that its declared arguments come from.
    pub input_type: Option<String>,
    /// As declared: an object, a name or `json`.
    pub output: Option<Type>,
    /// The result as it leaves, with every field that the runtime may add.
    pub result: Type,
    /// The wire names of implied result fields, where they differ from the runtime's own.
    pub result_names: BTreeMap<&'static str, String>,
    pub preview: Option<Type>,
    pub pinned: bool,
    pub requests: Vec<Name>,
    pub http: Option<super::Http>,
    pub forward: Option<super::Forward>,
    pub shared_errors: Vec<String>,
    pub own_errors: Vec<Error>,
    pub next: Option<Next>,
    pub examples: Vec<Example>,
    /// The contract tests that do not run, each with the reason.
    pub waived: Vec<(Name, String)>,
    pub deprecated: Option<Deprecated>,
    pub unreviewed: Option<Span>,
    pub allow: Allowed,
}

pub enum Part {
    Tool,
    Resource { uri: Name, mime_type: String, subscribe: bool, cache: Option<Duration> },
    Prompt,
}

/// A tool's entity key, with the wire names of the arguments that it implies.
pub enum Subject {
    None,
    List { entity: String, cursor: String, limit: String, has_total: bool },
    Target { entity: String, handle: String, version: Option<String> },
    Create { entity: Name, duplicate: Option<Duplicate>, update: Option<Name> },
    Batch { entity: String, handles: String, filter: Option<Filter>, skips_unknown: bool },
}

pub struct Duplicate {
    pub key: Vec<Name>,
    /// The arguments that ask for a second record, and say why. A unique key has neither.
    pub separate: Option<String>,
    pub reason: Option<String>,
}

pub struct Filter {
    pub fields: Vec<Field>,
    pub count: String,
}

pub struct Example {
    pub arguments: At<JsonObject>,
    /// Part of the result that it must give.
    pub result: Option<At<serde_json::Value>>,
    /// The code with which it must fail.
    pub error: Option<Name>,
}

pub struct Deprecated {
    pub successor: Option<Name>,
    pub removal: Option<String>,
}

impl Subject {
    pub fn entity(&self) -> Option<&str> {
        match self {
            Self::None => None,
            Self::List { entity, .. } | Self::Target { entity, .. } | Self::Batch { entity, .. } => Some(entity),
            Self::Create { entity, .. } => Some(entity),
        }
    }

    pub fn filter(&self) -> Option<&Filter> {
        match self {
            Self::Batch { filter, .. } => filter.as_ref(),
            _ => None,
        }
    }
}

impl Part {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource { .. } => "resource",
            Self::Prompt => "prompt",
        }
    }
}

impl Tool {
    pub fn is_tool(&self) -> bool {
        matches!(self.part, Part::Tool)
    }

    /// Whether an upstream serves it, so that it has no handler.
    pub fn is_bound(&self) -> bool {
        self.http.is_some() || self.forward.is_some()
    }

    /// Whether its handler returns JSON, rather than a resource's contents or a prompt's messages.
    pub fn is_structured(&self) -> bool {
        self.is_tool() || self.output.is_some() || self.subject.entity().is_some()
    }

    /// Its contract, beneath the generated crate.
    pub fn path(&self) -> String {
        format!("{}s/{}.json", self.part.word(), self.name)
    }

    pub fn writes(&self) -> bool {
        self.effect != Effect::Read
    }

    /// Whether its handler is called with `Confirmed`. That of a read is the same with an approval as without.
    pub fn is_confirmed_write(&self) -> bool {
        self.writes() && self.approval.is_some()
    }

    pub fn needs_person(&self) -> bool {
        self.approval >= Some(Approval::Human)
    }

    pub fn sends(&self) -> bool {
        matches!(self.effect, Effect::Notify | Effect::Wake)
    }

    pub fn reaches_outside(&self) -> bool {
        self.sends() || self.external
    }

    pub fn is_destructive(&self) -> bool {
        !matches!((self.effect, &self.subject), (Effect::Read, _) | (Effect::SilentWrite, Subject::Create { .. }))
    }

    /// Without one transaction around a batch, each item has an outcome of its own.
    pub fn reports_each_item(&self) -> bool {
        matches!(self.subject, Subject::Batch { .. }) && self.writes() && self.storage == Storage::Own
    }

    pub fn toolset(&self) -> &str {
        self.toolset.as_deref().unwrap_or("default")
    }

    /// Whether an argument follows from its entity key or its effect, and was not written in the spec.
    pub fn implies(&self, argument: &Field) -> bool {
        argument.role != Role::Declared && argument.ty.span == self.name.span
    }

    pub fn argument_names(&self) -> impl Iterator<Item = &str> {
        self.input.fields().iter().map(|field| field.name.as_str())
    }

    pub fn argument(&self, name: &str) -> Option<&Field> {
        self.input.fields().iter().find(|field| *field.name == name)
    }
}
