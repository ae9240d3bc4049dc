//! A table for a terminal, and JSON for a pipe.

use std::io::{IsTerminal, Write};

use clap::Args;
use jiff::{Timestamp, tz::TimeZone};
use mcp_contract::text::visible;
use serde::Serialize;
use serde_json::json;

use crate::base::{ServerError, stderr::say};

#[derive(Debug, Args)]
pub struct Format {
    /// Print JSON to a terminal too
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn is_table(&self) -> bool {
        !self.json && std::io::stdout().is_terminal()
    }

    /// `if_empty` stands in place of a table with no rows.
    pub fn print<T: Serialize, const N: usize>(
        &self,
        items: &[T],
        (headings, if_empty): ([&str; N], &str),
        row: impl Fn(&T) -> [String; N],
    ) -> Result<(), ServerError> {
        if !self.is_table() {
            return print_json(items);
        }
        if items.is_empty() {
            say(if_empty);
            return Ok(());
        }
        let rows = [headings.map(str::to_owned)].into_iter().chain(items.iter().map(row));
        let rows: Vec<_> = rows.map(|row| row.map(|cell| visible(&cell))).collect();
        let widths: [_; N] =
            std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default());
        rows.iter().try_for_each(|row| {
            let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:0$}  ", width.min(60)));
            print(cells.collect::<String>().trim_end())
        })
    }
}

/// In this machine's time zone, to the minute.
pub fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string()
}

pub fn print_json(value: impl Serialize) -> Result<(), ServerError> {
    print(&format!("{:#}", json!(value)))
}

pub fn print(text: &str) -> Result<(), ServerError> {
    write_out(&format!("{text}\n"))
}

pub fn write_out(text: &str) -> Result<(), ServerError> {
    let written = std::io::stdout().write_all(text.as_bytes());
    written.map_err(|error| ServerError(format!("cannot write to stdout: {error}")))
}
