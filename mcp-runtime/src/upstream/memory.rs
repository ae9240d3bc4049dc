//! One bound on the memory that all large responses take together. A parsed value takes many times its text.

use tokio::time::{Instant, timeout_at};

use crate::base::{Held, Owner, Places, web::Unread};

/// A response of up to this many bytes needs no room: the limit on connections bounds those.
pub const SMALL: usize = 64 << 10;

const KIBIBYTES: usize = 48 << 10;
const VALUES: usize = 150_000;

/// A response may have one kept value for so many bytes of its size limit.
const BYTES_FOR_A_VALUE: usize = 32;

/// Clones share the bound. Room for text is always taken before room for values.
#[derive(Clone)]
pub struct Memory {
    kibibytes: Places,
    values: Places,
}

impl Default for Memory {
    fn default() -> Self {
        Self { kibibytes: Places::new(KIBIBYTES), values: Places::new(VALUES) }
    }
}

impl Memory {
    /// Reads a body of at most `most` bytes, and waits for room once it turns out to be large.
    pub async fn read(
        &self,
        response: &mut reqwest::Response,
        most: usize,
        owner: &Owner,
    ) -> Result<(Vec<u8>, Option<Held>), Unread> {
        let (mut body, mut room) = (Vec::new(), None);
        let expected = response.content_length().map_or(most, |length| most.min(length as usize));
        while let Some(chunk) = response.chunk().await.map_err(|_| Unread::CutOff)? {
            if body.len() + chunk.len() > most {
                return Err(Unread::TooLarge(most));
            }
            body.extend(chunk);
            if body.len() > SMALL && room.is_none() {
                room = Some(self.for_text(expected, owner).await);
            }
        }
        room.iter_mut().for_each(|room| room.keep(body.len() >> 9));
        Ok((body, room))
    }

    /// Twice its size, since it is copied as it is decoded.
    pub async fn for_text(&self, bytes: usize, owner: &Owner) -> Held {
        self.kibibytes.take(owner, bytes >> 9).await
    }

    pub async fn for_values(&self, count: usize, owner: &Owner, deadline: Instant) -> Option<Held> {
        timeout_at(deadline, self.values.take(owner, count)).await.ok()
    }
}

pub fn most_values(most_bytes: usize) -> usize {
    most_bytes.max(SMALL * BYTES_FOR_A_VALUE) / BYTES_FOR_A_VALUE
}

/// About how many values a JSON text holds.
pub fn count_values(json: &[u8]) -> usize {
    let (mut bytes, mut count, mut in_string) = (json.iter(), 1, false);
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{' | b',', false) => count += 1,
            _ => {}
        }
    }
    count
}
