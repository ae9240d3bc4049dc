//! Spans and metrics over OTLP, set up by OpenTelemetry's own `OTEL_…` variables.

use std::{sync::OnceLock, time::Duration};

use opentelemetry::{global, trace::TracerProvider};
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{MetricExporter, SpanExporter, WithHttpConfig};
use opentelemetry_sdk::{Resource, metrics::SdkMeterProvider, trace::SdkTracerProvider};
use reqwest::blocking::{Client, ClientBuilder};
use tracing::Subscriber;
use tracing_subscriber::{Layer, registry::LookupSpan};

use crate::base::{ServerError, web};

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
        let resource = Resource::builder().with_service_name(name).build();
        let mut spans = SdkTracerProvider::builder().with_resource(resource.clone());
        if wants_spans {
            spans = spans.with_batch_exporter(
                SpanExporter::builder().with_http().with_http_client(Sender::default()).build().map_err(failed)?,
            );
        }
        let mut metrics = SdkMeterProvider::builder().with_resource(resource);
        if wants_metrics {
            metrics = metrics.with_periodic_exporter(
                MetricExporter::builder().with_http().with_http_client(Sender::default()).build().map_err(failed)?,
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

/// OpenTelemetry's own client keeps quiet about failures. This one is made on its exporter's thread, since a blocking
/// client cannot be made within an async runtime.
#[derive(Debug, Default)]
struct Sender(OnceLock<Result<Client, String>>);

impl Sender {
    fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, String> {
        let request = reqwest::blocking::Request::try_from(request).map_err(web::reason)?;
        let make = || ClientBuilder::from(web::client_for(request.url())).timeout(EXPORT_TIMEOUT).build();
        let client = self.0.get_or_init(|| make().map_err(web::reason)).as_ref()?;
        let answer = client.execute(request).map_err(web::reason)?;
        let mut response = Response::new(Bytes::new());
        (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
        *response.body_mut() = answer.bytes().map_err(web::reason)?;
        Ok(response)
    }
}

#[async_trait::async_trait]
impl HttpClient for Sender {
    /// It blocks, which is right on the exporters' own threads.
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let sent =
            self.send(request).inspect_err(|error| tracing::warn!(error, "telemetry cannot reach its collector"))?;
        if !sent.status().is_success() {
            tracing::warn!(status = sent.status().as_u16(), "the collector refused telemetry");
        }
        Ok(sent)
    }
}
