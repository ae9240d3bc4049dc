//! Writes that are waiting for SQLite's one lock share a transaction, and so one flush of the disk.
//!
//! Each has a savepoint of its own. When it has ended, it leaves the transaction open for the next in the
//! queue and goes to the back. The first to come round again commits, and only then is any of them answered.

use std::time::{Duration, Instant};

use tokio::sync::{OwnedMutexGuard, watch};

use super::{EVERYONE, Ledger, Session, session::Begin};
use crate::Result;

/// An older group is committed without waiting for more members.
const GATHERING: Duration = Duration::from_millis(10);

/// A handler that timed out may have left a statement running, which the others do not wait for.
const UNDO_TIMEOUT: Duration = Duration::from_secs(1);

/// Dropped, it is rolled back, and its members are told.
pub(super) struct Group {
    session: Session,
    began: Instant,
    members: usize,
    committed: watch::Sender<()>,
}

/// The right to write, with the group that the last holder left open.
pub(super) type Turn = OwnedMutexGuard<Option<Group>>;

/// One write's part in a group.
pub(crate) struct Member {
    group: Group,
    turn: Turn,
}

impl Group {
    /// Its members hear of a failure by not hearing of the commit.
    pub async fn commit(self) {
        if self.session.commit().await.is_ok() {
            self.committed.send_replace(());
        }
    }
}

impl Member {
    pub async fn join(ledger: &Ledger) -> Result<Self> {
        let mut turn = ledger.turn(EVERYONE).await?;
        let mut group = match turn.take() {
            Some(group) => group,
            None => {
                let session = Session::new(ledger.database.begin(Begin::Write).await?, None);
                Group { session, began: Instant::now(), members: 0, committed: Default::default() }
            }
        };
        // The first is undone by a rollback of the whole. Savepoints that piled up would spill to a file.
        match group.members {
            0 => {}
            1 => group.session.savepoint("SAVEPOINT mcp_member").await?,
            _ => group.session.savepoint("RELEASE mcp_member; SAVEPOINT mcp_member").await?,
        }
        group.members += 1;
        Ok(Self { group, turn })
    }

    pub fn session(&mut self) -> &mut Session {
        &mut self.group.session
    }

    /// Whether the group was committed. If not, what this member wrote is gone, and what it read may never have been.
    pub async fn keep(self) -> bool {
        let Self { group, mut turn } = self;
        let (mut committed, is_gathering) = (group.committed.subscribe(), group.began.elapsed() < GATHERING);
        *turn = Some(group);
        if is_gathering {
            let queue = Turn::mutex(&turn).clone();
            drop(turn);
            turn = tokio::select! {
                biased;
                outcome = committed.changed() => return outcome.is_ok(),
                turn = queue.lock_owned() => turn,
            };
        }
        if let Some(group) = turn.take() {
            group.commit().await;
        }
        committed.changed().await.is_ok()
    }

    /// Undoes what this member wrote, and says whether what it read stands.
    pub async fn undo(mut self) -> bool {
        if self.group.members == 1 {
            return true;
        }
        let undone = tokio::time::timeout(UNDO_TIMEOUT, self.session().savepoint("ROLLBACK TO mcp_member")).await;
        matches!(undone, Ok(Ok(()))) && self.keep().await
    }
}
