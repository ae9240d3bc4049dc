//! Who belongs to which workspace, and as what.

use super::{Db, Result, ServiceError};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Owner,
    Viewer,
}

/// A signed-in person.
pub struct Actor {
    pub tenant: String,
    pub role: Role,
}

impl Role {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Owner, Self::Viewer].into_iter().find(|role| role.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Owner => "owner",
            Self::Viewer => "viewer",
        }
    }
}

impl Actor {
    pub(super) fn require_owner(&self) -> Result<()> {
        if self.role == Role::Owner { Ok(()) } else { Err(ServiceError::Forbidden) }
    }
}

pub async fn actor(db: &mut Db, tenant: &str, person: &str) -> Result<Option<Actor>> {
    let query = sqlx::query_scalar("SELECT role FROM members WHERE tenant = $1 AND person = $2");
    let role: Option<String> = query.bind(tenant).bind(person).fetch_optional(db).await?;
    Ok(role.as_deref().and_then(Role::named).map(|role| Actor { tenant: tenant.to_owned(), role }))
}

/// Whether it is new.
pub async fn add_workspace(db: &mut Db, tenant: &str) -> Result<bool> {
    let query = sqlx::query("INSERT INTO workspaces VALUES ($1) ON CONFLICT DO NOTHING");
    Ok(query.bind(tenant).execute(db).await?.rows_affected() == 1)
}

pub async fn set_role(db: &mut Db, tenant: &str, person: &str, role: Option<Role>) -> Result<()> {
    let known =
        sqlx::query("SELECT tenant FROM workspaces WHERE tenant = $1").bind(tenant).fetch_optional(&mut *db).await?;
    known.ok_or_else(|| ServiceError::Missing(format!("workspace `{tenant}`")))?;
    let query = match role {
        Some(role) => {
            let sql = "INSERT INTO members VALUES ($1, $2, $3) ON CONFLICT (tenant, person) DO UPDATE SET role = $3";
            sqlx::query(sql).bind(tenant).bind(person).bind(role.name())
        }
        None => sqlx::query("DELETE FROM members WHERE tenant = $1 AND person = $2").bind(tenant).bind(person),
    };
    query.execute(db).await?;
    Ok(())
}
