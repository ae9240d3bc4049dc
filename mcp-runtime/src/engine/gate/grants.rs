//! Notices a permission that the product grants and the spec lacks.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use crate::{
    api::{AnyAuthority, AnyGrant, Caller, Pending},
    base::{lock, stderr},
};

/// A product may grant any number of names of its own, which must not fill the log.
const MAX_REPORTED: usize = 20;

/// Reports the permissions in a `Grant` that the spec does not declare. They allow nothing, so a misspelt one would
/// otherwise show only as a missing tool.
pub struct CheckedGrants {
    authority: Arc<dyn AnyAuthority>,
    declared: BTreeSet<String>,
    reported: Mutex<BTreeSet<String>>,
}

impl CheckedGrants {
    pub fn new(authority: Arc<dyn AnyAuthority>, declared: BTreeSet<String>) -> Self {
        Self { authority, declared, reported: Mutex::default() }
    }

    fn check(&self, grant: &AnyGrant) {
        for unknown in grant.permissions.difference(&self.declared) {
            let mut reported = lock(&self.reported);
            if reported.len() < MAX_REPORTED && reported.insert(unknown.clone()) {
                let nearest = self.declared.iter().min_by_key(|declared| strsim::levenshtein(declared, unknown));
                let nearest = nearest.map_or("", String::as_str);
                stderr::warn(&format!(
                    "`authorize` grants {unknown:?}, which is no permission of the spec; the nearest is {nearest:?}"
                ));
            }
        }
    }
}

impl AnyAuthority for CheckedGrants {
    fn grant<'a>(&'a self, caller: &'a Caller) -> Pending<'a, Option<AnyGrant>> {
        Box::pin(async { Ok(self.authority.grant(caller).await?.inspect(|grant| self.check(grant))) })
    }

    fn caller<'a>(&'a self, credential: &'a str, tenant: Option<&'a str>) -> Pending<'a, Option<Caller>> {
        self.authority.caller(credential, tenant)
    }

    fn knows_members(&self) -> bool {
        self.authority.knows_members()
    }
}
