//! Mappings with fixed keys, and values with fixed words.

use super::read::{Read, entries};
use crate::compile::{
    diagnostic::Diagnostics,
    source::{At, Span},
    yaml::Node,
};

/// The keys of one record.
pub struct Keys<'a> {
    entries: &'a [(At<String>, Node)],
    span: Span,
    /// The keys that unknown ones were taken for, which are then not missed as well.
    misspelt: Vec<&'static str>,
}

impl<'a> Keys<'a> {
    pub fn new(node: &'a Node, known: &[&'static str], diagnostics: &mut Diagnostics) -> Option<Self> {
        let (entries, mut misspelt) = (entries(node, diagnostics)?, Vec::new());
        for (index, (key, value)) in entries.iter().enumerate() {
            // An `x-` key is a place to define anchors.
            if known.contains(&key.as_str()) || key.starts_with("x-") {
                continue;
            }
            let gap = |(_, text): &(_, Node)| key.span.range().start.saturating_sub(text.span.range().end);
            let before = index.checked_sub(1).map(|before| &entries[before]);
            if value.is_null() && before.is_some_and(|before| before.1.is_null() || gap(before) <= 2) {
                let message = format!("a comma ends text inside `{{…}}`, so `{key}` was read as a key");
                diagnostics.error("unknown-key", key.span, message).help("quote the whole text");
                continue;
            }
            let diagnostic = diagnostics.error("unknown-key", key.span, format!("unknown key `{key}`"));
            match key.as_str() {
                "required" => diagnostic.help("a field is required unless it has `optional: true` or a `default`"),
                "show" | "fixed" => diagnostic.help("it is for a tool or an entity that names an imported `operation`"),
                "oneOf" => diagnostic.help("write `anyOf`; the first branch that fits is taken"),
                _ => diagnostic.suggest(key, known),
            };
            misspelt.extend(crate::compile::text::nearest(key, known.iter().copied()));
        }
        Some(Self { entries, span: node.span, misspelt })
    }

    pub fn take<T: Read>(&self, key: &str, about: &str, diagnostics: &mut Diagnostics) -> Option<T> {
        if let Some((_, node)) = self.entries.iter().find(|(name, _)| **name == key) {
            return T::read(node, diagnostics);
        }
        let absent = T::absent();
        if absent.is_none() && !self.misspelt.contains(&key) {
            diagnostics.error("missing-key", self.span, format!("`{key}` is missing")).help(about.trim());
        }
        absent
    }
}

/// Declares a mapping with fixed keys: its struct, its reader and its part of the editor's schema.
/// With `or KEY`, a bare scalar stands for the mapping with that one key.
macro_rules! record {
    ($(
        $(#[doc = $about:literal])*
        pub struct $name:ident $(or $short:literal)? {
            $($(#[doc = $doc:literal])+ pub $field:ident $(as $key:literal)?: $ty:ty,)*
        }
    )*) => {$(
        $(#[doc = $about])*
        #[derive(Clone)]
        pub struct $name {
            $($(#[doc = $doc])+ pub $field: $ty,)*
        }

        impl $crate::compile::spec::read::Read for $name {
            fn read(node: &$crate::compile::yaml::Node, diagnostics: &mut $crate::compile::diagnostic::Diagnostics) -> Option<Self> {
                $(if let $crate::compile::yaml::Yaml::Scalar { .. } = node.value && !node.is_null() {
                    let long = $crate::compile::yaml::Yaml::Map(vec![(node.span.on($short.to_owned()), node.clone())]);
                    return Self::read(&node.span.on(long), diagnostics);
                })?
                let known = [$(record!(@key $field $($key)?)),*];
                let keys = $crate::compile::spec::record::Keys::new(node, &known, diagnostics)?;
                $(let $field = keys.take(record!(@key $field $($key)?), concat!($($doc),+), diagnostics);)*
                Some(Self { $($field: $field?),* })
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let keys = [$((
                    record!(@key $field $($key)?),
                    concat!($($doc),+),
                    generator.subschema_for::<$ty>(),
                    <$ty as $crate::compile::spec::read::Read>::absent().is_none(),
                )),*];
                $crate::compile::spec::editor::record_schema(&keys, &[$($short)?])
            }
        }
    )*};
    (@key $field:ident) => { stringify!($field) };
    (@key $field:ident $key:literal) => { $key };
}
pub(super) use record;

/// Reads each of these enums from one word.
macro_rules! read_words {
    ($($name:ident),*) => {$(
        impl $crate::compile::spec::read::Read for $name {
            fn read(node: &$crate::compile::yaml::Node, diagnostics: &mut $crate::compile::diagnostic::Diagnostics) -> Option<Self> {
                <$crate::compile::source::At<String>>::read(node, diagnostics).and_then(|word| diagnostics.word(&word))
            }
        }
    )*};
}
pub(super) use read_words;
