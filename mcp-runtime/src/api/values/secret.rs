use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use super::{Rendering, Secrets};

/// Shown to the caller once, and never stored, logged or audited.
#[derive(Clone, PartialEq, Eq, Deserialize)]
pub struct Secret(String);

impl Secret {
    /// The value, to pass to whatever it opens.
    pub fn expose(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_withheld() -> bool {
        Rendering::current(|rendering| rendering.secrets) != Some(Secrets::Shown)
    }
}

impl From<String> for Secret {
    fn from(secret: String) -> Self {
        Self(secret)
    }
}

impl From<&str> for Secret {
    fn from(secret: &str) -> Self {
        Self(secret.to_owned())
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(if Self::is_withheld() { "[secret]" } else { &self.0 })
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}
