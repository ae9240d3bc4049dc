//! `list` and `call`.

use clap::Args;
use serde_json::{Value, json};

use super::target::Target;
use crate::{
    Failure,
    cli::{Folders, Report},
    dev::live::shown,
};

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Call {
    tool: String,
    /// A value is text where the tool takes text, and otherwise JSON
    #[arg(value_name = "KEY=VALUE", value_parser = pair)]
    arguments: Vec<(String, String)>,
    /// Say yes to a preview without being asked
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    target: Target,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("write an argument as KEY=VALUE")
}

impl List {
    pub(in crate::cli) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        self.target.with(folders, |mut session| {
            let tools = session.tools(|_| {})?;
            Ok(tools.iter().flat_map(shown::tool).fold(Report::json(json!({"tools": tools})), Report::line))
        })
    }
}

impl Call {
    pub(in crate::cli) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        self.target.with(folders, |mut session| {
            if self.target.is_mock() {
                eprintln!("note: a mock answers, and nothing real runs; to call a server, add `-- COMMAND` or `--url`");
            }
            let schema = session.input_schema(&self.tool)?;
            let value = |(key, text): &(String, String)| {
                let argument = &schema["properties"][key];
                let is_json_null = ["null", "\"null\""].contains(&text.as_str()) && shown::takes_null(argument);
                let is_text = shown::kinds(argument) == ["string"] && !is_json_null;
                (key.clone(), serde_json::from_str(text).ok().filter(|_| !is_text).unwrap_or_else(|| json!(text)))
            };
            let arguments: Value = self.arguments.iter().map(value).collect();
            let mut result = session.request("tools/call", json!({"name": self.tool, "arguments": arguments}))?;
            let preview = &result["structuredContent"];
            if preview["status"] == "PREVIEW" && preview["next_step"]["tool"] == mcp_contract::CONFIRM_ACTION {
                shown::preview(preview).iter().for_each(|line| eprintln!("{line}"));
                if !self.yes && !agrees() {
                    return Ok(Report::json(result).line("Nothing was done.").failing(true));
                }
                result = session.confirm(preview)?;
            }
            let (lines, has_failed) = (shown::result(&result), result["isError"] == true);
            Ok(lines.iter().fold(Report::json(result), Report::line).failing(has_failed))
        })
    }
}

/// Anything but a yes is a no, and so is the end of the input.
fn agrees() -> bool {
    eprint!("Go ahead? [y/N] ");
    let answer = std::io::stdin().lines().next().and_then(Result::ok);
    answer.is_some_and(|line| ["y", "yes"].contains(&line.trim().to_lowercase().as_str()))
}
