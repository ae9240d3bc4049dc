use std::{
    cell::Cell,
    collections::HashMap,
    path::{Path, PathBuf},
    rc::Rc,
};

use futures_util::future::LocalBoxFuture;
use jiff::Timestamp;
use mcp_contract::sample::Handles;
use serde::Serialize;
use serde_json::Value;
use tempfile::TempDir;

use super::{Clock, Result};
use crate::{Builder, declare::Entity};

pub(super) const BAIT: &str = "bait7f3a9c";
pub(super) const CANARY: &str = "canary4e1b8d";

/// What a fixture is given. Each test has its own.
pub struct Kit {
    pub(super) folder: TempDir,
    pub(super) clock: Clock,
    pub(super) bait_taken: Cell<bool>,
    pub(super) canary_taken: Cell<bool>,
}

impl Kit {
    pub(super) fn new() -> Result<Self> {
        let (clock, bait_taken, canary_taken) = Default::default();
        let kit = Self { folder: TempDir::new()?, clock, bait_taken, canary_taken };
        std::fs::create_dir(kit.root())?;
        Ok(kit)
    }

    /// An empty folder, removed after the test.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The folder beneath which `path` arguments lie, unless the fixture's server names another.
    pub fn root(&self) -> PathBuf {
        self.folder().join("root")
    }

    /// What the server's clock shows: 09:00 UTC on 6 January 2025.
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Put this word into every value that a model must never see.
    pub fn bait(&self) -> &'static str {
        self.bait_taken.set(true);
        BAIT
    }

    /// Put this word into every text that a third party writes.
    pub fn canary(&self) -> &'static str {
        self.canary_taken.set(true);
        CANARY
    }
}

/// All that the contract tests cannot know from the spec. A test that needs a part which is not
/// given is ignored, with that as its reason.
#[must_use]
pub struct Fixture {
    pub(super) server: Builder,
    pub(super) parts: Parts,
}

#[derive(Default)]
pub(super) struct Parts {
    pub tenants: Vec<Tenant>,
    pub state: Option<Hook<Value>>,
    pub sent: Option<Hook<Vec<Value>>>,
    pub edits: HashMap<&'static str, Hook<()>>,
    pub take_role: Option<Hook<()>>,
    pub remove_tenant: Option<Hook<()>>,
    pub specs: Option<PathBuf>,
    pub handlers: Option<PathBuf>,
    pub forbidden: Vec<String>,
}

#[derive(Default)]
pub(super) struct Tenant {
    pub name: String,
    pub person: String,
    pub handles: Handles,
    /// Their credentials, by upstream.
    pub accounts: HashMap<String, String>,
}

pub(super) type Hook<T> = Box<dyn Fn(String) -> LocalBoxFuture<'static, Result<T>>>;

fn hook<T>(run: impl AsyncFn(&str) -> Result<T> + 'static) -> Hook<T> {
    let run = Rc::new(run);
    Box::new(move |argument| {
        let run = run.clone();
        Box::pin(async move { run(&argument).await })
    })
}

impl Fixture {
    /// The server as the product builds it. The tests set its clock, ids, ledger and rate limits.
    pub fn new(server: Builder) -> Self {
        Self { server, parts: Parts::default() }
    }

    /// A tenant, with a person who has every permission there. The records that follow are its own.
    pub fn tenant(mut self, tenant: &str, person: &str) -> Self {
        self.parts.tenants.push(Tenant { name: tenant.to_owned(), person: person.to_owned(), ..Tenant::default() });
        self
    }

    /// Records that any tool can act on. The first is the usual one, and a list needs two or more.
    pub fn records<E: Entity>(mut self, handles: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.current().handles.records.entry(E::NAME).or_default().extend(handles.into_iter().map(Into::into));
        self
    }

    /// A record in a particular state, which the spec's examples call `alias`.
    pub fn alias(mut self, alias: &str, handle: impl Into<String>) -> Self {
        self.current().handles.aliases.insert(alias.to_owned(), handle.into());
        self
    }

    /// The key or the access token of this tenant's person, at an upstream where each has their own account.
    pub fn account(mut self, upstream: &str, credential: impl Into<String>) -> Self {
        self.current().accounts.insert(upstream.to_owned(), credential.into());
        self
    }

    /// A snapshot of all that the product stores.
    pub fn state<T: Serialize>(mut self, snapshot: impl AsyncFn() -> Result<T> + 'static) -> Self {
        self.parts.state = Some(hook(async move |_| Ok(serde_json::to_value(snapshot().await?)?)));
        self
    }

    /// Every message that has gone out, oldest first, each with all the texts that its preview shows.
    pub fn sent<T: Serialize>(mut self, messages: impl AsyncFn() -> Result<Vec<T>> + 'static) -> Self {
        let as_json = async move |_: &str| messages().await?.iter().map(|one| Ok(serde_json::to_value(one)?)).collect();
        self.parts.sent = Some(hook(as_json));
        self
    }

    /// Changes the record with the given handle, as a colleague would.
    pub fn edit<E: Entity>(mut self, edit: impl AsyncFn(&str) -> Result<()> + 'static) -> Self {
        self.parts.edits.insert(E::NAME, hook(edit));
        self
    }

    /// Takes all access away from the person of the given tenant.
    pub fn take_role(mut self, take: impl AsyncFn(&str) -> Result<()> + 'static) -> Self {
        self.parts.take_role = Some(hook(take));
        self
    }

    /// Removes all the records of the given tenant, and no other's. A test then checks that the answers in the other
    /// tenant stay the same.
    pub fn remove_tenant(mut self, remove: impl AsyncFn(&str) -> Result<()> + 'static) -> Self {
        self.parts.remove_tenant = Some(hook(remove));
        self
    }

    /// The folder of specs, relative to the package. By default, the nearest `specs` in or above the package.
    pub fn specs_in(mut self, folder: impl Into<PathBuf>) -> Self {
        self.parts.specs = Some(folder.into());
        self
    }

    /// Where the files with `#[mcp_tool]` are, relative to the package. By default, `src`.
    pub fn handlers_in(mut self, folder: impl Into<PathBuf>) -> Self {
        self.parts.handlers = Some(folder.into());
        self
    }

    /// Paths that those files may not use, such as `crate::db`.
    pub fn forbid_in_handlers(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.parts.forbidden.extend(paths.into_iter().map(Into::into));
        self
    }

    /// One local user names no tenant.
    fn current(&mut self) -> &mut Tenant {
        let tenants = &mut self.parts.tenants;
        let last = tenants.pop().unwrap_or_default();
        tenants.push_mut(last)
    }
}
