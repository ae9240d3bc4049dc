//! `serve`.

use std::path::PathBuf;

use clap::{Args, ValueEnum, builder::FalseyValueParser};
use tracing::level_filters::LevelFilter;

use super::LedgerFile;
use crate::{
    Bucket,
    base::ServerError,
    serve::{
        Builder, Capacity, Server, env,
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
    ledger: LedgerFile,
    /// The folder beneath which `path` arguments must lie
    #[arg(long, env = "MCP_ROOT", value_name = "FOLDER")]
    root: Option<PathBuf>,
    /// Calls a minute for each connection, such as reads=600,writes=120,previews=30
    #[arg(long, env = "MCP_RATE_LIMITS", value_name = "LIMITS", value_delimiter = ',', value_parser = rate_limit)]
    rate_limits: Vec<(Bucket, u32)>,
    /// What the server takes at once, such as calls=256,message_bytes=4194304
    #[arg(long, env = "MCP_CAPACITY", value_name = "LIMITS")]
    capacity: Option<Capacity>,
    /// How much to log to stderr; `info` has a line for each call [default: warn on stdio, info on HTTP]
    #[arg(long, env = "MCP_LOG", value_name = "LEVEL")]
    log: Option<LevelFilter>,
    /// The form of the log's lines
    #[arg(long, env = "MCP_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// Log the messages of unexpected errors, which can quote arguments
    #[arg(long, env = "MCP_LOG_ERROR_MESSAGES", value_parser = FalseyValueParser::new())]
    log_error_messages: bool,
    #[cfg(feature = "http")]
    #[command(flatten)]
    http_flags: super::http_flags::HttpFlags,
}

impl Serve {
    /// Serves as a whole program, on an async runtime of its own.
    pub fn main(self, builder: Builder) -> Result<(), ServerError> {
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        // Passing a short read between threads costs more than the read. Writes need a second for their heartbeat.
        if self.http.is_none() && !builder.manifest()?.ledger {
            runtime.worker_threads(1);
        }
        super::program::block_on(runtime.enable_all().build(), self.run(builder))
    }

    pub(super) async fn run(self, builder: Builder) -> Result<(), ServerError> {
        let manifest = builder.manifest()?;
        env::read(manifest)?;
        let usual = if self.http.is_some() { LevelFilter::INFO } else { LevelFilter::WARN };
        let _telemetry = logging::install(&manifest.name, self.log.unwrap_or(usual), self.log_format)?;

        let mut builder = self.root.into_iter().fold(self.ledger.apply(builder), Builder::root);
        builder = self.capacity.into_iter().fold(builder, Builder::capacity);
        for (bucket, calls) in self.rate_limits {
            builder = builder.rate_limit(bucket, calls);
        }
        if self.log_error_messages {
            builder = builder.log_error_messages();
        }
        #[cfg(feature = "http")]
        let is_anonymous = builder.is_anonymous;
        let server = builder.start().await?;
        stop_on_signal(server.clone())?;
        match self.http {
            None => server.serve_stdio().await,
            #[cfg(feature = "http")]
            Some(address) => self.http_flags.serve(&server, &address, is_anonymous).await,
            #[cfg(not(feature = "http"))]
            Some(_) => Err(ServerError("--http needs the `http` feature of mcp-runtime".to_owned())),
        }
    }
}

fn stop_on_signal(server: Server) -> Result<(), ServerError> {
    let termination = transport::termination()?;
    tokio::spawn(async move {
        termination.await;
        server.shut_down().await;
    });
    Ok(())
}

fn rate_limit(text: &str) -> Result<(Bucket, u32), &'static str> {
    let parsed = text
        .split_once('=')
        .and_then(|(bucket, calls)| Bucket::from_str(bucket.trim(), true).ok().zip(calls.trim().parse().ok()));
    parsed.ok_or("write reads=N, writes=N or previews=N")
}
