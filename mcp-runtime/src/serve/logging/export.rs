//! Spans and metrics over OTLP, set up by OpenTelemetry's own `OTEL_…` variables.

use opentelemetry::{global, trace::TracerProvider};
use opentelemetry_otlp::{MetricExporter, SpanExporter};
use opentelemetry_sdk::{Resource, metrics::SdkMeterProvider, trace::SdkTracerProvider};
use tracing::Subscriber;
use tracing_subscriber::{Layer, registry::LookupSpan};

use crate::base::ServerError;

pub(crate) struct Export(SdkTracerProvider, SdkMeterProvider);

impl Export {
    /// `None` unless a collector is named.
    pub fn start(server: &str) -> Result<Option<Self>, ServerError> {
        if std::env::var_os("OTEL_EXPORTER_OTLP_ENDPOINT").is_none_or(|endpoint| endpoint.is_empty()) {
            return Ok(None);
        }
        let failed = |error| ServerError(format!("cannot export to OTEL_EXPORTER_OTLP_ENDPOINT: {error}"));
        let name = std::env::var("OTEL_SERVICE_NAME").unwrap_or_else(|_| server.to_owned());
        let resource = Resource::builder().with_service_name(name).build();
        let spans = SpanExporter::builder().with_http().build().map_err(failed)?;
        let metrics = MetricExporter::builder().with_http().build().map_err(failed)?;
        let spans = SdkTracerProvider::builder().with_resource(resource.clone()).with_batch_exporter(spans).build();
        let metrics = SdkMeterProvider::builder().with_resource(resource).with_periodic_exporter(metrics).build();
        global::set_meter_provider(metrics.clone());
        Ok(Some(Self(spans, metrics)))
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
