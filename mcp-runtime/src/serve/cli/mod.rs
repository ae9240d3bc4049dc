//! The command line of a generated server.

#[cfg(feature = "http")]
mod http_flags;
mod program;
mod serve;

use std::{io::Write, path::PathBuf};

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;
pub use serve::Serve;

use super::{
    Builder,
    operator::{NewToken, Operator},
};
use crate::{
    Effect,
    base::ServerError,
    store::{Connection, Limits},
};

/// `serve`, `token`, `switch`, `pending` and `audit`. Put it in a subcommand enum of your own with
/// `#[command(flatten)]`.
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
    /// Make, list, limit and revoke tokens
    Token(WithLedger<Token>),
    /// The kill switch
    Switch(WithLedger<Switch>),
    /// List, approve and reject previewed actions
    Pending(WithLedger<Pending>),
    /// Print the audit log as JSON, newest first
    Audit {
        #[command(flatten)]
        ledger: LedgerFile,
        #[command(flatten)]
        only: Tenant,
        /// The most entries to print [default: all]
        #[arg(long)]
        limit: Option<u32>,
    },
}

#[derive(Debug, Args)]
pub struct LedgerFile {
    /// The ledger of a server without shared storage: a file or a PostgreSQL URL [default: in the user's data folder]
    #[arg(long, env = "MCP_LEDGER", value_name = "PLACE", global = true, hide_env_values = true)]
    ledger: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct WithLedger<S: Subcommand> {
    #[command(flatten)]
    ledger: LedgerFile,
    #[command(subcommand)]
    command: S,
}

#[derive(Debug, Args)]
pub struct Tenant {
    /// Only this tenant
    #[arg(long)]
    tenant: Option<String>,
}

#[derive(Debug, Subcommand)]
pub enum Token {
    /// Print a new token, which is never shown again
    Create {
        /// The one tenant that it reaches
        #[arg(long)]
        tenant: String,
        /// Whose it is
        #[arg(long)]
        person: String,
        /// What it is for
        #[arg(long)]
        label: Option<String>,
        /// Only these permissions [default: all that the person has]
        #[arg(long, value_delimiter = ',')]
        permissions: Option<Vec<String>>,
        #[command(flatten)]
        limits: LimitFlags,
    },
    /// Print the connections as JSON
    List(Tenant),
    /// Replace a connection's toolsets and effect classes
    Limit {
        /// The connection's id
        connection: String,
        #[command(flatten)]
        limits: LimitFlags,
    },
    /// Kill a token for good
    Revoke {
        /// The connection's id, or the token
        connection: String,
    },
}

#[derive(Debug, Args)]
pub struct LimitFlags {
    /// Only these toolsets; a tool that names none is in `default` [default: all]
    #[arg(long, value_delimiter = ',')]
    toolsets: Option<Vec<String>>,
    /// Only these effect classes [default: all]
    #[arg(long, value_delimiter = ',')]
    effects: Option<Vec<Effect>>,
}

#[derive(Debug, Subcommand)]
pub enum Switch {
    /// Refuse every call, from the next one on
    Off(Turn),
    /// Take calls again
    On(Turn),
    /// Print what is switched off, as JSON
    Status,
}

#[derive(Debug, Args)]
pub struct Turn {
    #[command(flatten)]
    only: Tenant,
    /// For the audit log
    #[arg(long)]
    reason: Option<String>,
}

#[derive(Debug, Subcommand)]
pub enum Pending {
    /// Print the previews that can still be confirmed, as JSON
    List(Tenant),
    /// Say yes to one preview
    Approve {
        /// The action's id
        action: String,
    },
    /// Say no; the same call then needs a yes
    Reject {
        /// The action's id
        action: String,
    },
}

impl Command {
    /// Starts the server and does what was asked. `serve` logs to stderr, unless the program has
    /// set a `tracing` subscriber of its own.
    pub async fn run(self, builder: Builder) -> Result<(), ServerError> {
        let Self::Runtime(action) = self;
        match action {
            Action::Serve(serve) => serve.run(builder).await,
            Action::Token(token) => token.command.run(token.ledger.apply(builder).start().await?.operator()).await,
            Action::Switch(switch) => switch.command.run(switch.ledger.apply(builder).start().await?.operator()).await,
            Action::Pending(pending) => {
                pending.command.run(pending.ledger.apply(builder).start().await?.operator()).await
            }
            Action::Audit { ledger, only, limit } => {
                let server = ledger.apply(builder).start().await?;
                print_json(server.operator().audit(only.tenant.as_deref(), limit.unwrap_or(u32::MAX)).await?)
            }
        }
    }
}

impl LedgerFile {
    fn apply(self, builder: Builder) -> Builder {
        self.ledger.into_iter().fold(builder, Builder::ledger)
    }
}

impl Token {
    async fn run(self, operator: Operator<'_>) -> Result<(), ServerError> {
        let limited = |flags: LimitFlags| Limits { toolsets: flags.toolsets, effects: flags.effects };
        match self {
            Self::Create { tenant, person, label, permissions, limits } => {
                let new = NewToken { tenant, person, label, permissions, limits: limited(limits) };
                let issued = operator.create_token(new).await?;
                let Connection { id, permissions, .. } = &issued.connection;
                eprintln!(
                    "Made the connection {id}, with the permissions {permissions:?}. Its token is shown only now:"
                );
                print(&issued.token)
            }
            Self::List(only) => print_json(operator.connections(only.tenant.as_deref()).await?),
            Self::Limit { connection, limits } => operator.limit(&connection, limited(limits)).await,
            Self::Revoke { connection } => operator.revoke(&connection).await,
        }
    }
}

impl Switch {
    async fn run(self, operator: Operator<'_>) -> Result<(), ServerError> {
        match self {
            Self::Off(Turn { only: Tenant { tenant }, reason }) => {
                operator.switch_off(tenant.as_deref(), reason.as_deref()).await?;
                if let Some(tenant) = tenant
                    && operator.connections(Some(&tenant)).await?.is_empty()
                {
                    eprintln!("No token was ever made for {tenant:?}, so check its spelling.");
                }
                say_what_is_off(operator).await
            }
            Self::On(Turn { only: Tenant { tenant }, reason }) => {
                operator.switch_on(tenant.as_deref(), reason.as_deref()).await?;
                say_what_is_off(operator).await
            }
            Self::Status => {
                let off = operator.switched_off().await?;
                let tenants: Vec<_> = off.iter().flatten().collect();
                print_json(json!({"server_off": off.contains(&None), "tenants_off": tenants}))
            }
        }
    }
}

async fn say_what_is_off(operator: Operator<'_>) -> Result<(), ServerError> {
    let name = |tenant: Option<String>| tenant.map_or("the whole server".to_owned(), |tenant| format!("{tenant:?}"));
    let off: Vec<_> = operator.switched_off().await?.into_iter().map(name).collect();
    eprintln!("Switched off now: {}.", if off.is_empty() { "nothing".to_owned() } else { off.join(", ") });
    Ok(())
}

impl Pending {
    async fn run(self, operator: Operator<'_>) -> Result<(), ServerError> {
        match self {
            Self::List(only) => print_json(operator.pending(only.tenant.as_deref()).await?),
            Self::Approve { action } => operator.approve(&action).await,
            Self::Reject { action } => operator.reject(&action).await,
        }
    }
}

fn print_json(value: impl Serialize) -> Result<(), ServerError> {
    print(&format!("{:#}", json!(value)))
}

fn print(text: &str) -> Result<(), ServerError> {
    writeln!(std::io::stdout(), "{text}").map_err(|error| ServerError(format!("cannot write to stdout: {error}")))
}
