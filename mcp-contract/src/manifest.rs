//! A generated crate's `manifest.json`: what holds for the whole server.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Bucket, Icon, RecordShape, Shape, Upstream, keys::keys};

keys! {
    in "snake_case";

    pub struct Manifest {
        pub generated: String,
        pub name: String,
        pub version: String,
        pub title: Option<String> = default,
        pub description: Option<String> = default,
        pub instructions: Option<String> = default,
        pub icons: Vec<Icon> = default,
        pub url: Option<String> = default,
        pub registry: Option<Value> = default,
        pub offers: Vec<Offer> = default,
        /// Whether tools that are not pinned are found by search, in place of being listed.
        pub search: bool = default,
        /// For reviewers: whether the listed schemas are the short ones.
        pub lean: bool = default,
        pub page_size: usize,
        pub cache_ms: u64,
        pub ledger: bool = default,
        pub root: bool = default,
        /// Whether some upstream has one credential for all, and is not told the tenant.
        pub single_tenant: bool = default,
        pub permissions: BTreeMap<String, String> = default,
        /// The permissions of each role. With any, only members get in.
        pub roles: BTreeMap<String, BTreeSet<String>> = default,
        pub toolsets: Vec<String>,
        pub entities: BTreeMap<String, EntityFacts> = default,
        pub rate_limits: BTreeMap<Bucket, u32>,
        pub ignore_arguments: Vec<String> = default,
        pub env: IndexMap<String, Setting> = default,
        pub upstreams: BTreeMap<String, Upstream> = default,
        /// The entities and the named types, as bindings meet them.
        pub records: BTreeMap<String, RecordShape> = default,
        pub shapes: BTreeMap<String, Shape> = default,
        /// For reviewers: how the spec sets `check`, `lint` and `diff`.
        pub checks: Option<Value> = default,
    }

    pub struct EntityFacts {
        pub description: Option<String> = default,
        pub prefix: Option<String> = default,
        /// For reviewers: the fields of the record that its handles are made of.
        pub id: Vec<String> = default,
        pub find: Option<String> = default,
    }

    /// An environment variable.
    pub struct Setting {
        pub schema: Value,
        pub optional: bool = default,
        pub secret: bool = default,
        pub default: Option<Value> = default,
    }
}

/// A part of the protocol that the spec uses.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Offer {
    Tools,
    Resources,
    Subscriptions,
    Prompts,
    Completions,
    Tasks,
    Logging,
}
