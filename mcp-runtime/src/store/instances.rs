//! Tells apart the instances of one server that share the user's default ledger.

use std::collections::HashMap;

use super::{
    db::{DbConnection, Result, bind},
    ledger::{Ledger, NO_TENANT},
};

/// The hashes by which a process may be known. A mark keeps the name that it is first given.
pub struct Marks {
    /// What schemas up to 5 would have called the process.
    pub earlier_name: String,
    /// Leads back to that name, once the process has inherited it.
    pub as_heir: String,
    /// From the most particular to the most general.
    pub own: Vec<String>,
}

/// The name of the instance that a process with these marks belongs to.
pub async fn name(ledger: &Ledger, marks: &Marks) -> Result<String> {
    let (unclaimed, known) =
        (format!("unclaimed {}", marks.earlier_name), names(ledger, &mut ledger.connection().await?).await?);
    if let Some(name) =
        known.get(&marks.as_heir).or(known.get(&marks.own[0])).filter(|_| !known.contains_key(&unclaimed))
    {
        return Ok(name.clone());
    }
    let mut transaction = ledger.transaction(NO_TENANT).await?;
    let known = names(ledger, &mut transaction).await?;
    let inherited = known.get(&unclaimed);
    let found = inherited.or_else(|| [&marks.as_heir].into_iter().chain(&marks.own).find_map(|mark| known.get(mark)));
    // The first instance has no name, and so owns what was stored before instances were told apart.
    let unused = ["", &marks.earlier_name].into_iter().find(|name| known.values().all(|used| used != name));
    let name = found.map(String::as_str).or(unused).unwrap_or(&marks.own[0][..16]);

    let delete = "DELETE FROM mcp_instances WHERE server = $1 AND mark = $2";
    transaction.execute(delete, bind![&ledger.server, &unclaimed]).await?;
    for mark in marks.own.iter().chain(inherited.map(|_| &marks.as_heir)) {
        let insert = "INSERT INTO mcp_instances VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        transaction.execute(insert, bind![&ledger.server, mark, name]).await?;
    }
    transaction.commit().await.map(|()| name.to_owned())
}

async fn names(ledger: &Ledger, db: &mut DbConnection) -> Result<HashMap<String, String>> {
    let sql = "SELECT mark, name FROM mcp_instances WHERE server = $1";
    Ok(db
        .all(sql, bind![&ledger.server], |row| Ok((row.text("mark")?, row.text("name")?)))
        .await?
        .into_iter()
        .collect())
}
