use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Error, Result};
use crate::base::digest::{self, Seal};

/// The part of a list that a call asks for.
#[derive(Clone)]
pub struct Page {
    limit: usize,
    position: Option<Vec<u8>>,
    seal: Seal,
    /// The name of the cursor's argument.
    argument: String,
}

/// One page of records.
pub struct Listing<Record> {
    pub(crate) records: Vec<Record>,
    pub(crate) next_cursor: Option<String>,
    pub(crate) slice: Option<Slice<Record>>,
}

/// A page that was cut by offset. Its cursor is finished once the records have handles.
pub(crate) struct Slice<Record> {
    pub page: Page,
    /// The record that now stands before the page.
    pub before: Option<Record>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Offset {
    Bare(usize),
    /// With a hash of the handle of the last record that was shown.
    Anchored(usize, String),
}

/// One page of records, and how many there are on all pages together. It comes from [`Listing::total`].
pub struct Counted<Record> {
    pub(crate) listing: Listing<Record>,
    pub(crate) total: u64,
}

impl<Record> Listing<Record> {
    /// For a tool whose `lists` has `total: true`: how many records match on all pages together.
    pub fn total(self, total: u64) -> Counted<Record> {
        Counted { listing: self, total }
    }
}

impl Page {
    pub(crate) fn open(limit: usize, argument: &str, cursor: Option<&str>, seal: Seal) -> Result<Self> {
        let position = cursor.map(|cursor| seal.open(cursor).ok_or_else(|| foreign_cursor(argument))).transpose()?;
        Ok(Self { limit, position, seal, argument: argument.to_owned() })
    }

    /// Makes the page smaller than the `shown` records, which were too large by `ratio`. False if it cannot be.
    pub(crate) fn shrink(&mut self, shown: Option<usize>, ratio: f64) -> bool {
        let shown = shown.map_or(self.limit, |shown| shown.min(self.limit));
        // By a tenth at least, so that one huge record among small ones does not cost a run for each of them.
        self.limit = ((shown as f64 / ratio.max(1.1)) as usize).max(1);
        shown > 1
    }

    /// The most records to return. It is less than the caller asked for if that many would be past `max_result_bytes`.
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
        self.position.as_deref().map(serde_json::from_slice).transpose().map_err(|_| foreign_cursor(&self.argument))
    }

    /// A page of up to [`fetch`](Self::fetch) records that are sorted by `key` and begin
    /// [`after`](Self::after) the previous page.
    pub fn keyed<R, K: Serialize>(&self, mut records: Vec<R>, key: impl Fn(&R) -> K) -> Result<Listing<R>> {
        let more = records.len() > self.limit;
        records.truncate(self.limit);
        let next = records.last().filter(|_| more).map(key);
        self.listing(records, next)
    }

    /// A page of a whole list that is at hand, by offset. If records before the cursor have come or gone, the caller is
    /// told to start again.
    pub fn slice<R>(&self, all: impl IntoIterator<Item = R>) -> Result<Listing<R>> {
        let (mut all, (offset, _)) = (all.into_iter(), self.offset()?);
        let before = offset.checked_sub(1).and_then(|last| all.nth(last));
        let listing = self.keyed(all.take(self.fetch()).collect(), |_| offset + self.limit)?;
        Ok(Listing { slice: Some(Slice { page: self.clone(), before }), ..listing })
    }

    fn offset(&self) -> Result<(usize, Option<String>)> {
        Ok(match self.after()?.unwrap_or(Offset::Bare(0)) {
            Offset::Bare(offset) => (offset, None),
            Offset::Anchored(offset, anchor) => (offset, Some(anchor)),
        })
    }

    /// The next cursor of a slice, from the handles of the record before it and of its last, if more follow.
    pub(crate) fn anchored(&self, before: Option<&str>, last: Option<&str>) -> Result<Option<String>> {
        let (anchor, (offset, expected)) = (|handle: &str| digest::of(&[handle])[..8].to_owned(), self.offset()?);
        if expected.is_some() && expected != before.map(anchor) {
            return Err(self.shifted());
        }
        last.map(|last| self.cursor((offset + self.limit, anchor(last)))).transpose()
    }

    pub(crate) fn shifted(&self) -> Error {
        let reason =
            "the list has changed since the last page, so this cursor could skip records; leave it out to start again";
        Error::invalid_argument(&self.argument, reason)
    }

    /// A page as a remote API cut it, with that API's token for the next.
    pub fn listing<R>(&self, records: Vec<R>, next: Option<impl Serialize>) -> Result<Listing<R>> {
        if records.len() > self.limit {
            return Err(Error::defect("the handler returned more records than the limit"));
        }
        Ok(Listing { records, next_cursor: next.map(|next| self.cursor(next)).transpose()?, slice: None })
    }

    /// The cursor for `position`, for a tool that declares its own `output`. It is signed, not
    /// encrypted.
    pub fn cursor(&self, position: impl Serialize) -> Result<String> {
        Ok(self.seal.close(&serde_json::to_vec(&position)?))
    }
}

fn foreign_cursor(argument: &str) -> Error {
    let reason =
        "this cursor does not come from this connection with these same arguments; leave it out to start again";
    Error::invalid_argument(argument, reason)
}
