//! Rate limits that replicas share.

use mcp_contract::Bucket;

use super::{
    db::{Result, bind, failure},
    ledger::Ledger,
};
use crate::base::MINUTE;

impl Ledger {
    /// Whether servers on several machines can use it.
    pub fn serves_replicas(&self) -> bool {
        self.database.dialect().is_remote
    }

    /// Counts a call. Returns how many calls its minute has had, and the milliseconds until that minute ends.
    pub async fn count_call(&self, connection: &str, bucket: Bucket) -> Result<(i64, u64)> {
        let sql = "INSERT INTO mcp_rates AS old VALUES ($1, $2, 1, $4) ON CONFLICT (connection, bucket) DO UPDATE SET
                calls = CASE WHEN old.ends > $3 THEN old.calls + 1 ELSE 1 END,
                ends = CASE WHEN old.ends > $3 THEN old.ends ELSE $4 END
            RETURNING calls, ends";
        let (bucket, now) = (format!("{bucket:?}"), self.clock.millis());
        let values = bind![connection, &bucket, now, now + MINUTE];
        let counted = self.first(sql, values, |row| Ok((row.integer("calls")?, row.integer("ends")?))).await?;
        counted.map(|(calls, ends)| (calls, ends.abs_diff(now))).ok_or_else(|| failure("a call was not counted"))
    }
}
