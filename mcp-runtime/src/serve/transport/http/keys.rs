//! An issuer's signing keys, fetched when first needed and again as they rotate.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::Url;
use serde_json::Value;
use tokio::sync::Mutex;

use super::access_token::PublicKey;
use crate::base::{
    ServerError,
    hosts::{absolute, is_loopback},
    lock, web,
};

const FRESH: SignedDuration = SignedDuration::from_mins(5);
/// How long keys are still used while the issuer is out of reach.
const STALE: SignedDuration = SignedDuration::from_hours(1);
/// Anyone can send a token with an unknown key, so the issuer is asked no more often than this.
const PAUSE: SignedDuration = SignedDuration::from_secs(1);
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const DOCUMENT_BYTES: usize = 1 << 20;

pub(super) struct Keys {
    source: Source,
    known: std::sync::Mutex<Option<(Timestamp, Vec<Key>)>>,
    /// When the last fetch ended, and why it failed.
    last_try: Mutex<Option<(Timestamp, Option<String>)>>,
}

struct Source {
    issuer: String,
    jwks_url: Option<String>,
}

struct Key {
    id: Option<String>,
    key: PublicKey,
}

impl Keys {
    pub fn new(issuer: &str, jwks_url: Option<String>) -> Result<Self, ServerError> {
        absolute("the issuer", issuer)?;
        for url in [issuer].into_iter().chain(jwks_url.as_deref()) {
            require_tls(url).map_err(ServerError)?;
        }
        let source = Source { issuer: issuer.to_owned(), jwks_url };
        Ok(Self { source, known: Default::default(), last_try: Mutex::default() })
    }

    /// The keys with this id, or all if there is none.
    pub async fn named(&self, id: Option<&str>, now: Timestamp) -> Result<Vec<PublicKey>, String> {
        let within = |age| {
            let known = lock(&self.known);
            let keys =
                known.iter().filter(|(fetched, _)| now.duration_since(*fetched).abs() < age).flat_map(|(_, keys)| keys);
            let keys: Vec<_> =
                keys.filter(|key| id.is_none() || key.id.as_deref() == id).map(|key| key.key.clone()).collect();
            Some(keys).filter(|keys| !keys.is_empty())
        };
        if let Some(keys) = within(FRESH) {
            return Ok(keys);
        }
        // While another request is fetching, known keys serve.
        let mut last_try = match (self.last_try.try_lock(), within(STALE)) {
            (Ok(last_try), _) => last_try,
            (Err(_), Some(keys)) => return Ok(keys),
            (Err(_), None) => self.last_try.lock().await,
        };
        if last_try.as_ref().is_none_or(|(ended, _)| now.duration_since(*ended) >= PAUSE) {
            let began = std::time::Instant::now();
            let stored = self.source.fetch().await.map(|keys| *lock(&self.known) = Some((now, keys)));
            *last_try = Some((now.checked_add(began.elapsed()).unwrap_or(now), stored.err()));
        }
        match (within(STALE), &*last_try) {
            (None, Some((_, Some(failure)))) => Err(failure.clone()),
            (keys, _) => Ok(keys.unwrap_or_default()),
        }
    }
}

impl Source {
    async fn fetch(&self) -> Result<Vec<Key>, String> {
        let set = match &self.jwks_url {
            Some(url) => get(url).await?,
            None => get(&self.discover().await?).await?,
        };
        let keys = set["keys"].as_array().ok_or("the key set has no `keys`")?;
        let read =
            |key: &Value| Some(Key { key: PublicKey::from_jwk(key)?, id: key["kid"].as_str().map(str::to_owned) });
        Ok(keys.iter().filter(|key| key["use"] != "enc").filter_map(read).collect())
    }

    /// By RFC 8414, or else OpenID Connect.
    async fn discover(&self) -> Result<String, String> {
        let issuer = self.issuer.trim_end_matches('/');
        let (origin, path) = issuer.split_at(issuer.match_indices('/').nth(2).map_or(issuer.len(), |(at, _)| at));
        let jwks_url = async |place: String| {
            let metadata = get(&place).await?;
            let is_own = metadata["issuer"].as_str().is_some_and(|named| named.trim_end_matches('/') == issuer);
            let url = metadata["jwks_uri"].as_str().filter(|_| is_own).map(str::to_owned);
            url.ok_or_else(|| format!("{place} names another `issuer`, {}, or no `jwks_uri`", metadata["issuer"]))
        };
        match jwks_url(format!("{origin}/.well-known/oauth-authorization-server{path}")).await {
            Err(_) => jwks_url(format!("{issuer}/.well-known/openid-configuration")).await,
            found => found,
        }
    }
}

async fn get(url: &str) -> Result<Value, String> {
    let (address, failed) = (require_tls(url)?, |error| format!("{url}: {}", web::reason(error)));
    let request = web::client_for(&address).timeout(FETCH_TIMEOUT).build().map_err(failed)?.get(address);
    let mut response = request.send().await.and_then(reqwest::Response::error_for_status).map_err(failed)?;
    let body = web::read(&mut response, DOCUMENT_BYTES).await.map_err(|unread| format!("{url} {unread}"))?;
    serde_json::from_slice(&body).map_err(|error| format!("{url}: {error}"))
}

/// Whoever could change the keys on their way could sign any token.
fn require_tls(url: &str) -> Result<Url, String> {
    let is_safe = |url: &Url| url.scheme() == "https" || url.host_str().is_some_and(is_loopback);
    url.parse().ok().filter(is_safe).ok_or_else(|| format!("`{url}` must be https, or on this machine"))
}
