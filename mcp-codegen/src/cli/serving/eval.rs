//! `eval`.

use std::{path::PathBuf, time::Duration};

use clap::Args;

use super::target;
use crate::{
    Failure,
    cli::{Folders, Report, progress::Progress, with_server},
    dev::eval::{self, Model, Score, Stop, cases},
    emit,
    project::disk,
};

#[derive(Args)]
pub struct Eval {
    /// The server [default: the only one]
    name: Option<String>,
    /// The base of an OpenAI-compatible API, such as http://127.0.0.1:8080/v1. Its key is read from MCP_EVAL_KEY
    #[arg(long)]
    url: String,
    /// The model's name there
    #[arg(long)]
    model: String,
    /// A file of cases [default: each tool's `requests`]
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Exit 1 if a smaller share of the cases passes, such as 0.9
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = share)]
    threshold: f64,
    /// The most requests to the model, retries included
    #[arg(long, value_name = "N", default_value = "200")]
    max_calls: usize,
    /// How long one answer of the model's may take
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// For a model that cannot call tools: list them in its prompt, and ask for JSON
    #[arg(long)]
    prompted: bool,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("give a number from 0 to 1")
}

impl Eval {
    pub(in crate::cli) fn run(self, folders: &Folders) -> Result<Report, Failure> {
        with_server(folders, self.name.as_deref(), |server| {
            let searching = mcp_contract::search::contracts().into_iter().take(usize::from(server.search));
            let known = emit::typed_contracts(server).map(|(_, contract)| contract).chain(searching);
            let known: Vec<_> = known.filter(|contract| contract.kind() == mcp_contract::Kind::Tool).collect();
            let cases = match &self.cases {
                Some(path) => {
                    cases::read(&disk::read_text(path)?, &known).map_err(|reason| disk::failed("read", path, reason))?
                }
                None => cases::of_requests(server),
            };
            if cases.is_empty() {
                return Err(Failure("there is nothing to ask; give some tools `requests`, or pass --cases".to_owned()));
            }
            let timeout = Duration::from_secs(self.timeout.into());
            let key = std::env::var("MCP_EVAL_KEY").ok().filter(|key| !key.is_empty());
            let (url, name, usage) = (self.url.clone(), self.model.clone(), Default::default());
            let mut model =
                Model { url, name, key, timeout, max_calls: self.max_calls, is_prompted: self.prompted, usage };
            let (progress, mut outcomes) = (Progress::default(), Vec::new());
            for case in &cases {
                progress.bar(outcomes.len(), cases.len());
                // Each case has a mock of its own, so that no write is a replay of an earlier case's.
                let mut mock = target::mock(folders, server, timeout)?;
                let tools = mock.tools(|_| {}).map_err(Failure)?;
                match eval::run(case, &mut model, &mut mock, &tools, &known) {
                    Ok(outcome) => outcomes.push(outcome),
                    Err(Stop::OutOfCalls) => break,
                    Err(Stop::Failed(reason)) => return Err(Failure(format!("cannot ask the model: {reason}"))),
                }
            }
            let score = Score::of(outcomes, cases.len(), model.usage);
            let report = Report::json(serde_json::json!(score)).commenting(score.markdown());
            let has_failed = score.accuracy < self.threshold || score.not_run > 0;
            Ok(score.lines().iter().fold(report, Report::line).failing(has_failed))
        })
    }
}
