//! The spec's `roles`: only members get in, and with no more than their roles allow.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
};

use crate::{
    api::{AnyAuthority, AnyGrant, Caller, Pending},
    store::{Ledger, team::members},
};

/// It can only take rights away from what the app's own authority grants.
pub struct Roles {
    pub authority: Arc<dyn AnyAuthority>,
    pub roles: BTreeMap<String, BTreeSet<String>>,
    /// Each group, tenant and role that the operator maps now, where this process knows that.
    pub groups: Arc<OnceLock<Vec<[String; 3]>>>,
    pub ledger: Ledger,
}

impl AnyAuthority for Roles {
    fn grant<'a>(&'a self, caller: &'a Caller) -> Pending<'a, Option<AnyGrant>> {
        Box::pin(async {
            let Some(member) = members::find(&self.ledger, &caller.tenant, &caller.person).await? else {
                return Ok(None);
            };
            let is_mapped = |[group, role]: &&[String; 2]| {
                self.groups.get().is_none_or(|all| all.iter().any(|it| it.each_ref() == [group, &caller.tenant, role]))
            };
            let held = member.roles.iter().chain(member.by_group.iter().filter(is_mapped).map(|[_, role]| role));
            let held: Vec<_> = held.filter_map(|role| self.roles.get(role)).collect();
            if held.is_empty() {
                return Ok(None);
            }
            let Some(mut grant) = self.authority.grant(caller).await? else { return Ok(None) };
            grant.permissions.retain(|permission| held.iter().any(|role| role.contains(permission)));
            Ok(Some(grant))
        })
    }

    fn caller<'a>(&'a self, credential: &'a str, tenant: Option<&'a str>) -> Pending<'a, Option<Caller>> {
        self.authority.caller(credential, tenant)
    }
}
