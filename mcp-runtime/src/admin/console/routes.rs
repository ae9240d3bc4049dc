//! Takes a request to its page. Each POST passes the same checks first, and only the return from another site
//! changes anything by a GET.

use std::sync::Arc;

use axum::{
    body::Body,
    http::{Method, StatusCode, Uri, request::Parts},
    response::Response,
};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{
    action, activity, connection, connections, export,
    forms::{self, Fields},
    inbox,
    page::{self, Page, Stop},
    session,
    site::Site,
    switch,
    team::{members, own},
    visit::Visit,
};

impl Site {
    pub async fn answer(self: Arc<Self>, uri: Uri, request: Parts, body: Body) -> Response {
        let answered = self.route(&uri, &request, body).await;
        page::protected(answered.unwrap_or_else(|stop| self.show_stop(stop, Value::Null)))
    }

    async fn route(self: &Arc<Self>, uri: &Uri, request: &Parts, body: Body) -> Page {
        if !matches!(self.hosts.allowed(request), Ok(Some(_))) {
            return Err(Stop::forbidden("This host name is not allowed. Name it with --console-url or --allow-host."));
        }
        let page = self.page_at(uri).ok_or_else(Stop::not_found)?;
        let steps: Vec<_> =
            page.split('/').filter(|it| !it.is_empty()).map(|it| percent_decode_str(it).decode_utf8_lossy()).collect();
        let steps: Vec<_> = steps.iter().map(|step| &**step).filter(|step| !step.contains('\0')).collect();
        #[cfg(feature = "sign-in")]
        if let ["oauth", page] = steps[..] {
            return super::team::oauth::route(self, page, uri, request, body).await;
        }
        let fields = match request.method {
            Method::GET | Method::HEAD => Fields::parse(uri.query().unwrap_or_default().as_bytes())?,
            Method::POST => forms::read(request, body, self.origin.as_deref(), self.patience).await?,
            _ => {
                let reason = "The console takes GET and POST.";
                return Err(Stop::new(StatusCode::METHOD_NOT_ALLOWED, "Not allowed", reason));
            }
        };
        let is_post = request.method == Method::POST;
        match (is_post, &steps[..]) {
            (false, ["style.css"]) => return page::style(),
            (false, ["sign-in"]) => return session::sign_in_form(self, &fields),
            (true, ["sign-in"]) => return session::sign_in(self, &fields).await,
            _ => {}
        }
        let Some(visit) = session::begin(self, request, fields).await? else {
            return session::ask_to_sign_in(self, uri, is_post);
        };
        let shown = if is_post { change(&visit, &steps).await } else { show(&visit, &steps, request).await };
        Ok(shown.unwrap_or_else(|stop| self.show_stop(stop, visit.user())))
    }
}

async fn show(visit: &Visit<'_>, steps: &[&str], _request: &Parts) -> Page {
    match steps {
        [] => inbox::list(visit).await,
        ["actions", id] => action::show(visit, id).await,
        ["activity"] => activity::list(visit).await,
        ["activity.csv"] => export::csv(visit),
        ["connections"] => connections::list(visit.as_admin()?).await,
        ["connections", id] => connection::show(visit.as_admin()?, id).await,
        ["connections", id, "revoke"] => connection::ask_to_revoke(visit.as_admin()?, id).await,
        ["members"] => members::list(visit.as_admin()?).await,
        ["me"] => own::show(visit).await,
        #[cfg(feature = "accounts")]
        ["accounts", upstream] => super::team::accounts::show(visit, upstream).await,
        #[cfg(feature = "accounts")]
        ["accounts", upstream, "callback"] => {
            super::team::accounts::come_back(visit, upstream, &_request.headers).await
        }
        ["switch"] => switch::state(visit.as_admin()?),
        _ => Err(Stop::not_found()),
    }
}

async fn change(visit: &Visit<'_>, steps: &[&str]) -> Page {
    visit.require_token()?;
    match steps {
        ["actions", id, "approve"] => action::approve(visit, id).await,
        ["actions", id, "reject"] => action::reject(visit, id).await,
        ["connections"] => connections::create(visit.as_admin()?).await,
        ["connections", id, "limit"] => connection::limit(visit.as_admin()?, id).await,
        ["connections", id, "pause"] => connection::pause(visit.as_admin()?, id).await,
        ["connections", id, "resume"] => connection::resume(visit.as_admin()?, id).await,
        ["connections", id, "revoke"] => connection::revoke(visit.as_admin()?, id).await,
        ["members", "add"] => members::add(visit.as_admin()?).await,
        ["members", "remove"] => members::remove(visit.as_admin()?).await,
        ["me", "end"] => own::end(visit).await,
        #[cfg(feature = "accounts")]
        ["accounts", upstream, "connect"] => super::team::accounts::connect(visit, upstream).await,
        #[cfg(feature = "accounts")]
        ["accounts", upstream, "disconnect"] => super::team::accounts::disconnect(visit, upstream).await,
        ["switch", "off"] => switch::turn_off(visit.as_admin()?).await,
        ["switch", "on"] => switch::turn_on(visit.as_admin()?).await,
        ["sign-out"] => session::sign_out(visit).await,
        _ => Err(Stop::not_found()),
    }
}
