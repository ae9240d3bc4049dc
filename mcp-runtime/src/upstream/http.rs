//! What the requests to an API and to its authorization server share.

use std::{sync::Arc, time::Duration};

use reqwest::{Client, Url};
use rustls_platform_verifier::BuilderVerifierExt;

use super::values::{as_text, fill_text};
use crate::JsonObject;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub const CUT_OFF: &str = "the API's response was cut off";

pub async fn read(response: &mut reqwest::Response, most: usize) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|_| CUT_OFF)? {
        if body.len() + chunk.len() > most {
            return Err(format!("the API's response is larger than the limit of {most} bytes"));
        }
        body.extend(chunk);
    }
    Ok(body)
}

/// No message quotes a variable's value.
pub fn parse_url(template: &str, variables: &JsonObject) -> Result<Url, String> {
    // A slash at the very end stays, since an MCP server's path is exact.
    let is_last = |name: &str| template.ends_with(&format!("{{{name}}}"));
    let trimmed =
        |name: &str| Some(as_text(variables.get(name)?).trim_end_matches(|it| it == '/' && !is_last(name)).into());
    let url = fill_text(template, trimmed).and_then(|url| Url::parse(&url).ok());
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| format!("{template} is not a URL such as https://api.example.com"))
}

/// Its clients trust the system's certificates, use its proxy settings, and follow no redirect by themselves.
pub fn client_builder(url: &Url) -> Result<impl Fn() -> reqwest::ClientBuilder + use<>, String> {
    // The provider is named here, since the process's default is for the app to choose.
    #[allow(deprecated, reason = "the other provider takes minutes to build")]
    let tls = rustls::ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let tls = tls.with_safe_default_protocol_versions().and_then(|tls| match url.scheme() {
        "https" => tls.with_platform_verifier(),
        _ => Ok(tls.with_root_certificates(rustls::RootCertStore::empty())),
    });
    let tls = tls.map_err(|error| error.to_string())?.with_no_client_auth();
    Ok(move || {
        let builder =
            Client::builder().tls_backend_preconfigured(tls.clone()).redirect(reqwest::redirect::Policy::none());
        builder.connect_timeout(CONNECT_TIMEOUT).user_agent("mcp-codegen")
    })
}
