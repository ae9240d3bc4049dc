use std::path::PathBuf;

use clap::{Parser, Subcommand};
use helpdesk::{mcp, rest};
use helpdesk_domain::Helpdesk;
use mcp_runtime::http::Http;
use tokio::net::TcpListener;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A helpdesk, with a REST API and an MCP server on one port
#[derive(Parser)]
struct Cli {
    /// The folder of its files
    #[arg(long, default_value = ".")]
    data: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Makes a workspace with an agent and a customer, and prints the agent's API key
    Demo { workspace: String },
    /// Serves /api and /mcp on this machine, until Ctrl-C
    Serve {
        #[arg(default_value_t = 3000)]
        port: u16,
    },
}

#[tokio::main]
async fn main() -> Result {
    let cli = Cli::parse();
    let helpdesk = Helpdesk::open(&cli.data.join("helpdesk.db")).await?;
    match cli.command {
        Command::Demo { workspace } => demo(helpdesk, &workspace).await,
        Command::Serve { port } => {
            let listener = TcpListener::bind(("127.0.0.1", port)).await?;
            serve(helpdesk, cli.data.join("ledger.db"), listener).await
        }
    }
}

async fn demo(helpdesk: Helpdesk, workspace: &str) -> Result {
    let desk = helpdesk.add_member(workspace, "ada", true).await?;
    desk.add_customer("Grace", "grace@example.com").await?;
    println!("{}", helpdesk.add_key(&desk).await?);
    Ok(())
}

async fn serve(helpdesk: Helpdesk, ledger: PathBuf, listener: TcpListener) -> Result {
    let server = mcp::server(helpdesk.clone()).ledger(ledger).start().await?;
    let mcp = server.http_service(Http::new().credential_header(rest::KEY_HEADER))?;
    let app = rest::routes(helpdesk)
        .merge(mcp.routes())
        .merge(mcp.health_routes());

    println!("http://{}", listener.local_addr()?);
    let stop = async move {
        tokio::signal::ctrl_c().await.ok();
        server.shut_down().await;
    };
    Ok(axum::serve(listener, app)
        .with_graceful_shutdown(stop)
        .await?)
}
