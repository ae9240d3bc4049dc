//! A contract that does not fit its handler, or that the runtime does not understand, stops the server at start.

use std::sync::Arc;

use mcp_contract::{Contract, Manifest};
use mcp_runtime::{
    Builder, Result,
    declare::{Nothing, OneStep, OwnWrite, Tool, Wiring},
    mcp_tool,
    private::{Answer, AnyValue, Frame, Pending, Prepared, Registry, Signature, ToolHandler},
};
use notes_tools::tools::Setup;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::*;

const MANIFEST: &str = include_str!("../../../../generated/notes/manifest.json");
const ADD: &str = include_str!("../../../../generated/notes/tools/add_note.json");
const CLEAR: &str = include_str!("../../../../generated/notes/tools/clear_notes.json");

struct App;

/// Declares a one-step write as generated code would, under any contract.
macro_rules! one_step {
    ($input:ident, $name:literal, $contract:expr) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        struct $input {}

        impl Tool for $input {
            const NAME: &str = $name;
            const CONTRACT: &str = $contract;
            type Server = Setup;
            type Access = OwnWrite;
            type Steps = OneStep;
            type Given = Nothing;
            type Returns = Nothing;
        }
    };
}

one_step!(Add, "add_note", ADD);
one_step!(Clear, "clear_notes", CLEAR);
one_step!(Renamed, "append", ADD);
one_step!(
    FromTheFuture,
    "add_note",
    r#"{"generated": "", "effect": "silent_write", "timeout_ms": 1, "guards": {"quorum": 2},
        "tool": {"name": "add_note", "inputSchema": {}}}"#
);

#[mcp_tool]
impl App {
    async fn add(&self, _: Add) -> Result<()> {
        Ok(())
    }

    async fn clear(&self, _: Clear) -> Result<()> {
        panic!("it ran unconfirmed")
    }

    async fn renamed(&self, _: Renamed) -> Result<()> {
        Ok(())
    }

    async fn later(&self, _: FromTheFuture) -> Result<()> {
        Ok(())
    }
}

/// Why the server did not start, if it did not.
async fn refusal(builder: Builder) -> Option<String> {
    let folder = TempDir::new().unwrap();
    let refusal = builder.ledger(folder.path().join("ledger")).start().await.err();
    assert_eq!(folder.path().join("ledger").exists(), refusal.is_none());
    refusal.map(|error| error.to_string())
}

async fn wired(wire: fn(&mut Wiring<App>)) -> Option<String> {
    let mut wiring = Wiring::new::<Setup>(App, MANIFEST);
    wire(&mut wiring);
    refusal(wiring.finish()).await
}

#[tokio::test]
async fn a_delete_with_a_one_step_handler_does_not_start() {
    assert_eq!(wired(Wiring::tool::<Add>).await, None);
    let expected =
        "`clear_notes`: its contract needs a handler that runs in two steps, but its handler runs in one step";
    assert_mentions(wired(Wiring::tool::<Clear>).await.unwrap(), expected);
    assert_mentions(wired(Wiring::tool::<Renamed>).await.unwrap(), "the contract of `append` has another name");
}

#[tokio::test]
async fn a_contract_with_an_unknown_key_does_not_start() {
    let refusal = wired(Wiring::tool::<FromTheFuture>).await.unwrap();
    assert_mentions(&refusal, "the contract of `add_note`");
    assert_mentions(&refusal, "unknown field `quorum`");
}

/// A handler that is not generated code.
struct Idle(Signature);

impl ToolHandler for Idle {
    fn signature(&self) -> Signature {
        self.0
    }

    fn prepare<'a>(&'a self, _: Frame<'a>) -> Pending<'a, Prepared> {
        unreachable!()
    }

    fn run<'a>(&'a self, _: Frame<'a>, _: AnyValue) -> Pending<'a, Answer> {
        unreachable!()
    }

    fn search<'a>(&'a self, _: Frame<'a>) -> Pending<'a, Answer> {
        unreachable!()
    }
}

#[tokio::test]
async fn an_edited_contract_is_held_to_the_handler_that_it_had() {
    let edited = |text: &str, edit: Value| {
        Contract::parse(with(serde_json::from_str(text).unwrap(), edit).to_string().leak()).unwrap()
    };
    let target = json!({"target": {"entity": "Note", "handle": "note"}});
    for (text, edit, fault) in [
        (CLEAR, json!({}), None),
        (CLEAR, json!({"guards": {}}), Some("the effect `delete`, but no `confirm` guard")),
        (CLEAR, json!({"effect": "read"}), Some("needs a handler that runs in one step")),
        (CLEAR, json!({"storage": "shared"}), Some("writes under `shared` storage, but")),
        (ADD, json!({"effect": "notify"}), Some("no `confirm` guard")),
        (ADD, json!({"effect": "read"}), Some("needs a handler that reads")),
        (ADD, json!({"guards": target}), Some("needs a handler that takes a record")),
        (ADD, json!({"permission": "admin"}), Some("`admin`, which is not in the manifest")),
    ] {
        let mut registry = Registry::new(serde_json::from_str::<Manifest>(MANIFEST).unwrap());
        let (original, handler) = (edited(text, json!({})), |contract| Arc::new(Idle(Signature::of(contract))));
        let registered = registry.register(edited(text, edit), handler(&original));
        match (refusal(Builder::new(registered.map(|()| registry))).await, fault) {
            (Some(refusal), Some(fault)) => {
                assert!(refusal.contains(original.name()) && refusal.contains(fault), "{refusal}")
            }
            (refusal, fault) => assert_eq!(refusal.as_deref(), fault),
        }
    }
}
