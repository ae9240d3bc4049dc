//! The booking example's contract tests, on a copy of it in which the fault named by `PLANTED` is live.

use sqlx::{AnyConnection, AssertSqlSafe, any::AnyRow};

include!(concat!(env!("OUT_DIR"), "/booking.rs"));

fn is_planted(fault: &str) -> bool {
    std::env::var("PLANTED").is_ok_and(|planted| planted == fault)
}

async fn in_any_tenant(db: &mut AnyConnection, table: &str, ids: &[impl AsRef<str>]) -> sqlx::Result<Vec<AnyRow>> {
    let sql = AssertSqlSafe(format!("SELECT * FROM {table} WHERE instr($1, id) > 0"));
    sqlx::query(sql).bind(ids.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" ")).fetch_all(db).await
}
