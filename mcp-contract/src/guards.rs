//! A contract's `guards`. Each guard names the arguments that it reads.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Amounts, Approval, keys::keys, routine::Routine};

keys! {
    in "snake_case";

    #[derive(Default)]
    pub struct Guards {
        pub confirm: Option<Approval> = default,
        /// How long an action waits for its approver, where the spec says.
        pub approval_ms: Option<u64> = default,
        /// Whether the approver must be another person than the one who asked.
        pub second_person: bool = default,
        /// The words for an action, with placeholders for its arguments and its `target`.
        pub summary: Option<String> = default,
        /// The calls that need no approval.
        pub routine: Option<Routine> = default,
        pub replay: Option<ReplayGuard> = default,
        pub target: Option<TargetGuard> = default,
        pub create: Option<CreateGuard> = default,
        pub batch: Option<BatchGuard> = default,
        pub page: Option<PageGuard> = default,
        /// The argument by which a read shows a later part of each text that it cuts.
        pub text_offset: Option<String> = default,
        pub overwrite: Option<OverwriteGuard> = default,
        pub secrets: bool = default,
        /// What the schema cannot say of an argument, by JSON pointer into `inputSchema`.
        pub values: IndexMap<String, Mark> = default,
    }

    pub struct ReplayGuard {
        pub key: String,
    }

    pub struct TargetGuard {
        pub entity: String,
        pub handle: String,
        pub version: Option<String> = default,
        /// Whether the tool is a read whose result is that record.
        pub is_shown: bool = default,
    }

    pub struct CreateGuard {
        pub entity: String,
        pub duplicate: Option<DuplicateGuard> = default,
        pub update: Option<String> = default,
    }

    pub struct DuplicateGuard {
        pub key: Vec<String>,
        /// The arguments that ask for a second record, and say why. A unique key has neither.
        pub separate: Option<String> = default,
        pub reason: Option<String> = default,
    }

    pub struct BatchGuard {
        pub entity: String,
        pub handles: String,
        pub filter: Option<FilterGuard> = default,
        /// Whether a handle that is not found is left out and reported, where it would refuse the whole call.
        pub skip_unknown: bool = default,
    }

    pub struct FilterGuard {
        pub fields: Vec<String>,
        pub required: Vec<String>,
        pub count: String,
    }

    /// Keeps a write from replacing a text of its target that results show only in part.
    pub struct OverwriteGuard {
        /// The target's field that each argument replaces.
        pub fields: IndexMap<String, String>,
        /// The argument that allows it all the same.
        pub allow: String,
    }

    pub struct PageGuard {
        pub entity: String,
        pub cursor: String,
        pub limit: String,
    }
}

impl Guards {
    /// How long a preview can be confirmed, in milliseconds.
    pub fn lifetime_ms(&self) -> u64 {
        let minutes = if self.confirm == Some(Approval::Operator) { 24 * 60 } else { 10 };
        self.approval_ms.unwrap_or(minutes * 60_000)
    }

    pub fn duplicate(&self) -> Option<&DuplicateGuard> {
        self.create.as_ref()?.duplicate.as_ref()
    }

    /// The argument that asks for a duplicate all the same, and the one that says why.
    pub fn separate(&self) -> Option<(&String, &String)> {
        self.duplicate().and_then(|guard| guard.separate.as_ref().zip(guard.reason.as_ref()))
    }

    pub fn filter(&self) -> Option<&FilterGuard> {
        self.batch.as_ref()?.filter.as_ref()
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Handle(String),
    Time,
    Money(Amounts),
    Path,
    /// No preview, result or log shows it.
    Secret,
    /// Base64 of at most this many bytes.
    Bytes(usize),
    /// A cursor, key or version: never free text.
    Opaque,
    /// Passed on as it came.
    Json,
}
