//! Spans and metrics over OTLP, set up by OpenTelemetry's own `OTEL_…` variables.

use std::time::Duration;

use opentelemetry::{global, trace::TracerProvider};
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{MetricExporter, SpanExporter, WithHttpConfig};
use opentelemetry_sdk::{Resource, metrics::SdkMeterProvider, trace::SdkTracerProvider};
use tracing::Subscriber;
use tracing_subscriber::{Layer, registry::LookupSpan};

use crate::{base::ServerError, serve::web_client};

const EXPORT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Export(SdkTracerProvider, SdkMeterProvider);

impl Export {
    /// `None` unless a collector is named.
    pub fn start(server: &str) -> Result<Option<Self>, ServerError> {
        let is_set =
            |signal| std::env::var_os(format!("OTEL_EXPORTER_OTLP_{signal}ENDPOINT")).is_some_and(|it| !it.is_empty());
        let [wants_spans, wants_metrics] = ["TRACES_", "METRICS_"].map(|signal| is_set("") || is_set(signal));
        if !wants_spans && !wants_metrics {
            return Ok(None);
        }
        let failed = |error| ServerError(format!("cannot export to OTEL_EXPORTER_OTLP_ENDPOINT: {error}"));
        let name = std::env::var("OTEL_SERVICE_NAME").unwrap_or_else(|_| server.to_owned());
        let (resource, client) =
            (Resource::builder().with_service_name(name).build(), Sender(web_client::agent(EXPORT_TIMEOUT)));
        let mut spans = SdkTracerProvider::builder().with_resource(resource.clone());
        if wants_spans {
            spans = spans.with_batch_exporter(
                SpanExporter::builder().with_http().with_http_client(client.clone()).build().map_err(failed)?,
            );
        }
        let mut metrics = SdkMeterProvider::builder().with_resource(resource);
        if wants_metrics {
            metrics = metrics.with_periodic_exporter(
                MetricExporter::builder().with_http().with_http_client(client).build().map_err(failed)?,
            );
        }
        let export = Self(spans.build(), metrics.build());
        global::set_meter_provider(export.1.clone());
        Ok(Some(export))
    }

    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        tracing_opentelemetry::layer().with_tracer(self.0.tracer(env!("CARGO_PKG_NAME")))
    }
}

impl Drop for Export {
    fn drop(&mut self) {
        if let Err(error) = self.0.shutdown().and(self.1.shutdown()) {
            tracing::warn!(%error, "some telemetry was not exported");
        }
    }
}

/// OpenTelemetry's own client would turn on a TLS library in the app's `reqwest` too, and keeps quiet about failures.
#[derive(Clone, Debug)]
struct Sender(ureq::Agent);

#[async_trait::async_trait]
impl HttpClient for Sender {
    /// It blocks, which is right on the exporters' own threads.
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let request = self.0.configure_request(request.map(Vec::from)).http_status_as_error(false).build();
        let sent =
            self.0.run(request).inspect_err(|error| tracing::warn!(%error, "telemetry cannot reach its collector"));
        let (head, mut body) = sent?.into_parts();
        if !head.status.is_success() {
            tracing::warn!(status = head.status.as_u16(), "the collector refused telemetry");
        }
        Ok(Response::from_parts(head, body.read_to_vec()?.into()))
    }
}
