//! `switch`.

use clap::{Args, Subcommand};
use serde_json::json;

use super::{Tenant, output::print_json};
use crate::{
    admin::operator::Operator,
    base::{ServerError, stderr::say},
};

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

impl Switch {
    pub(super) async fn run(self, operator: Operator<'_>) -> Result<(), ServerError> {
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
