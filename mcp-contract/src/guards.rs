//! A contract's `guards`. Each guard names the arguments that it reads.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Approval, is_default};

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guards {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<Approval>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<ReplayGuard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<TargetGuard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub create: Option<CreateGuard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<BatchGuard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<PageGuard>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub secrets: bool,
    /// What the schema cannot say of an argument, by JSON pointer into `inputSchema`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub values: IndexMap<String, Mark>,
}

impl Guards {
    pub fn duplicate(&self) -> Option<&DuplicateGuard> {
        self.create.as_ref()?.duplicate.as_ref()
    }

    pub fn filter(&self) -> Option<&FilterGuard> {
        self.batch.as_ref()?.filter.as_ref()
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReplayGuard {
    pub key: String,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetGuard {
    pub entity: String,
    pub handle: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CreateGuard {
    pub entity: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duplicate: Option<DuplicateGuard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update: Option<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DuplicateGuard {
    pub key: Vec<String>,
    pub separate: String,
    pub reason: String,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BatchGuard {
    pub entity: String,
    pub handles: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter: Option<FilterGuard>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FilterGuard {
    pub fields: Vec<String>,
    pub required: Vec<String>,
    pub count: String,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PageGuard {
    pub entity: String,
    pub cursor: String,
    pub limit: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Handle(String),
    Time,
    Money,
    Path,
    /// A cursor, key or version: never free text.
    Opaque,
    /// Passed on as it came.
    Json,
}
