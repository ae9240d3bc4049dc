use std::{fmt, ops::Deref};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::InvalidValue;

/// Binary data, which is Base64 on the wire. It dereferences to `[u8]`, and converts to and from `Vec<u8>`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Bytes(Vec<u8>);

impl Bytes {
    /// Decodes Base64 that holds at most `most` bytes.
    #[doc(hidden)]
    pub fn decode(text: &str, most: usize) -> Result<Self, InvalidValue> {
        let bytes = BASE64_STANDARD.decode(text).map_err(|_| {
            InvalidValue::new(
                "write standard Base64 with its `=` padding, and no spaces, line breaks or `data:` prefix",
            )
        })?;
        if bytes.len() > most {
            return Err(InvalidValue(format!("this is {} bytes, and the limit is {most}", bytes.len())));
        }
        Ok(Self(bytes))
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

impl From<Bytes> for Vec<u8> {
    fn from(bytes: Bytes) -> Self {
        bytes.0
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Bytes({} bytes)", self.0.len())
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::decode(&String::deserialize(deserializer)?, usize::MAX).map_err(serde::de::Error::custom)
    }
}
