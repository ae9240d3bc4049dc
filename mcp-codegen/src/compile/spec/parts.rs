//! The keys of resources, prompts and forms.

use serde_json::Value;

use super::{Errors, Field, Fields, Icon, Map, Name, Prose, Timeout, Tool, read::Read, record::record};
use crate::compile::{
    diagnostic::Diagnostics,
    source::{At, Span},
    yaml::{Scalar, Yaml},
};

record! {
    pub struct Resource {
        /// Its URI, or a template such as `shop://orders/{order}`. `{+name}` may hold slashes.
        pub uri: Name,
        /// What it holds.
        pub description: Option<Prose>,
        /// A name for people.
        pub title: Option<Prose>,
        /// Default: `application/json` with an `output` or `target`, otherwise `text/plain`.
        pub mime_type as "mimeType": Option<Name>,
        /// All that it holds, so that it needs no handler. `{name}` is a variable of its URI.
        pub text: Option<Prose>,
        /// The types of its URI's variables. One that is not listed is a string.
        pub input: Option<At<Fields>>,
        /// Its contents as JSON: fields, or the name of an object type.
        pub output: Option<At<Fields>>,
        /// The entity of the one record that it shows, whose handle is a variable of its URI.
        pub target: Option<Name>,
        /// Whether a client can ask to be told when it changes.
        pub subscribe: bool,
        /// How long a client may keep it. By default, not at all.
        pub cache: Option<Timeout>,
        /// The permission that a caller needs.
        pub permission: Option<Name>,
        /// A group that a connection can be limited to.
        pub toolset: Option<Name>,
        /// Such as `10s` or `2m`. Default: 50s.
        pub timeout: Option<Timeout>,
        /// The arguments that a handler completes. Enums are completed without one.
        pub complete: Vec<Name>,
        /// Codes from the top-level `errors`, or definitions by code.
        pub errors: Errors,
        /// The forms that it may ask the person to fill in.
        pub asks: Vec<Name>,
        /// Pictures for a client to show.
        pub icons: Vec<Icon>,
        /// Arguments for tests; or `{arguments, error}`, to say what must come of them.
        pub examples: Vec<At<Map<At<Value>>>>,
        /// Contract tests that are not to run, each with the reason.
        pub waive: Map<Prose>,
        /// What to call it in Rust, if its name collides with another there.
        pub rust_name: Option<Name>,
        /// Lints to silence, each with the reason.
        pub allow: Map<Prose>,
    }

    pub struct Prompt {
        /// What it is for.
        pub description: Option<Prose>,
        /// A name for people.
        pub title: Option<Prose>,
        /// Its one message, so that it needs no handler. `{name}` is an argument.
        pub text: Option<Prose>,
        /// The arguments, each a plain value.
        pub input: Option<At<Fields>>,
        /// The permission that a caller needs.
        pub permission: Option<Name>,
        /// A group that a connection can be limited to.
        pub toolset: Option<Name>,
        /// Such as `10s` or `2m`. Default: 50s.
        pub timeout: Option<Timeout>,
        /// The arguments that a handler completes. Enums are completed without one.
        pub complete: Vec<Name>,
        /// Codes from the top-level `errors`, or definitions by code.
        pub errors: Errors,
        /// The forms that it may ask the person to fill in.
        pub asks: Vec<Name>,
        /// Pictures for a client to show.
        pub icons: Vec<Icon>,
        /// Arguments for tests; or `{arguments, error}`, to say what must come of them.
        pub examples: Vec<At<Map<At<Value>>>>,
        /// Contract tests that are not to run, each with the reason.
        pub waive: Map<Prose>,
        /// What to call it in Rust, if its name collides with another there.
        pub rust_name: Option<Name>,
        /// Lints to silence, each with the reason.
        pub allow: Map<Prose>,
    }

    pub struct Form {
        /// What the person is asked.
        pub message: Prose,
        /// What they fill in: strings, numbers, booleans, dates, enums and arrays of an enum.
        pub fields: Map<At<Field>>,
    }
}

/// To every guard, a resource or a prompt is a read. This is that read, with the keys that both have.
macro_rules! as_read {
    ($part:ident, $span:ident) => {
        as_read!($part, $span: description, title, input, permission, toolset, timeout, errors, asks, icons, examples, waive, rust_name, allow)
    };
    ($part:ident, $span:ident: $($key:ident),*) => {
        Tool { $($key: $part.$key.clone(),)* ..bare_read($span) }
    };
}

impl Resource {
    pub fn as_read(&self, span: Span) -> Tool {
        Tool { output: self.output.clone(), target: self.target.clone(), ..as_read!(self, span) }
    }
}

impl Prompt {
    pub fn as_read(&self, span: Span) -> Tool {
        as_read!(self, span)
    }
}

fn bare_read(span: Span) -> Tool {
    let effect = (span.on("effect".to_owned()), span.on(Yaml::Scalar { value: Scalar::Text, text: "read".to_owned() }));
    Tool::read(&span.on(Yaml::Map(vec![effect])), &mut Diagnostics::default()).expect("a tool needs only its effect")
}
