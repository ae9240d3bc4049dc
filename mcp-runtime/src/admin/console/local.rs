//! The approval page: what the user of a server on stdio sees in their own browser, with no sign-in.
//!
//! A key opens one tab, and then the tab has a secret of its own. The key is on a command line for a moment, where other
//! programs can read it, so it works only once. Neither is in a cookie, which a browser would send to every local port.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::{
    body::Body,
    http::{Method, StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Console, Reach, Site,
    forms::{self, Fields},
    page::{self, Page, Stop},
};
use crate::{
    base::{ServerError, digest, lock},
    engine::{Engine, choice},
    store::{self, Status},
};

/// A browser that has to start first takes a while.
const KEY_LIFETIME: Duration = Duration::from_secs(120);

pub struct LocalPage {
    site: Site,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Oldest first: each action's id, its end and its outline.
    actions: Vec<(String, Timestamp, Value)>,
    /// The hash of the key that has not been used, and when it was made.
    key: Option<(String, Instant)>,
    /// The hashes of the tabs' secrets.
    tabs: Vec<String>,
    is_done: bool,
}

impl LocalPage {
    pub fn new(engine: Arc<Engine>, patience: Duration) -> Result<Self, ServerError> {
        Ok(Self { site: Site::new(engine, Console::new(), Reach::default(), patience)?, state: Mutex::default() })
    }

    pub fn add(&self, action: String, expires: Timestamp, outline: Value) {
        let (now, actions) = (self.site.engine.deps.clock.now(), &mut lock(&self.state).actions);
        actions.retain(|(_, expires, _)| *expires > now);
        match actions.iter_mut().find(|(id, ..)| *id == action) {
            Some((_, end, _)) => *end = expires,
            None => actions.push((action, expires, outline)),
        }
    }

    /// The path that opens one new tab.
    pub fn entrance(&self) -> String {
        let key = self.site.engine.deps.clock.secret();
        lock(&self.state).key = Some((digest::of(&[&key]), Instant::now()));
        format!("{}/open/{key}", self.site.path)
    }

    /// Whether the user has decided on all that they were shown, since this was last asked.
    pub fn take_done(&self) -> bool {
        std::mem::take(&mut lock(&self.state).is_done)
    }

    pub async fn answer(&self, request: Parts, body: Body) -> Response {
        page::protected(self.route(&request, body).await.unwrap_or_else(|stop| self.site.show_stop(stop, Value::Null)))
    }

    async fn route(&self, request: &Parts, body: Body) -> Page {
        let path = self.site.page_at(&request.uri).filter(|_| matches!(self.site.hosts.allowed(request), Ok(Some(_))));
        let steps: Vec<_> = path.unwrap_or_default().split('/').skip(1).collect();
        let is_tab = |secret: &str| lock(&self.state).tabs.contains(&digest::of(&[secret]));
        match (&request.method, &steps[..]) {
            (&Method::GET, ["style.css"]) => page::style(),
            (&Method::GET, ["open", key]) => self.open_tab(key),
            (&Method::GET, ["tab", secret]) if is_tab(secret) => self.show(None).await,
            (&Method::POST, ["tab", secret]) if is_tab(secret) => {
                let notice = self.decide(&forms::read(request, body, None, self.site.patience).await?).await?;
                self.show(Some(notice)).await
            }
            _ => Err(Stop::not_found()),
        }
    }

    fn open_tab(&self, key: &str) -> Page {
        let (mut state, secret) = (lock(&self.state), self.site.engine.deps.clock.secret());
        let fresh = state.key.take_if(|(hash, made)| *hash == digest::of(&[key]) && made.elapsed() < KEY_LIFETIME);
        fresh.ok_or_else(|| {
            Stop::forbidden("This link works only once, and only for two minutes. Have your agent try again.")
        })?;
        state.tabs.push(digest::of(&[&secret]));
        Ok(Redirect::to(&format!("{}/tab/{secret}", self.site.path)).into_response())
    }

    /// The form names the action that it showed, so a yes never passes to one that came later.
    async fn decide(&self, form: &Fields) -> Result<&'static str, Stop> {
        let (id, is_yes) = (form.get("action").unwrap_or_default(), form.get("choice") == Some("approve"));
        let is_offered = lock(&self.state).actions.iter().any(|(offered, ..)| offered == id);
        let Some(action) = store::previews::by_id(&self.site.ledger, id).await?.filter(|_| is_offered) else {
            return Ok("That action has expired, or was decided already.");
        };
        let deps = &self.site.engine.deps;
        Ok(match (deps.errors.guarded("page", choice::record(deps, &action, is_yes, "page")).await?, is_yes) {
            (false, _) => "That action has expired, or was decided already.",
            (true, true) => "You approved it. If your agent has stopped, tell it to go on.",
            (true, false) => "You rejected it.",
        })
    }

    /// The oldest action that still waits. `notice` says what became of the last one.
    async fn show(&self, notice: Option<&str>) -> Page {
        let mut page = json!({"notice": notice, "action": null});
        loop {
            let Some((id, _, outline)) = lock(&self.state).actions.first().cloned() else { break };
            let action = store::previews::by_id(&self.site.ledger, &id).await?;
            if action.is_some_and(|it| it.status(self.site.engine.deps.clock.now()) == Status::AwaitingApproval) {
                (page["action"], page["outline"]) = (id.into(), outline);
                break;
            }
            lock(&self.state).actions.retain(|(other, ..)| *other != id);
        }
        lock(&self.state).is_done |= notice.is_some() && page["action"].is_null();
        Ok(self.site.render(StatusCode::OK, "local.html", Value::Null, page))
    }
}
