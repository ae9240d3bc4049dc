//! The subscriber of a program that has none of its own.

#[cfg(feature = "otel")]
mod export;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use crate::base::ServerError;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

/// Sends what is left to export when it is dropped.
pub(crate) struct Installed {
    #[cfg(feature = "otel")]
    _export: Option<export::Export>,
}

pub(crate) fn install(server: &str, level: LevelFilter, format: LogFormat) -> Result<Installed, ServerError> {
    let lines = fmt::layer().with_writer(std::io::stderr);
    let lines = match format {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    let subscriber = tracing_subscriber::registry().with(lines.with_filter(levels(level)));
    #[cfg(feature = "otel")]
    {
        let export = export::Export::start(server)?;
        let spans = export.as_ref().map(|export| export.layer().with_filter(levels(LevelFilter::INFO)));
        subscriber.with(spans).try_init().ok();
        Ok(Installed { _export: export })
    }
    #[cfg(not(feature = "otel"))]
    {
        let _ = server;
        subscriber.try_init().ok();
        Ok(Installed {})
    }
}

/// Filters at `level`, but keeps some libraries quiet. They quote arguments and credentials at their lower levels.
pub(crate) fn levels(level: LevelFilter) -> Targets {
    let quiet = ["rmcp", "sqlx", "hyper", "ureq"].map(|library| (library, level.min(LevelFilter::ERROR)));
    Targets::new().with_default(level).with_targets(quiet)
}
