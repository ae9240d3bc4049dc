//! Writes that are waiting for SQLite's one lock share a transaction, and so one flush of the disk.
//!
//! Each has a savepoint of its own. When it has ended, it leaves the transaction open for the next in the
//! queue and goes to the back. The first to come round again commits, and only then is any of them answered.

use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::{
    Ledger, Session,
    queue::{EVERYONE, Turn},
    session::failure,
};
use crate::{Error, Result};

/// An older group is committed without waiting for more members.
const GATHERING: Duration = Duration::from_millis(10);

/// A handler that timed out may have left a statement running, which could hold up every answer for ever.
const UNDO_TIMEOUT: Duration = Duration::from_secs(1);

/// Dropped, it is rolled back, and its members are told.
pub(super) struct Group {
    session: Session,
    began: Instant,
    members: usize,
    committed: watch::Sender<()>,
}

/// One write's part in a group.
pub(crate) struct Member {
    group: Group,
    turn: Turn,
}

/// What became of all that a member wrote and read.
pub(crate) enum Fate {
    Stands,
    /// The group was rolled back, perhaps through another's fault.
    Lost,
    /// This member has ended the group's transaction.
    Spoiled(Error),
}

impl Group {
    /// In a task of its own: were the caller dropped midway, the members would take a commit for a rollback.
    pub async fn commit(self) {
        let committing = tokio::spawn(async move {
            match self.session.commit().await {
                Ok(()) => self.committed.send_replace(()),
                Err(error) => {
                    tracing::warn!(%error, writes = self.members, "a commit failed; each write runs again alone")
                }
            }
        });
        committing.await.ok();
    }
}

impl Member {
    pub async fn join(ledger: &Ledger) -> Result<Self> {
        let mut turn = ledger.turn(EVERYONE).await?;
        let mut group = match turn.open.take() {
            Some(group) => group,
            None => {
                let session = Session::new(ledger.begin_writing(&mut turn).await?, None);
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

    pub async fn keep(self) -> Fate {
        let Self { group, mut turn } = self;
        let (mut committed, is_gathering) = (group.committed.subscribe(), group.began.elapsed() < GATHERING);
        let fate = |heard: Result<(), _>| heard.map_or(Fate::Lost, |()| Fate::Stands);
        turn.open = Some(group);
        if is_gathering {
            let queue = Turn::mutex(&turn).clone();
            drop(turn);
            turn = tokio::select! {
                biased;
                heard = committed.changed() => return fate(heard),
                turn = queue.lock_owned() => turn,
            };
        }
        if let Some(group) = turn.open.take() {
            group.commit().await;
        }
        fate(committed.changed().await)
    }

    /// It still waits for the commit, since a refusal may rest on what the others wrote.
    pub async fn undo(mut self) -> Fate {
        if self.group.members == 1 {
            return Fate::Stands;
        }
        match tokio::time::timeout(UNDO_TIMEOUT, self.session().savepoint("ROLLBACK TO mcp_member")).await {
            Ok(Ok(())) => self.keep().await,
            _ => Fate::Spoiled(failure("a statement ended the transaction")),
        }
    }
}
