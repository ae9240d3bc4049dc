//! An issuer's signing keys, fetched when first needed and again as they rotate.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use tokio::sync::Mutex;

use super::access_token::PublicKey;
use crate::base::{ServerError, hosts::absolute, lock, web};

const FRESH: SignedDuration = SignedDuration::from_mins(5);
/// How long keys are still used while the issuer is out of reach.
const STALE: SignedDuration = SignedDuration::from_hours(1);
/// Anyone can send a token with an unknown key, so the issuer is asked no more often than this.
const PAUSE: SignedDuration = SignedDuration::from_secs(1);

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
            web::require_tls(url).map_err(ServerError)?;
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
            Some(url) => web::get_json(url).await?,
            None => web::get_json(&self.discover().await?).await?,
        };
        let keys = set["keys"].as_array().ok_or("the key set has no `keys`")?;
        let read =
            |key: &Value| Some(Key { key: PublicKey::from_jwk(key)?, id: key["kid"].as_str().map(str::to_owned) });
        Ok(keys.iter().filter(|key| key["use"] != "enc").filter_map(read).collect())
    }

    async fn discover(&self) -> Result<String, String> {
        let url = web::issuer_metadata(&self.issuer).await?["jwks_uri"].as_str().map(str::to_owned);
        url.ok_or_else(|| format!("the metadata of {} has no `jwks_uri`", self.issuer))
    }
}
