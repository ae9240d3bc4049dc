//! Adding, listing and removing the people who have the spec's `roles`.

use super::{Operator, tokens::require_known};
use crate::{
    base::ServerError,
    engine::DEFAULT_TENANT,
    store::{
        AuditEntry,
        team::members::{self, Member},
    },
};

const LONGEST_NAME: usize = 320;

/// Whom to give which roles.
#[derive(Debug)]
#[must_use]
pub struct NewMember {
    pub(crate) tenant: String,
    pub(crate) person: String,
    pub(crate) roles: Vec<String>,
    pub(crate) admin: bool,
}

impl NewMember {
    /// In the tenant `default`.
    pub fn new(person: impl Into<String>, roles: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let roles = roles.into_iter().map(Into::into).collect();
        Self { tenant: DEFAULT_TENANT.to_owned(), person: person.into(), roles, admin: false }
    }

    /// In this tenant.
    pub fn tenant(self, tenant: impl Into<String>) -> Self {
        Self { tenant: tenant.into(), ..self }
    }

    /// With the right to run the tenant's kill switch, connections and members in the console.
    pub fn admin(self) -> Self {
        Self { admin: true, ..self }
    }
}

impl Operator<'_> {
    /// Gives a person these roles in place of those that they had, from their next call on.
    pub async fn add_member(self, new: NewMember) -> Result<(), ServerError> {
        let (NewMember { tenant, person, roles, admin }, deps) = (new, &self.engine.deps);
        let (tenant, declared) = (tenant.trim(), &deps.registry.manifest.roles);
        let is_odd = |name: &str| name.is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control);
        let refusal = match () {
            () if declared.is_empty() => Some("the spec has no `roles`; declare some, as in `roles: {reader: [read]}`"),
            () if roles.is_empty() => Some("a member needs a role"),
            () if is_odd(tenant) || is_odd(person.trim()) => Some("a person and a tenant each need a name on one line"),
            () => None,
        };
        refusal.map_or(Ok(()), |reason| Err(ServerError(reason.to_owned())))?;
        require_known("role", roles.iter(), declared.keys())?;
        let person = self.spelling(&person).await?;
        let summary = format!("{person}: {}{}", roles.join(", "), if admin { ", and an admin" } else { "" });
        let entry = self.member_entry("member.add", [tenant, &person], summary);
        self.announcing(&entry, members::add(deps.ledger()?, [tenant, &person], &roles, &admin, &entry)).await
    }

    /// Takes a person's roles and accounts away, and ends their tokens, sessions and open actions for good. No group of
    /// theirs lets them back in.
    pub async fn remove_member(self, tenant: &str, person: &str) -> Result<(), ServerError> {
        let (ledger, person) = (self.engine.deps.ledger()?, self.spelling(person).await?);
        // Without roles, the app says who belongs, and this only ends what the server keeps for them.
        if !self.engine.deps.registry.manifest.roles.is_empty()
            && members::find(ledger, tenant, &person).await?.is_none()
        {
            return Err(ServerError(format!("`{person}` is no member of `{tenant}`; `member list` shows who is")));
        }
        let entry = self.member_entry("member.remove", [tenant, &person], person.clone());
        self.announcing(&entry, members::remove(ledger, [tenant, &person], &entry)).await?;
        if self.engine.deps.registry.manifest.roles.is_empty() {
            members::forget(ledger, &person).await?;
        }
        Ok(())
    }

    /// Everyone who has a role, by tenant and then by name.
    pub async fn members(self, tenant: Option<&str>) -> Result<Vec<Member>, ServerError> {
        let all = members::all(self.engine.deps.ledger()?, tenant).await?;
        Ok(all.into_iter().filter(|member| member.all_roles().next().is_some()).collect())
    }

    /// The name as the ledger has it already, if it does.
    pub(crate) async fn spelling(self, person: &str) -> Result<String, ServerError> {
        let known = members::named(self.engine.deps.ledger()?, person.trim()).await?;
        Ok(known.into_iter().next().map_or_else(|| person.trim().to_owned(), |member| member.person))
    }

    fn member_entry(self, action: &str, at: [&str; 2], summary: String) -> AuditEntry {
        let [tenant, person] = at.map(|name| Some(name.to_owned()));
        AuditEntry { tenant, person, summary: Some(summary), ..self.entry(action) }
    }
}
