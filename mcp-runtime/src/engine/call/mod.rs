//! One call that has passed the gate, and what its guards may reach.

pub mod accounts;
pub mod draft;
pub mod records;
pub mod refusal;
mod repair;
pub mod result;
pub mod resumption;
pub mod size;
mod summary;
pub mod template;
pub mod texts;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use mcp_contract::{Contract, Effect, Kind, Storage};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Access, Dependencies, Tool, errors::timed_out, tools::arguments::Arguments};
use crate::{
    JsonObject,
    api::{Cause, Client, Dialogue, Frame, Loaded, Render, Rendering, Result, Scope, Secrets, Shown},
    base::digest,
    store::{AuditEntry, DbConnection, PendingAction, ReadLength},
};

/// How much longer than its tool's time-out a call may wait for the ledger.
pub const GRACE: Duration = Duration::from_secs(3);

pub struct Call {
    pub deps: Arc<Dependencies>,
    pub access: Arc<Access>,
    pub tool: Arc<Tool>,
    pub arguments: Arguments,
    pub dialogue: Dialogue,
    /// When it arrived.
    pub now: Timestamp,
    /// What the `relative` of each time in its answer counts from.
    pub relative_to: Timestamp,
    /// When it is answered, whatever the ledger does.
    pub deadline: Instant,
}

impl Call {
    pub fn new(deps: Arc<Dependencies>, access: Arc<Access>, tool: Arc<Tool>, client: Arc<Client>) -> Self {
        let dialogue = Dialogue::new(client, tool.contract.clone(), deps.veil.clone());
        let deadline = Instant::now() + tool.contract.timeout() + GRACE;
        let now = deps.clock.now();
        Self { now, relative_to: now, deadline, deps, access, tool, arguments: Arguments::default(), dialogue }
    }

    /// The call with these arguments, if they are valid.
    pub fn checking(self, sent: JsonObject) -> Result<Self> {
        let (manifest, root) = (&self.deps.registry.manifest, self.deps.root.as_deref());
        let arguments = self.tool.checker()?.check(sent, self.contract(), manifest, root)?;
        let secrets = arguments.secrets.iter().filter_map(|pointer| arguments.values.pointer(pointer)?.as_str());
        secrets.for_each(|secret| self.dialogue.keep_secret(secret));
        Ok(Self { arguments, ..self })
    }

    /// The call with the arguments and the answers that were previewed.
    pub fn repeating(self, action: &PendingAction) -> Result<Self> {
        let mut call = self.checking(serde_json::from_value(action.arguments.clone())?)?;
        call.dialogue.answers = action.answers.clone();
        Ok(call)
    }

    pub fn contract(&self) -> &Contract {
        &self.tool.contract
    }

    pub fn is_shared(&self) -> bool {
        self.contract().storage == Some(Storage::Shared)
    }

    pub fn may_use(&self, tool: &str) -> bool {
        let registry = &self.deps.registry;
        match registry.get(tool) {
            Ok(tool) => self.access.require_allowed(tool).is_ok(),
            Err(_) => mcp_contract::search::NAMES.contains(&tool) && self.access.searches(registry),
        }
    }

    /// The caller's plainest read of one record of `entity`, and the argument that takes the handle.
    pub fn reader_of(&self, entity: &str) -> Option<(&Tool, &str)> {
        let reads = self.deps.registry.all(Kind::Tool).filter(|tool| tool.contract.effect == Effect::Read);
        let readers = reads.filter(|tool| !tool.is_two_step() && self.may_use(tool.name())).filter_map(|tool| {
            let target = tool.contract.guards.target.as_ref().filter(|target| target.entity == entity)?;
            Some((&**tool, target.handle.as_str()))
        });
        readers.min_by_key(|(tool, _)| !tool.contract.guards.target.as_ref().is_some_and(|target| target.is_shown))
    }

    pub fn frame<'a>(&'a self, db: &'a mut DbConnection, scope: &'a Scope) -> Frame<'a> {
        let (dialogue, arguments) = (&self.dialogue, self.arguments.for_handler());
        let (actor, caller, access_token) =
            (&*self.access.actor, &self.access.caller, self.access.access_token.as_deref());
        let (db, now, deadline, owner) = (db.db(), self.now, self.deadline - GRACE, &self.access.lease.owner);
        Frame { actor, db, now, deadline, caller, owner, access_token, scope, dialogue, arguments }
    }

    /// The transaction that reads, loaders and first steps run in, if the app shares its database.
    pub async fn snapshot(&self) -> Result<DbConnection> {
        let is_long = self.contract().task && self.contract().effect == Effect::Read;
        let length = if is_long { ReadLength::Task } else { ReadLength::Call };
        match self.deps.registry.database {
            Some(_) => Ok(self.deps.ledger()?.snapshot(&self.access.lease.owner, length).await?),
            None => Ok(DbConnection::default()),
        }
    }

    /// Stops `work` at the tool's time-out, so use it only for work that can be dropped with no effect.
    pub async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let limit = self.contract().timeout();
        tokio::time::timeout(limit, self.deps.errors.contain(work)).await.unwrap_or_else(|_| Err(timed_out(limit)))
    }

    /// Stops `work` at the deadline. To the ledger that is the same as a crash, so a retry is safe.
    pub async fn by_deadline<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let late = |_| Err(Cause::Database("it did not answer in time".to_owned()).into());
        tokio::time::timeout_at(self.deadline, work).await.unwrap_or_else(late)
    }

    /// A hash that is the same for the same connection, tool and arguments, in whatever order a batch names its records.
    pub fn fingerprint(&self) -> String {
        let guards = &self.contract().guards;
        let mut arguments = self.arguments.without(guards.replay.as_ref().map(|replay| replay.key.as_str()).as_slice());
        if let Some(Value::Array(handles)) = guards.batch.as_ref().and_then(|batch| arguments.get_mut(&batch.handles)) {
            handles.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
        }
        // The answers to a silent write's forms count as arguments. Those to a first step's forms show in its plan.
        let mut forms: Vec<_> = guards.replay.iter().flat_map(|_| self.contract().asks.keys()).collect();
        forms.sort();
        let answer = |key| self.dialogue.answers.get(key).map(|answer| json!([answer["action"], answer["content"]]));
        let values = [arguments.into(), forms.into_iter().map(answer).collect()].map(digest::canonical);
        self.deps.digest(&[&self.access.caller.connection, self.tool.name(), &values[0], &values[1]])
    }

    /// Serialises a value as the caller sees it, without secrets.
    pub fn show(&self, value: &dyn Render) -> Result<Value> {
        Ok(self.rendering(Secrets::Withheld).run(|| value.to_json())?.into_json(&self.contract().field("left_out")))
    }

    /// As [`show`](Self::show), for what `serialize` makes of any number of values, and with their types.
    pub fn show_typed(&self, serialize: impl FnOnce() -> serde_json::Result<Value>) -> Result<Shown> {
        Ok(Rendering { keeps_types: true, ..self.rendering(Secrets::Withheld) }.run(serialize)?)
    }

    pub fn rendering(&self, secrets: Secrets) -> Rendering {
        let offset = self.contract().guards.text_offset.as_ref().and_then(|name| self.arguments.get(name)?.as_u64());
        let (text_offset, (seen, gaps)) = (offset.unwrap_or_default() as usize, Default::default());
        let veil = self.dialogue.veil();
        Rendering { now: self.relative_to, secrets, keeps_types: false, text_offset, veil, seen, gaps }
    }

    pub fn show_all<'a>(&self, records: impl IntoIterator<Item = &'a Loaded>) -> Result<Vec<Value>> {
        records.into_iter().map(|record| self.show(&*record.presented)).collect()
    }

    pub fn audit_entry(&self, outcome: &str) -> AuditEntry {
        let caller = self.access.caller.clone();
        AuditEntry {
            at: self.now,
            channel: "mcp".to_owned(),
            connection: Some(caller.connection),
            tenant: Some(caller.tenant),
            person: Some(caller.person),
            client: self.dialogue.client.name.clone(),
            tool: self.tool.name().to_owned(),
            outcome: outcome.to_owned(),
            ..AuditEntry::default()
        }
    }
}
