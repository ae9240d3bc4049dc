//! All that SQLite and PostgreSQL spell differently.

#[derive(Clone, Copy)]
pub struct Dialect {
    pub begin_reading: &'static str,
    pub begin_writing: &'static str,
    /// Locks the scope `$1` until the transaction ends, or until its holder has been stuck for `$2` milliseconds, as a
    /// frozen or cut-off process would be. `None` where one writer locks the whole database.
    pub lock_scope: Option<&'static str>,
    pub find_ledger: &'static str,
    /// A key that counts up by itself. Migrations spell it as SQLite does.
    pub serial_key: &'static str,
    /// Whether servers on several machines can use the database.
    pub is_remote: bool,
}

pub const SQLITE: Dialect = Dialect {
    begin_reading: "BEGIN",
    // A plain BEGIN fails, rather than waits, when it meets another writer later.
    begin_writing: "BEGIN IMMEDIATE",
    lock_scope: None,
    find_ledger: "SELECT 1 FROM sqlite_master WHERE name = 'mcp_ledger'",
    serial_key: "INTEGER PRIMARY KEY",
    is_remote: false,
};

#[cfg(feature = "sqlite")]
pub const POSTGRES: Dialect = Dialect {
    begin_reading: "BEGIN ISOLATION LEVEL REPEATABLE READ",
    // At a stricter level it would not see what was committed while it waited for its lock.
    begin_writing: "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '10s'",
    lock_scope: Some(
        "SELECT set_config('idle_in_transaction_session_timeout', $2, true), set_config('statement_timeout', $2, true),
            pg_advisory_xact_lock(hashtextextended(concat('mcp ', current_schema(), ' ', $1), 0))",
    ),
    find_ledger: "SELECT 1 FROM pg_tables WHERE tablename = 'mcp_ledger' AND schemaname = current_schema()",
    serial_key: "BIGSERIAL PRIMARY KEY",
    is_remote: true,
};
