//! `serve`.

use clap::Args;
use tokio::runtime::Runtime;
use tracing::level_filters::LevelFilter;

use crate::{
    base::ServerError,
    serve::{
        Builder, Purpose, Server, Settings, env,
        logging::{self, LogFormat},
        transport,
    },
};

/// The flags of `serve`.
#[derive(Debug, Args)]
pub struct Serve {
    /// Serve HTTP instead of stdio: on a port of 127.0.0.1, or at an address such as 0.0.0.0:8080
    #[arg(long, env = "MCP_HTTP", value_name = "ADDR", num_args = 0..=1, default_missing_value = "8080")]
    http: Option<String>,
    #[command(flatten)]
    settings: Settings,
    /// How much to log to stderr; `info` has a line for each call [default: warn on stdio, info on HTTP]
    #[arg(long, env = "MCP_LOG", value_name = "LEVEL")]
    log: Option<LevelFilter>,
    /// The form of the log's lines
    #[arg(long, env = "MCP_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    #[cfg(feature = "http")]
    #[command(flatten)]
    http_flags: transport::http::flags::HttpFlags,
    /// Do not serve the web console
    #[cfg(feature = "console")]
    #[arg(long, env = "MCP_NO_CONSOLE", value_parser = clap::builder::FalseyValueParser::new())]
    no_console: bool,
}

impl Serve {
    /// Serves as a whole program, on an async runtime of its own.
    pub fn main(self, builder: Builder) -> Result<(), ServerError> {
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        // Passing a short call between threads costs more than the call. But a handler may block its thread, and a write
        // then needs a second thread for its heartbeat.
        if self.http.is_none() && (!builder.manifest()?.ledger || builder.has_only_bindings()) {
            runtime.worker_threads(1);
        }
        block_on(runtime.enable_all().build(), self.run(builder))
    }

    pub(super) async fn run(self, builder: Builder) -> Result<(), ServerError> {
        let manifest = builder.manifest()?;
        env::read(manifest, &builder.variables)?;
        let usual = if self.http.is_some() { LevelFilter::INFO } else { LevelFilter::WARN };
        let _telemetry = logging::install(&manifest.name, self.log.unwrap_or(usual), self.log_format)?;

        #[cfg(feature = "http")]
        let is_anonymous = builder.is_anonymous;
        let server = builder.overridden(self.settings).open(Purpose::Serving).await?;
        stop_on_signal(server.clone())?;
        match self.http {
            None => server.serve_stdio().await,
            #[cfg(feature = "http")]
            Some(address) => {
                let http = self.http_flags.read(is_anonymous)?;
                #[cfg(feature = "console")]
                let http = match self.no_console || server.0.engine.deps.ledger().is_err() {
                    true => http,
                    false => http.console(transport::http::Console::new()),
                };
                server.serve_http(listen(&address).await?, http).await
            }
            #[cfg(not(feature = "http"))]
            Some(_) => Err(ServerError("--http needs the `http` feature of mcp-runtime".to_owned())),
        }
    }
}

#[cfg(feature = "http")]
async fn listen(address: &str) -> Result<tokio::net::TcpListener, ServerError> {
    let port = address.strip_prefix(':').unwrap_or(address).parse::<u16>();
    let address = port.map_or_else(|_| address.to_owned(), |port| format!("127.0.0.1:{port}"));
    let listener = tokio::net::TcpListener::bind(&address).await;
    listener.map_err(|error| ServerError(format!("cannot listen on {address}: {error}")))
}

pub(super) fn stop_on_signal(server: Server) -> Result<(), ServerError> {
    let termination = transport::termination()?;
    tokio::spawn(async move {
        termination.await;
        server.shut_down().await;
    });
    Ok(())
}

pub(super) fn block_on(
    runtime: std::io::Result<Runtime>,
    work: impl Future<Output = Result<(), ServerError>>,
) -> Result<(), ServerError> {
    let runtime = runtime.map_err(|error| ServerError(error.to_string()))?;
    let outcome = runtime.block_on(work);
    // A handler may still be blocking a thread.
    runtime.shutdown_background();
    outcome
}
