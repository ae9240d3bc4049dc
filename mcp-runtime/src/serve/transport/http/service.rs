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
use tokio::time::timeout;
use tower::{Layer, Service, ServiceExt};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::{
    Http, absolute,
    admission::Admission,
    intake::{Arrived, Intake},
    reply::{Reply, holding},
    sessions::Sessions,
};
use crate::{
    base::ServerError,
    engine::{Lease, Requester},
    serve::{Server, housekeeping::Housekeeping, protocol::Protocol, server::Running},
};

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
    intake: Intake,
    sessions: Arc<Sessions>,
    cors: Option<CorsLayer>,
    rmcp: StreamableHttpService<Protocol, LocalSessionManager>,
    _housekeeping: Housekeeping,
}

impl Server {
    /// The server as a part of an app of your own.
    pub fn http_service(&self, http: Http) -> Result<HttpService, ServerError> {
        let server = self.0.clone();
        http.warn_of_unread_variables();
        let sessions = Sessions::start(http.replica.as_deref(), server.capacity.sessions)?;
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
            intake: Intake::new(server.capacity, server.calls.clone()),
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
    async fn route(self: Arc<Self>, request: Request) -> Result<Response, Reply> {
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
        match timeout(READINESS_TIMEOUT, ledger.probe()).await {
            Ok(Ok(())) => Ok("ready\n".into_response()),
            _ => Err(Reply::unavailable("The database is out of reach.", 5)),
        }
    }

    fn require_running(&self) -> Result<(), Reply> {
        let is_running = !self.server.stopping.is_cancelled();
        is_running.then_some(()).ok_or_else(|| Reply::unavailable("The server is shutting down.", 1))
    }

    async fn serve(self: Arc<Self>, mut request: Parts, body: Body, tenant: Option<&str>) -> Result<Response, Reply> {
        self.require_running()?;
        let (credential, access) = self.admission.identify(&self.server.engine, &request.headers, tenant).await?;
        let lease = access.lease.clone();
        let place = self.intake.admit(&request, &lease.owner)?;
        self.sessions.enter(&mut request.headers, &access)?;
        let Arrived { body, slot, begins_session } = tokio::select! {
            biased;
            arrived = self.intake.read(body, &lease.owner) => arrived?,
            error = lease.ended() => return Err(Reply::unavailable(&error.to_string(), 1)),
        };
        #[cfg(feature = "oauth")]
        if let Some((oauth, delegation)) = self.admission.oauth.as_ref().zip(credential.delegation.as_ref()) {
            oauth.require_scope(self.server.engine.registry(), delegation, &access, &body)?;
        }
        request.extensions.insert(slot);
        request.extensions.insert(Requester { credential, access: Some(access) });
        let handled = self.hand_over(Request::from_parts(request, Body::from(body)), lease);
        // On a task of its own, or a client that hangs up at the right moment would leave a session with no owner.
        let failed = |_| Err(Reply::refuse(StatusCode::INTERNAL_SERVER_ERROR, "The session could not be begun."));
        let response = if begins_session { tokio::spawn(handled).await.unwrap_or_else(failed) } else { handled.await };
        Ok(holding(response?, place))
    }

    async fn hand_over(self: Arc<Self>, request: Request, lease: Arc<Lease>) -> Result<Response, Reply> {
        let ends_session = request.method() == Method::DELETE;
        let mut response = self.rmcp.handle(request).await.map(Body::new);
        if ends_session && response.status().is_success() {
            // The Python client takes rmcp's 202 for a failure.
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        self.sessions.adopt(response.headers_mut(), &lease).map(|()| response)
    }
}
