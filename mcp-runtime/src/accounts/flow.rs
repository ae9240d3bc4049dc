//! The authorization code flow at an upstream's authorization server, with this server as the client.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use mcp_contract::{AccountClient, template};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    JsonObject,
    base::{
        Clock,
        token_endpoint::{NoToken, TokenEndpoint, Tokens},
        web,
    },
};

/// For one request to the authorization server.
pub const PATIENCE: Duration = Duration::from_secs(15);

const IN_BODY: &str = "client_secret_post";

pub struct Flow {
    authorize_url: Url,
    tokens: TokenEndpoint,
    register_url: Option<Url>,
    /// `None` if a client is registered for each account.
    client: Option<Client>,
    scope: Option<String>,
    resource: Option<String>,
    issuer: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Client {
    #[serde(rename = "client_id")]
    id: String,
    #[serde(rename = "client_secret")]
    secret: Option<String>,
    #[serde(rename = "token_endpoint_auth_method")]
    method: Option<String>,
}

/// What must be kept, and kept secret, until the person comes back.
#[derive(Serialize, Deserialize)]
pub struct Begun {
    pub state: String,
    verifier: String,
    redirect: String,
    /// Set if it was registered for this account.
    pub registered: Option<Client>,
}

impl Flow {
    pub fn new(declared: &AccountClient, variables: &JsonObject) -> Result<Self, String> {
        let fill = |text: &Option<String>| template::fill(text.as_deref()?, |name| web::variable(variables, name));
        let url = |text: &String| {
            web::require_tls(web::parse_url(text, variables)?.as_str()).map_err(|_| format!("{text} must be https"))
        };
        let secret = declared.secret.as_ref().and_then(|name| web::variable(variables, name));
        let method = declared.secret_in_body.then(|| IN_BODY.to_owned());
        let client = fill(&declared.client_id).map(|id| Client { id, secret, method });
        if client.is_none() && declared.register_url.is_none() {
            return Err("its client's id is not set".to_owned());
        }
        Ok(Self {
            authorize_url: url(&declared.authorize_url)?,
            tokens: TokenEndpoint::new(url(&declared.token_url)?)?,
            register_url: declared.register_url.as_ref().map(url).transpose()?,
            scope: fill(&declared.scope),
            resource: fill(&declared.resource),
            issuer: fill(&declared.issuer),
            client,
        })
    }

    /// Returns where to send the person. `name` is what the authorization server shows them of this server.
    pub async fn begin(&self, name: &str, redirect: &str, clock: &Clock) -> Result<(Url, Begun), String> {
        let registered = match self.register_url.as_ref().filter(|_| self.client.is_none()) {
            Some(url) => Some(register(url, name, redirect).await?),
            None => None,
        };
        let begun =
            Begun { state: clock.secret(), verifier: clock.secret(), redirect: redirect.to_owned(), registered };
        let (mut url, challenge) = (self.authorize_url.clone(), BASE64.encode(Sha256::digest(&begun.verifier)));
        let client = self.client(begun.registered.as_ref()).map_err(|error| error.to_string())?;
        url.query_pairs_mut()
            .extend_pairs([("response_type", "code"), ("client_id", &client.id), ("redirect_uri", redirect)])
            .extend_pairs([("state", &*begun.state), ("code_challenge", &challenge), ("code_challenge_method", "S256")])
            .extend_pairs(self.scope.iter().map(|scope| ("scope", scope)))
            .extend_pairs(self.resource.iter().map(|resource| ("resource", resource)));
        Ok((url, begun))
    }

    /// By RFC 9207. Otherwise a server could send the person to another's page, and be given the code from there.
    pub fn check_issuer(&self, named: Option<&str>) -> Result<(), String> {
        match self.issuer.as_deref().zip(named) {
            Some((own, named)) if own != named => Err("another authorization server has answered".to_owned()),
            _ => Ok(()),
        }
    }

    pub async fn finish(&self, begun: &Begun, code: &str) -> Result<Tokens, NoToken> {
        let Begun { verifier, redirect, registered, .. } = begun;
        let fields = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", redirect),
            ("code_verifier", verifier),
        ];
        self.ask(registered.as_ref(), &fields).await
    }

    pub async fn refresh(&self, registered: Option<&Client>, token: &str) -> Result<Tokens, NoToken> {
        self.ask(registered, &[("grant_type", "refresh_token"), ("refresh_token", token)]).await
    }

    async fn ask(&self, registered: Option<&Client>, fields: &[(&str, &str)]) -> Result<Tokens, NoToken> {
        let (Client { id, secret, method }, mut fields) = (self.client(registered)?, fields.to_vec());
        fields.extend(self.resource.as_deref().map(|resource| ("resource", resource)));
        let mut secret = secret.as_deref();
        fields.extend(secret.take_if(|_| method.as_deref() == Some(IN_BODY)).map(|secret| ("client_secret", secret)));
        let asked = tokio::time::timeout(PATIENCE, self.tokens.ask(id, secret, &fields));
        asked.await.unwrap_or(Err(NoToken::Unreachable))
    }

    fn client<'a>(&'a self, registered: Option<&'a Client>) -> Result<&'a Client, NoToken> {
        registered.or(self.client.as_ref()).ok_or(NoToken::DeadGrant)
    }
}

/// By RFC 7591.
async fn register(url: &Url, name: &str, redirect: &str) -> Result<Client, String> {
    let metadata = json!({
        "client_name": name,
        "redirect_uris": [redirect],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
        "application_type": if redirect.starts_with("https") { "web" } else { "native" },
    });
    let request = web::client_for(url).timeout(PATIENCE).build().map_err(web::reason)?.post(url.clone());
    let answer = web::json(request.header("content-type", "application/json").body(metadata.to_string())).await;
    serde_json::from_value(answer.map_err(|reason| format!("it would not register a client: {reason}"))?)
        .map_err(|_| "its registration has no `client_id`".to_owned())
}
