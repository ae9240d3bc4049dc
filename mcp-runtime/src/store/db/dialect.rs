//! All that SQLite and PostgreSQL spell differently.

use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub begin_reading: &'static str,
    /// Also locks a scope until the transaction ends, or until its holder has been stuck for the given time, as a frozen or
    /// cut-off process would be. On SQLite, one writer locks the whole database.
    pub begin_writing: fn(&str, Duration) -> String,
    pub find_ledger: &'static str,
    /// A key that counts up by itself. Migrations spell it as SQLite does.
    pub serial_key: &'static str,
    /// Whether servers on several machines can use the database.
    pub is_remote: bool,
}

pub const SQLITE: Dialect = Dialect {
    begin_reading: "BEGIN",
    // A plain BEGIN fails, rather than waits, when it meets another writer later.
    begin_writing: |_, _| "BEGIN IMMEDIATE".to_owned(),
    find_ledger: "SELECT 1 FROM sqlite_master WHERE name = 'mcp_ledger'",
    serial_key: "INTEGER PRIMARY KEY",
    is_remote: false,
};

#[cfg(feature = "sqlite")]
pub const POSTGRES: Dialect = Dialect {
    begin_reading: "BEGIN ISOLATION LEVEL REPEATABLE READ",
    begin_writing: |scope, longest| {
        // Statements that are sent together take no parameters, and digits need no quoting.
        let scope: String = scope.bytes().map(|byte| format!("{byte:02x}")).collect();
        let longest = longest.as_millis().min(i32::MAX as u128);
        // At a stricter level it would not see what was committed while it waited for its lock.
        format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED;
            SET LOCAL lock_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = {longest};
            SELECT pg_advisory_xact_lock(hashtextextended(concat('mcp ', current_schema(), ' {scope}'), 0));
            SET LOCAL statement_timeout = {longest}"
        )
    },
    find_ledger: "SELECT 1 FROM pg_tables WHERE tablename = 'mcp_ledger' AND schemaname = current_schema()",
    serial_key: "BIGSERIAL PRIMARY KEY",
    is_remote: true,
};

/// Two statements that change rows, as one that takes one round trip. Neither may depend on what the other changes.
macro_rules! together {
    ($dialect:expr, $first:expr, $second:expr) => {
        if $dialect.is_remote {
            concat!("WITH first AS (", $first, ") ", $second)
        } else {
            concat!($first, "; ", $second)
        }
    };
}
pub(in crate::store) use together;
