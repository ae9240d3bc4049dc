//! A connection's right to hold things: streams, sessions, tasks and calls in flight. Each of those keeps the lease of
//! its connection, and lets go when the lease ends.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock, Weak},
    time::Instant,
};

use tokio_util::sync::CancellationToken;

use super::credential::{halted, invalid};
use crate::{
    api::{Caller, Error, Result},
    base::{Owner, lock},
    engine::Credential,
    store::Halt,
};

pub struct Lease {
    pub owner: Owner,
    pub caller: Caller,
    /// When a look-up last let the connection in, and with which credential.
    renewal: Mutex<(Instant, Credential)>,
    ending: OnceLock<Ending>,
    ended: CancellationToken,
}

#[derive(Clone, Copy)]
pub enum Ending {
    Revoked,
    SwitchedOff,
}

/// By connection.
#[derive(Default)]
pub struct Leases(Mutex<HashMap<String, Weak<Lease>>>);

impl Lease {
    pub fn require_alive(&self) -> Result<()> {
        match self.ending.get() {
            None => Ok(()),
            Some(Ending::Revoked) => Err(invalid("The credential has been revoked, or has lost its access.")),
            Some(Ending::SwitchedOff) => Err(halted(Halt::SwitchedOff)),
        }
    }

    /// Waits for its end, and returns the error that a new call would get.
    pub async fn ended(&self) -> Error {
        self.ended.cancelled().await;
        self.require_alive().err().unwrap_or_else(Error::cancelled)
    }

    /// Stops `work` if the lease ends first.
    pub async fn bound<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! { biased; outcome = work => outcome, error = self.ended() => Err(error) }
    }

    pub fn renewal(&self) -> (Instant, Credential) {
        lock(&self.renewal).clone()
    }
}

impl Leases {
    /// The lease of a connection that has just been looked up. `credential` is `None` if it is switched off, so that
    /// its requests do not keep the lease alive.
    pub fn of(&self, caller: &Caller, owner: impl FnOnce() -> Owner, credential: Option<&Credential>) -> Arc<Lease> {
        let mut leases = lock(&self.0);
        let lease = leases.get(&caller.connection).and_then(Weak::upgrade).unwrap_or_else(|| {
            let ((ending, ended), renewal) = (Default::default(), Mutex::new((Instant::now(), Credential::default())));
            let lease = Arc::new(Lease { owner: owner(), caller: caller.clone(), renewal, ending, ended });
            leases.insert(caller.connection.clone(), Arc::downgrade(&lease));
            lease
        });
        if let Some(credential) = credential {
            *lock(&lease.renewal) = (Instant::now(), credential.clone());
        }
        lease
    }

    /// The leases that something holds.
    pub fn held(&self) -> Vec<Arc<Lease>> {
        let mut leases = lock(&self.0);
        leases.retain(|_, lease| lease.strong_count() > 0);
        leases.values().filter_map(Weak::upgrade).collect()
    }

    /// `checked` is when the check began that found the reason. If the connection has been let in since, as after a
    /// quick `switch off` and `switch on`, that reason is out of date.
    pub fn end(&self, lease: &Lease, ending: Ending, checked: Instant) {
        let mut leases = lock(&self.0);
        if lock(&lease.renewal).0 < checked && lease.ending.set(ending).is_ok() {
            leases.remove(&lease.caller.connection);
            lease.ended.cancel();
        }
    }
}
