//! The console on a throwaway database, with a scripted agent that asks for a refund and confirms it once you approve.

use std::{error::Error, time::Duration};

use jiff::Timestamp;
use mcp_runtime::{
    Server,
    http::{Console, Http},
    operator::{NewConsoleKey, NewToken},
};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream},
    net::TcpListener,
};

use crate::{App, services::demo};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

pub async fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let app = App::open(&format!("sqlite://{}", folder.path().join("booking.db").display())).await?;
    let mut db = app.pool.begin().await?;
    demo::workspace(&mut db, "acme", Timestamp::now()).await?;
    db.commit().await?;

    let (server, listener) = (app.server().start().await?, TcpListener::bind("127.0.0.1:0").await?);
    let operator = server.operator().named("sam");
    let token = operator.create_token(NewToken::new("acme", "owner").label("Front desk assistant")).await?.token;
    let key = operator.create_console_key(NewConsoleKey::new("acme", "sam").admin()).await?.secret;
    let link = format!("http://{}/console/sign-in?key={key}", listener.local_addr()?);
    let playing = async {
        Agent::connect(&server, token).ask_for_a_refund(&link).await?;
        std::future::pending().await
    };
    tokio::select! {
        served = server.serve_http(listener, Http::new().console(Console::new())) => Ok(served?),
        failed = playing => failed,
        interrupted = tokio::signal::ctrl_c() => Ok(interrupted?),
    }
}

/// An MCP client in this process.
struct Agent(BufReader<DuplexStream>);

impl Agent {
    fn connect(server: &Server, token: String) -> Self {
        let (server, (near, far)) = (server.clone(), tokio::io::duplex(1 << 16));
        let (input, output) = tokio::io::split(far);
        tokio::spawn(async move { server.serve(input, output, Some(&token)).await });
        Self(BufReader::new(near))
    }

    async fn ask_for_a_refund(mut self, link: &str) -> Result<()> {
        let booking = self.call("find_bookings", json!({})).await?["items"][1].take();
        let note =
            json!({"booking": booking["handle"], "version": booking["version"], "note": "Crew was 2 hours late."});
        self.call("update_booking", note).await?;
        let reason = "We are sorry that our crew kept you waiting.";
        let refund = json!({"booking": booking["handle"], "amount": "40.00 EUR", "reason": reason});
        let preview = self.call("refund_booking", refund).await?;
        println!("An agent asks: {}\nOpen {link}", preview["confirm_summary"]);

        while self.call("list_recent_changes", json!({})).await?["actions"][0]["status"] == "awaiting_approval" {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let answer = self.call("confirm_action", preview["next_step"]["arguments"].clone()).await?;
        match answer["error"]["message"].as_str() {
            Some(message) => println!("The agent was told: {message}"),
            None => println!("The agent confirmed. The price is now {}.", answer["result"]["booking"]["price"]),
        }
        println!("The console stays open until Ctrl-C.");
        Ok(())
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "Tour agent", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let parameters = json!({"name": tool, "arguments": arguments, "_meta": meta});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters});
        self.0.write_all(format!("{request}\n").as_bytes()).await?;
        let mut line = String::new();
        self.0.read_line(&mut line).await?;
        Ok(serde_json::from_str::<Value>(&line)?["result"]["structuredContent"].take())
    }
}
