//! JSON-RPC batches, which only protocol version 2025-03-26 has.

use std::collections::HashSet;

use rmcp::{
    ErrorData,
    model::{ProtocolVersion, RequestId},
};
use serde::Deserialize;
use serde_json::value::RawValue;

/// A batch's replies are held until the last one is ready.
const MAX_MESSAGES: usize = 64;

pub(super) struct Member {
    pub json: Box<RawValue>,
    /// Set for a request, which is owed a reply.
    pub id: Option<RequestId>,
}

pub(super) fn is_batch(message: &[u8]) -> bool {
    message.trim_ascii_start().starts_with(b"[")
}

/// `version` is the one that the session speaks.
pub(super) fn split(batch: &[u8], version: Option<&str>) -> Result<Vec<Member>, ErrorData> {
    #[derive(Default, Deserialize)]
    struct Envelope {
        id: Option<RequestId>,
        method: Option<String>,
    }
    let refuse = |reason: &str| Err(ErrorData::invalid_request(reason.to_owned(), None));
    let messages: Vec<Box<RawValue>> =
        serde_json::from_slice(batch).map_err(|error| ErrorData::parse_error(format!("Parse error: {error}"), None))?;
    if version != Some(ProtocolVersion::V_2025_03_26.as_str()) {
        return refuse("Only a session of protocol version 2025-03-26 takes batches.");
    }
    if !(1..=MAX_MESSAGES).contains(&messages.len()) {
        return refuse(&format!("A batch holds from 1 to {MAX_MESSAGES} messages."));
    }
    let (mut members, mut ids) = (Vec::new(), HashSet::new());
    for json in messages {
        let Envelope { id, method } = serde_json::from_str(json.get()).unwrap_or_default();
        let id = id.filter(|_| method.is_some());
        if method.as_deref() == Some("initialize") || id.clone().is_some_and(|id| !ids.insert(id)) {
            return refuse("A batch cannot hold `initialize`, or two requests with one id.");
        }
        members.push(Member { json, id });
    }
    Ok(members)
}

/// The batches of one stream whose replies are being collected.
#[derive(Default)]
pub(super) struct OpenBatches(Vec<OpenBatch>);

struct OpenBatch {
    unanswered: HashSet<RequestId>,
    replies: Vec<String>,
}

impl OpenBatches {
    /// `replies` are those to members that could not be read.
    pub fn open(&mut self, unanswered: HashSet<RequestId>, replies: Vec<String>) {
        self.0.push(OpenBatch { unanswered, replies });
    }

    /// Takes the reply to a request, or `None` for one that was cancelled. False if no batch waits for it.
    pub fn settle(&mut self, id: &RequestId, reply: impl FnOnce() -> Option<String>) -> bool {
        let batch = self.0.iter_mut().find(|batch| batch.unanswered.contains(id));
        batch.is_some_and(|batch| {
            batch.replies.extend(reply());
            batch.unanswered.remove(id)
        })
    }

    /// The answer to each batch that now has all its replies. One of only notifications has no answer.
    pub fn finished(&mut self) -> impl Iterator<Item = String> {
        let finished = self.0.extract_if(.., |batch| batch.unanswered.is_empty());
        finished.filter(|batch| !batch.replies.is_empty()).map(|batch| format!("[{}]", batch.replies.join(",")))
    }
}
