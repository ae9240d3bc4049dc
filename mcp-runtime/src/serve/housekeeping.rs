//! What a server does by itself for as long as it serves.

use std::{
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::server::Running;
use crate::base::lock;

const PURGE_INTERVAL: Duration = Duration::from_secs(60);
const REFUSALS_INTERVAL: Duration = Duration::from_secs(5);
const WEBHOOK_INTERVAL: Duration = Duration::from_secs(1);

/// How often the server looks for revocations and switches, while any connection holds something.
pub(super) const LEASE_INTERVAL: Duration = Duration::from_secs(1);

/// It stops when the last clone is dropped.
pub(super) type Housekeeping = Arc<AbortOnDropHandle<()>>;

/// Lets all the transports of one server share one [`Housekeeping`].
#[derive(Default)]
pub(super) struct Housekeeper(Mutex<Weak<AbortOnDropHandle<()>>>);

impl Housekeeper {
    pub fn start(&self, server: &Arc<Running>) -> Housekeeping {
        let mut running = lock(&self.0);
        let housekeeping = running
            .upgrade()
            .unwrap_or_else(|| Arc::new(AbortOnDropHandle::new(tokio::spawn(keep_house(server.clone())))));
        *running = Arc::downgrade(&housekeeping);
        housekeeping
    }
}

/// Loops side by side, so that a long purge or a slow `authorize` does not delay a revocation.
async fn keep_house(server: Arc<Running>) {
    let (engine, quiet) = (&server.engine, Duration::from_secs(server.capacity.watch_seconds));
    let purging = async {
        loop {
            if let Err(error) = engine.purge().await {
                tracing::warn!(%error, "expired rows were not purged");
            }
            sleep(PURGE_INTERVAL).await;
        }
    };
    let stopping = async {
        loop {
            sleep(LEASE_INTERVAL).await;
            // Calls report a database that is down.
            engine.end_stopped_leases().await.ok();
        }
    };
    let lapsing = async {
        loop {
            sleep(quiet).await;
            engine.end_lapsed_leases(quiet).await;
        }
    };
    // These two lose nothing if the database is down, and calls report that.
    let counting = async {
        loop {
            sleep(REFUSALS_INTERVAL).await;
            engine.save_refusals().await.ok();
        }
    };
    let telling = async {
        while server.webhook.is_some() {
            server.send_webhooks().await.ok();
            sleep(WEBHOOK_INTERVAL).await;
        }
    };
    tokio::join!(purging, stopping, lapsing, counting, telling);
}
