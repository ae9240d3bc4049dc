//! The credential that an API is sent. It is never the caller's own.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use mcp_contract::{Auth, Code, OAuthClient, Source};
use tokio::time::{Instant, timeout_at};

use crate::{
    JsonObject,
    api::{Caller, Error, PersonalAccounts, Refusal, Result, Supplies, UpstreamCredential},
    base::{digest, lock, token_endpoint::TokenEndpoint, web},
    upstream::values::{as_text, fill_text},
};

const MAX_TOKENS_KEPT: usize = 10_000;

/// For a token that does not say how long it lasts, and at most.
const USUAL_LIFETIME: Duration = Duration::from_secs(60);
const LONGEST_LIFETIME: Duration = Duration::from_secs(3600);

pub struct Signer {
    pub auth: Auth,
    supply: Supply,
}

enum Supply {
    /// `None` if its variable is optional, and not set.
    Fixed(Option<String>),
    App(UpstreamCredential),
    Issuer(Box<Issuer>),
    /// With the name of the upstream.
    Personal(Arc<dyn PersonalAccounts>, String),
}

struct Issuer {
    endpoint: TokenEndpoint,
    id: String,
    secret: String,
    fields: Vec<(&'static str, String)>,
    /// Whether a token is had in exchange for the caller's, as RFC 8693 describes.
    exchanges: bool,
    /// By a hash of the caller's token, or all under one key.
    tokens: Mutex<HashMap<String, (String, Instant)>>,
}

impl Signer {
    pub fn new(upstream: &str, auth: &Auth, variables: &JsonObject, supplies: &Supplies) -> Result<Self, String> {
        let secret = |variable: &String| match variables.get(variable).map(as_text) {
            Some(secret) if secret.contains(char::is_control) => Err(format!("{variable} holds a line break")),
            secret => Ok(secret),
        };
        let supply = match &auth.source {
            Source::Secret(variable) => Supply::Fixed(secret(variable)?),
            Source::Basic(variable) => {
                Supply::Fixed(secret(variable)?.map(|it| BASE64.encode(if it.contains(':') { it } else { it + ":" })))
            }
            Source::App => {
                let given = supplies.credentials.get(upstream).cloned();
                Supply::App(given.ok_or("its credential comes from a Rust app, by `.upstream_credential`")?)
            }
            Source::PersonalKey | Source::PersonalOauth(_) => {
                let accounts =
                    supplies.accounts.clone().ok_or("`personal` needs the `accounts` feature of mcp-runtime")?;
                Supply::Personal(accounts, upstream.to_owned())
            }
            Source::ClientCredentials(client) => Supply::Issuer(Issuer::new(client, variables, false)?.into()),
            Source::TokenExchange(client) => Supply::Issuer(Issuer::new(client, variables, true)?.into()),
        };
        Ok(Self { auth: auth.clone(), supply })
    }

    pub async fn credential(
        &self,
        caller: &Caller,
        access_token: Option<&str>,
        deadline: Instant,
    ) -> Result<Option<String>> {
        let credential = match &self.supply {
            Supply::Fixed(secret) => return Ok(secret.clone()),
            Supply::App(give) => timeout_at(deadline, give(caller.clone())).await,
            Supply::Issuer(issuer) => timeout_at(deadline, issuer.token(access_token)).await,
            Supply::Personal(accounts, upstream) => {
                timeout_at(deadline, accounts.credential(caller, upstream, None)).await
            }
        };
        settled(credential.ok()).map(Some)
    }

    /// After the API has answered 401 to a credential: whether another try would send another. A person whose own
    /// account is refused for good, or for the `last` time, must connect it again.
    pub async fn replace(&self, refused: Refused<'_>, deadline: Instant) -> Result<bool> {
        match &self.supply {
            Supply::Personal(_, upstream) if refused.is_last => Err(Error::account_needed(upstream)),
            Supply::Personal(accounts, upstream) => {
                let renewed =
                    timeout_at(deadline, accounts.credential(refused.caller, upstream, refused.credential)).await;
                settled(renewed.ok()).map(|_| true)
            }
            Supply::Issuer(issuer) if !refused.is_last => {
                Ok(lock(&issuer.tokens).remove(&issuer.key(refused.access_token)).is_some())
            }
            _ => Ok(false),
        }
    }
}

/// A credential that an API has refused, and whose it is.
pub struct Refused<'a> {
    pub caller: &'a Caller,
    pub access_token: Option<&'a str>,
    pub credential: Option<&'a str>,
    /// Whether it has been replaced once already.
    pub is_last: bool,
}

/// Nothing has been sent, so no failure here leaves the outcome of a write in doubt.
fn settled(credential: Option<Result<String>>) -> Result<String> {
    credential.unwrap_or_else(|| Err(Error::no_credential("none came in time"))).map_err(|error| match *error.cause {
        crate::api::Cause::Refusal(_) => error,
        _ => Error::no_credential("it could not be fetched"),
    })
}

impl Issuer {
    fn new(client: &OAuthClient, variables: &JsonObject, exchanges: bool) -> Result<Self, String> {
        let url = web::parse_url(&client.token_url, variables)?;
        let fill = |template: &String| fill_text(template, |name| variables.get(name).cloned());
        let credentials = fill(&client.client_id).zip(variables.get(&client.secret).map(as_text));
        let (id, secret) = credentials.ok_or_else(|| format!("its client's id or {} is not set", client.secret))?;
        let grant = if exchanges { "urn:ietf:params:oauth:grant-type:token-exchange" } else { "client_credentials" };
        let fields = [
            ("grant_type", Some(grant.to_owned())),
            ("subject_token_type", exchanges.then(|| "urn:ietf:params:oauth:token-type:access_token".to_owned())),
            ("scope", client.scope.as_ref().and_then(fill)),
            ("audience", client.audience.as_ref().and_then(fill)),
        ];
        Ok(Self {
            endpoint: TokenEndpoint::new(url)?,
            fields: fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
            tokens: Mutex::default(),
            id,
            secret,
            exchanges,
        })
    }

    fn key(&self, access_token: Option<&str>) -> String {
        access_token.filter(|_| self.exchanges).map(|token| digest::of(&[token])).unwrap_or_default()
    }

    async fn token(&self, access_token: Option<&str>) -> Result<String> {
        let key = self.key(access_token);
        let mut fields: Vec<_> = self.fields.iter().map(|(name, value)| (*name, value.as_str())).collect();
        if self.exchanges {
            let message = "This tool acts as you at another service, so it needs you to sign in with OAuth.";
            let token = access_token.ok_or_else(|| Refusal::new(Code::Unauthenticated, message, "Tell the user."))?;
            fields.push(("subject_token", token));
        }
        if let Some((token, _)) = lock(&self.tokens).get(&key).filter(|(_, expires)| *expires > Instant::now()) {
            return Ok(token.clone());
        }
        let asked = self.endpoint.ask(&self.id, Some(&self.secret), &fields).await;
        let given = asked.map_err(|failure| Error::no_credential(&failure.to_string()))?;
        let lifetime = given.seconds.map_or(USUAL_LIFETIME, Duration::from_secs).min(LONGEST_LIFETIME);
        let mut tokens = lock(&self.tokens);
        tokens.retain(|_, (_, expires)| *expires > Instant::now());
        if tokens.len() < MAX_TOKENS_KEPT {
            tokens.insert(key, (given.access.clone(), Instant::now() + lifetime.mul_f32(0.9)));
        }
        Ok(given.access)
    }
}
