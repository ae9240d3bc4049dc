use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Serialize, de::DeserializeOwned};
use sha2::Sha256;

use crate::{Error, Result};

/// The part of a list that a call asks for.
#[derive(Clone)]
pub struct Page {
    limit: usize,
    position: Option<Vec<u8>>,
    seal: CursorSeal,
}

/// One page of records.
pub struct Listing<Record> {
    pub(crate) records: Vec<Record>,
    pub(crate) next_cursor: Option<String>,
}

impl Page {
    pub(crate) fn open(limit: usize, cursor: Option<&str>, seal: CursorSeal) -> Result<Self> {
        let position = cursor.map(|cursor| seal.open(cursor).ok_or_else(|| seal.refusal())).transpose()?;
        Ok(Self { limit, position, seal })
    }

    /// The most records to return.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// How many records to fetch for [`keyed`](Self::keyed): one more than the limit, to learn
    /// whether a next page exists.
    pub fn fetch(&self) -> usize {
        self.limit + 1
    }

    /// Where the previous page ended, or `None` for the first.
    pub fn after<Position: DeserializeOwned>(&self) -> Result<Option<Position>> {
        self.position.as_deref().map(serde_json::from_slice).transpose().map_err(|_| self.seal.refusal())
    }

    /// A page of up to [`fetch`](Self::fetch) records that are sorted by `key` and begin
    /// [`after`](Self::after) the previous page.
    pub fn keyed<R, K: Serialize>(&self, mut records: Vec<R>, key: impl Fn(&R) -> K) -> Result<Listing<R>> {
        let more = records.len() > self.limit;
        records.truncate(self.limit);
        let next = records.last().filter(|_| more).map(key);
        self.listing(records, next)
    }

    /// A page of a whole list that is at hand, by offset.
    pub fn slice<R>(&self, all: impl IntoIterator<Item = R>) -> Result<Listing<R>> {
        let offset = self.after()?.unwrap_or(0);
        self.keyed(all.into_iter().skip(offset).take(self.fetch()).collect(), |_| offset + self.limit)
    }

    /// A page as a remote API cut it, with that API's token for the next.
    pub fn listing<R>(&self, records: Vec<R>, next: Option<impl Serialize>) -> Result<Listing<R>> {
        if records.len() > self.limit {
            return Err(Error::defect("the handler returned more records than the limit"));
        }
        Ok(Listing { records, next_cursor: next.map(|next| self.cursor(next)).transpose()? })
    }

    /// The cursor for `position`, for a tool that declares its own `output`. It is signed, not
    /// encrypted.
    pub fn cursor(&self, position: impl Serialize) -> Result<String> {
        Ok(self.seal.close(&serde_json::to_vec(&position)?))
    }
}

/// Signs cursors for one connection, tool and set of arguments.
#[derive(Clone)]
pub(crate) struct CursorSeal {
    mac: Hmac<Sha256>,
    argument: String,
}

const TAG_LENGTH: usize = 16;

impl CursorSeal {
    pub fn new(key: &str, argument: &str) -> Result<Self> {
        Ok(Self { mac: Hmac::new_from_slice(key.as_bytes())?, argument: argument.to_owned() })
    }

    fn close(&self, position: &[u8]) -> String {
        let tag = self.mac.clone().chain_update(position).finalize().into_bytes();
        BASE64.encode([&tag[..TAG_LENGTH], position].concat())
    }

    fn open(&self, cursor: &str) -> Option<Vec<u8>> {
        let bytes = BASE64.decode(cursor).ok()?;
        let (tag, position) = bytes.split_at_checked(TAG_LENGTH)?;
        self.mac.clone().chain_update(position).verify_truncated_left(tag).ok()?;
        Some(position.to_vec())
    }

    fn refusal(&self) -> Error {
        let reason =
            "this cursor does not come from this connection with these same arguments; leave it out to start again";
        Error::invalid_argument(&self.argument, reason)
    }
}
