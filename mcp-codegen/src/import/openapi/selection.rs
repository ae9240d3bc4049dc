//! Which operations are wanted.

use std::collections::BTreeMap;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::operation::Operation;
use crate::compile::{layers::machine::is_same_operation, text};

const IDS_LISTED: usize = 12;

#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[command(next_help_heading = "Operations")]
pub struct Selection {
    /// The operations with these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    tag: Vec<String>,
    /// The operations with these ids, or the tools of an MCP server with these names
    #[arg(long, alias = "id", value_name = "IDS", value_delimiter = ',')]
    operation: Vec<String>,
    /// Every operation, though that seldom makes a good server
    #[arg(long, conflicts_with_all = ["tag", "operation"])]
    all: bool,
    /// Tags, ids and calls that an earlier import took, and that the API may no longer have.
    #[arg(skip)]
    #[serde(skip)]
    earlier: Option<(Box<Selection>, Vec<String>)>,
}

impl Selection {
    pub fn everything() -> Self {
        Self { all: true, ..Self::default() }
    }

    fn picks_some(&self) -> bool {
        !self.tag.is_empty() || !self.operation.is_empty()
    }

    fn is_all(&self) -> bool {
        self.all || self.earlier.as_ref().is_some_and(|(earlier, _)| earlier.all)
    }

    /// Adds what was picked before, and the operations with these methods and paths.
    pub fn after(self, earlier: Self, calls: Vec<String>) -> Self {
        Self { earlier: Some((earlier.into(), calls)), ..self }
    }

    /// All that it picks by, for the next import.
    pub fn joined(&self) -> Self {
        let mut joined = self.earlier.as_ref().map(|(earlier, _)| (**earlier).clone()).unwrap_or_default();
        for (all, own) in [(&mut joined.tag, &self.tag), (&mut joined.operation, &self.operation)] {
            all.extend(own.iter().cloned());
            all.sort();
            all.dedup();
        }
        Self { all: self.is_all(), ..joined }
    }

    /// Whether this run's own flags pick it.
    pub(super) fn asks_for(&self, operation: &Operation<'_>) -> bool {
        self.all
            || operation.tags().any(|tag| self.tag.iter().any(|asked| same(asked, tag)))
            || self.operation.iter().any(|asked| same(asked, &operation.id) || same(asked, &operation.name))
    }

    fn takes(&self, operation: &Operation<'_>) -> bool {
        let (call, id) = (operation.call(), &operation.id);
        let is_named = |named: &String| is_same_operation(named, &call) || named == id;
        self.asks_for(operation)
            || self.earlier.as_ref().is_some_and(|(it, calls)| it.takes(operation) || calls.iter().any(is_named))
    }

    /// Those of an MCP server's tools that are picked. A first import without flags takes them all.
    pub fn of_tools<'a>(&self, mut names: Vec<&'a str>) -> Result<Vec<&'a str>, String> {
        require("tag", &self.tag, &[])?;
        require("tool", &self.operation, &names)?;
        let takes_all = self.all || !self.picks_some() && self.earlier.is_none();
        names.retain(|name| takes_all || self.operation.iter().any(|asked| same(asked, name)));
        Ok(names)
    }

    pub(super) fn pick<'a>(&self, mut operations: Vec<Operation<'a>>) -> Result<Vec<Operation<'a>>, String> {
        let mut by_tag = BTreeMap::<_, Vec<_>>::new();
        for operation in &operations {
            let tags = operation.tags().chain(operation.tags().next().is_none().then_some("(no tag)"));
            tags.for_each(|tag| by_tag.entry(tag).or_default().push(operation.id.as_str()));
        }
        if !self.all && !self.picks_some() && self.earlier.is_none() {
            let group = |(tag, ids): (&&str, &Vec<&str>)| {
                let more = if ids.len() > IDS_LISTED { ", …" } else { "" };
                format!("{tag} ({}{more})", ids[..ids.len().min(IDS_LISTED)].join(", "))
            };
            let groups = by_tag.iter().map(group).collect::<Vec<_>>().join("; ");
            return Err(format!(
                "pick what a model needs with --tag or --operation, or take --all. Its tags and operations: {groups}"
            ));
        }
        let ids: Vec<_> =
            operations.iter().flat_map(|operation| [operation.name.as_str(), operation.id.as_str()]).collect();
        require("tag", &self.tag, &Vec::from_iter(by_tag.into_keys()))?;
        require("operation", &self.operation, &ids)?;
        operations.retain(|operation| self.takes(operation));
        if operations.is_empty() {
            Err("it has none of the operations that were picked".to_owned())
        } else {
            Ok(operations)
        }
    }
}

fn same(asked: &str, known: &str) -> bool {
    asked.trim().eq_ignore_ascii_case(known)
}

fn require(what: &str, asked: &[String], known: &[&str]) -> Result<(), String> {
    let Some(unknown) = asked.iter().find(|asked| !known.iter().any(|known| same(asked, known))) else { return Ok(()) };
    let nearest = text::nearest(unknown, known.iter().copied()).map(|name| format!("; did you mean `{name}`?"));
    Err(format!("it has no {what} `{unknown}`{}", nearest.unwrap_or_default()))
}
