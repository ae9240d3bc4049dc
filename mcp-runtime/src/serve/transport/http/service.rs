//! Routes a request, and hands rmcp those that are admitted.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use axum::{
    BoxError,
    body::{Body, Bytes, HttpBody},
    extract::{OriginalUri, Request},
    http::{HeaderName, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use futures_util::future::BoxFuture;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use tokio::{sync::OwnedSemaphorePermit, time::timeout};
use tower::{Layer, Service, ServiceExt};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::{Http, absolute, admission::Admission, reply::Reply, sessions::Sessions};
use crate::{
    base::ServerError,
    engine::Requester,
    serve::{
        Server,
        capacity::Slot,
        protocol::Protocol,
        server::{Housekeeping, Running},
        transport::message,
    },
};

/// How long a request waits for a place among the calls in flight.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(1);
const READINESS_TIMEOUT: Duration = Duration::from_secs(2);

/// The server as a tower service. It answers `/mcp`, `/mcp/TENANT`, `/healthz`, `/readyz` and OAuth's
/// `/.well-known/oauth-protected-resource`, by the request's whole path.
///
/// Mount it with axum's `fallback_service`, or `nest_service` for `/mcp` alone, and call
/// [`Server::shut_down`] as the app stops.
#[derive(Clone)]
pub struct HttpService(Arc<Routes>);

struct Routes {
    server: Arc<Running>,
    path: String,
    metrics: bool,
    admission: Admission,
    sessions: Sessions,
    cors: Option<CorsLayer>,
    rmcp: StreamableHttpService<Protocol, LocalSessionManager>,
    _housekeeping: Housekeeping,
}

impl Server {
    /// The server as a part of an app of your own.
    pub fn http_service(&self, http: Http) -> Result<HttpService, ServerError> {
        let server = self.0.clone();
        let sessions = Sessions::new(http.replica.as_deref(), server.capacity.sessions)?;
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_json_response(true)
            .with_max_request_body_bytes(server.capacity.message_bytes)
            .with_cancellation_token(server.stopped.clone());
        let protocol =
            move |server: Arc<Running>| move || Ok(Protocol::new(server.clone(), None, server.stopping.clone()));
        let public = http.url.as_deref().map(|url| absolute("the public URL", url)).transpose()?;
        Ok(HttpService(Arc::new(Routes {
            path: public.map_or("/mcp".to_owned(), |url| url.path().trim_end_matches('/').to_owned()),
            metrics: http.metrics,
            admission: Admission::new(server.engine.registry(), &http)?,
            cors: (!http.origins.is_empty()).then(|| cors(&http.origins)),
            rmcp: StreamableHttpService::new(protocol(server.clone()), sessions.manager.clone(), config),
            _housekeeping: server.begin_serving()?,
            sessions,
            server,
        })))
    }
}

fn cors(origins: &[String]) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::list(origins.iter().filter_map(|origin| origin.parse().ok())))
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([HeaderName::from_static("mcp-session-id"), header::WWW_AUTHENTICATE, header::RETRY_AFTER])
}

impl HttpService {
    pub(super) fn path(&self) -> &str {
        &self.0.path
    }
}

impl<B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static> Service<Request<B>> for HttpService {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let (routes, request) = (self.0.clone(), request.map(Body::new));
        let answer = move |request| {
            let routes = routes.clone();
            async move { Ok(routes.route(request).await.unwrap_or_else(Reply::into_response)) }
        };
        match &self.0.cors {
            Some(cors) => Box::pin(cors.layer(tower::service_fn(answer)).oneshot(request)),
            None => Box::pin(answer(request)),
        }
    }
}

impl Routes {
    async fn route(&self, request: Request) -> Result<Response, Reply> {
        let (request, body) = request.into_parts();
        let uri = request.extensions.get::<OriginalUri>().map_or(&request.uri, |original| &original.0).clone();
        // A probe comes by the machine's address, whatever that is.
        match uri.path().trim_end_matches('/') {
            "/healthz" => Ok("ok\n".into_response()),
            "/readyz" => self.readiness().await,
            "/metrics" if self.metrics => Ok(self.server.engine.metrics.to_string().into_response()),
            path => {
                self.admission.check_provenance(&request)?;
                #[cfg(feature = "oauth")]
                if let Some(metadata) = self.admission.oauth.as_ref().and_then(|oauth| oauth.metadata_at(path)) {
                    return Ok(Reply::json(StatusCode::OK, metadata).into_response());
                }
                let rest = path.strip_prefix(&self.path).map(|rest| rest.split('/').collect::<Vec<_>>());
                let tenant = match rest.as_deref() {
                    Some([""]) => None,
                    Some(["", tenant]) => Some(percent_encoding::percent_decode_str(tenant).decode_utf8_lossy()),
                    _ => return Err(Reply::refuse(StatusCode::NOT_FOUND, &format!("MCP is served at {}.", self.path))),
                };
                self.serve(request, body, tenant.as_deref()).await
            }
        }
    }

    async fn readiness(&self) -> Result<Response, Reply> {
        self.require_running()?;
        let Ok(ledger) = self.server.engine.ledger() else { return Ok("ready\n".into_response()) };
        match timeout(READINESS_TIMEOUT, ledger.is_switched_off("")).await {
            Ok(Ok(_)) => Ok("ready\n".into_response()),
            _ => Err(Reply::unavailable("The database is out of reach.", 5)),
        }
    }

    fn require_running(&self) -> Result<(), Reply> {
        let is_running = !self.server.stopping.is_cancelled();
        is_running.then_some(()).ok_or_else(|| Reply::unavailable("The server is shutting down.", 1))
    }

    async fn serve(&self, mut request: Parts, body: Body, tenant: Option<&str>) -> Result<Response, Reply> {
        self.require_running()?;
        let (credential, access) = self.admission.identify(&self.server.engine, &request.headers, tenant).await?;
        let connection = &access.caller.connection;
        self.sessions.enter(&mut request.headers, connection)?;
        let (body, permit) = self.read(body).await?;
        #[cfg(feature = "oauth")]
        if let Some((oauth, delegation)) = self.admission.oauth.as_ref().zip(credential.delegation.as_ref()) {
            oauth.require_scope(self.server.engine.registry(), delegation, &access, &body)?;
        }
        let requester = Requester { credential, access: Some(access.clone()) };
        request.extensions.insert(Slot::new(permit));
        request.extensions.insert(requester);
        let ends_session = request.method == Method::DELETE;
        let mut response = self.rmcp.handle(Request::from_parts(request, Body::from(body))).await.map(Body::new);
        if ends_session && response.status().is_success() {
            // The Python client takes rmcp's 202 for a failure.
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        self.sessions.adopt(response.headers_mut(), connection).await?;
        Ok(response)
    }

    /// Takes a place for the body before it is read, and gives back what it turns out not to need.
    async fn read(&self, body: Body) -> Result<(Bytes, OwnedSemaphorePermit), Reply> {
        let capacity = &self.server.capacity;
        let too_large = || Reply::error(StatusCode::PAYLOAD_TOO_LARGE, message::too_large(capacity));
        let length = body.size_hint().exact().map_or(capacity.message_bytes, |length| length as usize);
        if length > capacity.message_bytes {
            return Err(too_large());
        }
        // A value takes two bytes at least.
        let places =
            self.server.calls.clone().acquire_many_owned(capacity.weight(length, capacity.values.min(length / 2)));
        let permit = timeout(QUEUE_TIMEOUT, places).await.ok().and_then(Result::ok);
        let mut permit =
            permit.ok_or_else(|| Reply::unavailable("The server has as many calls in flight as it takes.", 1))?;
        let read = timeout(capacity.client_timeout(), axum::body::to_bytes(body, capacity.message_bytes)).await;
        let read =
            read.map_err(|_| Reply::refuse(StatusCode::REQUEST_TIMEOUT, "The request took too long to arrive."))?;
        let body = read.map_err(|_| too_large())?;
        let weight = message::weigh(&body, capacity);
        let weight = weight.map_err(|error| Reply::json(StatusCode::BAD_REQUEST, message::refuse(&body, error)))?;
        Ok((body, permit.split(weight as usize).unwrap_or(permit)))
    }
}
