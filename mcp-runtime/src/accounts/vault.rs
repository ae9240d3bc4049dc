//! Encrypts what must come out again: people's credentials at upstreams.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305, XNonce,
    aead::{Aead, Payload},
};
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use crate::base::{ServerError, digest};

pub const KEY_VARIABLE: &str = "MCP_VAULT_KEY";
const SHORTEST_KEY: usize = 32;

/// The first key seals, and any of them opens. A sealed text begins with its key's label.
pub struct Vault(Vec<(String, XChaCha20Poly1305)>);

impl Vault {
    /// `keys` have commas between them.
    pub fn new(keys: &str) -> Result<Self, ServerError> {
        let key = |text: &str| {
            let cipher = XChaCha20Poly1305::new(&Sha256::digest(digest::of(&["vault key", text])));
            (text.len() >= SHORTEST_KEY).then(|| (format!("{}.", &digest::of(&["vault label", text])[..8]), cipher))
        };
        keys.split(',').map(str::trim).map(key).collect::<Option<_>>().map(Self).ok_or_else(|| {
            ServerError(format!(
                "people's accounts are stored encrypted, so set {KEY_VARIABLE} to {SHORTEST_KEY} or more random \
                characters, as `openssl rand -hex 32` prints them"
            ))
        })
    }

    pub fn label(&self) -> &str {
        &self.0[0].0
    }

    /// It opens only for the same `purpose`, so that nobody can move it to another person's row.
    pub fn seal(&self, purpose: &[&str], content: &impl Serialize) -> String {
        let (mut nonce, (label, cipher)) = (XNonce::default(), &self.0[0]);
        getrandom::fill(&mut nonce).expect("without the system's randomness, a nonce could repeat");
        let (plain, purpose) = (serde_json::json!(content).to_string(), digest::of(purpose));
        let sealed = cipher.encrypt(&nonce, Payload { msg: plain.as_bytes(), aad: purpose.as_bytes() });
        format!("{label}{}", BASE64.encode([&nonce[..], &sealed.expect("only 256 GiB are too long")].concat()))
    }

    pub fn open<T: DeserializeOwned>(&self, purpose: &[&str], sealed: &str) -> Option<T> {
        let (text, cipher) = self.0.iter().find_map(|(label, cipher)| Some((sealed.strip_prefix(label)?, cipher)))?;
        let (bytes, purpose) = (BASE64.decode(text).ok()?, digest::of(purpose));
        let (nonce, msg) = bytes.split_first_chunk::<24>()?;
        serde_json::from_slice(&cipher.decrypt(nonce.into(), Payload { msg, aad: purpose.as_bytes() }).ok()?).ok()
    }
}
