//! Which data this process acts on.
//!
//! What surely points a program at other data makes another *instance*, which shares nothing with the first. What only may
//! do so, such as a new secret, makes another *account* of the same instance. Accounts share keys and rejections, so that
//! nothing runs twice, but no account is given another's result or confirms another's preview.

use std::{collections::BTreeMap, path::Path};

use mcp_contract::{
    Manifest, Upstream,
    template::{self, Piece},
};
use serde_json::{Value, json};

use super::env;
use crate::{
    base::{ServerError, digest},
    store::{self, Ledger, instances::Marks},
};

/// It says where programs are, and hosts give each their own.
const PATH: &str = "PATH";

pub struct Surroundings<'a> {
    /// Its secret keeps a hash from giving away a short secret in `env`.
    pub ledger: &'a Ledger,
    pub manifest: &'a Manifest,
    /// From [`Builder::env`](super::Builder).
    pub given: &'a BTreeMap<String, String>,
    pub root: Option<&'a Path>,
    /// Whether the app's own code runs in this process, where it may use the working folder.
    pub has_handlers: bool,
}

/// How a process comes by the name of its instance.
pub enum Naming {
    Given(String),
    /// Every process on a ledger that was named is one instance, as replicas must be.
    ByLedger,
    /// Every server of one name finds the default ledger, whatever data it serves.
    ByData,
}

impl Surroundings<'_> {
    /// The instance's name, and the hash of the account.
    pub async fn identify(&self, naming: Naming) -> Result<(String, String), ServerError> {
        let upstreams = || self.manifest.upstreams.values();
        let headers: Vec<Vec<_>> =
            upstreams().map(|it| it.headers.values().map(|it| self.fill(it)).collect()).collect();
        let starts_program = upstreams().any(|upstream| !upstream.command.is_empty());
        let (instance, doubtful) = match naming {
            Naming::Given(name) => (name, Value::Null),
            Naming::ByLedger => (String::new(), json!([self.addresses(), headers, self.given])),
            Naming::ByData => {
                let instance = store::instances::name(self.ledger, &self.marks()).await?;
                (instance, json!([headers, starts_program.then(working_folder)]))
            }
        };
        Ok((instance, self.hash(json!([self.variables(true), doubtful]))))
    }

    fn marks(&self) -> Marks {
        let (folder, root) = (working_folder(), self.root.map(in_full).unwrap_or_default());
        let data = self.hash(json!([self.addresses(), self.variables(false), root]));
        let raw = self.manifest.env.keys().map(|name| std::env::var_os(name).unwrap_or_default());
        let raw: Vec<_> = raw.map(|value| value.to_string_lossy().into_owned()).collect();
        let parts = [&self.ledger.secret, &folder, &root].into_iter().chain(&raw).map(String::as_str);
        let earlier_name = digest::of(&parts.collect::<Vec<_>>())[..16].to_owned();
        let anywhere = (!self.uses_folder()).then(|| data.clone());
        Marks {
            as_heir: digest::of(&[&data, "heir of", &earlier_name]),
            own: [digest::of(&[&data, &folder])].into_iter().chain(anywhere).collect(),
            earlier_name,
        }
    }

    fn uses_folder(&self) -> bool {
        let is_here = |word: &str| Path::new(word).is_relative() && Path::new(word).exists();
        let words = self.manifest.upstreams.values().flat_map(|upstream| {
            // A plain first word is a program on the `PATH`, and a plain second may be its subcommand, as in `uv run`.
            let is_path = |(at, word): &(usize, &String)| {
                *at > 1 || word.contains(['.', '/']) || at + 1 == upstream.command.len()
            };
            upstream.command.iter().enumerate().filter(is_path).map(|(_, word)| word).chain(upstream.env.values())
        });
        let mut words = words.map(|word| self.fill(word));
        self.has_handlers
            || self.manifest.upstreams.values().any(|upstream| upstream.in_process)
            || words.any(|word| word.split('=').any(is_here))
    }

    fn addresses(&self) -> Vec<Value> {
        let address = |upstream: &Upstream| {
            let command: Vec<_> = upstream.command.iter().map(|word| self.fill(word)).collect();
            let env = upstream.env.iter().map(|(name, value)| (name, self.fill(value)));
            let env: BTreeMap<_, _> = env.filter(|(name, value)| *name != PATH && !value.is_empty()).collect();
            json!([self.fill(&upstream.url).trim_end_matches('/'), command, env])
        };
        self.manifest.upstreams.values().map(address).collect()
    }

    /// The secrets, or else the others. A variable that is unset or has its default is left out, so that a spec can gain one.
    fn variables(&self, are_secret: bool) -> BTreeMap<&String, String> {
        let wanted = self.manifest.env.iter().filter(|(name, setting)| *name != PATH && setting.secret == are_secret);
        let set =
            wanted.filter_map(|(name, _)| Some((name, env::text(name, self.given)?.trim_end_matches('/').to_owned())));
        set.filter(|(name, value)| self.default(name).trim_end_matches('/') != value).collect()
    }

    fn default(&self, name: &str) -> String {
        let default = self.manifest.env.get(name).and_then(|setting| setting.default.as_ref());
        default.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned)).unwrap_or_default()
    }

    /// With the variables that are no secrets.
    fn fill(&self, template: &str) -> String {
        let piece = |piece| match piece {
            Piece::Placeholder(name) if name != PATH && self.manifest.env.get(name).is_some_and(|it| !it.secret) => {
                env::text(name, self.given).unwrap_or_else(|| self.default(name)).trim_end_matches('/').to_owned()
            }
            Piece::Text(text) => text.to_owned(),
            _ => String::new(),
        };
        template::pieces(template).map(piece).collect()
    }

    fn hash(&self, value: Value) -> String {
        digest::of(&[&self.ledger.secret, &digest::canonical(value)])
    }
}

fn working_folder() -> String {
    in_full(Path::new("."))
}

fn in_full(folder: &Path) -> String {
    folder.canonicalize().unwrap_or_default().to_string_lossy().into_owned()
}
