//! Long calls, which run on after their request is answered. The ledger holds what became of them.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::sleep;
use tracing::Instrument;

use super::{Call, Visitor, contain, gate, refusal};
use crate::{
    Effect, Error, Result,
    error::Refusal,
    ledger::tasks::{self, State, Task},
    server::Core,
};

/// How often a running task shows life, and looks whether it was cancelled.
const BEAT: Duration = Duration::from_millis(500);

/// By real clocks, which may differ between replicas. So an old beat only begins a watch of this length.
const SILENCE: Duration = Duration::from_secs(3);

/// `tool` is the one whose work it is, which for a confirmation is the previewed one.
pub(super) async fn begin(call: Arc<Call>, tool: &str) -> Result<Task> {
    let server = call.server.clone();
    let place = server.tasks.clone().try_acquire_owned();
    let place = place.map_err(|_| Error::unavailable("The server runs as many tasks as it takes."))?;
    let task = Task::new(server.id("task"), tool, call.now, real_time());
    let mut transaction = server.ledger()?.transaction(&task.id).await?;
    tasks::insert(&mut transaction, &call.access.caller.connection, &task).await?;
    transaction.commit().await?;

    let (id, is_read) = (task.id.clone(), call.contract().effect == Effect::Read);
    let running = async move {
        if let Err(error) = run(&call, &id, is_read).await {
            tracing::error!(task = id, %error, "the outcome of a task could not be recorded");
        }
        drop(place);
    };
    // A shutdown waits only for writes.
    drop(if is_read { tokio::spawn(running.in_current_span()) } else { server.spawn(running) });
    Ok(task)
}

async fn run(call: &Arc<Call>, id: &str, is_read: bool) -> Result<()> {
    let (server, client) = (&call.server, &call.dialogue.client);
    // On a task of its own, since a handler may block its thread.
    let mut work = tokio::spawn(call.clone().run().in_current_span());
    let answer = loop {
        if let Ok(answer) = tokio::time::timeout(BEAT, &mut work).await {
            break answer?;
        }
        if beat(call, id).await.is_ok_and(|is_wanted| !is_wanted) {
            client.cancel();
        }
        if is_read && client.is_cancelled() {
            work.abort();
            break Err(refusal::plain(server, call.tool.name, Error::cancelled()));
        }
    };
    let (state, outcome) = match answer {
        Ok(result) => (State::Completed, json!({"result": result, "blocks": client.swap_blocks(Vec::new())})),
        Err(refusal) if refusal.code == "cancelled" && refusal.hint != refusal::PARTLY_DONE => {
            (State::Cancelled, Value::Null)
        }
        Err(refusal) => (State::Completed, json!({"error": refusal})),
    };
    let mut transaction = server.ledger()?.transaction(id).await?;
    tasks::finish(&mut transaction, id, state, &outcome, server.now()).await?;
    transaction.commit().await
}

/// Whether the task is still wanted.
async fn beat(call: &Call, id: &str) -> Result<bool> {
    let mut transaction = call.server.ledger()?.transaction(id).await?;
    let status = call.dialogue.client.status();
    let is_wanted = tasks::beat(&mut transaction, id, real_time(), status.as_deref(), call.server.now()).await?;
    transaction.commit().await.map(|()| is_wanted)
}

/// The task as it is now. One whose process has died has failed.
pub(crate) async fn get(server: &Core, visitor: &Visitor, id: &str) -> Result<Task, Refusal> {
    let got = contain(server, async {
        let (connection, task) = owned(server, visitor, id).await?;
        if task.state != State::Working || real_time().abs_diff(task.heard) < SILENCE.as_millis() as u64 {
            return Ok(task);
        }
        sleep(SILENCE).await;
        let mut transaction = server.ledger()?.transaction(id).await?;
        tasks::abandon(&mut transaction, &task, server.now()).await?;
        let latest = tasks::by_id(&mut transaction, id, &connection, server.now()).await?;
        transaction.commit().await?;
        latest.ok_or_else(unknown)
    });
    got.await.map_err(|error| refusal::plain(server, "tasks/get", error))
}

pub(crate) async fn cancel(server: &Core, visitor: &Visitor, id: &str) -> Result<(), Refusal> {
    let cancelled = contain(server, async {
        owned(server, visitor, id).await?;
        let mut transaction = server.ledger()?.transaction(id).await?;
        tasks::ask_to_stop(&mut transaction, id).await?;
        transaction.commit().await
    });
    cancelled.await.map_err(|error| refusal::plain(server, "tasks/cancel", error))
}

/// Another connection's task is one that does not exist.
async fn owned(server: &Core, visitor: &Visitor, id: &str) -> Result<(String, Task)> {
    let access = gate(server, visitor, None).await?;
    let connection = access.caller.connection.clone();
    let task =
        tasks::by_id(&mut server.ledger()?.session().await?, &id.replace('\0', ""), &connection, server.now()).await?;
    let task = task.filter(|task| task.id == id).ok_or_else(unknown)?;
    access.require_allowed(&*server.registry.find(super::Kind::Tool, &task.tool)?.ok_or_else(unknown)?)?;
    Ok((connection, task))
}

fn unknown() -> Error {
    Refusal::new("not_found", "This connection has no such task.", "A task is kept for a day after it ends.").into()
}

fn real_time() -> i64 {
    Timestamp::now().as_millisecond()
}
