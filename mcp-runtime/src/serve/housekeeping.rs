//! What a server does by itself for as long as it serves.

use std::{
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use futures_util::{FutureExt, future::OptionFuture};
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use crate::{admin::webhook::Webhook, base::lock, engine::Engine};

const PURGE_INTERVAL: Duration = Duration::from_secs(60);
const REFUSALS_INTERVAL: Duration = Duration::from_secs(5);
const WEBHOOK_INTERVAL: Duration = Duration::from_secs(1);

/// How often the server looks for revocations and switches, while any connection holds something.
pub(super) const LEASE_INTERVAL: Duration = Duration::from_secs(1);

/// It stops when the last clone is dropped.
pub type Housekeeping = Arc<AbortOnDropHandle<()>>;

/// Lets all the transports of one server share one [`Housekeeping`].
pub(super) struct Housekeeper {
    chores: Arc<Chores>,
    running: Mutex<Weak<AbortOnDropHandle<()>>>,
}

struct Chores {
    engine: Arc<Engine>,
    webhook: Option<Webhook>,
    /// How long a connection may be quiet before the product is asked about it.
    quiet: Duration,
}

impl Housekeeper {
    pub fn new(engine: Arc<Engine>, webhook: Option<Webhook>, quiet: Duration) -> Self {
        Self { chores: Arc::new(Chores { engine, webhook, quiet }), running: Mutex::default() }
    }

    pub fn start(&self) -> Housekeeping {
        let mut running = lock(&self.running);
        let start = || Arc::new(AbortOnDropHandle::new(tokio::spawn(keep_house(self.chores.clone()))));
        let housekeeping = running.upgrade().unwrap_or_else(start);
        *running = Arc::downgrade(&housekeeping);
        housekeeping
    }

    /// Saves what is only in memory, and sends the webhook for a last preview.
    pub async fn finish(&self) {
        let Chores { engine, webhook, .. } = &*self.chores;
        let sent = OptionFuture::from(webhook.as_ref().map(|webhook| webhook.send_due(engine)));
        _ = tokio::join!(engine.gate.refusals.save(), engine.gate.save_uses(), sent);
        engine.scrub().await.ok();
    }
}

/// Loops side by side, so that a long purge or a slow `authorize` does not delay a revocation.
async fn keep_house(chores: Arc<Chores>) {
    let (engine, quiet) = (&chores.engine, chores.quiet);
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
            engine.gate.end_stopped_leases().await.ok();
        }
    };
    let lapsing = async {
        loop {
            sleep(quiet).await;
            engine.deps.errors.guarded("", engine.gate.end_lapsed_leases(quiet).map(Ok)).await.ok();
        }
    };
    // These two lose nothing if the database is down, and calls report that.
    let counting = async {
        loop {
            sleep(REFUSALS_INTERVAL).await;
            engine.gate.refusals.save().await.ok();
            engine.gate.save_uses().await.ok();
        }
    };
    let telling = async {
        while let Some(webhook) = &chores.webhook {
            webhook.send_due(engine).await.ok();
            sleep(WEBHOOK_INTERVAL).await;
        }
    };
    tokio::join!(purging, stopping, lapsing, counting, telling);
}
