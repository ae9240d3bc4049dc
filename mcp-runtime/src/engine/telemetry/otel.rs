//! What a call adds to OpenTelemetry's spans and metrics.

use std::{collections::HashMap, sync::LazyLock};

use opentelemetry::{KeyValue, global, metrics::Histogram, propagation::TextMapPropagator, trace::Status};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

static DURATION: LazyLock<Histogram<f64>> = LazyLock::new(|| {
    let meter = global::meter(env!("CARGO_PKG_NAME"));
    meter
        .f64_histogram("mcp.server.operation.duration")
        .with_unit("s")
        .with_boundaries(super::metrics::BOUNDS.into())
        .build()
});

pub(super) fn continue_trace(span: &Span, traceparent: Option<&str>) {
    let Some(traceparent) = traceparent else { return };
    let carrier = HashMap::from([("traceparent".to_owned(), traceparent.to_owned())]);
    // It fails only where nothing exports the span.
    span.set_parent(TraceContextPropagator::new().extract(&carrier)).ok();
}

pub(super) fn record(span: &Span, tool: &str, outcome: &str, seconds: f64) {
    let mut attributes = vec![KeyValue::new("gen_ai.tool.name", tool.to_owned())];
    if outcome != "ok" {
        span.set_status(Status::error(outcome.to_owned()));
        attributes.push(KeyValue::new("error.type", outcome.to_owned()));
    }
    DURATION.record(seconds, &attributes);
}
