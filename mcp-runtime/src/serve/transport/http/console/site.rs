//! Takes a request to its page. Only a POST changes anything, and each passes the same checks first.

use std::sync::Arc;

use axum::{
    body::Body,
    http::{Method, StatusCode, Uri, header, request::Parts},
    response::{IntoResponse, Response},
};
use minijinja::Environment;

use super::{
    Console, activity, connections, export,
    forms::{self, Fields},
    inbox,
    page::{self, Page, Stop},
    session::{self, Visit},
    switch,
};
use crate::{
    base::ServerError,
    engine::Engine,
    serve::{
        server::Running,
        transport::http::{Http, absolute, admission::Hosts},
    },
    store::Ledger,
};

pub struct Site {
    pub(super) server: Arc<Running>,
    pub(super) ledger: Ledger,
    pub(super) console: Console,
    /// What the path of every page begins with.
    pub path: String,
    /// The scheme and host by which people reach it, where that is known.
    pub(super) origin: Option<String>,
    pub(super) credential_header: Option<String>,
    pub(super) templates: Environment<'static>,
    hosts: Hosts,
}

impl Site {
    pub fn new(server: Arc<Running>, console: Console, http: &Http) -> Result<Self, ServerError> {
        let origin_of = |url: &Uri| Some(format!("{}://{}", url.scheme()?, url.authority()?));
        let public = http.url.as_deref().map(|url| absolute("the public URL", url)).transpose()?;
        if let Some(origin) = public.as_ref().and_then(origin_of) {
            server.engine.console_url().get_or_init(|| format!("{origin}/console"));
        }
        let url = server.engine.console_url().get().map(|url| absolute("the console's URL", url)).transpose()?;
        Ok(Self {
            ledger: server.engine.ledger()?.clone(),
            path: url.as_ref().map_or("/console", Uri::path).to_owned(),
            origin: url.as_ref().and_then(origin_of),
            hosts: Hosts::new(http)?.and(url.as_ref().and_then(Uri::host)),
            credential_header: http.credential_header.clone(),
            templates: page::templates(),
            console,
            server,
        })
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.server.engine
    }

    /// What follows the console's own path, if `uri` is one of its pages.
    pub fn page_at<'a>(&self, uri: &'a Uri) -> Option<&'a str> {
        uri.path().strip_prefix(&self.path).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub async fn answer(self: Arc<Self>, uri: Uri, request: Parts, body: Body) -> Response {
        let answered = self.route(&uri, &request, body).await;
        page::protected(answered.unwrap_or_else(|stop| self.show_stop(stop, None)))
    }

    async fn route(self: &Arc<Self>, uri: &Uri, request: &Parts, body: Body) -> Page {
        if self.hosts.check(request).is_err() {
            return Err(Stop::forbidden("This host name is not allowed. Name it with --console-url or --allow-host."));
        }
        let page = self.page_at(uri).ok_or_else(Stop::not_found)?;
        let steps: Vec<_> = page.split('/').filter(|step| !step.is_empty()).collect();
        let fields = match request.method {
            Method::GET | Method::HEAD => Fields::parse(uri.query().unwrap_or_default().as_bytes())?,
            Method::POST => forms::read(self, request, body).await?,
            _ => {
                return Err(Stop::new(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "Not allowed",
                    "The console takes GET and POST.",
                ));
            }
        };
        let is_post = request.method == Method::POST;
        match (is_post, &steps[..]) {
            (false, ["style.css"]) => {
                return Ok(([(header::CONTENT_TYPE, "text/css")], include_str!("templates/style.css")).into_response());
            }
            (false, ["sign-in"]) => return session::sign_in_form(self, &fields),
            (true, ["sign-in"]) => return session::sign_in(self, &fields).await,
            _ => {}
        }
        let Some(visit) = Visit::begin(self, request, fields).await? else {
            return session::ask_to_sign_in(self, uri, is_post);
        };
        let shown = if is_post { change(&visit, &steps).await } else { show(&visit, &steps).await };
        Ok(shown.unwrap_or_else(|stop| self.show_stop(stop, Some(&visit))))
    }
}

async fn show(visit: &Visit<'_>, steps: &[&str]) -> Page {
    match steps {
        [] => inbox::list(visit).await,
        ["actions", id] => inbox::action(visit, id).await,
        ["activity"] => activity::list(visit).await,
        ["activity.csv"] => export::csv(visit),
        ["connections"] => connections::list(visit.as_admin()?).await,
        ["connections", id] => connections::one(visit.as_admin()?, id).await,
        ["switch"] => switch::state(visit.as_admin()?).await,
        _ => Err(Stop::not_found()),
    }
}

async fn change(visit: &Visit<'_>, steps: &[&str]) -> Page {
    forms::require_token(visit)?;
    match steps {
        ["actions", id, "approve"] => inbox::approve(visit, id).await,
        ["actions", id, "reject"] => inbox::reject(visit, id).await,
        ["connections"] => connections::create(visit.as_admin()?).await,
        ["connections", id, "limit"] => connections::limit(visit.as_admin()?, id).await,
        ["connections", id, "revoke"] => connections::revoke(visit.as_admin()?, id).await,
        ["switch", "off"] => switch::turn_off(visit.as_admin()?).await,
        ["switch", "on"] => switch::turn_on(visit.as_admin()?).await,
        ["sign-out"] => session::sign_out(visit).await,
        _ => Err(Stop::not_found()),
    }
}
