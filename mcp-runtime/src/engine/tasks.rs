//! Long calls, which run on after their request is answered. The ledger holds what became of them.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use mcp_contract::{Code, Effect, Kind};
use serde_json::{Value, json};
use tokio::time::sleep;
use tracing::Instrument;

use super::{Access, Call, Dependencies, Runner, confirm::redeem, dispatch, write::recording};
use crate::{
    api::{Capability, Error, Refusal, Result},
    base::Places,
    store::{self, Task, TaskState},
};

/// How often a running task sends a heartbeat, and looks whether it was cancelled.
const HEARTBEAT: Duration = Duration::from_millis(500);

/// Replicas' clocks may differ, so an old heartbeat does not prove a task dead. It only begins a watch of this length.
const SILENCE: Duration = Duration::from_secs(3);

/// Begins a task if the call is long and the client takes tasks. First it asks the questions of a handler that cannot
/// stop for them later, as a task's or a write's cannot.
pub async fn begin_if_long(call: &Arc<Call>, places: &Places) -> Result<Option<Task>> {
    let (contract, takes_tasks) = (call.contract(), call.dialogue.client.offers(Capability::Tasks));
    let tool = match call.tool.runner {
        Runner::Handler(_) if !call.tool.is_two_step() && (contract.task || contract.effect != Effect::Read) => {
            call.dialogue.ask_all().map(|()| call.tool.clone())?
        }
        Runner::ConfirmAction if takes_tasks => call.deps.errors.contain(redeem::redeemable(call)).await?.tool,
        _ => return Ok(None),
    };
    if !(tool.contract.task && takes_tasks) {
        return Ok(None);
    }
    Box::pin(begin(call.clone(), tool.name(), places)).await.map(Some)
}

/// For a confirmation, `tool` is the previewed one.
async fn begin(call: Arc<Call>, tool: &str, places: &Places) -> Result<Task> {
    let place = places.try_take(&call.access.lease.owner, 1);
    let place =
        place.ok_or_else(|| Error::unavailable("This connection runs as many tasks as the server takes now."))?;
    let task = store::tasks::add(call.deps.ledger()?, &call.access.caller.connection, tool, call.now).await?;
    let (id, writes, is_read) = (task.id.clone(), call.deps.writes.clone(), call.contract().effect == Effect::Read);
    let running = async move {
        if let Err(error) = run(&call, &id, is_read).await {
            tracing::error!(task = id, %error, "the outcome of a task could not be recorded");
        }
        drop(place);
    };
    // A shutdown waits only for writes.
    drop(if is_read { tokio::spawn(running.in_current_span()) } else { writes.spawn(running.in_current_span()) });
    Ok(task)
}

async fn run(call: &Arc<Call>, id: &str, is_read: bool) -> Result<()> {
    let (ledger, client) = (call.deps.ledger()?, &call.dialogue.client);
    // On a task of its own, since a handler may block its thread.
    let mut work = tokio::spawn(dispatch::run(call.clone()).in_current_span());
    let answer = loop {
        if let Ok(answer) = tokio::time::timeout(HEARTBEAT, &mut work).await {
            break answer?;
        }
        let is_stopped =
            store::tasks::heartbeat(ledger, id, client.status().as_deref()).await.is_ok_and(|is_wanted| !is_wanted);
        if is_stopped || call.access.lease.require_alive().is_err() {
            client.cancel();
        }
        if is_read && client.is_cancelled() {
            work.abort();
            break Err(call.deps.errors.refusal(call.tool.name(), Error::cancelled()));
        }
    };
    let (state, outcome) = match answer {
        Ok(result) => (TaskState::Completed, json!({"result": result, "blocks": client.swap_blocks(Vec::new())})),
        Err(Refusal { code: Code::Cancelled, partly_done: false, .. }) => (TaskState::Cancelled, Value::Null),
        Err(refusal) => (TaskState::Completed, json!({"error": refusal})),
    };
    let finished = Arc::new((ledger.clone(), id.to_owned(), outcome));
    let finish = move || {
        let finished = finished.clone();
        async move { store::tasks::finish(&finished.0, &finished.1, state, &finished.2).await }
    };
    recording::record(&call.deps, finish).await;
    Ok(())
}

/// The task as it is now. If its process has died, it has failed.
pub async fn get(deps: &Dependencies, access: &Access, id: &str) -> Result<Task> {
    let task = owned(deps, access, id).await?;
    let silence = Timestamp::now().as_millisecond().abs_diff(task.heard);
    if task.state != TaskState::Working || silence < SILENCE.as_millis() as u64 {
        return Ok(task);
    }
    sleep(SILENCE).await;
    store::tasks::abandon(deps.ledger()?, &task).await?;
    owned(deps, access, id).await
}

pub async fn cancel(deps: &Dependencies, access: &Access, id: &str) -> Result<()> {
    owned(deps, access, id).await?;
    Ok(store::tasks::cancel(deps.ledger()?, id).await?)
}

/// Another connection's task looks like one that does not exist.
async fn owned(deps: &Dependencies, access: &Access, id: &str) -> Result<Task> {
    let unknown =
        || Refusal::new(Code::NotFound, "This connection has no such task.", "A task is kept for a day after it ends.");
    let task = store::tasks::find(deps.ledger()?, &id.replace('\0', ""), &access.caller.connection).await?;
    let task = task.filter(|task| task.id == id).ok_or_else(unknown)?;
    access.require_allowed(deps.registry.find(Kind::Tool, &task.tool).ok_or_else(unknown)?).map(|()| task)
}
