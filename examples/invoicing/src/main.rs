use invoicing::{mcp, rest, Books};
use mcp_runtime::http::Http;

/// Serves /api and /mcp on this machine. With `DEMO_KEY`, it first makes a company whose one
/// member has that key.
#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let books = Books::open("books.db")?;
    if let Ok(key) = std::env::var("DEMO_KEY") {
        books.add_member("acme", "ada", &key).await?;
    }
    let server = mcp::server(books.clone()).ledger("ledger.db");
    let mcp = server.start().await?.http_service(Http::new())?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:3000").await?;
    Ok(axum::serve(listener, rest::routes(books).merge(mcp.routes())).await?)
}
