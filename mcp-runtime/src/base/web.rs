//! The HTTP client for all that a server sends: requests to upstreams and issuers, webhooks and telemetry.

use std::{error::Error, net::IpAddr, time::Duration};

use reqwest::{Client, ClientBuilder, RequestBuilder, Response, Url, redirect::Policy};
use serde_json::Value;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const DOCUMENT_TIMEOUT: Duration = Duration::from_secs(5);
/// The most that is read of an answer of an authorization server's.
pub const DOCUMENT_BYTES: usize = 1 << 20;

/// Why a response's body was not read.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Unread {
    /// The connection ended, or its time did.
    #[error("was cut off")]
    CutOff,
    /// It has the limit.
    #[error("is larger than the limit of {0} bytes")]
    TooLarge(usize),
}

/// It trusts the system's certificates and uses its proxy settings. It follows no redirect, which could lead away from
/// TLS or take a credential elsewhere.
pub fn client_for(url: &Url) -> ClientBuilder {
    let builder = Client::builder().tls_backend_rustls().redirect(Policy::none());
    let builder = builder.connect_timeout(CONNECT_TIMEOUT).user_agent("mcp-codegen");
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_loopback = host == "localhost"
        || host.ends_with(".localhost")
        || host.parse::<IpAddr>().is_ok_and(|it| it.to_canonical().is_loopback());
    // A proxy would be shown the credential, and has a loopback of its own.
    let builder = if is_loopback { builder.no_proxy() } else { builder };
    // A small container may have no certificates, and plain HTTP needs none.
    if url.scheme() == "https" { builder } else { builder.tls_certs_only([]) }
}

/// Follows a few redirects, if they keep the request's method and its origin.
#[cfg(feature = "forward")]
pub fn within_origin() -> Policy {
    Policy::custom(|attempt| {
        let is_same = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
        let is_followed = is_same && attempt.previous().len() <= 3 && matches!(attempt.status().as_u16(), 307 | 308);
        if is_followed { attempt.follow() } else { attempt.stop() }
    })
}

/// Stops as soon as the body is past `most` bytes.
pub async fn read(response: &mut Response, most: usize) -> Result<Vec<u8>, Unread> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|_| Unread::CutOff)? {
        if body.len() + chunk.len() > most {
            return Err(Unread::TooLarge(most));
        }
        body.extend(chunk);
    }
    Ok(body)
}

/// The error with its causes, but not its URL, which may hold a secret.
pub fn reason(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// Whoever could change an issuer's keys or a token on their way could be anybody.
pub fn require_tls(url: &str) -> Result<Url, String> {
    let is_local = |host: &str| {
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|it: IpAddr| it.is_loopback())
    };
    let is_safe = |url: &Url| url.scheme() == "https" || url.scheme() == "http" && url.host_str().is_some_and(is_local);
    url.parse().ok().filter(is_safe).ok_or_else(|| format!("`{url}` must be https, or on this machine"))
}

/// Sends the request, which must succeed.
pub async fn json(request: RequestBuilder) -> Result<Value, String> {
    let mut response = request.send().await.and_then(Response::error_for_status).map_err(reason)?;
    let body = read(&mut response, DOCUMENT_BYTES).await.map_err(|unread| format!("it {unread}"))?;
    serde_json::from_slice(&body).map_err(|error| error.to_string())
}

/// A document of an authorization server's.
pub async fn get_json(url: &str) -> Result<Value, String> {
    let address = require_tls(url)?;
    let client = client_for(&address).timeout(DOCUMENT_TIMEOUT).build().map_err(reason)?;
    json(client.get(address)).await.map_err(|reason| format!("{url}: {reason}"))
}

/// By RFC 8414, or else OpenID Connect.
pub async fn issuer_metadata(issuer: &str) -> Result<Value, String> {
    let issuer = issuer.trim_end_matches('/');
    let (origin, path) = issuer.split_at(issuer.match_indices('/').nth(2).map_or(issuer.len(), |(at, _)| at));
    let at = async |place: String| {
        let metadata = get_json(&place).await?;
        match metadata["issuer"].as_str().is_some_and(|named| named.trim_end_matches('/') == issuer) {
            true => Ok(metadata),
            false => Err(format!("{place} names another `issuer`, {}", metadata["issuer"])),
        }
    };
    match at(format!("{origin}/.well-known/oauth-authorization-server{path}")).await {
        Err(_) => at(format!("{issuer}/.well-known/openid-configuration")).await,
        found => found,
    }
}

/// A variable of the spec's `env`, as text.
pub fn variable(variables: &serde_json::Map<String, Value>, name: &str) -> Option<String> {
    variables
        .get(name)
        .filter(|value| !value.is_null())
        .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

/// No message quotes a variable's value.
pub fn parse_url(template: &str, variables: &serde_json::Map<String, Value>) -> Result<Url, String> {
    // A slash at the very end stays, since an MCP server's path is exact.
    let is_last = |name: &str| template.ends_with(&format!("{{{name}}}"));
    let trimmed =
        |name: &str| Some(variable(variables, name)?.trim_end_matches(|it| it == '/' && !is_last(name)).into());
    let url = mcp_contract::template::fill(template, trimmed).and_then(|url| Url::parse(&url).ok());
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| format!("{template} is not a URL such as https://api.example.com"))
}
