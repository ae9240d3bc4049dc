//! Host names, URLs and headers, as MCP over HTTP and the console both check them.

use axum::http::{HeaderMap, Uri, header, request::Parts, uri::Authority};

use super::ServerError;

/// The names that the `Host` header may have, beside those of loopback. A web page can point its own name at this machine.
#[derive(Default)]
pub struct Hosts(Vec<String>);

/// The header of this name was sent twice, or is not text.
pub struct Ambiguous(pub String);

impl Hosts {
    pub fn new(hosts: &[String]) -> Result<Self, ServerError> {
        let named = hosts.iter().map(|host| {
            let name = host.parse::<Authority>().map(|host| host.host().to_owned());
            name.map_err(|_| ServerError(format!("`{host}` is not a host's name, such as api.example.com")))
        });
        named.collect::<Result<_, _>>().map(Self)
    }

    pub fn and(mut self, url: Option<&Uri>) -> Self {
        self.0.extend(url.and_then(Uri::host).map(str::to_owned));
        self
    }

    /// The request's host with its port, if that host is allowed.
    pub fn allowed<'a>(&self, request: &'a Parts) -> Result<Option<&'a str>, Ambiguous> {
        let host = sole(&request.headers, header::HOST.as_str())?.or(request.uri.authority().map(Authority::as_str));
        let is_allowed = |name: &str| is_loopback(name) || self.0.iter().any(|host| host.eq_ignore_ascii_case(name));
        Ok(host.filter(|host| host.parse::<Authority>().is_ok_and(|host| is_allowed(host.host()))))
    }
}

/// Refuses a header that is sent twice, since a proxy and this server might each believe a different one.
pub fn sole<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>, Ambiguous> {
    let mut values = headers.get_all(name).iter().map(|value| str::from_utf8(value.as_bytes()));
    match (values.next().transpose(), values.next()) {
        (Ok(value), None) => Ok(value),
        _ => Err(Ambiguous(name.to_owned())),
    }
}

/// An `http` or `https` URL with a host, and nothing after its path.
pub fn absolute(what: &str, url: &str) -> Result<Uri, ServerError> {
    let is_sound = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.query().is_none();
    let parsed = url.parse().ok().filter(|uri| is_sound(uri) && !url.contains(['"', '\\', '#', '@']));
    parsed.ok_or_else(|| ServerError(format!("{what} `{url}` is not a URL such as https://example.com")))
}

pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}
