//! This process's writers take turns, so that those that wait hold no pooled connection.

use std::time::{Duration, Instant};

use tokio::sync::OwnedMutexGuard;

use super::{
    Ledger,
    group::Group,
    session::{Begin, Connection, failure},
};
use crate::Result;

/// The scope of every transaction on SQLite, which has one lock for all.
pub(super) const EVERYONE: &str = "";

/// How long a write waits behind this process's other writes.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(15);

/// Other writers of a SQLite file, such as an operator at the kill switch, try its lock every 100 ms and give
/// up after 5 s. A queue that never empties would starve them, so after each stretch it pauses.
const STRETCH: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(150);

/// Lasts until no writer of its scope is left.
pub(super) struct Queue {
    /// The group that the last writer left uncommitted.
    pub open: Option<Group>,
    busy_since: Instant,
}

pub(super) type Turn = OwnedMutexGuard<Queue>;

impl Default for Queue {
    fn default() -> Self {
        Self { open: None, busy_since: Instant::now() }
    }
}

impl Ledger {
    pub(super) async fn turn(&self, scope: &str) -> Result<Turn> {
        let turn = self.turns.take(if self.is_postgres() { scope } else { EVERYONE });
        tokio::time::timeout(QUEUE_TIMEOUT, turn).await.map_err(|_| failure("other writes have held it for too long"))
    }

    pub(super) async fn begin_writing(&self, turn: &mut Turn) -> Result<Box<dyn Connection>> {
        if let Some(group) = turn.open.take() {
            group.commit().await;
        }
        if !self.is_postgres() && turn.busy_since.elapsed() > STRETCH {
            tokio::time::sleep(PAUSE).await;
            turn.busy_since = Instant::now();
        }
        self.database.begin(Begin::Write).await
    }
}
