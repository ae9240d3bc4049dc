//! `token`.

use clap::{Args, Subcommand};

use super::{
    List,
    output::{local_time, print},
};
use crate::{
    Effect,
    admin::operator::{NewToken, Operator},
    base::{ServerError, stderr::say},
    serve::Purpose,
    store::{Connection, Limits},
};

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
        /// How long it works [default: for good]
        #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
        days: Option<u32>,
        #[command(flatten)]
        limits: LimitFlags,
    },
    /// Print the connections
    List {
        #[command(flatten)]
        list: List,
        /// Also the OAuth clients and the app's keys that have called
        #[arg(long)]
        all: bool,
    },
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
    /// Refuse a connection's calls for now, whatever its credential
    Pause(Turn),
    /// Take a paused connection's calls again
    Resume(Turn),
    /// Kill a token for good
    Revoke {
        /// The connection's id, or the token
        connection: String,
    },
}

#[derive(Debug, Args)]
pub struct Turn {
    /// The connection's id, as `token list --all` shows it
    connection: String,
    /// For the audit log and the console
    #[arg(long, default_value = "", hide_default_value = true)]
    reason: String,
}

#[derive(Debug, Args)]
pub struct LimitFlags {
    /// Only these toolsets; a tool that names none is in `default` [default: all]
    #[arg(long, value_delimiter = ',')]
    toolsets: Option<Vec<String>>,
    /// Only these effect classes [default: all]
    #[arg(long, value_delimiter = ',')]
    effects: Option<Vec<Effect>>,
    /// List only pinned tools, and let it find the others by search
    #[arg(long)]
    search: bool,
}

impl Token {
    pub(super) fn purpose(&self) -> Purpose {
        if matches!(self, Self::Create { .. }) { Purpose::Issuing } else { Purpose::Operating }
    }

    pub(super) async fn run(self, operator: Operator<'_>) -> Result<(), ServerError> {
        let limited =
            |flags: LimitFlags| Limits { toolsets: flags.toolsets, effects: flags.effects, search: flags.search };
        match self {
            Self::Create { tenant, person, label, permissions, days, limits } => {
                let new = NewToken { tenant, person, label, permissions, days, limits: limited(limits), fixed: None };
                let issued = operator.create_token(new).await?;
                let Connection { id, permissions, .. } = &issued.connection;
                say(&format!(
                    "Made the connection {id}, with the permissions {permissions:?}. Its token is shown only now:"
                ));
                print(&issued.token)
            }
            Self::List { list: List { only, format }, all } => {
                let headings =
                    ["CONNECTION", "TENANT", "PERSON", "MADE", "LAST USED", "EXPIRES", "LABEL", "PERMISSIONS"];
                let table = (headings, "There are no connections. `token create` makes one.");
                let mut connections = operator.callers(only.tenant.as_deref()).await?;
                connections.retain(|connection| all || !connection.outside);
                format.print(&connections, table, row)
            }
            Self::Limit { connection, limits } => operator.limit(&connection, limited(limits)).await,
            Self::Asking { state, connection } if state == "off" => operator.stop_asking(&connection).await,
            Self::Asking { connection, .. } => operator.resume_asking(&connection).await,
            Self::Pause(Turn { connection, reason }) => operator.because(&reason).pause(&connection).await,
            Self::Resume(Turn { connection, reason }) => operator.because(&reason).resume(&connection).await,
            Self::Revoke { connection } => operator.revoke(&connection).await,
        }
    }
}

fn row(connection: &Connection) -> [String; 8] {
    let Connection { id, tenant, person, label, permissions, created, revoked, .. } = connection;
    let rights = match connection.pause {
        _ if *revoked => "revoked".to_owned(),
        Some(_) => "paused".to_owned(),
        None => Vec::from_iter(permissions.iter().cloned()).join(", "),
    };
    let [last_used, expires] =
        [connection.last_used, connection.expires].map(|it| it.map_or("never".to_owned(), local_time));
    [
        id.clone(),
        tenant.clone(),
        person.clone(),
        local_time(*created),
        last_used,
        expires,
        label.clone().unwrap_or_default(),
        rights,
    ]
}
