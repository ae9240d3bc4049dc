//! The command line of a generated server.

mod audit;
#[cfg(feature = "console")]
mod console;
mod member;
mod output;
mod pending;
mod program;
mod serve;
#[cfg(feature = "console")]
mod standalone;
mod switch;
mod token;

use clap::{Args, Subcommand};
pub use program::Program;
pub use serve::Serve;

use crate::{
    base::ServerError,
    serve::{Builder, LedgerPlace, Purpose, Server, Settings},
};

/// `serve`, `member`, `token`, `switch`, `pending` and `audit`, and `console` with that feature. Put it in a subcommand enum of
/// your own with `#[command(flatten)]`.
#[derive(Debug, Subcommand)]
pub enum Command {
    #[doc(hidden)]
    #[command(flatten)]
    Runtime(Action),
}

#[derive(Debug, Subcommand)]
pub enum Action {
    /// Serve MCP on stdio or HTTP
    Serve(Box<Serve>),
    /// Say who has which of the spec's roles
    Member(Operation<member::Member>),
    /// Make, list, limit and revoke tokens
    Token(Operation<token::Token>),
    /// The kill switch
    Switch(Operation<switch::Switch>),
    /// List, approve and reject previewed actions
    Pending(Operation<pending::Pending>),
    /// Print the audit log, newest first
    Audit(Box<audit::Audit>),
    /// Open the web console on this machine, or manage its keys
    #[cfg(feature = "console")]
    Console(Box<console::ConsoleCommand>),
}

#[derive(Debug, Args)]
pub struct Operation<S: Subcommand> {
    #[command(flatten)]
    ledger: LedgerPlace,
    #[command(flatten)]
    actor: Actor,
    #[command(subcommand)]
    command: S,
}

#[derive(Debug, Args)]
pub struct Actor {
    /// Your name, for the audit log [default: your user name on this machine]
    #[arg(long = "as", id = "as", env = "MCP_OPERATOR", value_name = "NAME", global = true)]
    name: Option<String>,
}

#[derive(Debug, Args)]
pub struct Tenant {
    /// Only this tenant
    #[arg(long)]
    tenant: Option<String>,
}

#[derive(Debug, Args)]
pub struct List {
    #[command(flatten)]
    only: Tenant,
    #[command(flatten)]
    format: output::Format,
}

impl Command {
    /// Starts the server and does what was asked. `serve` logs to stderr, unless the program has
    /// set a `tracing` subscriber of its own.
    pub async fn run(self, builder: Builder) -> Result<(), ServerError> {
        let Self::Runtime(action) = self;
        match action {
            Action::Serve(serve) => serve.run(builder).await,
            Action::Member(Operation { ledger, actor, command }) => {
                let server = open(builder, ledger, command.purpose()).await?;
                command.run(server.operator().named(&actor.name())).await
            }
            Action::Token(Operation { ledger, actor, command }) => {
                let server = open(builder, ledger, command.purpose()).await?;
                command.run(server.operator().named(&actor.name())).await
            }
            Action::Switch(Operation { ledger, actor, command }) => {
                command.run(open(builder, ledger, Purpose::Operating).await?.operator().named(&actor.name())).await
            }
            Action::Pending(Operation { ledger, actor, command }) => {
                command.run(open(builder, ledger, Purpose::Operating).await?.operator().named(&actor.name())).await
            }
            Action::Audit(audit) => audit.run(builder).await,
            #[cfg(feature = "console")]
            Action::Console(console) => console.run(builder).await,
        }
    }

    /// Whether it is `serve`. For any other command, open the app's database with
    /// `connect_existing`, so that a misspelt path is an error.
    pub fn is_serve(&self) -> bool {
        matches!(self, Self::Runtime(Action::Serve(_)))
    }
}

impl Actor {
    /// Under `sudo`, the person is whoever called it. In a container there may be only a number.
    fn name(self) -> String {
        let of_the_machine = ["SUDO_USER", "USER", "USERNAME"].map(|variable| std::env::var(variable).ok());
        let name = [self.name].into_iter().chain(of_the_machine).flatten().find(|name| !name.trim().is_empty());
        #[cfg(unix)]
        let name = name.or_else(|| Some(format!("uid {}", rustix::process::getuid().as_raw())));
        name.unwrap_or_default()
    }
}

async fn open(builder: Builder, place: LedgerPlace, purpose: Purpose) -> Result<Server, ServerError> {
    builder.overridden(Settings { place, ..Settings::default() }).open(purpose).await
}
