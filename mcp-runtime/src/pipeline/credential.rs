//! From what a client presented to who it is.

use std::{collections::BTreeSet, sync::Arc};

use serde_json::json;

use super::{Access, access::is_switched_off};
use crate::{
    Caller, Error, Result, declare::erased::AnyAuthority, digest, error::Refusal, ledger::connections,
    operator::Limits, server::Core,
};

pub(crate) const TOKEN_PREFIX: &str = "mcp_";

/// What a client presented, if anything.
#[derive(Clone, Default)]
pub(crate) struct Credential {
    pub secret: Option<String>,
    /// The tenant that the request names, which the credential must then be good for.
    pub tenant: Option<String>,
    /// Set where the secret is an access token that has been verified.
    pub delegation: Option<Delegation>,
}

/// What an OAuth access token says.
#[derive(Clone)]
pub(crate) struct Delegation {
    pub connection: String,
    pub person: String,
    /// `None` if it names none, and leaves it to the product which of them the person is in.
    pub tenants: Option<Vec<String>>,
    pub permissions: BTreeSet<String>,
    /// In seconds since the epoch.
    pub expires: i64,
}

/// The client behind one request.
#[derive(Clone)]
pub(crate) struct Visitor {
    pub credential: Arc<Credential>,
    /// Where the transport has worked it out for this very request.
    pub access: Option<Arc<Access>>,
}

pub(super) struct Identity {
    pub caller: Caller,
    /// The most that the credential may do.
    pub ceiling: Option<BTreeSet<String>>,
    pub limits: Limits,
    pub switched_off: bool,
}

impl Identity {
    /// An id from outside may serve several tenants, or look like one of the ledger's own.
    async fn foreign(server: &Core, caller: Caller, ceiling: Option<BTreeSet<String>>) -> Result<Self> {
        let connection =
            format!("{}@{}", caller.connection, &digest::of(&[&server.manifest.name, &caller.tenant])[..16]);
        let switched_off = is_switched_off(server, &caller).await?;
        Ok(Self { caller: Caller { connection, ..caller }, ceiling, limits: Limits::default(), switched_off })
    }
}

impl Visitor {
    pub async fn access(&self, server: &Core) -> Result<Arc<Access>> {
        match &self.access {
            Some(access) => Ok(access.clone()),
            None => Access::establish(server, &self.credential).await,
        }
    }
}

impl Credential {
    pub fn new(secret: Option<&str>) -> Self {
        Self { secret: secret.map(str::to_owned), ..Self::default() }
    }

    /// Equal only for the same secret in the same tenant. A delegation follows from its secret.
    pub(super) fn digest(&self) -> String {
        let [secret, tenant] = [&self.secret, &self.tenant].map(Option::as_deref);
        let shape =
            [secret, tenant, self.delegation.as_ref().map(|_| "")].map(|part| if part.is_some() { "+" } else { "-" });
        digest::of(&[&shape.concat(), secret.unwrap_or_default(), tenant.unwrap_or_default()])
    }

    pub(super) async fn identify(&self, server: &Core, authority: &dyn AnyAuthority) -> Result<Identity> {
        let unknown = || invalid("The credential is not valid for this server, or has been revoked.");
        let secret = self.secret.as_deref().ok_or_else(|| invalid("This server needs a credential."))?;
        let name = &server.manifest.name;
        let identity = match &self.delegation {
            Some(delegation) if delegation.expires <= server.now().as_second() => return Err(unknown()),
            Some(delegation) => {
                let caller = Caller::new(&delegation.connection, self.tenant_of(delegation)?, &delegation.person);
                Identity::foreign(server, caller, Some(delegation.permissions.clone())).await?
            }
            None if secret.starts_with(TOKEN_PREFIX) => {
                let mut session = server.ledger()?.session().await?;
                let (found, switched_off) =
                    connections::by_token(&mut session, name, &digest::of(&[secret])).await?.ok_or_else(unknown)?;
                let caller = Caller::new(found.id, found.tenant, found.person);
                Identity { caller, ceiling: Some(found.permissions), limits: found.limits, switched_off }
            }
            None => {
                let caller = authority.caller(secret, self.tenant.as_deref()).await?.ok_or_else(unknown)?;
                Identity::foreign(server, caller, None).await?
            }
        };
        if self.tenant.as_ref().is_some_and(|named| *named != identity.caller.tenant) {
            return Err(elsewhere());
        }
        Ok(identity)
    }

    fn tenant_of<'a>(&'a self, delegation: &'a Delegation) -> Result<&'a str> {
        match (&self.tenant, delegation.tenants.as_deref()) {
            (Some(named), Some(own)) if !own.contains(named) => Err(elsewhere()),
            (Some(tenant), _) | (None, Some([tenant])) => Ok(tenant),
            (None, _) => {
                let hint = "Tell the user: they need to add it to the server's URL, or send it as `Mcp-Tenant`.";
                let refusal =
                    Refusal::new("permission_denied", "This credential does not say which tenant is meant.", hint);
                Err(refusal.details(json!({"reason": "tenant"})).into())
            }
        }
    }

    /// For a person whom the product does not know in the tenant. A token of theirs dies with them.
    pub(super) fn without_grant(&self) -> Error {
        match self.delegation {
            Some(_) => elsewhere(),
            None => invalid("The person behind this credential no longer has access."),
        }
    }
}

fn invalid(reason: &str) -> Error {
    let hint = "Tell the user: they need to connect again with a new token.";
    Refusal::new("permission_denied", reason, hint).details(json!({"reason": "credential"})).into()
}

fn elsewhere() -> Error {
    let refusal = Refusal::new("permission_denied", "This credential is not good for that tenant.", "Tell the user.");
    refusal.details(json!({"reason": "tenant"})).into()
}
