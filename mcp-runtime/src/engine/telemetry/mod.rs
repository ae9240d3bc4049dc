//! A span, a log line and a count for each call. None of them is given an argument.

mod metrics;
#[cfg(feature = "otel")]
mod otel;

use std::{borrow::Cow, time::Instant};

use mcp_contract::Code;
pub use metrics::Metrics;
use tracing::{Span, field::Empty};

use super::Tool;
use crate::api::Caller;

/// How a request arrived.
pub struct Origin {
    pub traceparent: Option<String>,
    #[cfg(feature = "otel")]
    pub request_id: String,
    #[cfg(feature = "otel")]
    pub protocol_version: Option<rmcp::model::ProtocolVersion>,
    #[cfg(feature = "otel")]
    pub is_http: bool,
}

/// A call in progress. It is recorded when dropped, and so also when the call is abandoned.
pub struct Observation<'a> {
    metrics: &'a Metrics,
    tool: &'a Tool,
    span: Span,
    began: Instant,
    outcome: Result<&'static str, Code>,
    #[cfg(feature = "otel")]
    operation: otel::Operation,
}

impl<'a> Observation<'a> {
    pub fn begin(metrics: &'a Metrics, tool: &'a Tool, origin: &Origin) -> Self {
        let (trace_id, parent_id) = origin.traceparent.as_deref().and_then(ids).unzip();
        let span = tracing::info_span!(
            parent: None,
            "call",
            tool = tool.name(),
            trace_id,
            parent_id,
            tenant = Empty,
            connection = Empty,
            otel.kind = cfg!(feature = "otel").then_some("server"),
        );
        Self {
            #[cfg(feature = "otel")]
            operation: otel::Operation::begin(&span, tool, origin),
            metrics,
            tool,
            span,
            began: Instant::now(),
            outcome: Err(Code::Cancelled),
        }
    }

    pub fn span(&self) -> Span {
        self.span.clone()
    }

    pub fn end(mut self, outcome: Result<&'static str, Code>) {
        self.outcome = outcome;
    }
}

impl Drop for Observation<'_> {
    fn drop(&mut self) {
        let outcome =
            self.outcome.as_ref().map_or_else(|code| code.as_str().to_owned().into(), |word| Cow::Borrowed(*word));
        let seconds = self.began.elapsed().as_secs_f64();
        self.span
            .in_scope(|| tracing::info!(outcome = &*outcome, duration_ms = (seconds * 1e6).round() / 1e3, "answered"));
        #[cfg(feature = "otel")]
        self.operation.end(&self.span, self.outcome.as_ref().err(), seconds);
        self.metrics.record(self.tool.name(), outcome, seconds);
    }
}

pub fn note_caller(caller: &Caller) {
    Span::current().record("tenant", &caller.tenant).record("connection", &caller.connection);
}

/// The trace and the parent of a W3C `traceparent`. Anything else there is a client's free text.
fn ids(traceparent: &str) -> Option<(&str, &str)> {
    let mut parts = traceparent.split('-');
    let mut next = |length| {
        parts.next().filter(|part| part.len() == length && part.bytes().all(|digit| digit.is_ascii_hexdigit()))
    };
    next(2).and(next(32)).zip(next(16))
}
