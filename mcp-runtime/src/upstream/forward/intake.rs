//! An upstream's messages, before rmcp parses them. It would round long numbers, and take a hundred times their size for
//! very many small values.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

use crate::{
    base::{Owner, numbers},
    upstream::memory::{self, Memory},
};

/// The code of the error that stands in place of a result that is too large.
pub const TOO_LARGE: i32 = -32_099;

#[derive(Clone)]
pub struct Intake {
    pub memory: Memory,
    /// Whose session it is.
    pub owner: Owner,
    pub most_bytes: usize,
}

impl Intake {
    /// rmcp holds a value several times over.
    pub fn most_values(&self) -> usize {
        memory::most_values(self.most_bytes) / 2
    }

    pub fn vet<'a>(&self, message: &'a [u8]) -> Cow<'a, [u8]> {
        #[derive(Deserialize)]
        struct Identified {
            id: Value,
        }
        let text = String::from_utf8_lossy(message);
        // A list of tools may be long, and its pins are hashes of numbers as rmcp reads them.
        if !text.contains("\"structuredContent\"") {
            return message.into();
        }
        if message.len() <= memory::SMALL || memory::count_values(message) <= self.most_values() {
            return numbers::mark_all(message);
        }
        too_large(&serde_json::from_slice(message).map_or(Value::Null, |Identified { id }| id)).into()
    }

    /// The same lines, vetted. One that is past the size limit goes on in pieces, for rmcp to refuse.
    pub fn lines(self, output: impl AsyncRead + Send + Unpin + 'static) -> DuplexStream {
        let (mut ours, theirs) = tokio::io::duplex(memory::SMALL);
        tokio::spawn(async move {
            let mut output = BufReader::new(output);
            loop {
                let (mut line, mut _room) = (Vec::new(), None);
                if (&mut output).take(memory::SMALL as u64).read_until(b'\n', &mut line).await? == 0 {
                    return std::io::Result::Ok(());
                }
                if !line.ends_with(b"\n") {
                    _room = Some(self.memory.for_text(self.most_bytes, &self.owner).await);
                    (&mut output).take(self.most_bytes as u64).read_until(b'\n', &mut line).await?;
                }
                match line.strip_suffix(b"\n") {
                    Some(message) => {
                        ours.write_all(&self.vet(message)).await?;
                        ours.write_all(b"\n").await?;
                    }
                    None => ours.write_all(&line).await?,
                }
            }
        });
        theirs
    }
}

pub fn too_large(id: &Value) -> Vec<u8> {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": TOO_LARGE, "message": "Too large."}}).to_string().into_bytes()
}
