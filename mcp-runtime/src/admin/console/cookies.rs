//! The console's cookies.

use axum::http::{HeaderMap, HeaderName, header};

use super::site::Site;
use crate::base::digest;

/// Browsers share cookies among the ports of a host, so each server and ledger has a name of its own.
pub fn session_name(site: &Site) -> String {
    format!("mcp_console_{}", &digest::of(&[&site.ledger.secret, &site.engine.deps.registry.manifest.name])[..8])
}

/// The name's prefix, and the attributes that go with it. A sibling domain cannot plant a cookie that has this prefix.
fn scope(site: &Site) -> (&'static str, &str, &'static str) {
    match site.origin.as_ref().is_some_and(|origin| origin.starts_with("https")) {
        true => ("__Host-", "/", "; Secure"),
        false => ("", &site.path, ""),
    }
}

pub fn get<'a>(site: &Site, headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let pairs = headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    pairs
        .filter_map(|pair| str::from_utf8(pair).ok())
        .find_map(|pair| pair.trim().strip_prefix(scope(site).0)?.strip_prefix(name)?.strip_prefix('='))
}

/// `Lax`, so that a link in a chat opens its action. `lifetime` is in milliseconds.
pub fn set(
    site: &Site,
    name: &str,
    value: &str,
    lifetime: i64,
) -> axum::response::AppendHeaders<[(HeaderName, String); 1]> {
    let ((prefix, path, secure), seconds) = (scope(site), lifetime / 1000);
    let cookie = format!("{prefix}{name}={value}; Path={path}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    axum::response::AppendHeaders([(header::SET_COOKIE, cookie)])
}
