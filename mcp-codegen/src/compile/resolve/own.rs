//! The keys that name the product's own Rust types.

use super::Resolver;
use crate::compile::{
    model::{Field, KNOWN_CRATES, Kind, Name, RustRecord},
    names,
    source::At,
    spec::{self, Map},
};

const MAX_PATH_LENGTH: usize = 200;

impl Resolver<'_> {
    pub(super) fn crates(&mut self, crates: &[Name]) -> Vec<Name> {
        let mut crates = crates.to_vec();
        crates.iter().for_each(|name| self.check_name("a crate", name, "_-"));
        // The generated crate has these two already.
        crates.retain(|name| !["serde", "mcp-runtime"].contains(&name.as_str()));
        crates.sort_by(|a, b| a.value.cmp(b));
        crates.dedup_by(|a, b| a.value == b.value);
        crates
    }

    pub(super) fn module(&mut self, name: &Name) -> Option<Name> {
        if names::field(name) != **name || !name.is_ascii() {
            let help = "write one word in lower case, such as `tools`";
            self.diagnostics.error("bad-name", name.span, format!("`{name}` cannot name a module")).help(help);
            return None;
        }
        Some(name.clone())
    }

    /// Gives each of a struct's fields the `getter` that it does not state itself.
    pub(super) fn getters<'f>(&mut self, all: At<bool>, is_own: bool, fields: impl IntoIterator<Item = &'f mut Field>) {
        if *all && !is_own {
            self.diagnostics
                .error("missing-key", all.span, "`getters` needs `rust`")
                .help("name the struct that has them");
        }
        fields.into_iter().for_each(|field| _ = field.ty.getter.get_or_insert(*all));
    }

    /// The `rust` of a type.
    pub(super) fn own_type(&mut self, written: &spec::Field, kind: &Kind) -> Option<Name> {
        let path = written.rust.as_ref()?;
        let help = match kind {
            Kind::Named(_) | Kind::Entity(_) => "write it where the type is defined",
            Kind::Handle(_) => "give the entity an `id`",
            Kind::Array(_) => "write it on the `items`",
            Kind::Object { rest: Some(_), .. } => "write it on the map's values",
            Kind::AnyOf(_) if written.tag.is_none() => "name the field that tells the branches apart, with `tag`",
            Kind::Untrusted { .. } | Kind::Secret | Kind::Path => "remove it; this type has a guard of its own",
            Kind::Enum(_) | Kind::Object { .. } | Kind::AnyOf(_) => return self.item_path(path),
            _ => return self.path(path),
        };
        let message = format!("`rust` does not apply to this `{}`", kind.word());
        self.diagnostics.error("misplaced-key", path.span, message).help(help);
        None
    }

    pub(super) fn id(&mut self, written: &Map<At<spec::Field>>) -> Vec<Field> {
        let mut parts = self.fields(written);
        parts.retain(|part| {
            let is_plain = matches!(part.ty.kind, Kind::String | Kind::Integer) && part.ty.keywords.is_empty();
            let is_sound = is_plain && part.is_required() && !part.ty.nullable;
            if !is_sound {
                let help = "write `string` or `integer`, with no other key than `rust`; the loader checks the rest";
                let message = format!("`{}` cannot be a part of an id", part.name);
                self.diagnostics.error("wrong-type", part.ty.span, message).help(help);
            }
            is_sound
        });
        parts
    }

    /// The `rust` of an entity.
    pub(super) fn record(&mut self, name: &Name, entity: &spec::Entity) -> Option<RustRecord> {
        let record = entity.rust.as_ref()?;
        if entity.id.0.is_empty() || entity.fields.is_none() {
            let help = "say which fields identify the record, as in `id: {number: integer}`, and which are shown";
            let message = format!("`{name}` has `rust`, so it needs `id` and `fields`");
            self.diagnostics.error("missing-key", record.path.span, message).help(help);
        }
        if let Some(revision) = record.revision.as_ref().filter(|field| names::field(field).is_empty()) {
            self.diagnostics.error("bad-name", revision.span, format!("`{revision}` cannot name a Rust field"));
        }
        Some(RustRecord { path: self.item_path(&record.path)?, ..record.clone() })
    }

    /// The generated code builds and matches such a type by its path, which can then have no parameters.
    fn item_path(&mut self, path: &Name) -> Option<Name> {
        if path.contains('<') {
            let help = "give it an alias in its crate, and name that";
            self.diagnostics.error("bad-value", path.span, "this type cannot have parameters").help(help);
            return None;
        }
        self.path(path)
    }

    /// Only a plain path may reach the generated code, since anything more could be code.
    fn path(&mut self, path: &Name) -> Option<Name> {
        let is_plain = |character: char| character.is_ascii_alphanumeric() || "_:<>, ".contains(character);
        let is_short = path.len() <= MAX_PATH_LENGTH && !path.starts_with([':', '<', ' ']);
        let parsed = Some(path).filter(|path| is_short && path.chars().all(is_plain));
        let Some(parsed) = parsed.and_then(|path| syn::parse_str::<syn::Path>(path).ok()) else {
            let help = "write a path such as `shop::Status` or `chrono::DateTime<chrono::Utc>`";
            self.diagnostics.error("bad-value", path.span, format!("`{path}` is not a Rust type")).help(help);
            return None;
        };
        for name in names::crates_of(&parsed) {
            let is_listed = self.spec.server.crates.iter().any(|listed| listed.replace('-', "_") == name);
            if let Some(known) = KNOWN_CRATES.iter().find(|known| **known == name) {
                self.known_crates.insert(known);
            } else if !is_listed && name != "std" && (name != "crate" || self.spec.server.module.is_none()) {
                let help = match name.as_str() {
                    "crate" => {
                        "to make the generated code a module of your crate, write `module: tools` under `server`"
                    }
                    "self" | "super" => "write the path from the crate's root, as in `crate::orders::Order`",
                    _ => "list it under `server.crates`, as `[workspace.dependencies]` in Cargo.toml names it",
                };
                self.diagnostics.error("unknown-name", path.span, format!("unknown crate `{name}`")).help(help);
                return None;
            }
        }
        Some(path.clone())
    }
}
