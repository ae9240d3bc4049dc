//! Who has which roles in the tenant.

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::admin::console::{
    page::{Page, Stop},
    visit::{Admin, Visit},
};
use crate::{admin::operator::NewMember, base::ServerError, store::team::members};

pub async fn list(Admin(visit): Admin<'_>) -> Page {
    show(visit, None).await
}

/// An admin can give only a role whose permissions they have, or they could raise themselves.
pub async fn add(Admin(visit): Admin<'_>) -> Page {
    let (fields, declared) = (&visit.fields, &visit.site.engine.deps.registry.manifest.roles);
    let person = visit.operator().spelling(fields.get("person").unwrap_or_default()).await?;
    let had = members::find(&visit.site.ledger, visit.tenant(), &person).await?;
    let is_new = |role: &&str| had.iter().flat_map(|member| &member.roles).all(|had| had != role);
    let is_beyond = |role: &&str| declared.get(*role).into_iter().flatten().any(|it| !visit.access.has(it));
    if let Some(role) = fields.all("role").filter(is_new).find(is_beyond) {
        return show(visit, Some(format!("The role {role} has a permission that you lack, so you cannot give it.")))
            .await;
    }
    let new = NewMember::new(person, fields.all("role")).tenant(visit.tenant());
    match visit.operator().add_member(NewMember { admin: fields.get("admin").is_some(), ..new }).await {
        Ok(()) => visit.go_to("/members"),
        Err(ServerError(reason)) => show(visit, Some(format!("Nothing was saved: {reason}."))).await,
    }
}

pub async fn remove(Admin(visit): Admin<'_>) -> Page {
    let person = visit.fields.get("person").unwrap_or_default();
    if visit.fields.get("sure").is_none() {
        return show(visit, Some(format!("To remove {person}, tick the box beside the button."))).await;
    }
    visit.operator().remove_member(visit.tenant(), person).await?;
    visit.go_to("/members")
}

async fn show(visit: &Visit<'_>, mistake: Option<String>) -> Page {
    let declared = &visit.site.engine.deps.registry.manifest.roles;
    if declared.is_empty() {
        return Err(Stop::not_found());
    }
    let roles: Value =
        declared.iter().map(|(name, permissions)| json!({"name": name, "permissions": permissions})).collect();
    let members = visit.operator().members(Some(visit.tenant())).await?;
    let status = if mistake.is_some() { StatusCode::BAD_REQUEST } else { StatusCode::OK };
    visit.show_with(status, "members.html", json!({"members": members, "roles": roles, "mistake": mistake}))
}
