use serde::Serialize;
use sqlx::{Row, sqlite::SqliteRow, types::Json};
use uuid::Uuid;

use crate::{Desk, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Customer {
    pub id: Uuid,
    pub name: String,
    pub email: String,
}

impl Desk {
    pub async fn add_customer(&self, name: &str, email: &str) -> Result<Customer> {
        let sql = "INSERT INTO customers VALUES ($2, $1, $3, $4) RETURNING *";
        Ok(self
            .query(sql)
            .bind(Uuid::new_v4())
            .bind(name)
            .bind(email)
            .try_map(customer)
            .fetch_one(&self.pool)
            .await?)
    }

    pub async fn customers(&self, ids: &[Uuid]) -> Result<Vec<Customer>> {
        let ids: Vec<_> = ids.iter().map(|id| id.simple().to_string()).collect();
        let sql = "SELECT * FROM customers WHERE workspace = $1
            AND id IN (SELECT unhex(value) FROM json_each($2))";
        Ok(self
            .query(sql)
            .bind(Json(ids))
            .try_map(customer)
            .fetch_all(&self.pool)
            .await?)
    }

    /// Those whose name holds `part`.
    pub async fn find_customers(&self, part: &str) -> Result<Vec<Customer>> {
        let sql = "SELECT * FROM customers WHERE workspace = $1
            AND instr(lower(name), lower($2)) ORDER BY name, id";
        Ok(self
            .query(sql)
            .bind(part)
            .try_map(customer)
            .fetch_all(&self.pool)
            .await?)
    }
}

fn customer(row: SqliteRow) -> sqlx::Result<Customer> {
    Ok(Customer {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        email: row.try_get("email")?,
    })
}
