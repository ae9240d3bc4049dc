use sqlx::{Row, any::AnyRow};

use super::{Actor, Db, Result};

#[derive(Clone)]
pub struct Customer {
    pub id: String,
    pub name: String,
    pub email: String,
    /// The latest that they wrote to the business.
    pub message: Option<String>,
}

pub async fn add(db: &mut Db, actor: &Actor, name: &str, email: &str, message: Option<&str>) -> Result<String> {
    actor.require_owner()?;
    let id = super::new_id("cus");
    let insert = sqlx::query("INSERT INTO customers VALUES ($1, $2, $3, $4, $5)").bind(&id).bind(&actor.tenant);
    insert.bind(name).bind(email).bind(message).execute(db).await?;
    Ok(id)
}

pub async fn get(db: &mut Db, actor: &Actor, ids: &[impl AsRef<str>]) -> Result<Vec<Customer>> {
    super::by_ids(db, actor, "customers", ids).await?.iter().map(read).collect()
}

/// By name and id, from the first after `after`.
pub async fn find(
    db: &mut Db,
    actor: &Actor,
    name: Option<&str>,
    after: Option<(String, String)>,
    limit: usize,
) -> Result<Vec<Customer>> {
    let part = name.unwrap_or_default().replace('!', "!!").replace('%', "!%").replace('_', "!_");
    let (last_name, last_id) = after.unwrap_or_default();
    let sql = "SELECT * FROM customers WHERE tenant = $1 AND lower(name) LIKE lower($2) ESCAPE '!'
        AND (name, id) > ($3, $4) ORDER BY name, id LIMIT $5";
    let query = sqlx::query(sql).bind(&actor.tenant).bind(format!("%{part}%")).bind(last_name).bind(last_id);
    query.bind(super::limit(limit)).fetch_all(db).await?.iter().map(read).collect()
}

fn read(row: &AnyRow) -> Result<Customer> {
    Ok(Customer {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        email: row.try_get("email")?,
        message: row.try_get("message")?,
    })
}
