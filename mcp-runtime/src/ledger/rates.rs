//! Rate limits that replicas share.

use super::{
    MINUTE, Session,
    session::{bind, failure},
};
use crate::Result;

/// Counts a call. Returns how many its minute has had, and when that ends.
pub(crate) async fn count(session: &mut Session, connection: &str, bucket: &str, now: i64) -> Result<(i64, i64)> {
    let sql = "INSERT INTO mcp_rates AS old VALUES ($1, $2, 1, $4) ON CONFLICT (connection, bucket) DO UPDATE SET
            calls = CASE WHEN old.ends > $3 THEN old.calls + 1 ELSE 1 END,
            ends = CASE WHEN old.ends > $3 THEN old.ends ELSE $4 END
        RETURNING calls, ends";
    let values = bind![connection, bucket, now, now + MINUTE];
    let counted = session.first(sql, values, |row| Ok((row.integer("calls")?, row.integer("ends")?))).await?;
    counted.ok_or_else(|| failure("a call was not counted"))
}

pub(super) async fn purge(session: &mut Session, now: i64) -> Result<()> {
    session.execute("DELETE FROM mcp_rates WHERE ends <= $1", bind![now]).await.map(drop)
}
