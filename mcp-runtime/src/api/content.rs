use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use mcp_contract::Block as BlockKind;
use serde::Serialize;
use serde_json::{Value, json};

/// A piece of content: after a tool's result, or in a prompt's message. A string converts to a text block.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Block {
    #[serde(skip)]
    pub(crate) kind: BlockKind,
    pub(crate) json: Value,
    /// Whether it is the result itself in an upstream's own words, and so goes before the result's JSON.
    #[serde(skip)]
    pub(crate) leads: bool,
}

impl Block {
    pub(crate) fn new(kind: BlockKind, json: Value) -> Self {
        Self { kind, json, leads: false }
    }

    #[cfg(feature = "forward")]
    pub(crate) fn leading(text: &str) -> Self {
        Self { leads: true, ..text.into() }
    }

    /// Text for the person to read, rather than for the model.
    pub fn markdown(text: impl Into<String>) -> Self {
        let json = json!({"type": "text", "text": text.into(), "annotations": {"audience": ["user"]}});
        Self::new(BlockKind::Text, json)
    }

    /// `mime_type` is such as `image/png`.
    pub fn image(bytes: &[u8], mime_type: &str) -> Self {
        Self::media(BlockKind::Image, bytes, mime_type)
    }

    /// `mime_type` is such as `audio/wav`.
    pub fn audio(bytes: &[u8], mime_type: &str) -> Self {
        Self::media(BlockKind::Audio, bytes, mime_type)
    }

    pub(crate) fn text_bytes(&self) -> usize {
        let text = self.json["text"].as_str().or(self.json["resource"]["text"].as_str());
        text.filter(|_| !self.leads).map_or(0, str::len)
    }

    fn media(kind: BlockKind, bytes: &[u8], mime_type: &str) -> Self {
        Self::new(kind, json!({"type": kind, "data": BASE64.encode(bytes), "mimeType": mime_type}))
    }

    /// A resource with its contents.
    pub fn resource(uri: &str, contents: impl Into<Contents>) -> Self {
        let mut resource = contents.into().0;
        resource["uri"] = uri.into();
        Self::new(BlockKind::Resource, json!({"type": "resource", "resource": resource}))
    }

    /// A resource that the client can read if it likes.
    pub fn link(uri: &str, name: &str) -> Self {
        Self::new(BlockKind::Resource, json!({"type": "resource_link", "uri": uri, "name": name}))
    }
}

impl From<String> for Block {
    fn from(text: String) -> Self {
        Self::new(BlockKind::Text, json!({"type": "text", "text": text}))
    }
}

impl From<&str> for Block {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// What a resource without an `output` holds. Make one from a string or from bytes.
#[derive(Clone, Debug, Serialize)]
pub struct Contents(Value);

impl Contents {
    /// Overrides the spec's `mimeType`.
    #[must_use]
    pub fn mime_type(mut self, mime_type: &str) -> Self {
        self.0["mimeType"] = mime_type.into();
        self
    }
}

impl From<String> for Contents {
    fn from(text: String) -> Self {
        Self(json!({"text": text}))
    }
}

impl From<&str> for Contents {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Vec<u8>> for Contents {
    fn from(bytes: Vec<u8>) -> Self {
        Self(json!({"blob": BASE64.encode(bytes)}))
    }
}

/// The messages that a prompt expands to.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Messages {
    messages: Vec<Value>,
}

impl Messages {
    /// An empty list of messages.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a message in the person's name. A model obeys it, so keep third parties' text out.
    pub fn user(self, content: impl Into<Block>) -> Self {
        self.add("user", content.into())
    }

    /// Adds a message in the model's name.
    pub fn assistant(self, content: impl Into<Block>) -> Self {
        self.add("assistant", content.into())
    }

    fn add(mut self, role: &str, content: Block) -> Self {
        self.messages.push(json!({"role": role, "content": content}));
        self
    }
}
