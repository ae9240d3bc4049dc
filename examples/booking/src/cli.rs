//! The `booking` command.

use std::{error::Error, io::Write, process::ExitCode};

use clap::{Parser, Subcommand};
use jiff::Timestamp;
use mcp_runtime::operator::{self, NewToken};
use serde_json::{Value, json};

use crate::{
    App,
    services::{
        access::{self, Role},
        demo, outbox,
    },
    tour,
};

/// Bookings, customers and technicians, served over MCP
#[derive(Parser)]
#[command(name = "booking")]
struct Cli {
    /// Such as sqlite://booking.db
    #[arg(long, env = "DATABASE_URL", global = true, hide_env_values = true)]
    database_url: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Create the workspaces acme and globex, and print a token for each
    Demo,
    /// Open the console on made-up data, with an agent that waits for your approval
    Tour,
    /// Print every email and page so far, as JSON
    Outbox,
    /// Change a person's role, as the product's admin screen would
    Role {
        tenant: String,
        person: String,
        #[arg(value_parser = ["owner", "viewer", "none"])]
        role: String,
    },
    #[command(flatten)]
    Operator(operator::Command),
}

#[tokio::main]
pub async fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()).await else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::from(2)
}

async fn run(cli: Cli) -> Result<(), Box<dyn Error + Send + Sync>> {
    if matches!(cli.command, Command::Tour) {
        return tour::run().await;
    }
    let url = cli.database_url.ok_or("set DATABASE_URL, such as sqlite://booking.db")?;
    // Only these two begin a database. For the rest, a missing one means a misspelt path.
    let app = match &cli.command {
        Command::Demo => App::open(&url).await?,
        Command::Operator(command) if command.is_serve() => App::open(&url).await?,
        _ => App::on(mcp_runtime::connect_existing(&url).await?),
    };
    match cli.command {
        Command::Demo => print(demo(app).await?),
        Command::Tour => Ok(()),
        Command::Outbox => print(json!(outbox::all(&mut *app.pool.begin().await?).await?)),
        Command::Role { tenant, person, role } => {
            let mut db = app.pool.begin().await?;
            access::set_role(&mut db, &tenant, &person, Role::named(&role)).await?;
            Ok(db.commit().await?)
        }
        Command::Operator(command) => Ok(command.run(app.server()).await?),
    }
}

async fn demo(app: App) -> Result<Value, Box<dyn Error + Send + Sync>> {
    let (pool, server) = (app.pool.clone(), app.server().start().await?);
    let mut tokens = json!({});
    for tenant in ["acme", "globex"] {
        let mut transaction = pool.begin().await?;
        demo::workspace(&mut transaction, tenant, Timestamp::now()).await?;
        transaction.commit().await?;
        tokens[tenant] = server.operator().create_token(NewToken::new(tenant, "owner")).await?.token.into();
    }
    Ok(tokens)
}

fn print(value: Value) -> Result<(), Box<dyn Error + Send + Sync>> {
    Ok(writeln!(std::io::stdout(), "{value:#}")?)
}
