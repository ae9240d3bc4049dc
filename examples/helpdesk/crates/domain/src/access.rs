//! Workspaces, their members, and API keys.

use sha2::{Digest, Sha256};
use sqlx::{
    Sqlite, SqlitePool, query, query::Query, query_as, query_scalar, sqlite::SqliteArguments,
};
use uuid::Uuid;

use crate::{Helpdesk, Result};

/// One workspace, as one of its members works in it. All other services are its methods.
pub struct Desk {
    pub(crate) pool: SqlitePool,
    pub workspace: String,
    pub person: String,
    /// A member who is no agent may only read.
    pub is_agent: bool,
}

pub struct ApiKey {
    pub id: Uuid,
    pub workspace: String,
    pub person: String,
}

impl Desk {
    /// A query whose `$1` is this workspace.
    pub(crate) fn query(&self, sql: &'static str) -> Query<'_, Sqlite, SqliteArguments> {
        query(sql).bind(&self.workspace)
    }
}

impl Helpdesk {
    /// Makes the workspace, if it is new.
    pub async fn add_member(&self, workspace: &str, person: &str, is_agent: bool) -> Result<Desk> {
        query("INSERT OR IGNORE INTO workspaces (workspace) VALUES ($1)")
            .bind(workspace)
            .execute(&self.pool)
            .await?;
        query("INSERT OR REPLACE INTO members VALUES ($1, $2, $3)")
            .bind(workspace)
            .bind(person)
            .bind(is_agent)
            .execute(&self.pool)
            .await?;
        Ok(desk(&self.pool, workspace, person, is_agent))
    }

    /// `None` if the person is no member.
    pub async fn desk(&self, workspace: &str, person: &str) -> Result<Option<Desk>> {
        let is_agent = is_agent(&self.pool, workspace, person).await?;
        Ok(is_agent.map(|is_agent| desk(&self.pool, workspace, person, is_agent)))
    }

    /// Returns the secret. Only its hash is stored.
    pub async fn add_key(&self, desk: &Desk) -> Result<String> {
        let secret = format!("hd_{}", Uuid::new_v4().simple());
        query("INSERT INTO api_keys VALUES ($1, $2, $3, $4)")
            .bind(Uuid::new_v4())
            .bind(Sha256::digest(&secret).to_vec())
            .bind(&desk.workspace)
            .bind(&desk.person)
            .execute(&self.pool)
            .await?;
        Ok(secret)
    }

    pub async fn key(&self, secret: &str) -> Result<Option<ApiKey>> {
        let found = query_as("SELECT id, workspace, person FROM api_keys WHERE hash = $1")
            .bind(Sha256::digest(secret).to_vec())
            .fetch_optional(&self.pool)
            .await?;
        Ok(found.map(|(id, workspace, person)| ApiKey {
            id,
            workspace,
            person,
        }))
    }
}

/// `None` if the person is no member.
pub(crate) async fn is_agent(
    pool: &SqlitePool,
    workspace: &str,
    person: &str,
) -> Result<Option<bool>> {
    let sql = "SELECT is_agent FROM members WHERE workspace = $1 AND person = $2";
    Ok(query_scalar(sql)
        .bind(workspace)
        .bind(person)
        .fetch_optional(pool)
        .await?)
}

fn desk(pool: &SqlitePool, workspace: &str, person: &str, is_agent: bool) -> Desk {
    Desk {
        pool: pool.clone(),
        workspace: workspace.to_owned(),
        person: person.to_owned(),
        is_agent,
    }
}
