//! A span, a log line and a count for each call. None of them is given an argument.

mod metrics;
#[cfg(feature = "otel")]
mod otel;

use std::{borrow::Cow, time::Instant};

pub use metrics::Metrics;
use tracing::{Span, field::Empty};

use crate::api::Caller;

/// A call in progress. It is recorded when dropped, and so also when the call is abandoned.
pub struct Observation<'a> {
    metrics: &'a Metrics,
    tool: &'a str,
    span: Span,
    began: Instant,
    outcome: Cow<'static, str>,
}

impl<'a> Observation<'a> {
    pub fn begin(metrics: &'a Metrics, tool: &'a str, traceparent: Option<&str>) -> Self {
        let parent = traceparent.and_then(ids);
        let (trace_id, parent_id) = parent.unzip();
        let span =
            tracing::info_span!(parent: None, "call", tool, trace_id, parent_id, tenant = Empty, connection = Empty);
        #[cfg(feature = "otel")]
        otel::continue_trace(&span, traceparent.filter(|_| parent.is_some()));
        Self { metrics, tool, span, began: Instant::now(), outcome: "cancelled".into() }
    }

    pub fn span(&self) -> Span {
        self.span.clone()
    }

    pub fn end(mut self, outcome: Cow<'static, str>) {
        self.outcome = outcome;
    }
}

impl Drop for Observation<'_> {
    fn drop(&mut self) {
        let (outcome, seconds) = (std::mem::take(&mut self.outcome), self.began.elapsed().as_secs_f64());
        self.span
            .in_scope(|| tracing::info!(outcome = &*outcome, duration_ms = (seconds * 1e6).round() / 1e3, "answered"));
        #[cfg(feature = "otel")]
        otel::record(&self.span, self.tool, &outcome, seconds);
        self.metrics.record(self.tool, outcome, seconds);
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
