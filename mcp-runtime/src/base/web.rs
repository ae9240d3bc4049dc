//! The HTTP client for all that a server sends: requests to upstreams and issuers, webhooks and telemetry.

use std::{error::Error, net::IpAddr, time::Duration};

use reqwest::{Client, ClientBuilder, Response, Url, redirect::Policy};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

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
