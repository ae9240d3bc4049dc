//! A call's span and duration, by OpenTelemetry's semantic conventions for MCP.

use std::{collections::HashMap, sync::LazyLock};

use mcp_contract::{Code, Kind};
use opentelemetry::{
    KeyValue, global,
    metrics::Histogram,
    propagation::TextMapPropagator,
    trace::{Status, TraceContextExt},
};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use rmcp::model::ProtocolVersion;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use super::{Origin, Tool};

/// In seconds, as the conventions advise.
const BOUNDS: [f64; 14] = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0];

static DURATION: LazyLock<Histogram<f64>> = LazyLock::new(|| {
    let meter = global::meter(env!("CARGO_PKG_NAME"));
    meter.f64_histogram("mcp.server.operation.duration").with_unit("s").with_boundaries(BOUNDS.into()).build()
});

pub(super) struct Operation {
    kind: Kind,
    is_stateless: bool,
    /// Those that the span and the metric share.
    attributes: Vec<KeyValue>,
}

impl Operation {
    pub fn begin(span: &Span, tool: &Tool, origin: &Origin) -> Self {
        if let Some(traceparent) = &origin.traceparent {
            let carrier = HashMap::from([("traceparent".to_owned(), traceparent.clone())]);
            // It fails only where nothing exports the span.
            span.set_parent(TraceContextPropagator::new().extract(&carrier)).ok();
        }
        let kind = tool.contract.kind();
        let (method, key) = match kind {
            Kind::Tool => ("tools/call", Some("gen_ai.tool.name")),
            Kind::Prompt => ("prompts/get", Some("gen_ai.prompt.name")),
            Kind::Resource => ("resources/read", None),
        };
        let transport = if origin.is_http { "tcp" } else { "pipe" };
        let mut attributes =
            vec![KeyValue::new("mcp.method.name", method), KeyValue::new("network.transport", transport)];
        attributes.extend(key.map(|key| KeyValue::new(key, tool.name().to_owned())));
        attributes.extend((kind == Kind::Tool).then(|| KeyValue::new("gen_ai.operation.name", "execute_tool")));
        attributes.extend(origin.is_http.then(|| KeyValue::new("network.protocol.name", "http")));
        let version = origin.protocol_version.as_ref().filter(|it| ProtocolVersion::KNOWN_VERSIONS.contains(it));
        attributes.extend(version.map(|version| KeyValue::new("mcp.protocol.version", version.to_string())));

        span.context().span().update_name(key.map_or(method.to_owned(), |_| format!("{method} {}", tool.name())));
        span.set_attribute("jsonrpc.request.id", origin.request_id.clone());
        if kind == Kind::Resource {
            // The template, since the variables of a URI are arguments.
            span.set_attribute("mcp.resource.uri", tool.uri().to_owned());
        }
        Self { kind, is_stateless: version.is_some_and(|it| *it >= ProtocolVersion::V_2026_07_28), attributes }
    }

    pub fn end(&mut self, span: &Span, error: Option<&Code>, seconds: f64) {
        if let Some(code) = error {
            span.set_status(Status::error(code.as_str().to_owned()));
            let number = match (self.kind, code) {
                (Kind::Tool, _) => None,
                (Kind::Resource, Code::NotFound) if !self.is_stateless => Some("-32002".to_owned()),
                _ => Some(code.json_rpc().to_string()),
            };
            self.attributes.extend(number.clone().map(|number| KeyValue::new("rpc.response.status_code", number)));
            self.attributes.push(KeyValue::new("error.type", number.unwrap_or_else(|| "tool_error".to_owned())));
        }
        self.attributes.iter().for_each(|it| span.set_attribute(it.key.clone(), it.value.clone()));
        DURATION.record(seconds, &self.attributes);
    }
}
