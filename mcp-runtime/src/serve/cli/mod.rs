//! The command line of a generated server.

mod program;
mod serve;

use std::io::Write;

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;
pub use serve::Serve;

use super::{
    Builder, Server,
    builder::Purpose,
    operator::{NewToken, Operator},
    settings::{LedgerPlace, Settings},
};
use crate::{
    Effect,
    base::{ServerError, stderr::say},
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
        ledger: LedgerPlace,
        #[command(flatten)]
        only: Tenant,
        /// The most entries to print [default: all]
        #[arg(long)]
        limit: Option<u32>,
    },
}

#[derive(Debug, Args)]
pub struct WithLedger<S: Subcommand> {
    #[command(flatten)]
    ledger: LedgerPlace,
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
    /// Whether a connection's client is asked to approve actions; turn it off for one that nobody attends
    Asking {
        #[arg(value_parser = ["on", "off"])]
        state: String,
        /// The connection's id, as `token list` or `audit` shows it
        connection: String,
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
            Action::Token(WithLedger { ledger, command }) => {
                let purpose =
                    if matches!(command, Token::Create { .. }) { Purpose::Issuing } else { Purpose::Operating };
                command.run(open(builder, ledger, purpose).await?.operator()).await
            }
            Action::Switch(WithLedger { ledger, command }) => {
                command.run(open(builder, ledger, Purpose::Operating).await?.operator()).await
            }
            Action::Pending(WithLedger { ledger, command }) => {
                command.run(open(builder, ledger, Purpose::Operating).await?.operator()).await
            }
            Action::Audit { ledger, only, limit } => {
                let server = open(builder, ledger, Purpose::Operating).await?;
                print_audit(&server, only.tenant.as_deref(), limit.map_or(i64::MAX, i64::from)).await
            }
        }
    }

    /// Whether it is `serve`. For any other command, open the app's database with
    /// `connect_existing`, so that a misspelt path is an error.
    pub fn is_serve(&self) -> bool {
        matches!(self, Self::Runtime(Action::Serve(_)))
    }
}

async fn open(builder: Builder, place: LedgerPlace, purpose: Purpose) -> Result<Server, ServerError> {
    builder.overridden(Settings { place, ..Settings::default() }).open(purpose).await
}

/// Prints one JSON array, a page of entries at a time, so that a log of any length takes little memory.
async fn print_audit(server: &Server, tenant: Option<&str>, mut limit: i64) -> Result<(), ServerError> {
    const PAGE: i64 = 1000;
    let (operator, mut before, mut separator) = (server.operator(), i64::MAX, "[");
    loop {
        let (page, mut text) = (operator.audit_page(tenant, before, limit.min(PAGE)).await?, String::new());
        for (sequence, entry) in &page {
            let lines = serde_json::to_string_pretty(entry).unwrap_or_default().replace('\n', "\n  ");
            text += &format!("{separator}\n  {lines}");
            (before, limit, separator) = (*sequence, limit - 1, ",");
        }
        if page.len() < PAGE as usize {
            return print(&format!("{text}{}", if separator == "[" { "[]" } else { "\n]" }));
        }
        write_out(&text)?;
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
                say(&format!(
                    "Made the connection {id}, with the permissions {permissions:?}. Its token is shown only now:"
                ));
                print(&issued.token)
            }
            Self::List(only) => print_json(operator.connections(only.tenant.as_deref()).await?),
            Self::Limit { connection, limits } => operator.limit(&connection, limited(limits)).await,
            Self::Asking { state, connection } if state == "off" => operator.stop_asking(&connection).await,
            Self::Asking { connection, .. } => operator.resume_asking(&connection).await,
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
                    say(&format!("No token was ever made for {tenant:?}, so check its spelling."));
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
    say(&format!("Switched off now: {}.", if off.is_empty() { "nothing".to_owned() } else { off.join(", ") }));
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
    write_out(&format!("{text}\n"))
}

fn write_out(text: &str) -> Result<(), ServerError> {
    let written = std::io::stdout().write_all(text.as_bytes());
    written.map_err(|error| ServerError(format!("cannot write to stdout: {error}")))
}
