//! Authenticates, authorises and counts every request, before anything of it is validated or run.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use mcp_contract::{Bucket, Effect};

use super::{
    Access, Credential, Registry, Tool, credential::Identifier, errors::timed_out, rate::RateLimiter, telemetry,
};
use crate::{
    api::{AnyAuthority, Grant, Result},
    base::{Clock, KeyedMutex},
    store::Ledger,
};

const AUTHORITY_TIMEOUT: Duration = Duration::from_secs(20);

/// Whoever sent one request.
#[derive(Clone)]
pub struct Requester {
    pub credential: Arc<Credential>,
    /// Set if the transport has already authenticated this very request.
    pub access: Option<Arc<Access>>,
}

pub struct Gate {
    identifier: Identifier,
    authority: Option<Arc<dyn AnyAuthority>>,
    /// What the local user of a server with no authority may do. Only a mock has any.
    local_permissions: Vec<String>,
    single_flight: SingleFlight,
    pub rates: RateLimiter,
}

/// Calls with one credential that arrive together share one look-up of its rights. It is not a cache: a call takes
/// only a look-up that began after the call had arrived, so a change applies from the very next call.
#[derive(Default)]
struct SingleFlight {
    /// Puts arrivals and the beginnings of look-ups in order.
    events: AtomicU64,
    latest: KeyedMutex<Option<(u64, Arc<Access>)>>,
}

impl Gate {
    pub fn new(registry: &Registry, limits: BTreeMap<Bucket, u32>, ledger: Option<Ledger>, clock: Clock) -> Self {
        let manifest = &registry.manifest;
        let limits = manifest.rate_limits.clone().into_iter().chain(limits).collect();
        Self {
            rates: RateLimiter::new(limits, ledger.clone(), clock.clone()),
            identifier: Identifier { server: manifest.name.clone(), ledger, clock },
            authority: registry.authority.clone(),
            local_permissions: manifest.permissions.keys().cloned().collect(),
            single_flight: SingleFlight::default(),
        }
    }

    /// A request that names no tool counts as a read.
    pub async fn admit(&self, requester: &Requester, tool: Option<&Tool>) -> Result<Arc<Access>> {
        let access = self.access(requester).await?;
        telemetry::note_caller(&access.caller);
        access.require_switched_on()?;
        tool.into_iter().try_for_each(|tool| access.require_allowed(tool))?;
        let bucket = match tool {
            Some(tool) if tool.is_two_step() => Bucket::Previews,
            Some(tool) if tool.contract.effect != Effect::Read => Bucket::Writes,
            _ => Bucket::Reads,
        };
        self.rates.count(&access.caller.connection, bucket).await.map(|()| access)
    }

    pub async fn access(&self, requester: &Requester) -> Result<Arc<Access>> {
        match &requester.access {
            Some(access) => Ok(access.clone()),
            None => self.authenticate(&requester.credential).await,
        }
    }

    pub async fn authenticate(&self, credential: &Credential) -> Result<Arc<Access>> {
        if self.authority.is_none() && self.identifier.ledger.is_none() {
            return Ok(Arc::new(self.local_user(false)));
        }
        let shared = tokio::time::timeout(AUTHORITY_TIMEOUT, Box::pin(self.look_up_once(credential)));
        shared.await.map_err(|_| timed_out(AUTHORITY_TIMEOUT))?
    }

    async fn look_up_once(&self, credential: &Credential) -> Result<Arc<Access>> {
        let SingleFlight { events, latest } = &self.single_flight;
        let arrived = events.fetch_add(1, Ordering::SeqCst);
        let mut latest = latest.lock(&credential.digest()).await;
        if let Some((_, access)) = latest.as_ref().filter(|(began, _)| *began > arrived) {
            return Ok(access.clone());
        }
        let began = events.fetch_add(1, Ordering::SeqCst);
        let access = Arc::new(self.look_up(credential).await?);
        *latest = Some((began, access.clone()));
        Ok(access)
    }

    async fn look_up(&self, credential: &Credential) -> Result<Access> {
        let Some(authority) = &self.authority else {
            return Ok(self.local_user(self.identifier.is_switched_off("local").await?));
        };
        let identity = self.identifier.identify(credential, &**authority).await?;
        let grant = authority.grant(&identity.caller).await?.ok_or_else(|| credential.without_grant())?;
        Ok(Access::new(identity, grant))
    }

    fn local_user(&self, switched_off: bool) -> Access {
        Access::new(self.identifier.local_user(switched_off), Grant::new((), &self.local_permissions).erase())
    }
}
