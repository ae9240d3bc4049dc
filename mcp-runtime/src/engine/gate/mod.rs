//! Authenticates, authorises and counts every request, before anything of it is validated or run.

mod access;
mod credential;
mod grants;
mod leases;
mod rate;
mod refusal_counts;
mod roles;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

pub use access::Access;
#[cfg(feature = "http")]
pub use credential::ACCESS_PREFIX;
#[cfg(feature = "oauth")]
pub use credential::Delegation;
pub use credential::{Credential, DEFAULT_TENANT, TOKEN_PREFIX};
use credential::{Identifier, Identity};
use grants::CheckedGrants;
pub use leases::Lease;
use leases::{Ending, Leases};
use mcp_contract::{Bucket, Code, Effect};
use rate::RateLimiter;
use refusal_counts::RefusalCounts;
pub use refusal_counts::{ANY_REQUEST, UNKNOWN_TOOL};
pub use roles::Roles;
use serde_json::json;
use tokio::sync::OnceCell;

use super::{Dependencies, Tool, errors::timed_out, telemetry};
use crate::{
    api::{AnyAuthority, AnyGrant, Cause, Grant, Refusal, Result},
    base::{Owner, lock},
    store::{self, Connection, Halt},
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
    /// The connections whose last use is not yet in the ledger. A write for each would cost more than the call.
    uses: Mutex<HashMap<String, Connection>>,
    /// Set if the server can serve only one tenant.
    sole_tenant: Option<OnceCell<String>>,
    /// Whether people have their own accounts at some upstream.
    has_accounts: bool,
    leases: Leases,
    pub rates: RateLimiter,
    pub refusals: RefusalCounts,
}

impl Gate {
    pub fn new(deps: &Arc<Dependencies>, limits: BTreeMap<Bucket, u32>, tenant: Option<String>) -> Self {
        let (registry, ledger, clock) = (&deps.registry, deps.ledger.clone(), deps.clock.clone());
        let manifest = &registry.manifest;
        let limits = manifest.rate_limits.clone().into_iter().chain(limits).collect();
        let declared = manifest.permissions.keys().cloned().collect();
        Self {
            rates: RateLimiter::new(limits, ledger.clone(), clock.clone()),
            identifier: Identifier {
                server: manifest.name.clone(),
                instance: deps.instance.clone(),
                ledger,
                clock,
                permissions: manifest.permissions.keys().cloned().collect(),
                has_roles: !manifest.roles.is_empty(),
            },
            has_accounts: registry.has_accounts(),
            sole_tenant: (manifest.single_tenant || tenant.is_some()).then(|| OnceCell::new_with(tenant)),
            refusals: RefusalCounts::new(deps.clone()),
            authority: registry
                .authority
                .clone()
                .map(|authority| Arc::new(CheckedGrants::new(authority, declared)) as _),
            uses: Mutex::default(),
            leases: Leases::default(),
        }
    }

    pub async fn admit(&self, requester: &Requester, tool: Option<&Tool>) -> Result<Arc<Access>> {
        let access = self.access(requester).await?;
        self.authorize(&access, tool).await.map(|()| access)
    }

    /// A request that names no tool counts as a read.
    pub async fn authorize(&self, access: &Access, tool: Option<&Tool>) -> Result<()> {
        telemetry::note_caller(&access.caller);
        access.require_switched_on()?;
        tool.into_iter().try_for_each(|tool| access.require_allowed(tool))?;
        let bucket = match tool {
            Some(tool) if tool.is_two_step() => Bucket::Previews,
            Some(tool) if tool.contract.effect != Effect::Read => Bucket::Writes,
            _ => Bucket::Reads,
        };
        self.rates.count(&access.caller.connection, bucket).await
    }

    pub async fn access(&self, requester: &Requester) -> Result<Arc<Access>> {
        match &requester.access {
            Some(access) => Ok(access.clone()),
            None => self.authenticate(&requester.credential).await,
        }
    }

    pub async fn authenticate(&self, credential: &Credential) -> Result<Arc<Access>> {
        if self.authority.is_none() && self.identifier.ledger.is_none() {
            return Ok(Arc::new(self.local_user(None)));
        }
        let access = tokio::time::timeout(
            AUTHORITY_TIMEOUT,
            Box::pin(async { self.with_accounts(self.look_up(credential).await?).await }),
        );
        access.await.map_err(|_| timed_out(AUTHORITY_TIMEOUT))?.map(Arc::new)
    }

    async fn look_up(&self, credential: &Credential) -> Result<Access> {
        let Some(authority) = &self.authority else {
            return Ok(self.local_user(self.identifier.local_halt().await?));
        };
        let mut identity = self.identifier.identify(credential, &**authority).await?;
        let grant = authority.grant(&identity.caller).await?.ok_or_else(|| credential.without_grant())?;
        if !self.serves(&identity.caller.tenant).await? {
            let message =
                "This server serves another tenant, and only that one, since its upstream cannot tell tenants apart.";
            let hint = "Tell the user. The operator can run a server for each tenant, or have the spec tell the upstream the tenant.";
            return Err(Refusal::new(Code::PermissionDenied, message, hint)
                .details(json!({"reason": "tenant"}))
                .into());
        }
        if let Some(used) = identity.used.take() {
            lock(&self.uses).insert(used.id.clone(), used);
        }
        Ok(self.leased(identity, grant, credential))
    }

    async fn with_accounts(&self, mut access: Access) -> Result<Access> {
        if let Some(ledger) = self.identifier.ledger.as_ref().filter(|_| self.has_accounts) {
            let holder = access.caller.holder(self.authority.is_some());
            for account in store::team::accounts::of_person(ledger, &holder.tenant, &holder.person).await? {
                access.accounts.entry(account.holder.upstream).or_default().push_str(&account.id);
            }
        }
        Ok(access)
    }

    async fn serves(&self, tenant: &str) -> Result<bool> {
        let Some((sole, ledger)) = self.sole_tenant.as_ref().zip(self.identifier.ledger.as_ref()) else {
            return Ok(true);
        };
        Ok(sole.get_or_try_init(|| store::tokens::sole_tenant(ledger, tenant)).await? == tenant)
    }

    pub async fn save_uses(&self) -> Result<()> {
        let uses: Vec<_> = lock(&self.uses).drain().map(|(_, used)| used).collect();
        match &self.identifier.ledger {
            Some(ledger) if !uses.is_empty() => Ok(store::tokens::note_uses(ledger, &uses).await?),
            _ => Ok(()),
        }
    }

    /// The rights of a person who presents no MCP credential, or those that they have `through` a connection. Nothing can be
    /// held under their lease.
    #[cfg(feature = "console")]
    pub async fn access_of(
        &self,
        caller: crate::api::Caller,
        through: Option<&Connection>,
    ) -> Result<Option<Arc<Access>>> {
        let grant = match &self.authority {
            Some(_) if !self.serves(&caller.tenant).await? => None,
            Some(authority) => {
                let grant = tokio::time::timeout(AUTHORITY_TIMEOUT, authority.grant(&caller)).await;
                grant.map_err(|_| timed_out(AUTHORITY_TIMEOUT))??
            }
            None => (caller.tenant == crate::api::LOCAL).then(|| self.local_grant()),
        };
        let lease = Leases::default().of(&caller, || Owner::new(&caller.tenant, &caller.connection), None);
        let (ceiling, limits) = through.map(|it| (it.permissions.clone(), it.limits.clone())).unzip();
        let identity = Identity { caller, ceiling, limits: limits.unwrap_or_default(), halt: None, used: None };
        let Some(grant) = grant else { return Ok(None) };
        Ok(Some(Arc::new(self.with_accounts(Access::new(identity, grant, lease)).await?)))
    }

    fn local_user(&self, halt: Option<Halt>) -> Access {
        self.leased(self.identifier.local_user(halt), self.local_grant(), &Credential::default())
    }

    /// Of servers with no authority, only a mock has permissions.
    fn local_grant(&self) -> AnyGrant {
        Grant::new((), &self.identifier.permissions).erase()
    }

    fn leased(&self, identity: Identity, grant: AnyGrant, credential: &Credential) -> Access {
        let caller = &identity.caller;
        let owner =
            || self.authority.as_ref().map_or_else(Owner::default, |_| Owner::new(&caller.tenant, &caller.connection));
        let lease = self.leases.of(caller, owner, identity.halt.is_none().then_some(credential));
        let mut access = Access::new(identity, grant, lease);
        access.access_token = credential.delegation.as_ref().and(credential.secret.clone());
        access
    }

    /// Ends the leases of connections that an operator has revoked or switched off, in whichever process. It takes two
    /// queries, however many leases there are. A paused connection keeps its lease, since few hosts replace a session that has ended.
    pub async fn end_stopped_leases(&self) -> Result<()> {
        let (held, checked) = (self.leases.held(), Instant::now());
        let Some(ledger) = self.identifier.ledger.as_ref().filter(|_| !held.is_empty()) else { return Ok(()) };
        let off: HashSet<_> = store::switches::all_off(ledger).await?.into_iter().collect();
        let revoked: HashSet<_> = store::tokens::recently_revoked(ledger).await?.into_iter().collect();
        for lease in held {
            if revoked.contains(&lease.caller.connection) {
                self.leases.end(&lease, Ending::Revoked, checked);
            } else if off.contains(&None) || off.contains(&Some(lease.caller.tenant.clone())) {
                self.leases.end(&lease, Ending::SwitchedOff, checked);
            }
        }
        Ok(())
    }

    /// Asks the product about each connection that holds something but has not been looked up for `age`. Only the
    /// product knows that a person has left, or that one of its own keys is dead.
    pub async fn end_lapsed_leases(&self, age: Duration) {
        for lease in self.leases.held().into_iter().filter(|_| self.authority.is_some()) {
            let ((renewed, credential), checked) = (lease.renewal(), Instant::now());
            // An access token that has only expired is refreshed by the client's next request.
            let now = self.identifier.clock.now().as_second();
            if renewed.elapsed() < age || credential.delegation.as_ref().is_some_and(|token| token.expires <= now) {
                continue;
            }
            if let Err(error) = self.authenticate(&credential).await
                && let Cause::Refusal(refusal) = &*error.cause
                && matches!(refusal.code, Code::Unauthenticated | Code::PermissionDenied)
                && !credential.awaits_refresh(refusal)
            {
                self.leases.end(&lease, Ending::Revoked, checked);
            }
        }
    }
}
