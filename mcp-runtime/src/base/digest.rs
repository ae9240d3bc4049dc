//! Hashes of values, the same in every process and release.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// SHA-256 of `parts`, in hex. Each is prefixed with its length, so no two lists run together.
pub fn of(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    hex(&hasher.finalize())
}

/// JSON text with the keys sorted at every level.
pub fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}

fn hex(bytes: &[u8]) -> String {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.map(|nibble| char::from(b"0123456789abcdef"[usize::from(nibble)])).collect()
}

/// Signs what a client holds for the server: cursors, and the state between two rounds of a request.
#[derive(Clone)]
pub struct Seal(Hmac<Sha256>);

const TAG_LENGTH: usize = 16;

impl Seal {
    /// `key` holds the server's secret, and all that the sealed text is bound to.
    pub fn new(key: &[&str]) -> Self {
        Self(Hmac::new_from_slice(of(key).as_bytes()).expect("HMAC takes a key of any length"))
    }

    pub fn close(&self, content: &[u8]) -> String {
        let tag = self.0.clone().chain_update(content).finalize().into_bytes();
        BASE64.encode([&tag[..TAG_LENGTH], content].concat())
    }

    pub fn open(&self, sealed: &str) -> Option<Vec<u8>> {
        let bytes = BASE64.decode(sealed).ok()?;
        let (tag, content) = bytes.split_at_checked(TAG_LENGTH)?;
        self.0.clone().chain_update(content).verify_truncated_left(tag).ok()?;
        Some(content.to_vec())
    }
}
