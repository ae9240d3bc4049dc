//! The read on rmcp's macros. `--tuned` is one thread on non-blocking pipes.

use std::{error::Error, sync::Arc};

use rmcp::{
    Json, ServerHandler, ServiceExt,
    handler::server::{router::tool::ToolRouter, wrapper::Parameters},
    tool, tool_handler, tool_router,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::{net::unix::pipe::OpenOptions, runtime::Builder};

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Pending,
    Confirmed,
    Cancelled,
}

// each tool
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the query is only parsed")]
struct FindBookings0 {
    status: Status,
    #[schemars(range(min = 1, max = 100))]
    limit: i64,
    query: String,
}

#[derive(Serialize, JsonSchema)]
struct Bookings0Row {
    id: i64,
    guest: String,
    status: Status,
    nights: i64,
    total_cents: i64,
}

#[derive(Serialize, JsonSchema)]
struct FindBookings0Output {
    rows: Vec<Bookings0Row>,
}
// end

/// Left to the macro, the router would be built anew for every request.
#[derive(Clone)]
struct App(Arc<ToolRouter<Self>>);

#[tool_router]
impl App {
    // each tool
    #[tool(description = "Finds bookings by status and text.", annotations(read_only_hint = true))]
    async fn find_bookings_0(&self, Parameters(input): Parameters<FindBookings0>) -> Json<FindBookings0Output> {
        let rows = (1..=input.limit.min(10)).map(|id| Bookings0Row {
            id,
            guest: format!("Guest {id}"),
            status: input.status,
            nights: id % 7 + 1,
            total_cents: id * 12_500,
        });
        Json(FindBookings0Output { rows: rows.collect() })
    }
    // end
}

#[tool_handler(router = self.0, name = "bookings")]
impl ServerHandler for App {}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let mut runtime = if arguments == ["--tuned"] { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    runtime.enable_all().build()?.block_on(async {
        let app = App(Arc::new(App::tool_router()));
        let running = match &arguments[..] {
            [] => app.serve(rmcp::transport::stdio()).await?,
            [_tuned] => {
                let pipes = OpenOptions::new();
                app.serve((pipes.open_receiver("/dev/stdin")?, pipes.open_sender("/dev/stdout")?)).await?
            }
            [.., port] => return serve_http(app, port.parse()?).await,
        };
        Ok(running.waiting().await.map(drop)?)
    })
}

async fn serve_http(app: App, port: u16) -> Result<(), Box<dyn Error>> {
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    let service = StreamableHttpService::new(move || Ok(app.clone()), Arc::new(NeverSessionManager::default()), config);
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    Ok(axum::serve(listener, axum::Router::new().nest_service("/mcp", service)).await?)
}
