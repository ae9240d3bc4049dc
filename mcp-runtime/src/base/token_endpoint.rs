//! Asks an OAuth authorization server for a token.

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use reqwest::{Client, Url, header};
use serde_json::Value;

use super::web;

const MAX_RESPONSE_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct TokenEndpoint {
    client: Client,
    url: Url,
}

pub struct Tokens {
    pub access: String,
    #[cfg_attr(not(feature = "accounts"), allow(dead_code, reason = "only a person's account is refreshed"))]
    pub refresh: Option<String>,
    pub seconds: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum NoToken {
    #[error("its authorization server is out of reach")]
    Unreachable,
    /// The code or the refresh token is dead.
    #[error("its authorization server no longer takes the grant")]
    DeadGrant,
    #[error("its authorization server answered {0}")]
    Refused(u16),
}

impl TokenEndpoint {
    pub fn new(url: Url) -> Result<Self, String> {
        Ok(Self { client: web::client_for(&url).build().map_err(web::reason)?, url })
    }

    /// A client without a `secret` is a public one.
    pub async fn ask(&self, id: &str, secret: Option<&str>, fields: &[(&str, &str)]) -> Result<Tokens, NoToken> {
        let encoded = |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
        let named = secret.is_none().then_some(("client_id", id));
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).extend_pairs(named).finish();
        let mut request = self.client.post(self.url.clone()).header(header::ACCEPT, "application/json").body(body);
        if let Some(secret) = secret {
            let pair = BASE64.encode(format!("{}:{}", encoded(id), encoded(secret)));
            request = request.header(header::AUTHORIZATION, format!("Basic {pair}"));
        }
        let sent = request.header(header::CONTENT_TYPE, mcp_contract::FORM_TYPE).send().await;
        let mut response = sent.map_err(|_| NoToken::Unreachable)?;
        let body = web::read(&mut response, MAX_RESPONSE_BYTES).await.unwrap_or_default();
        let (answer, status) = (serde_json::from_slice::<Value>(&body).unwrap_or_default(), response.status());
        let text = |key: &str| answer[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let Some(access) = text("access_token").filter(|_| status.is_success()) else {
            let code = text("error").map(|code| code.chars().take(60).collect::<String>());
            tracing::warn!(status = status.as_u16(), ?code, "an authorization server gave no token");
            // The second is GitHub's word for the first.
            let is_dead = matches!(code.as_deref(), Some("invalid_grant" | "bad_refresh_token"));
            return Err(if is_dead { NoToken::DeadGrant } else { NoToken::Refused(status.as_u16()) });
        };
        let seconds = answer["expires_in"].as_u64().or_else(|| text("expires_in")?.parse().ok());
        Ok(Tokens { access, refresh: text("refresh_token"), seconds })
    }
}
