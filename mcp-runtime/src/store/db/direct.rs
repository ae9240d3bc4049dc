//! Look-ups by key in a SQLite file, on the calling thread.
//!
//! sqlx runs each SQLite connection on a thread of its own, and waking that thread costs ten times what such a look-up
//! does. Each look-up is a transaction of its own, so it sees all that any process has committed.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use rusqlite::{Connection, OpenFlags, config::DbConfig, types::Value};

use super::{Bind, Result, Row, Sql, failure};
use crate::base::lock;

/// As for an idle connection in sqlx's pool. A file that was replaced is then opened anew.
const LIFETIME: Duration = Duration::from_secs(10 * 60);

pub(super) struct Direct {
    path: String,
    kept: Mutex<Option<(Connection, Instant)>>,
}

struct Columns(Vec<(String, Value)>);

impl Direct {
    pub fn new(path: String) -> Self {
        Self { path, kept: Mutex::default() }
    }

    /// It never waits for a lock on the file. `None` if it has no answer at once, for whatever reason.
    pub fn fetch(&self, sql: Sql, values: &[Bind<'_>]) -> Option<Vec<Box<dyn Row>>> {
        let mut place = lock(&self.kept);
        let kept = place.take().filter(|(_, opened)| opened.elapsed() < LIFETIME).or_else(|| self.open().ok())?;
        let rows = rows(&kept.0, sql, values).ok()?;
        *place = Some(kept);
        Some(rows)
    }

    /// Not read-only, since the last connection to close must be able to empty the write-ahead log.
    fn open(&self) -> rusqlite::Result<(Connection, Instant)> {
        let connection = Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // Otherwise SQLite plans a statement again for each new value.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.busy_timeout(Duration::ZERO).map(|()| (connection, Instant::now()))
    }
}

fn rows(connection: &Connection, sql: Sql, values: &[Bind<'_>]) -> rusqlite::Result<Vec<Box<dyn Row>>> {
    let mut statement = connection.prepare_cached(sql)?;
    for (number, value) in (1..).zip(values) {
        // SQLite numbers `$2` and `$1` in the order in which they stand.
        let Some(index) = statement.parameter_index(&format!("${number}"))? else { continue };
        match value {
            Bind::Text(text) => statement.raw_bind_parameter(index, text)?,
            Bind::Integer(integer) => statement.raw_bind_parameter(index, integer)?,
        }
    }
    let read = |row: &rusqlite::Row<'_>| {
        let column = |(index, name): (usize, &str)| Ok((name.to_owned(), row.get(index)?));
        let columns: rusqlite::Result<_> = (0..).zip(row.as_ref().column_names()).map(column).collect();
        Ok(Box::new(Columns(columns?)) as _)
    };
    statement.raw_query().mapped(read).collect()
}

impl Columns {
    fn get(&self, column: &str) -> Option<&Value> {
        self.0.iter().find(|(name, _)| name == column).map(|(_, value)| value)
    }
}

impl Row for Columns {
    fn optional_text(&self, column: &str) -> Result<Option<String>> {
        match self.get(column) {
            Some(Value::Text(text)) => Ok(Some(text.clone())),
            Some(Value::Null) => Ok(None),
            _ => Err(failure(format!("`{column}` is damaged"))),
        }
    }

    fn integer(&self, column: &str) -> Result<i64> {
        match self.get(column) {
            Some(Value::Integer(integer)) => Ok(*integer),
            _ => Err(failure(format!("`{column}` is damaged"))),
        }
    }
}
