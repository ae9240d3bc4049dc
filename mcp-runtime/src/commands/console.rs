//! `console`.

use clap::{Args, Subcommand};

use super::{
    Actor, List, open,
    output::{local_time, print},
    serve::stop_on_signal,
    standalone,
};
use crate::{
    admin::operator::{NewConsoleKey, Operator},
    api::LOCAL,
    base::{ServerError, stderr::say},
    serve::{Builder, Purpose, Settings, env},
    store::ConsoleKey,
};

#[derive(Debug, Args)]
pub struct ConsoleCommand {
    #[command(subcommand)]
    command: Option<Keys>,
    #[command(flatten)]
    actor: Actor,
    /// The tenant to show, if the spec has permissions
    #[arg(long)]
    tenant: Option<String>,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    #[command(flatten, next_help_heading = "As for serve")]
    settings: Settings,
}

#[derive(Debug, Subcommand)]
enum Keys {
    /// Make, list and revoke the keys with which people sign in
    #[command(subcommand)]
    Key(Key),
}

#[derive(Debug, Subcommand)]
enum Key {
    /// Print a new key, which is never shown again
    Create {
        /// The one tenant that it shows, if the spec has permissions
        #[arg(long)]
        tenant: Option<String>,
        /// Who signs in with it
        #[arg(long)]
        person: String,
        /// Let it run the tenant's kill switch and tokens
        #[arg(long)]
        admin: bool,
        /// How long it works
        #[arg(long, default_value_t = NewConsoleKey::USUAL_DAYS, value_parser = clap::value_parser!(u16).range(1..))]
        days: u16,
    },
    /// Print the keys
    List(List),
    /// Kill a key for good, and end its sessions
    Revoke {
        /// The key's id
        key: String,
    },
}

impl ConsoleCommand {
    pub(super) async fn run(self, builder: Builder) -> Result<(), ServerError> {
        let name = self.actor.name();
        if let Some(Keys::Key(key)) = self.command {
            let purpose = if matches!(key, Key::Create { .. }) { Purpose::Issuing } else { Purpose::Operating };
            return key.run(open(builder, self.settings.place, purpose).await?.operator().named(&name)).await;
        }
        // The console runs loaders and first steps, so it needs all that the server does.
        env::read(builder.manifest()?, &builder.variables)?;
        let server = builder.overridden(self.settings).open(Purpose::Reviewing).await?;
        stop_on_signal(server.clone())?;
        let tenant = tenant_or_local(self.tenant, server.operator())?;
        standalone::serve(&server, self.port, &tenant, &name).await
    }
}

impl Key {
    async fn run(self, operator: Operator<'_>) -> Result<(), ServerError> {
        match self {
            Self::Create { tenant, person, admin, days } => {
                let new = NewConsoleKey { tenant: tenant_or_local(tenant, operator)?, person, admin, days };
                let issued = operator.create_console_key(new).await?;
                let (id, until) = (&issued.key.id, local_time(issued.key.expires));
                say(&format!("Made the console key {id}, which works until {until}. It is shown only now:"));
                print(&issued.secret)
            }
            Self::List(List { only, format }) => {
                let table = (
                    ["KEY", "TENANT", "PERSON", "ADMIN", "EXPIRES"],
                    "There are no keys. `console key create` makes one.",
                );
                format.print(&operator.console_keys(only.tenant.as_deref()).await?, table, row)
            }
            Self::Revoke { key } => operator.revoke_console_key(&key).await,
        }
    }
}

fn tenant_or_local(tenant: Option<String>, operator: Operator<'_>) -> Result<String, ServerError> {
    let local = operator.engine.deps.registry.authority.is_none().then(|| LOCAL.to_owned());
    tenant.or(local).ok_or_else(|| ServerError("the spec has `permissions`, so name a tenant with --tenant".to_owned()))
}

fn row(ConsoleKey { id, tenant, person, admin, expires, revoked, .. }: &ConsoleKey) -> [String; 5] {
    let expires = if *revoked { "revoked".to_owned() } else { local_time(*expires) };
    [id.clone(), tenant.clone(), person.clone(), if *admin { "yes" } else { "no" }.to_owned(), expires]
}
