//! A semaphore that no caller can exhaust.
//!
//! A caller may take places only while more stay free than its credential and its tenant hold, counted together. So on
//! an idle server one credential gets a third and one tenant about half, and the shares shrink as the server fills.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
};

use tokio::sync::oneshot;

use super::lock;

/// A tenant may hold this many places whenever they are free, so that a very small limit can still be used up.
const LEAST_SHARE: usize = 2;

/// Whose a place is. The default is the only user of a server without tenants, who may take every place.
#[derive(Clone, Default)]
pub struct Owner(Option<(Arc<str>, Arc<str>)>);

/// Clones share the places.
#[derive(Clone)]
pub struct Places {
    total: usize,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    free: usize,
    tenants: HashMap<Arc<str>, usize>,
    connections: HashMap<Arc<str>, usize>,
    queue: VecDeque<(Owner, usize, oneshot::Sender<Held>)>,
}

/// Places that were taken. They are given back when this is dropped.
pub struct Held {
    places: Places,
    owner: Owner,
    count: usize,
}

impl Owner {
    pub fn new(tenant: &str, connection: &str) -> Self {
        Self(Some((tenant.into(), connection.into())))
    }
}

impl Places {
    pub fn new(total: usize) -> Self {
        Self { total, state: Arc::new(Mutex::new(State { free: total, ..State::default() })) }
    }

    pub fn try_take(&self, owner: &Owner, count: usize) -> Option<Held> {
        self.grant(&mut lock(&self.state), owner, count)
    }

    /// Waiters are served in order, but one that has used up its share holds up nobody behind it.
    pub async fn take(&self, owner: &Owner, count: usize) -> Held {
        let granted = {
            let mut state = lock(&self.state);
            if let Some(held) = self.grant(&mut state, owner, count) {
                return held;
            }
            let (sender, granted) = oneshot::channel();
            state.queue.retain(|(.., waiter)| !waiter.is_closed());
            state.queue.push_back((owner.clone(), count, sender));
            granted
        };
        granted.await.expect("a waiter leaves the queue only with its places")
    }

    fn grant(&self, state: &mut State, owner: &Owner, count: usize) -> Option<Held> {
        // A request for more than a whole share could never be met, so it counts as a whole share.
        let count = count.min(if owner.0.is_some() { self.total.div_ceil(3) } else { self.total }).max(1);
        let left = state.free.checked_sub(count)?;
        if let Some((tenant, connection)) = &owner.0 {
            let of_tenant = state.tenants.get(tenant).copied().unwrap_or_default();
            let own = state.connections.get(connection).copied().unwrap_or_default();
            if of_tenant + count > LEAST_SHARE && of_tenant + own > left {
                return None;
            }
            *state.tenants.entry(tenant.clone()).or_default() += count;
            *state.connections.entry(connection.clone()).or_default() += count;
        }
        state.free = left;
        Some(Held { places: self.clone(), owner: owner.clone(), count })
    }
}

impl Held {
    /// Gives back all but `count` places.
    pub fn keep(&mut self, count: usize) {
        let surplus = self.count.saturating_sub(count);
        if surplus == 0 {
            return;
        }
        self.count -= surplus;
        let mut state = lock(&self.places.state);
        state.free += surplus;
        if let Some((tenant, connection)) = &self.owner.0 {
            subtract(&mut state.tenants, tenant, surplus);
            subtract(&mut state.connections, connection, surplus);
        }
        state.queue.retain(|(.., waiter)| !waiter.is_closed());
        let mut served = Vec::new();
        for (owner, count, waiter) in std::mem::take(&mut state.queue) {
            match self.places.grant(&mut state, &owner, count) {
                Some(held) => served.push((waiter, held)),
                None => state.queue.push_back((owner, count, waiter)),
            }
        }
        // A waiter that has just gone drops its places, which takes the lock again.
        drop(state);
        served.into_iter().for_each(|(waiter, held)| drop(waiter.send(held)));
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.keep(0);
    }
}

fn subtract(held: &mut HashMap<Arc<str>, usize>, holder: &str, count: usize) {
    match held.get_mut(holder) {
        Some(own) if *own > count => *own -= count,
        _ => drop(held.remove(holder)),
    }
}
