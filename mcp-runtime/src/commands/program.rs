//! A whole program, for a server with no commands of its own.

use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser};
use tokio::runtime::{Handle, Runtime};

use super::{Action, Command, Serve, serve::block_on};
use crate::{
    base::{ServerError, stderr::say},
    serve::Builder,
};

/// An MCP server. With no command it serves stdio.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Whole {
    #[command(flatten)]
    program: Program,
}

#[derive(Args)]
#[allow(missing_docs, reason = "a doc comment would become the help of whatever flattens it")]
pub struct Program {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    serve: Serve,
}

impl Program {
    /// Runs on an async runtime of its own.
    pub fn main(self, builder: Builder) -> Result<(), ServerError> {
        match self.into_action() {
            Action::Serve(serve) => serve.main(builder),
            action => block_on(Runtime::new(), Command::Runtime(action).run(builder)),
        }
    }

    /// Whether it serves tools, and is not an operator's command.
    pub fn is_serve(&self) -> bool {
        matches!(self.action, None | Some(Action::Serve(_)))
    }

    fn into_action(self) -> Action {
        self.action.unwrap_or(Action::Serve(self.serve.into()))
    }
}

impl Builder {
    /// A whole program: serves stdio, or runs the operator's command on the command line. It makes
    /// its own async runtime; inside one, use [`run`](Self::run).
    pub fn main(self) -> ExitCode {
        if Handle::try_current().is_ok() {
            let reason = "inside an async runtime, call `.run().await` in place of `.main()`";
            return exit_code(Err(ServerError(reason.to_owned())));
        }
        exit_code(parse(&self).and_then(|program| program.main(self)))
    }

    /// [`main`](Self::main) for an `async fn main`, such as one that opens a database first.
    pub async fn run(self) -> ExitCode {
        exit_code(async { Command::Runtime(parse(&self)?.into_action()).run(self).await }.await)
    }
}

fn parse(builder: &Builder) -> Result<Program, ServerError> {
    let manifest = builder.manifest()?;
    let matches = Whole::command().name(manifest.name.clone()).version(manifest.version.clone()).get_matches();
    Ok(Whole::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).program)
}

fn exit_code(outcome: Result<(), ServerError>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    say(&format!("error: {error}"));
    ExitCode::from(2)
}
