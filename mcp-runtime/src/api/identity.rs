//! Who is calling, and what the product lets them do.

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
};

use super::{Pending, Result, Tool};

/// The tenant and the person of a server without `permissions`.
pub const LOCAL: &str = "local";

/// The product's say on who may do what. A spec with `permissions` needs it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot say what a caller may do",
    label = "the spec declares `permissions`",
    note = "add `impl mcp_runtime::Authority for {Self}`"
)]
pub trait Authority: Send + Sync + 'static {
    /// The product's own idea of a user, which handlers pass to services. Never stored or logged.
    type Actor: Send + Sync + 'static;

    /// What this person may do in this tenant right now, or `None` if they no longer belong to it.
    /// Asked for every list and call.
    fn authorize(&self, caller: &Caller) -> impl Future<Output = Result<Option<Grant<Self::Actor>>>> + Send;

    /// Recognises a credential of the product's own. By default only `mcp_` tokens are accepted,
    /// and those never come here. `tenant` is the one that an HTTP request names, for a credential
    /// that is good for several; a caller in any other is refused.
    fn authenticate(
        &self,
        credential: &str,
        tenant: Option<&str>,
    ) -> impl Future<Output = Result<Option<Caller>>> + Send {
        let _ = (credential, tenant);
        async { Ok(None) }
    }
}

/// One credential in one tenant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Caller {
    /// Names the credential without being it. Replays, previews and cursors belong to it.
    pub connection: String,
    /// The boundary that the product draws around its records.
    pub tenant: String,
    /// Whose credential it is.
    pub person: String,
}

impl Caller {
    /// For [`Authority::authenticate`]. `connection` is a stable id, not the secret.
    pub fn new(connection: impl Into<String>, tenant: impl Into<String>, person: impl Into<String>) -> Self {
        Self { connection: connection.into(), tenant: tenant.into(), person: person.into() }
    }

    /// Whose accounts at upstreams it uses. A server without `permissions` has one user, whatever they call themselves.
    pub(crate) fn holder(&self, has_permissions: bool) -> Self {
        if has_permissions { self.clone() } else { Self::new("", LOCAL, LOCAL) }
    }
}

/// A person's present rights.
pub struct Grant<Actor> {
    pub(crate) actor: Actor,
    pub(crate) permissions: BTreeSet<String>,
    pub(crate) withheld: BTreeMap<String, String>,
}

impl<Actor: Send + Sync + 'static> Grant<Actor> {
    /// `permissions` are names from the spec.
    pub fn new(actor: Actor, permissions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let permissions = permissions.into_iter().map(Into::into).collect();
        Self { actor, permissions, withheld: BTreeMap::new() }
    }

    /// Hides the tool whose input is `T`, for a reason of the product's own, such as its plan.
    #[must_use]
    pub fn withhold<T: Tool>(mut self, reason: impl Into<String>) -> Self {
        self.withheld.insert(T::NAME.to_owned(), reason.into());
        self
    }

    pub(crate) fn erase(self) -> AnyGrant {
        Grant { actor: Box::new(self.actor), permissions: self.permissions, withheld: self.withheld }
    }
}

pub type AnyGrant = Grant<Box<dyn Any + Send + Sync>>;

/// An [`Authority`] with its actor's type erased.
pub trait AnyAuthority: Send + Sync {
    fn grant<'a>(&'a self, caller: &'a Caller) -> Pending<'a, Option<AnyGrant>>;
    fn caller<'a>(&'a self, credential: &'a str, tenant: Option<&'a str>) -> Pending<'a, Option<Caller>>;

    /// Whether [`grant`](Self::grant) refuses a person who does not belong to the tenant.
    fn knows_members(&self) -> bool {
        true
    }
}

impl<A: Authority> AnyAuthority for A {
    fn grant<'a>(&'a self, caller: &'a Caller) -> Pending<'a, Option<AnyGrant>> {
        Box::pin(async move { Ok(self.authorize(caller).await?.map(Grant::erase)) })
    }

    fn caller<'a>(&'a self, credential: &'a str, tenant: Option<&'a str>) -> Pending<'a, Option<Caller>> {
        Box::pin(self.authenticate(credential, tenant))
    }
}
