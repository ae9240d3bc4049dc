use std::{collections::HashMap, marker::PhantomData, sync::Arc};

use jiff::Timestamp;

use super::{Dialogue, Error, Loaded, Notice, Page, Reading, Result, Root, Writing};

/// The context of a read, a loader or a `prepare`. What it writes to `db` is rolled back, unless
/// it loads for a `shared` write: that is in the write's transaction, so that its row locks last.
pub type Read<'a, Actor = (), Db = ()> = Context<'a, Reading, Actor, Db>;

/// The context of a write. Under `shared` storage, `db` is the runtime's transaction.
pub type Write<'a, Actor = (), Db = ()> = Context<'a, Writing, Actor, Db>;

/// What a handler knows of its call; see [`Read`] and [`Write`].
///
/// These are fields so that one expression can use them all.
pub struct Context<'a, Mode, Actor, Db> {
    /// From [`Authority`](crate::Authority).
    pub actor: &'a Actor,
    /// A connection of the app's pool, for a spec with `shared` storage.
    pub db: &'a mut Db,
    /// When the call arrived, by the server's clock.
    pub now: Timestamp,
    pub(crate) scope: &'a Scope,
    pub(crate) dialogue: &'a Dialogue,
    pub(crate) mode: PhantomData<Mode>,
}

impl<'a, Mode, Actor, Db> Context<'a, Mode, Actor, Db> {
    /// The folder beneath which every `path` argument lies.
    pub fn root(&self) -> Result<&'a Root> {
        self.scope.root.as_deref().ok_or_else(|| Error::defect("the server was started without a root"))
    }

    /// Tells a client that asked for it how far the work is. Of many reports in a row, some may be left out.
    pub fn progress(&self, done: u64, total: impl Into<Option<u64>>, message: &str) {
        let message = self.dialogue.veil().hide(message).into_owned();
        self.dialogue.client.report(Notice::Progress { done, total: total.into(), message });
    }

    /// Whether the client has cancelled the call. A read is then stopped at its next `await`. A write
    /// runs on, unless it returns [`Error::cancelled`].
    pub fn is_cancelled(&self) -> bool {
        self.dialogue.client.is_cancelled()
    }
}

impl<Actor, Db> Read<'_, Actor, Db> {
    /// For the filter of a batch: the most records that it needs to return. Pass it to the query as its limit, so that
    /// a filter which matches far too many does not load them all. In any other handler it is `usize::MAX`.
    pub fn match_limit(&self) -> usize {
        self.scope.match_limit.unwrap_or(usize::MAX)
    }
}

impl<'a, Actor, Db> Write<'a, Actor, Db> {
    /// Names this write, here and in the audit log. Pass it on as the idempotency key of a remote
    /// service: it is the same for every attempt with one confirm token or `idempotency_key`.
    pub fn operation(&self) -> &'a str {
        &self.scope.operation
    }
}

/// What the guards found out before the handler runs.
#[derive(Default)]
#[allow(missing_docs, reason = "hidden from the documentation")]
pub struct Scope {
    pub root: Option<Arc<Root>>,
    pub operation: String,
    /// By entity, then handle.
    pub records: HashMap<String, HashMap<String, Loaded>>,
    /// By entity, then a handle that was asked for in another letter case: the record's own.
    pub spellings: HashMap<String, HashMap<String, String>>,
    pub subject: Subject,
    /// The handles that a batch with `skip_unknown` named, and that were not found.
    pub skipped: Vec<String>,
    /// Set while a batch's filter runs.
    pub match_limit: Option<usize>,
}

/// What the tool's entity key gives its handler.
#[derive(Default)]
#[allow(missing_docs, reason = "hidden from the documentation")]
pub enum Subject {
    #[default]
    Nothing,
    Page(Page),
    Records {
        entity: String,
        handles: Vec<String>,
    },
}

#[allow(missing_docs, reason = "hidden from the documentation")]
impl Scope {
    pub fn record(&self, entity: &str, handle: &str) -> Option<&Loaded> {
        self.records.get(entity)?.get(self.own_handle(entity, handle))
    }

    /// `handle` as its record spells it.
    pub fn own_handle<'a>(&'a self, entity: &str, handle: &'a str) -> &'a str {
        self.spellings.get(entity).and_then(|spellings| spellings.get(handle)).map_or(handle, String::as_str)
    }

    /// The target, or the members of the batch.
    pub fn subject_handles(&self) -> &[String] {
        match &self.subject {
            Subject::Records { handles, .. } => handles,
            _ => &[],
        }
    }

    pub fn subject_records(&self) -> Vec<&Loaded> {
        match &self.subject {
            Subject::Records { entity, handles } => {
                handles.iter().filter_map(|handle| self.record(entity, handle)).collect()
            }
            _ => Vec::new(),
        }
    }
}
