//! Rate limits that replicas share.

use mcp_contract::Bucket;

use super::{
    db::{Result, bind, failure},
    ledger::Ledger,
};
use crate::base::MINUTE;

/// Counts a call. Returns how many calls its minute has had, and the milliseconds until that minute ends.
pub async fn count(ledger: &Ledger, connection: &str, bucket: Bucket) -> Result<(i64, u64)> {
    // The count does not wait for the disk. If the call goes on to commit anything, that takes the count there first.
    let sql = "INSERT INTO mcp_rates AS old SELECT $1, $2, 1, $4 FROM set_config('synchronous_commit', 'off', true)
        ON CONFLICT (connection, bucket) DO UPDATE SET
            calls = CASE WHEN old.ends > $3 THEN old.calls + 1 ELSE 1 END,
            ends = CASE WHEN old.ends > $3 THEN old.ends ELSE $4 END
        RETURNING calls, ends";
    let (bucket, now) = (format!("{bucket:?}"), ledger.clock.millis());
    let values = bind![connection, &bucket, now, now + MINUTE];
    let counted = ledger.first(sql, values, |row| Ok((row.integer("calls")?, row.integer("ends")?))).await?;
    counted.map(|(calls, ends)| (calls, ends.abs_diff(now))).ok_or_else(|| failure("a call was not counted"))
}
