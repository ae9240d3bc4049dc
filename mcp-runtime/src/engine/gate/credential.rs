//! From what a client presented to who it is.

use std::collections::BTreeSet;

use jiff::Timestamp;
use mcp_contract::Code;
use serde_json::json;

use crate::{
    api::{AnyAuthority, Caller, Error, LOCAL, Refusal, Result},
    base::{Clock, digest},
    store::{self, Connection, Halt, Ledger, Limits},
};

pub const TOKEN_PREFIX: &str = "mcp_";

/// Begins an access token that a sign-in has led to.
pub const ACCESS_PREFIX: &str = "mcp_access_";

/// The tenant of a member or an OAuth token that names none.
pub const DEFAULT_TENANT: &str = "default";

const EXPIRED: &str = "The credential has expired.";

/// What a client presented, if anything.
#[derive(Clone, Default)]
pub struct Credential {
    pub secret: Option<String>,
    /// The tenant that the request names, which the credential must then be good for.
    pub tenant: Option<String>,
    /// Set where the secret is an access token that has been verified.
    pub delegation: Option<Delegation>,
}

/// What an OAuth access token says.
#[derive(Clone)]
pub struct Delegation {
    pub connection: String,
    pub client: String,
    pub person: String,
    /// `None` if the token names no tenant. The product then decides whether the person belongs to the one asked for.
    pub tenants: Option<Vec<String>>,
    pub permissions: BTreeSet<String>,
    /// In seconds since the epoch.
    pub expires: i64,
}

pub struct Identity {
    pub caller: Caller,
    /// The most that the credential may do.
    pub ceiling: Option<BTreeSet<String>>,
    pub limits: Limits,
    pub halt: Option<Halt>,
    /// What the ledger should know of this use, unless it knows of one in the last minute.
    pub used: Option<Connection>,
}

/// Looks credentials and the kill switch up in the ledger.
pub struct Identifier {
    pub server: String,
    pub instance: String,
    pub ledger: Option<Ledger>,
    pub clock: Clock,
    /// The spec's.
    pub permissions: BTreeSet<String>,
    pub has_roles: bool,
}

impl Identifier {
    pub async fn identify(&self, credential: &Credential, authority: &dyn AnyAuthority) -> Result<Identity> {
        let unknown = || invalid("The credential is not valid for this server, or has been revoked.");
        let secret = credential.secret.as_deref().ok_or_else(|| invalid("This server needs a credential."))?;
        let identity = match &credential.delegation {
            Some(delegation) if delegation.expires <= self.clock.now().as_second() => return Err(unknown()),
            Some(delegation) => {
                let tenant = match delegation.tenants {
                    // Nobody could check a tenant that only the request names.
                    None if !authority.knows_members() => DEFAULT_TENANT,
                    None if self.has_roles && credential.tenant.is_none() => DEFAULT_TENANT,
                    _ => credential.tenant_of(delegation)?,
                };
                let caller = Caller::new(&delegation.connection, tenant, &delegation.person);
                self.external(caller, Some(delegation)).await?
            }
            None if secret.starts_with(TOKEN_PREFIX) => {
                let ledger = self.ledger.as_ref().ok_or_else(unknown)?;
                let found = match secret.starts_with(ACCESS_PREFIX) {
                    true => store::team::tickets::connection_of(ledger, secret).await?,
                    false => store::tokens::by_hash(ledger, &digest::of(&[secret])).await?,
                };
                let (found, halt) = found.ok_or_else(unknown)?;
                let now = self.clock.now();
                if found.expires.is_some_and(|expires| expires <= now) {
                    return Err(invalid(EXPIRED));
                }
                let used = is_news(found.last_used, now).then(|| Connection { last_used: Some(now), ..found.clone() });
                let caller = Caller::new(found.id, found.tenant, found.person);
                Identity { caller, ceiling: Some(found.permissions), limits: found.limits, halt, used }
            }
            None => {
                let caller = authority.caller(secret, credential.tenant.as_deref()).await?.ok_or_else(unknown)?;
                self.external(caller, None).await?
            }
        };
        if credential.tenant.as_ref().is_some_and(|named| *named != identity.caller.tenant) {
            return Err(elsewhere());
        }
        Ok(identity)
    }

    /// A connection id from outside may serve several tenants, or look like one of the ledger's own. So it gets a suffix.
    async fn external(&self, caller: Caller, delegation: Option<&Delegation>) -> Result<Identity> {
        let id = format!("{}@{}", caller.connection, &digest::of(&[&self.server, &caller.tenant])[..16]);
        let (ceiling, now) = (delegation.map(|it| it.permissions.clone()), self.clock.now());
        let (halt, last_used) = match &self.ledger {
            Some(ledger) => store::switches::of_outsider(ledger, &caller.tenant, &id).await?,
            None => (None, now),
        };
        let used = is_news(Some(last_used), now).then(|| Connection {
            id: id.clone(),
            tenant: caller.tenant.clone(),
            person: caller.person.clone(),
            label: Some(delegation.map_or(&caller.connection, |it| &it.client).replace('\0', ""))
                .filter(|it| !it.is_empty()),
            permissions: ceiling.as_ref().unwrap_or(&self.permissions).clone(),
            limits: Limits::default(),
            created: now,
            revoked: false,
            expires: None,
            last_used: Some(now),
            pause: None,
            outside: true,
        });
        Ok(Identity { caller: Caller { connection: id, ..caller }, ceiling, limits: Limits::default(), halt, used })
    }

    pub fn local_user(&self, halt: Option<Halt>) -> Identity {
        let separator = if self.instance.is_empty() { "" } else { ":" };
        let caller = Caller::new(format!("local:{}{separator}{}", self.server, self.instance), LOCAL, LOCAL);
        Identity { caller, ceiling: None, limits: Limits::default(), halt, used: None }
    }

    pub async fn local_halt(&self) -> Result<Option<Halt>> {
        let Some(ledger) = &self.ledger else { return Ok(None) };
        Ok(store::switches::is_off(ledger, LOCAL).await?.then_some(Halt::SwitchedOff))
    }
}

fn is_news(last_used: Option<Timestamp>, now: Timestamp) -> bool {
    last_used.is_none_or(|last| now.duration_since(last).as_mins() > 0)
}

impl Credential {
    pub fn new(secret: Option<&str>) -> Self {
        Self { secret: secret.map(str::to_owned), ..Self::default() }
    }

    fn tenant_of<'a>(&'a self, delegation: &'a Delegation) -> Result<&'a str> {
        match (&self.tenant, delegation.tenants.as_deref()) {
            (Some(named), Some(own)) if !own.contains(named) => Err(elsewhere()),
            (Some(tenant), _) | (None, Some([tenant])) => Ok(tenant),
            (None, _) => {
                let hint = "Tell the user: they need to add it to the server's URL, or send it as `Mcp-Tenant`.";
                let refusal =
                    Refusal::new(Code::PermissionDenied, "This credential does not say which tenant is meant.", hint);
                Err(refusal.details(json!({"reason": "tenant"})).into())
            }
        }
    }

    /// Whether it is an access token of the server's own that has only expired.
    pub fn awaits_refresh(&self, refusal: &Refusal) -> bool {
        refusal.message == EXPIRED && self.secret.as_ref().is_some_and(|secret| secret.starts_with(ACCESS_PREFIX))
    }

    /// The error for a person whom the product does not know in the tenant.
    pub fn without_grant(&self) -> Error {
        match self.delegation {
            Some(_) => elsewhere(),
            None => invalid("The person behind this credential no longer has access."),
        }
    }
}

pub fn invalid(reason: &str) -> Error {
    let hint = "Tell the user: they need to connect again with a new token.";
    Refusal::new(Code::Unauthenticated, reason, hint).details(json!({"reason": "credential"})).into()
}

fn elsewhere() -> Error {
    let refusal =
        Refusal::new(Code::PermissionDenied, "This credential is not good for that tenant.", "Tell the user.");
    refusal.details(json!({"reason": "tenant"})).into()
}

pub fn halted(halt: Halt) -> Error {
    let (message, hint) = match halt {
        Halt::SwitchedOff => (
            "An operator has switched access to this server off.",
            "Tell the user. Calls work again once it is switched back on.",
        ),
        Halt::Paused => {
            ("An operator has paused this connection.", "Tell the user. Calls work again once it is resumed.")
        }
    };
    Refusal::new(Code::Unavailable, message, hint).retry().into()
}
