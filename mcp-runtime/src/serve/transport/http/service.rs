//! Routes a request, and hands rmcp those that are admitted.

use std::{
    borrow::Cow,
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use axum::{
    BoxError, Router,
    body::{Body, Bytes, HttpBody},
    extract::{OriginalUri, Request},
    http::{HeaderName, Method, StatusCode, Uri, header, request::Parts},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, future::BoxFuture, stream};
use rmcp::{
    ErrorData,
    model::ProtocolVersion,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use tokio::time::timeout;
use tower::{Layer, Service, ServiceExt};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};
#[cfg(feature = "console")]
use {crate::admin::console::Reach, crate::admin::console::Site};

use super::{
    Endpoint, Http,
    admission::Admission,
    intake::{Arrived, Intake, is_initialize},
    negotiation::{self, Accept, Framing},
    reply::{Reply, holding},
    sessions::Sessions,
};
#[cfg(feature = "sign-in")]
use crate::admin::sign_in;
use crate::{
    base::ServerError,
    base::numbers,
    engine::{Lease, Requester},
    serve::{
        Server,
        housekeeping::Housekeeping,
        protocol::{NoStream, Protocol},
        server::Running,
        transport::{
            batch::{self, Member},
            message,
        },
    },
};

const READINESS_TIMEOUT: Duration = Duration::from_secs(2);

/// The server as a tower service. It answers `/mcp`, `/mcp/TENANT`, `/healthz`, `/readyz` and OAuth's
/// `/.well-known/oauth-protected-resource`, by the request's whole path.
///
/// In an axum app, merge its [`routes`](Self::routes), and call [`Server::shut_down`] as the app stops.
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
    #[cfg(feature = "console")]
    console: Option<Arc<Site>>,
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
        let path = http.public()?.map_or("/mcp".to_owned(), |url| url.path().trim_end_matches('/').to_owned());
        #[cfg(feature = "console")]
        let console = http.console.clone().map(|console| {
            let reach = Reach {
                public: http.public()?,
                endpoint: Some(path.clone()),
                hosts: http.allowed_hosts()?,
                credential_header: http.credential_header.clone(),
                #[cfg(feature = "sign-in")]
                sign_in: http.sign_in.clone(),
            };
            Site::new(server.engine.clone(), console, reach, server.capacity.client_timeout()).map(Arc::new)
        });
        #[cfg(feature = "console")]
        let console = console.transpose()?;
        let admission = Admission::new(&server.engine.deps.registry, &http)?;
        #[cfg(feature = "sign-in")]
        let admission = admission.signing_in(&http, console.as_deref())?;
        Ok(HttpService(Arc::new(Routes {
            path,
            metrics: http.metrics,
            admission,
            cors: (!http.origins.is_empty()).then(|| cors(&http.origins)),
            #[cfg(feature = "console")]
            console,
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
    /// The MCP endpoint, OAuth's metadata and the console, to merge into an app's router.
    pub fn routes<State: Clone + Send + Sync + 'static>(&self) -> Router<State> {
        // In a route, a doubled brace stands for itself.
        let own = self.path().replace('{', "{{").replace('}', "}}");
        let mut paths = vec![format!("{own}/"), format!("{own}/{{tenant}}"), format!("{own}/{{tenant}}/")];
        paths.extend(Some(own).filter(|own| !own.is_empty()));
        #[cfg(feature = "oauth")]
        if self.0.admission.discovery.is_some() {
            paths.extend(["", "/", "/{*rest}"].map(|rest| format!("/.well-known/oauth-protected-resource{rest}")));
        }
        #[cfg(feature = "sign-in")]
        paths.extend(self.0.issuer_metadata(sign_in::METADATA).map(|_| sign_in::METADATA.to_owned()));
        #[cfg(feature = "console")]
        if let Some(console) = &self.0.console {
            paths.extend(["", "/", "/{*page}"].map(|page| format!("{}{page}", console.path)));
        }
        self.at(paths)
    }

    /// `/healthz` and `/readyz`, and `/metrics` if that is on, for an app that has no routes of those names.
    pub fn health_routes<State: Clone + Send + Sync + 'static>(&self) -> Router<State> {
        let paths = ["/healthz", "/readyz"].into_iter().chain(self.0.metrics.then_some("/metrics"));
        self.at(paths.map(str::to_owned).collect())
    }

    fn at<State: Clone + Send + Sync + 'static>(&self, paths: Vec<String>) -> Router<State> {
        paths.iter().fold(Router::new().without_v07_checks(), |router, path| router.route_service(path, self.clone()))
    }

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
        // Before the CORS layer, which must not let other origins read the console.
        #[cfg(feature = "console")]
        if let Some(console) = routes.console.clone().filter(|console| console.page_at(whole_uri(&request)).is_some()) {
            let (uri, (request, body)) = (whole_uri(&request).clone(), request.into_parts());
            return Box::pin(async { Ok(console.answer(uri, request, body).await) });
        }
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

/// A nested router takes its own path off the request's.
fn whole_uri(request: &Request) -> &Uri {
    request.extensions().get::<OriginalUri>().map_or(request.uri(), |original| &original.0)
}

impl Routes {
    async fn route(self: Arc<Self>, request: Request) -> Result<Response, Reply> {
        let (uri, (request, body)) = (whole_uri(&request).clone(), request.into_parts());
        // A probe comes by the machine's address, whatever that is.
        match uri.path().trim_end_matches('/') {
            "/healthz" => Ok("ok\n".into_response()),
            "/readyz" => self.readiness().await,
            "/metrics" if self.metrics => Ok(self.server.engine.metrics.to_string().into_response()),
            path => {
                self.admission.check_provenance(&request)?;
                #[cfg(feature = "oauth")]
                if let Some(metadata) = self.admission.discovery.as_ref().and_then(|it| it.metadata_at(uri.path())) {
                    return Ok(Reply::json(StatusCode::OK, metadata).into_response());
                }
                #[cfg(feature = "sign-in")]
                if let Some(metadata) = self.issuer_metadata(path) {
                    return Ok(Reply::json(StatusCode::OK, metadata.clone()).into_response());
                }
                let rest = path.strip_prefix(&self.path).map(|rest| rest.split('/').collect::<Vec<_>>());
                let tenant = match rest.as_deref() {
                    Some([""]) => None,
                    Some(["", tenant]) => Some(percent_encoding::percent_decode_str(tenant).decode_utf8_lossy()),
                    _ => return Err(Reply::refuse(StatusCode::NOT_FOUND, &format!("MCP is served at {}.", self.path))),
                };
                let endpoint = Endpoint {
                    tenant: tenant.as_deref(),
                    #[cfg(feature = "oauth")]
                    suffix: &uri.path()[self.path.len()..],
                };
                self.serve(request, body, endpoint).await
            }
        }
    }

    #[cfg(feature = "sign-in")]
    fn issuer_metadata(&self, path: &str) -> Option<&serde_json::Value> {
        Some(&self.console.as_ref()?.issuer.as_ref()?.metadata).filter(|_| path == sign_in::METADATA)
    }

    async fn readiness(&self) -> Result<Response, Reply> {
        self.require_running()?;
        let Ok(ledger) = self.server.engine.deps.ledger() else { return Ok("ready\n".into_response()) };
        match timeout(READINESS_TIMEOUT, ledger.probe()).await {
            Ok(Ok(())) => Ok("ready\n".into_response()),
            _ => Err(Reply::unavailable("The database is out of reach.", 5)),
        }
    }

    fn require_running(&self) -> Result<(), Reply> {
        let is_running = !self.server.stopping.is_cancelled();
        is_running.then_some(()).ok_or_else(|| Reply::unavailable("The server is shutting down.", 1))
    }

    async fn serve(self: Arc<Self>, mut request: Parts, body: Body, endpoint: Endpoint<'_>) -> Result<Response, Reply> {
        self.require_running()?;
        let (credential, access) = self.admission.identify(&self.server.engine, &request.headers, endpoint).await?;
        let lease = access.lease.clone();
        let place = self.intake.admit(&request, &lease.owner)?;
        let session = self.sessions.enter(&mut request.headers, &access)?;
        let Arrived { body, slot, greeting } = tokio::select! {
            biased;
            arrived = self.intake.read(body, &lease.owner) => arrived?,
            error = lease.ended() => return Err(Reply::unavailable(&error.to_string(), 1)),
        };
        let members = batch::is_batch(&body).then(|| batch::split(&body, session.as_deref())).transpose();
        let members = members.map_err(|error| Reply::error(StatusCode::BAD_REQUEST, error))?;
        let each = || members.iter().flatten().map(|member| member.json.get().as_bytes());
        each().try_for_each(|member| is_initialize(member).map(drop))?;
        #[cfg(feature = "oauth")]
        if let Some((oauth, token)) = self.admission.oauth.as_ref().zip(credential.delegation.as_ref()) {
            let registry = &self.server.engine.deps.registry;
            each()
                .chain([&body[..]])
                .try_for_each(|sent| oauth.require_scope(registry, token, &access, sent, endpoint))?;
        }

        let accept = match Accept::take(&mut request.headers)? {
            Accept::Json if request.method == Method::GET => {
                return Err(Reply::refuse(StatusCode::METHOD_NOT_ALLOWED, "GET serves only text/event-stream."));
            }
            accept => accept,
        };
        if accept == Accept::Json {
            request.extensions.insert(NoStream);
        }
        request.extensions.insert(slot);
        // The later messages of a batch are authenticated when their turn comes.
        request.extensions.insert(Requester { credential, access: members.is_none().then_some(access) });
        let version = session.as_ref().or(greeting.as_ref());
        let knows_priming = version.is_none_or(|version| &**version >= ProtocolVersion::V_2025_11_25.as_str());
        let response = match (members, greeting) {
            (Some(members), _) => self.run_batch(request, members, accept).await,
            (None, None) if request.method != Method::POST => self.hand_over(request, body).await,
            (None, None) => accept.reply(self.hand_over(request, body)).await,
            (None, Some(version)) => {
                // On a task of its own, or a client that hangs up at the right moment would leave a session with no owner.
                let failed =
                    |_| Err(Reply::refuse(StatusCode::INTERNAL_SERVER_ERROR, "The session could not be begun."));
                let begun =
                    tokio::spawn(self.begin_session(request, body, lease, version)).await.unwrap_or_else(failed)?;
                accept.reply(std::future::ready(begun)).await
            }
        };
        Ok(holding(if knows_priming { response } else { negotiation::without_priming(response) }, place))
    }

    async fn hand_over(self: Arc<Self>, request: Parts, body: Bytes) -> Response {
        let ends_session = request.method == Method::DELETE;
        let body = if let Cow::Owned(marked) = numbers::mark_all(&body) { marked.into() } else { body };
        let mut response = self.rmcp.handle(Request::from_parts(request, Body::from(body))).await.map(Body::new);
        if ends_session && response.status().is_success() {
            // The Python client takes rmcp's 202 for a failure.
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        response
    }

    async fn begin_session(
        self: Arc<Self>,
        request: Parts,
        body: Bytes,
        lease: Arc<Lease>,
        version: Arc<str>,
    ) -> Result<Response, Reply> {
        let mut response = self.clone().hand_over(request, body).await;
        self.sessions.adopt(response.headers_mut(), &lease, version).map(|()| response)
    }

    /// One message after another, since together they have only one place among the calls in flight.
    async fn run_batch(self: Arc<Self>, request: Parts, members: Vec<Member>, accept: Accept) -> Response {
        let run = move |member: Member| {
            let json = Bytes::from(member.json.get().to_owned());
            let handled = self.clone().hand_over(request.clone(), json.clone());
            async move {
                let response = handled.await;
                if response.status().is_success() {
                    return negotiation::messages(response);
                }
                let error =
                    ErrorData::invalid_request(format!("This message was refused: {}.", response.status()), None);
                stream::iter(serde_json::to_string(&message::refuse(&json, error))).boxed()
            }
        };
        accept.gather(stream::iter(members).then(run).flatten().boxed(), Framing::Batch).await
    }
}
