//! A JWT access token: its signature, and its claims as the common providers spell them.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, jwk::Jwk};
use p521::ecdsa::{Signature, VerifyingKey, signature::Verifier};
use serde_json::Value;

/// How far the issuer's clock may be ahead.
const SKEW_SECONDS: f64 = 60.0;

#[derive(Clone)]
pub(super) enum PublicKey {
    /// For ES512, which jsonwebtoken lacks.
    P521(VerifyingKey),
    Other(DecodingKey),
}

impl PublicKey {
    pub fn from_jwk(key: &Value) -> Option<Self> {
        if key["crv"] != "P-521" {
            let jwk: Jwk = serde_json::from_value(key.clone()).ok()?;
            // A shared secret that is published is no secret.
            return DecodingKey::from_jwk(&jwk)
                .ok()
                .filter(|key| key.family() != AlgorithmFamily::Hmac)
                .map(Self::Other);
        }
        let [x, y] = ["x", "y"].map(|name| BASE64.decode(key[name].as_str()?).ok());
        VerifyingKey::from_sec1_bytes(&[vec![4], x?, y?].concat()).ok().map(Self::P521)
    }
}

/// Nothing in it can be believed until [`is_signed_by`](Self::is_signed_by) has said so.
pub(super) struct AccessToken<'a> {
    pub header: Value,
    pub claims: Value,
    signed: &'a str,
    signature: &'a str,
}

impl<'a> AccessToken<'a> {
    /// `None` for a secret that is no JWT.
    pub fn parse(secret: &'a str) -> Option<Self> {
        let (signed, signature) = secret.rsplit_once('.')?;
        let object = |part| serde_json::from_slice(&BASE64.decode(part).ok()?).ok().filter(Value::is_object);
        let (header, claims) = signed.split_once('.')?;
        Some(Self { header: object(header)?, claims: object(claims)?, signed, signature })
    }

    /// Whether its algorithm is one that uses a public key.
    pub fn has_public_algorithm(&self) -> bool {
        self.header["alg"] == "ES512" || self.algorithm().is_some_and(|it| it.family() != AlgorithmFamily::Hmac)
    }

    fn algorithm(&self) -> Option<Algorithm> {
        self.header["alg"].as_str()?.parse().ok()
    }

    pub fn is_signed_by(&self, key: &PublicKey) -> bool {
        let signed = self.signed.as_bytes();
        match key {
            PublicKey::P521(key) => {
                let signature = BASE64.decode(self.signature).ok().and_then(|bytes| Signature::from_slice(&bytes).ok());
                self.header["alg"] == "ES512" && signature.is_some_and(|it| key.verify(signed, &it).is_ok())
            }
            PublicKey::Other(key) => {
                self.algorithm().filter(|it| it.family() == key.family()).is_some_and(|algorithm| {
                    jsonwebtoken::crypto::verify(self.signature, signed, key, algorithm).is_ok_and(|is_sound| is_sound)
                })
            }
        }
    }

    /// When it expires, if it is a plain bearer token that is valid `now`.
    pub fn expiry(&self, now: i64) -> Result<i64, String> {
        let claims = &self.claims;
        let expires = claims["exp"].as_f64().ok_or("it has no `exp`")? as i64;
        let fault = match claims.get("nbf") {
            _ if expires <= now => return Err(format!("it expired {} s ago", now.saturating_sub(expires))),
            Some(begins) if begins.as_f64().is_none_or(|at| at > now as f64 + SKEW_SECONDS) => {
                "its `nbf` is in the future"
            }
            _ if claims.get("cnf").is_some() => "it is bound to a key (`cnf`), and this server checks no such proof",
            _ if self.header.get("crit").is_some() => "it has a `crit` header",
            // Cognito and Keycloak mark an ID token, whose audience may be the same.
            _ if claims["token_use"] == "id" || claims["typ"] == "ID" => "it is an ID token",
            _ => return Ok(expires),
        };
        Err(fault.to_owned())
    }

    /// Cognito's access tokens have no `aud`, unless the client asked for a resource. They are for the app client.
    pub fn audiences(&self) -> Vec<String> {
        let is_for_its_client = self.claims.get("aud").is_none() && self.claims["token_use"] == "access";
        texts(&self.claims[if is_for_its_client { "client_id" } else { "aud" }])
    }

    /// RFC 9068 has `client_id`. Auth0, Keycloak and Entra ID v2 have `azp`, Okta has `cid`, and Entra ID v1 has `appid`.
    pub fn client(&self) -> &str {
        ["client_id", "azp", "cid", "appid"].iter().find_map(|claim| self.claims[claim].as_str()).unwrap_or_default()
    }

    /// With spaces between them.
    pub fn scopes(&self) -> String {
        ["scope", "scp"].iter().flat_map(|claim| texts(&self.claims[claim])).collect::<Vec<_>>().join(" ")
    }
}

/// The strings and numbers of a claim that is one, or a list of them.
pub(super) fn texts(claim: &Value) -> Vec<String> {
    match claim {
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
