//! Fills in the templates. Whatever is not the template's own is text: markup is escaped, and hidden characters are
//! spelt out.

use axum::{
    http::{HeaderValue, StatusCode},
    response::{Html, IntoResponse, Redirect, Response},
};
use jiff::{Timestamp, tz::TimeZone};
use mcp_contract::text::visible_lines;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, escape_formatter, value::Serde};
use serde_json::{Value, json};

use super::{Site, forms, session::Visit};
use crate::{api::Refusal, base::ServerError, store::StoreError};

/// How many rows a page of a list has.
pub const ROWS: usize = 50;

/// No script runs, nothing is fetched from elsewhere, and no other page can frame this one.
const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    // Under `no-referrer` a browser would not say which origin a form comes from.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub type Page = Result<Response, Stop>;

/// Why a request ends on a page that only explains.
pub struct Stop {
    status: StatusCode,
    title: &'static str,
    message: String,
}

impl Stop {
    pub fn new(status: StatusCode, title: &'static str, message: &str) -> Self {
        Self { status, title, message: message.to_owned() }
    }

    pub fn bad_request(message: &str) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "Not understood", message)
    }

    pub fn forbidden(message: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, "Not allowed", message)
    }

    /// Also for what belongs to another tenant, so that a link tells nobody what exists.
    pub fn not_found() -> Self {
        let message =
            "There is no such page. If this was an action, it may be long over, or your permissions do not cover it.";
        Self::new(StatusCode::NOT_FOUND, "Not found", message)
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "Try again", &refusal.message)
    }
}

impl From<StoreError> for Stop {
    fn from(StoreError(reason): StoreError) -> Self {
        tracing::warn!(reason, "the console cannot use the database");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "Try again", "The database is out of reach.")
    }
}

impl From<ServerError> for Stop {
    fn from(ServerError(reason): ServerError) -> Self {
        Self::new(StatusCode::CONFLICT, "Not done", &format!("This was not done: {reason}."))
    }
}

pub fn templates() -> Environment<'static> {
    macro_rules! files {
        ($($name:literal),*) => { [$(($name, include_str!(concat!("templates/", $name)))),*] };
    }
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    templates.set_formatter(|out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => escape_formatter(out, state, &visible_lines(text).into()),
        _ if value.is_none() => Ok(()),
        _ => escape_formatter(out, state, value),
    });
    let files = files![
        "layout.html",
        "parts.html",
        "stop.html",
        "sign_in.html",
        "inbox.html",
        "action.html",
        "activity.html",
        "connections.html",
        "connection.html",
        "switch.html"
    ];
    for (name, source) in files {
        templates.add_template(name, source).expect("the templates are fixed");
    }
    templates
}

pub fn protected(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

impl Site {
    pub(super) fn render(
        &self,
        status: StatusCode,
        template: &str,
        visit: Option<&Visit<'_>>,
        page: Value,
    ) -> Response {
        let (manifest, mut context) = (self.engine().manifest(), page);
        context["server"] = manifest.title.as_ref().unwrap_or(&manifest.name).as_str().into();
        context["base"] = self.path.as_str().into();
        context["user"] = json!(visit.map(|visit| json!({
            "person": visit.person(),
            "tenant": visit.tenant(),
            "is_admin": visit.is_admin,
            "can_sign_out": visit.cookie.is_some(),
            "form_token": forms::token(visit),
        })));
        match self.templates.get_template(template).and_then(|template| template.render(Serde(context))) {
            Ok(html) => (status, Html(html)).into_response(),
            Err(error) => {
                tracing::error!(%error, "a page of the console cannot be shown");
                StatusCode::INTERNAL_SERVER_ERROR.into_response()
            }
        }
    }

    pub(super) fn show_stop(&self, Stop { status, title, message }: Stop, visit: Option<&Visit<'_>>) -> Response {
        self.render(status, "stop.html", visit, json!({"title": title, "message": message}))
    }
}

impl Visit<'_> {
    pub fn show(&self, template: &str, page: Value) -> Page {
        Ok(self.site.render(StatusCode::OK, template, Some(self), page))
    }

    /// After a change, so that loading the page again does not repeat it.
    pub fn go_to(&self, page: &str) -> Page {
        Ok(Redirect::to(&format!("{}{page}", self.site.path)).into_response())
    }

    /// A time in the server's zone, and how far it is from now.
    pub fn time(&self, time: Timestamp) -> Value {
        let seconds = time.as_second() - self.site.engine().clock().now().as_second();
        let minutes = (seconds.abs() + 30) / 60;
        let (count, unit) = match minutes {
            0..120 => (minutes, "minute"),
            120..2880 => ((minutes + 30) / 60, "hour"),
            _ => ((minutes + 720) / 1440, "day"),
        };
        let span = match count {
            0 => "under a minute".to_owned(),
            _ => format!("{count} {unit}{}", if count == 1 { "" } else { "s" }),
        };
        let relative = if seconds > 0 { format!("in {span}") } else { format!("{span} ago") };
        let text = time.to_zoned_datetime(TimeZone::system()).strftime("%a %-d %b %Y, %R %Z").to_string();
        json!({"exact": time, "text": text, "relative": relative})
    }
}

/// Cuts rows that were read with a limit of one more than a page, and returns the `after` of the next page.
pub fn cut<T>(rows: &mut Vec<T>, position: impl Fn(&T) -> (i64, String)) -> Option<String> {
    let has_more = rows.len() > ROWS;
    rows.truncate(ROWS);
    rows.last().filter(|_| has_more).map(position).map(|(time, id)| format!("{time}.{id}"))
}
