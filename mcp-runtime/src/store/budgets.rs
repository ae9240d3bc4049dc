//! What each tenant's routine calls have cost.

use mcp_contract::routine::Cost;
use serde::{Deserialize, Serialize};

use super::{
    db::{DbConnection, Result, bind},
    ledger::Ledger,
};

/// What a routine call would take of its tool's budget.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spending {
    pub tool: String,
    /// A hash of the rule that the call fits.
    pub rule: String,
    pub per_ms: i64,
    pub costs: Vec<Cost>,
}

/// Why the budget has no room for it now. Only [`spend`] is safe from a race.
pub async fn excess(ledger: &Ledger, tenant: &str, spending: &Spending) -> Result<Option<String>> {
    excess_in(&mut ledger.connection().await?, ledger, tenant, spending).await
}

async fn excess_in(db: &mut DbConnection, ledger: &Ledger, tenant: &str, of: &Spending) -> Result<Option<String>> {
    let sql = "SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) AS spent FROM mcp_spending
        WHERE server = $1 AND tenant = $2 AND tool = $3 AND measure = $4 AND at > $5";
    for Cost { measure, amount, limit, excess } in &of.costs {
        let values = bind![&ledger.server, tenant, &of.tool, measure, ledger.clock.millis() - of.per_ms];
        let spent = db.first(sql, values, |row| row.integer("spent")).await?.unwrap_or_default();
        if spent.checked_add(*amount).is_none_or(|total| total > *limit) {
            return Ok(Some(excess.clone()));
        }
    }
    Ok(None)
}

/// False if there is no room. `db` must hold the tenant's lock.
pub(super) async fn spend(
    db: &mut DbConnection,
    ledger: &Ledger,
    tenant: &str,
    operation: &str,
    of: &Spending,
) -> Result<bool> {
    if excess_in(db, ledger, tenant, of).await?.is_some() {
        return Ok(false);
    }
    let sql = "INSERT INTO mcp_spending (operation, measure, server, tenant, tool, amount, at) VALUES ($1, $2, $3, $4, $5, $6, $7)";
    for Cost { measure, amount, .. } in &of.costs {
        let values = bind![operation, measure, &ledger.server, tenant, &of.tool, *amount, ledger.clock.millis()];
        db.execute(sql, values).await?;
    }
    Ok(true)
}

/// As if earlier calls had cost this much.
#[cfg(feature = "testing")]
pub async fn use_up(ledger: &Ledger, tenant: &str, spending: &Spending) -> Result<()> {
    let mut transaction = ledger.transaction(tenant).await?;
    spend(&mut transaction, ledger, tenant, &ledger.clock.operation_id(), spending).await?;
    transaction.commit().await
}
