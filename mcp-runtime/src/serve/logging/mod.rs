//! The subscriber of a program that has none of its own.

#[cfg(feature = "otel")]
mod export;
mod queue;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use crate::base::{ServerError, stderr};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

/// Returns a guard that sends what is left to export and to write when it is dropped.
pub(crate) fn install(_server: &str, level: LevelFilter, format: LogFormat) -> Result<impl Send + use<>, ServerError> {
    let (queue, flush) = queue::Queue::start();
    let lines = fmt::layer().with_writer(move || queue.clone());
    let lines = match format {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    let subscriber = tracing_subscriber::registry().with(lines.with_filter(levels(level)));
    #[cfg(feature = "otel")]
    let _export = export::Export::start(_server)?;
    #[cfg(feature = "otel")]
    let subscriber = subscriber.with(_export.as_ref().map(|it| it.layer().with_filter(levels(LevelFilter::INFO))));
    if subscriber.try_init().is_ok() {
        stderr::leave_to_log();
    }
    #[cfg(not(feature = "otel"))]
    let _export = ();
    Ok((_export, flush))
}

/// Filters at `level`, but keeps some libraries quiet. They quote arguments and credentials at their lower levels.
pub(crate) fn levels(level: LevelFilter) -> Targets {
    let quiet = ["rmcp", "sqlx", "hyper", "reqwest"].map(|library| (library, level.min(LevelFilter::ERROR)));
    Targets::new().with_default(level).with_targets(quiet)
}

/// Warns that a variable is set and has no effect.
pub(crate) fn ignored(variable: &str, reason: &str) {
    stderr::warn(&format!("{variable} is ignored: {reason}"));
}
