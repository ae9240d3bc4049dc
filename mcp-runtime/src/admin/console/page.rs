//! Fills in the templates. Whatever is not the template's own is text: markup is escaped, and hidden characters are
//! spelt out.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use mcp_contract::text::visible_lines;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, escape_formatter};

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
    pub status: StatusCode,
    pub title: &'static str,
    pub message: String,
    /// The words and the address of what to do next.
    pub link: Option<(&'static str, String)>,
}

impl Stop {
    pub fn new(status: StatusCode, title: &'static str, message: &str) -> Self {
        Self { status, title, message: message.to_owned(), link: None }
    }

    pub fn with_link(self, words: &'static str, url: String) -> Self {
        Self { link: Some((words, url)), ..self }
    }

    pub fn bad_request(message: &str) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "Not understood", message)
    }

    pub fn forbidden(message: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, "Not allowed", message)
    }

    /// Also for what belongs to another tenant, so that a link tells nobody what exists.
    pub fn not_found() -> Self {
        let message = "There is no such page. If this is an action, you may not be allowed to see it.";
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
        "revoke.html",
        "switch.html",
        "local.html",
        "members.html",
        "own.html",
        "account.html",
        "consent.html",
        "tenants.html"
    ];
    for (name, source) in files {
        templates.add_template(name, source).expect("the templates are fixed");
    }
    templates
}

pub fn style() -> Page {
    Ok(([(header::CONTENT_TYPE, "text/css")], include_str!("templates/style.css")).into_response())
}

pub fn protected(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// For a page whose form leads to another site. A browser would stop that redirect under `form-action`, and a host that
/// has opened the page in a window of its own must hear back from it.
#[cfg(any(feature = "sign-in", feature = "accounts"))]
pub fn leaving(response: Response) -> Response {
    let policy = HEADERS[0].1.replace(" form-action 'self';", "");
    ([("content-security-policy", policy.as_str()), ("cross-origin-opener-policy", "unsafe-none")], response)
        .into_response()
}

/// Cuts rows that were read with a limit of one more than a page, and returns the `after` of the next page.
pub fn cut<T>(rows: &mut Vec<T>, position: impl Fn(&T) -> (i64, String)) -> Option<String> {
    let has_more = rows.len() > ROWS;
    rows.truncate(ROWS);
    rows.last().filter(|_| has_more).map(position).map(|(time, id)| format!("{time}.{id}"))
}
