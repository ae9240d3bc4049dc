//! All that SQLite and PostgreSQL spell differently.

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

impl Dialect {
    pub(super) fn begin_reading(self) -> &'static str {
        match self {
            Self::Sqlite => "BEGIN",
            Self::Postgres => "BEGIN ISOLATION LEVEL REPEATABLE READ",
        }
    }

    pub(super) fn begin_writing(self) -> &'static str {
        match self {
            // A plain BEGIN fails, rather than waits, when it meets another writer later.
            Self::Sqlite => "BEGIN IMMEDIATE",
            // At a stricter level it would not see what was committed while it waited for its lock.
            Self::Postgres => "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '10s'",
        }
    }

    /// Locks the scope `$1` until the transaction ends. `None` where one writer locks the whole database.
    pub(super) fn lock_scope(self) -> Option<&'static str> {
        let lock = "SELECT pg_advisory_xact_lock(hashtextextended(concat('mcp ', current_schema(), ' ', $1), 0))";
        (self == Self::Postgres).then_some(lock)
    }

    pub(super) fn find_ledger(self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT 1 FROM sqlite_master WHERE name = 'mcp_ledger'",
            Self::Postgres => {
                "SELECT 1 FROM pg_tables WHERE tablename = 'mcp_ledger' AND schemaname = current_schema()"
            }
        }
    }

    /// Migrations are written for SQLite, in which an integer key counts up by itself.
    pub(super) fn migration(self, script: &str) -> String {
        match self {
            Self::Sqlite => script.to_owned(),
            Self::Postgres => script.replace("INTEGER PRIMARY KEY", "BIGSERIAL PRIMARY KEY"),
        }
    }
}
