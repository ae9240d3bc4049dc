//! One SQLite connection that is kept out of the pool, for the ledger's single queries.
//!
//! sqlx runs each SQLite connection on a thread of its own, and pings a connection whenever it returns to the pool.
//! Waking that thread costs far more than a look-up by key, so a look-up through the pool costs twice what it need.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use sqlx::{Database, Pool};
use tokio::sync::{Mutex, OwnedMappedMutexGuard, OwnedMutexGuard};

/// As for an idle connection in sqlx's pool. A file that was replaced is then opened anew.
const LIFETIME: Duration = Duration::from_secs(10 * 60);

pub(super) struct Spare<DB: Database>(Arc<Mutex<Option<Kept<DB>>>>);

struct Kept<DB: Database> {
    connection: DB::Connection,
    until: Instant,
}

/// The connection is free again when this is dropped.
pub(super) struct Lent<DB: Database>(OwnedMappedMutexGuard<Option<Kept<DB>>, Kept<DB>>);

impl<DB: Database> Default for Spare<DB> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<DB: Database> Spare<DB> {
    /// `None` while another query has it. It comes from `pool`, so that it is set up as the app sets up its own.
    pub async fn lend(&self, pool: &Pool<DB>) -> sqlx::Result<Option<Lent<DB>>> {
        let Ok(mut place) = self.0.clone().try_lock_owned() else { return Ok(None) };
        let kept = match place.take().filter(|kept| Instant::now() < kept.until && !pool.is_closed()) {
            Some(kept) => kept,
            None => Kept { connection: pool.acquire().await?.detach(), until: Instant::now() + LIFETIME },
        };
        Ok(Some(Lent(OwnedMutexGuard::map(place, |place| place.insert(kept)))))
    }
}

impl<DB: Database> Lent<DB> {
    pub fn connection(&mut self) -> &mut DB::Connection {
        &mut self.0.connection
    }

    /// The next query gets a new connection, in case an error has left this one unfit.
    pub fn retire(&mut self) {
        self.0.until = Instant::now();
    }
}
