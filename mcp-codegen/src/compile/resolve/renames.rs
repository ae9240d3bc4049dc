//! `names`: what a product calls the arguments and result fields that its keys imply.

use super::Resolver;
use crate::compile::{model::Name, names, spec::Map};

const IMPLIED: &[&str] = &[
    "cursor",
    "limit",
    "version",
    "idempotency_key",
    "separate",
    "separate_reason",
    "expected_count",
    "text_offset",
    "replace_unread",
    "handle",
    "items",
    "next_cursor",
    "total",
    "count",
    "not_found",
    "deleted",
    "next_step",
    "replayed",
    "replay_hint",
    "superseded",
    "dropped_arguments",
    "deprecated",
    "left_out",
    "more_content",
];

/// The `names` that apply, nearest first.
pub struct Renames<'a>(pub Vec<&'a Map<Name>>);

impl Renames<'_> {
    pub fn input(&self, implied: &str) -> String {
        self.wire("input", implied)
    }

    pub fn output(&self, implied: &str) -> String {
        self.wire("output", implied)
    }

    fn wire(&self, side: &str, implied: &str) -> String {
        let one_sided = format!("{side}.{implied}");
        let renamed = self.0.iter().find_map(|names| names.get(&one_sided).or_else(|| names.get(implied)));
        renamed.map_or(implied, |name| name.as_str()).to_owned()
    }
}

impl Resolver<'_> {
    pub(super) fn check_renames(&mut self, renames: &Map<Name>, entities: &[&str]) {
        if renames.0.is_empty() {
            return;
        }
        let of_entities = entities.iter().flat_map(|entity| [names::singular(entity), names::plural(entity)]);
        let known: Vec<_> = of_entities.chain(IMPLIED.iter().map(ToString::to_string)).collect();
        for (key, wire) in &renames.0 {
            let implied = key.strip_prefix("input.").or_else(|| key.strip_prefix("output.")).unwrap_or(key);
            if !known.iter().any(|known| known == implied) {
                self.diagnostics.unknown("implied name", &key.span.on(implied.to_owned()), &known);
            }
            self.check_name("an argument or field", wire, "_-");
        }
    }
}
