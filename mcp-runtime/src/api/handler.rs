//! A handler as the engine calls it, with its Rust types erased. Generated code is one kind of handler, and the
//! mock is another. The guards cannot tell them apart.

#![allow(missing_docs, reason = "hidden from the documentation")]

use std::{any::Any, collections::BTreeMap, sync::Arc};

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use mcp_contract::{Contract, Effect, Kind, Storage};
use serde_json::Value;

use super::{Block, Caller, Dialogue, Loaded, Mode, NextStep, Pending, Render, Result, Scope};
use crate::{
    JsonObject,
    base::{Owner, ServerError},
};

pub type AnyValue = Box<dyn Any + Send + Sync>;

/// The key under which an `anyOf` argument carries the index of the branch that it fits.
pub const BRANCH_TAG: &str = "$branch";

/// Does the work of one tool, resource or prompt. The engine calls only the methods that its signature promises.
pub trait ToolHandler: Send + Sync {
    /// Registration compares this with what the contract needs.
    fn signature(&self) -> Signature;

    /// Whether [`run`](Self::run) can reach the frame's database. If not, a read holds no connection while it runs.
    fn uses_database(&self) -> bool {
        true
    }

    /// For a preview that the runtime writes: the request that the second step would send.
    fn request(&self, _: Frame<'_>) -> Result<Option<Value>> {
        Ok(None)
    }

    /// For a tool that an upstream can change: whether it has, so that the tool is left out of this caller's list.
    fn is_withheld<'a>(&'a self, _: &'a Caller, _access_token: Option<&'a str>) -> Option<BoxFuture<'a, bool>> {
        None
    }

    /// The first of two steps. By default there is nothing to prepare, and the runtime describes the call.
    fn prepare<'a>(&'a self, _: Frame<'a>) -> Pending<'a, Prepared> {
        Prepared::nothing()
    }

    /// The only step, or the second. `content` is what the first step prepared, or else `()`.
    fn run<'a>(&'a self, frame: Frame<'a>, content: AnyValue) -> Pending<'a, Answer>;

    /// Finds the records that a batch's filter matches, or the completions of an argument.
    fn search<'a>(&'a self, _: Frame<'a>) -> Pending<'a, Answer> {
        Box::pin(async { Err(super::Error::defect("this handler was called for what its signature does not promise")) })
    }
}

/// The app's credential at an upstream, for one caller.
pub type UpstreamCredential = Arc<dyn Fn(Caller) -> Pending<'static, String> + Send + Sync>;

/// People's own accounts at upstreams.
#[cfg_attr(not(feature = "upstream"), allow(dead_code, reason = "only upstreams call it"))]
pub trait PersonalAccounts: Send + Sync {
    /// The caller's present credential. It is never the one that the upstream has just `refused`, unless a refresh gives that again.
    fn credential<'a>(&'a self, caller: &'a Caller, upstream: &'a str, refused: Option<&'a str>)
    -> Pending<'a, String>;
}

/// Starts an MCP server in this process, on its end of a stream.
pub type UpstreamServer = Arc<dyn Fn(tokio::io::DuplexStream) + Send + Sync>;

/// What the app gives for its upstreams, by their names.
#[derive(Default)]
#[cfg_attr(not(feature = "upstream"), allow(dead_code, reason = "only upstreams read it"))]
pub struct Supplies {
    pub credentials: BTreeMap<String, UpstreamCredential>,
    pub servers: BTreeMap<String, UpstreamServer>,
    pub accounts: Option<Arc<dyn PersonalAccounts>>,
}

/// The programs that bound tools call. They are set up only to serve, so that an operator's command needs no secret.
pub trait Connect: Send + Sync {
    /// `variables` are those of the spec's `env`.
    fn connect(&self, variables: JsonObject, supplies: Supplies) -> Result<(), ServerError>;

    /// Ends the programs that it started, and gives them time to save their work.
    fn close(&self) -> BoxFuture<'_, ()>;
}

/// Finds the records of one entity, in the caller's tenant.
pub trait Loader: Send + Sync {
    fn load<'a>(&'a self, frame: Frame<'a>, handles: Vec<String>) -> Pending<'a, Vec<Loaded>>;
}

#[derive(Clone, Copy)]
pub struct Signature {
    pub kind: Kind,
    pub steps: Steps,
    pub mode: Mode,
    pub takes: Takes,
    pub searches: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Steps {
    /// The contract holds the text, so no handler runs.
    None,
    One,
    Two,
}

/// What a handler is given beside its input.
#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Nothing,
    Page,
    Record,
    Records,
}

impl Signature {
    /// The signature that a handler of `contract` must have.
    pub fn of(contract: &Contract) -> Self {
        let guards = &contract.guards;
        let steps = match (guards.confirm, &contract.text) {
            (Some(_), _) if contract.effect != Effect::Read => Steps::Two,
            (_, Some(_)) => Steps::None,
            (_, None) => Steps::One,
        };
        let mode = match (contract.effect, contract.storage) {
            (Effect::Read, _) => Mode::Read,
            (_, Some(Storage::Shared)) => Mode::SharedWrite,
            _ => Mode::OwnWrite,
        };
        let takes = match (steps, &guards.target, &guards.batch, &guards.page) {
            (Steps::None, ..) | (_, None, None, None) => Takes::Nothing,
            (_, Some(_), ..) => Takes::Record,
            (_, _, Some(_), _) => Takes::Records,
            _ => Takes::Page,
        };
        let searches = guards.filter().is_some() || !contract.complete.is_empty();
        Self { kind: contract.kind(), steps, mode, takes, searches }
    }
}

/// All that a handler is called with.
pub struct Frame<'a> {
    pub actor: &'a (dyn Any + Send + Sync),
    pub db: &'a mut (dyn Any + Send),
    pub now: Timestamp,
    /// When the tool's time-out ends.
    pub deadline: tokio::time::Instant,
    pub caller: &'a Caller,
    /// Whose share of an upstream's connections it uses.
    pub owner: &'a Owner,
    /// The caller's OAuth token, which only an authorization server may be sent.
    pub access_token: Option<&'a str>,
    pub scope: &'a Scope,
    pub dialogue: &'a Dialogue,
    pub arguments: &'a Value,
}

pub struct Answer {
    pub body: Body,
    pub next: Option<NextStep>,
    pub blocks: Vec<Block>,
    /// Whether an API has accepted the write, and has not yet done it.
    pub is_pending: bool,
}

pub enum Body {
    Nothing,
    Output(Box<dyn Render>),
    Record(Loaded),
    Records(Vec<Loaded>),
    Page {
        records: Vec<Loaded>,
        next_cursor: Option<String>,
        total: Option<u64>,
    },
    Outcomes(Vec<Result<Option<Loaded>>>),
    /// A write has succeeded, but for this reason its result cannot be shown.
    Unreadable(String),
    /// The handler has succeeded, and then this went wrong as its value was presented.
    Unpresentable(super::Error),
}

impl From<Body> for Answer {
    fn from(body: Body) -> Self {
        Self { body, next: None, blocks: Vec::new(), is_pending: false }
    }
}

pub struct Prepared {
    /// Handed to the second step.
    pub content: AnyValue,
    /// With `None`, the runtime describes the call itself.
    pub plan: Option<AnyPlan>,
}

impl Prepared {
    pub(crate) fn nothing<'a>() -> Pending<'a, Self> {
        Box::pin(async { Ok(Self { content: Box::new(()), plan: None }) })
    }
}

pub struct AnyPlan {
    pub summary: String,
    /// The content as JSON. If it differs at the confirmation, nothing runs.
    pub whole: Value,
    pub preview: Box<dyn Render>,
}

/// Stands for the handler of a resource or prompt whose text is in its contract, and which therefore needs none.
pub struct WrittenPart(pub Kind);

impl ToolHandler for WrittenPart {
    fn signature(&self) -> Signature {
        Signature { kind: self.0, steps: Steps::None, mode: Mode::Read, takes: Takes::Nothing, searches: false }
    }

    fn run<'a>(&'a self, frame: Frame<'a>, _: AnyValue) -> Pending<'a, Answer> {
        self.search(frame)
    }
}
