//! The closed sets of words that specs and contracts choose from.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An enum that a spec spells as one word.
pub trait Word: Copy + 'static {
    /// What an error message calls it.
    const WHAT: &str;
    const ALL: &[(&str, Self)];

    fn named(word: &str) -> Option<Self> {
        Self::ALL.iter().find(|(known, _)| *known == word).map(|(_, value)| *value)
    }
}

macro_rules! words {
    ($($(#[$attribute:meta])* enum $name:ident as $what:literal {
        $($(#[$own:meta])* $variant:ident = $word:literal),* $(,)?
    })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        $(#[$attribute])*
        pub enum $name {
            $($(#[$own])* $variant,)*
        }

        impl Word for $name {
            const WHAT: &str = $what;
            const ALL: &[(&str, Self)] = &[$(($word, Self::$variant)),*];
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(Self::ALL[*self as usize].0)
            }
        }

        #[cfg(feature = "schemars")]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "enum": [$($word),*]})
            }
        }
    )*};
}

words! {
    /// What a tool does to the world, from the least grave to the most.
    #[derive(clap::ValueEnum)]
    #[value(rename_all = "snake_case")]
    #[non_exhaustive]
    enum Effect as "effect" {
        /// Changes nothing.
        Read = "read",
        /// Changes something, and tells nobody.
        SilentWrite = "silent_write",
        /// Changes whether or how people are alerted.
        Alert = "alert",
        /// Sends a message to a person.
        Notify = "notify",
        /// Interrupts a person, at any hour.
        Wake = "wake",
        /// Removes something for good.
        Delete = "delete",
    }

    /// The calls that one rate limit counts.
    #[derive(clap::ValueEnum)]
    #[non_exhaustive]
    enum Bucket as "rate limit" {
        /// Reads.
        Reads = "reads",
        /// Silent writes and confirmations.
        Writes = "writes",
        /// The first step of two-step tools.
        Previews = "previews",
    }

    /// Who must agree before a previewed action runs.
    enum Approval as "approval" {
        /// Whoever holds the confirm token, so a model can confirm its own preview.
        #[serde(rename = "token")]
        Confirm = "confirm",
        /// A person, by an explicit choice in their client, or an operator.
        Human = "human",
        /// An operator, and nobody through the calling client.
        Operator = "operator",
    }

    enum Storage as "storage" { Own = "own", Shared = "shared" }

    /// A deprecated feature of clients.
    enum Feature as "feature" { Sampling = "sampling", Roots = "roots", Logging = "logging" }

    enum Block as "kind of block" { Text = "text", Image = "image", Audio = "audio", Resource = "resource" }

    /// How much a lint's finding counts.
    enum Level as "level" { Warn = "warn", Deny = "deny" }

    /// How much a change counts in `diff`.
    enum Severity as "severity" { Breaking = "breaking", Risky = "risky", Safe = "safe" }

    enum Theme as "theme" { Light = "light", Dark = "dark" }

    /// What a contract is the contract of.
    enum Kind as "kind" { Tool = "tool", Resource = "resource", Prompt = "prompt" }
}

/// Whether a tool with this effect must be previewed and confirmed, whatever else its spec says.
pub fn needs_confirmation(effect: Effect) -> bool {
    effect > Effect::SilentWrite
}

words! {
    /// How a value is written into a request. All but the last two are OpenAPI's `style`.
    enum Serialization as "style" {
        Simple = "simple",
        Label = "label",
        Matrix = "matrix",
        Form = "form",
        #[serde(rename = "spaceDelimited")]
        SpaceDelimited = "spaceDelimited",
        #[serde(rename = "pipeDelimited")]
        PipeDelimited = "pipeDelimited",
        #[serde(rename = "deepObject")]
        DeepObject = "deepObject",
        #[serde(rename = "tabDelimited")]
        TabDelimited = "tabDelimited",
        Json = "json",
    }
}
