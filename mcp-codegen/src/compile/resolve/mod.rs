//! From a spec to its model. A faulty part becomes `json`, so that the rest is still checked and
//! nothing is reported twice.

mod bounds;
mod checks;
mod constraints;
mod graph;
mod implied;
mod own;
mod parts;
mod placeholders;
mod renames;
mod result;
mod routine;
mod tool;
mod types;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

pub use checks::KnownLint;
pub use constraints::{check_pattern, check_raw_schema};
pub use graph::{MAX_DEPTH, MAX_SIZE, too_large};
use mcp_contract::{Bucket, Code};
use renames::Renames;

use super::{
    diagnostic::Diagnostics,
    model::{Entity, Error, Name, NamedType, Next, Part, Server, Storage},
    source::At,
    spec::{self, Map, Prose, Spec},
};

const MAX_NAME_LENGTH: usize = 64;
const LEAST_RESULT_BYTES: u32 = 1000;

struct Resolver<'a> {
    spec: &'a Spec,
    known_lints: &'a [KnownLint],
    types: HashMap<&'a str, &'a spec::Field>,
    entities: HashMap<&'a str, &'a spec::Entity>,
    reasons: Vec<(Name, String)>,
    known_crates: BTreeSet<&'static str>,
    diagnostics: &'a mut Diagnostics,
}

pub fn server(spec: &Spec, known_lints: &[KnownLint], diagnostics: &mut Diagnostics) -> Server {
    let types = spec.types.0.iter().map(|(name, ty)| (name.as_str(), &ty.value)).collect();
    let entities = spec.entities.0.iter().map(|(name, entity)| (name.as_str(), entity)).collect();
    let mut resolver = Resolver {
        spec,
        known_lints,
        types,
        entities,
        reasons: Vec::new(),
        known_crates: BTreeSet::new(),
        diagnostics,
    };
    let mut server = resolver.without_tools();
    graph::analyse(&mut server, resolver.diagnostics);
    let tools =
        spec.tools.0.iter().map(|(name, tool)| (name.value.clone(), resolver.tool(name, tool, Part::Tool, &server)));
    let mut tools: BTreeMap<_, _> = tools.collect();
    tools.values_mut().for_each(|tool| placeholders::shorten(&server, tool));
    tools.extend(spec.resources.0.iter().map(|(name, it)| (name.value.clone(), resolver.resource(name, it, &server))));
    tools.extend(spec.prompts.0.iter().map(|(name, it)| (name.value.clone(), resolver.prompt(name, it, &server))));
    Server { tools, reasons: resolver.reasons, known_crates: resolver.known_crates, ..server }
}

impl Resolver<'_> {
    fn without_tools(&mut self) -> Server {
        let Spec { server, permissions, types, entities, errors, .. } = self.spec;
        self.check_name("a server", &server.name, "_-");
        if !server.name.starts_with(|first: char| first.is_ascii_alphabetic()) {
            self.diagnostics.error("bad-name", server.name.span, "a server's name begins with a letter");
        }
        permissions.0.iter().for_each(|(name, _)| self.check_name("a permission", name, "_-.:/"));
        self.check_renames(&server.names, &entities.0.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>());
        let given = server.rate_limits.as_ref().map(|given| (given.reads, given.writes, given.previews));
        let (reads, writes, previews) = given.unwrap_or_default();
        let [reads, writes, previews] = [reads.unwrap_or(600), writes.unwrap_or(120), previews.unwrap_or(30)];
        Server {
            name: server.name.clone(),
            version: server.version.as_ref().map_or("0.1.0".to_owned(), |version| self.version(version)),
            title: text(&server.title),
            description: text(&server.description),
            instructions: text(&server.instructions),
            icons: self.icons(&server.icons),
            url: server.url.clone(),
            registry: server.registry.clone(),
            search: server.search,
            lean: server.lean,
            page_size: server.page_size.as_ref().map_or(500, |size| self.page_size(size)),
            cache: server.cache.as_ref().map_or(Duration::from_secs(60), |cache| cache.0),
            storage: server.storage.unwrap_or(Storage::Own),
            max_result_bytes: server.max_result_bytes.as_ref().map(|bytes| self.result_limit(bytes)),
            rate_limits: [(Bucket::Reads, reads), (Bucket::Writes, writes), (Bucket::Previews, previews)].into(),
            ignore_arguments: server.ignore_arguments.clone(),
            crates: self.crates(&server.crates),
            module: server.module.as_ref().and_then(|name| self.module(name)),
            known_crates: BTreeSet::new(),
            files: self.spec.files.clone(),
            permissions: by_name(permissions, |_, about| about.0.clone()),
            roles: by_name(&self.spec.roles, |name, held| {
                self.check_name("a role", name, "_-");
                for unknown in held.iter().filter(|it| permissions.names().all(|known| **known != ***it)) {
                    self.diagnostics.unknown("permission", unknown, permissions.names().map(|name| name.as_str()));
                }
                if permissions.0.is_empty() && held.is_empty() {
                    self.diagnostics.error("missing-key", name.span, "a role needs `permissions` to choose from");
                }
                name.span.on(held.iter().map(|permission| permission.value.clone()).collect())
            }),
            env: self.fields(&self.spec.env),
            upstreams: by_name(&self.spec.upstreams, |name, upstream| {
                self.check_name("an upstream", name, "_-");
                upstream.clone()
            }),
            types: by_name(types, |name, ty| {
                self.check_capitalised(name);
                NamedType { name: name.clone(), ty: self.named_type(ty) }
            }),
            entities: by_name(entities, |name, entity| self.entity(name, entity)),
            errors: by_name(errors, |code, error| self.error(code, error)),
            forms: by_name(&self.spec.forms, |name, form| self.form(name, form)),
            tools: BTreeMap::new(),
            graph: BTreeMap::new(),
            allow: self.allowed(&server.allow),
            reasons: Vec::new(),
            lints: self.lints(&server.lints),
            severities: self.severities(&server.diff),
            token_budget: server.token_budget.clone(),
        }
    }

    fn entity(&mut self, name: &Name, entity: &spec::Entity) -> Entity {
        self.check_capitalised(name);
        self.check_renames(&entity.names, &[name]);
        if let Some(prefix) = &entity.prefix {
            self.check_name("a prefix", prefix, "_-");
        }
        let renames = Renames(vec![&entity.names, &self.spec.server.names]);
        let (handle, version) = (renames.output("handle"), renames.output("version"));
        let (mut fields, mut id) = (entity.fields.as_ref().map(|fields| self.fields(fields)), self.id(&entity.id));
        self.getters(name.span.on(entity.getters), entity.rust.is_some(), fields.iter_mut().flatten().chain(&mut id));
        for field in fields.iter().flatten().filter(|_| !entity.http.as_ref().is_some_and(|http| http.bare)) {
            let implied = [("handle", &handle), ("version", &version)];
            if let Some((implied, _)) = implied.iter().find(|(_, wire)| **wire == *field.name) {
                self.collides_with_implied(&field.name, implied);
            }
        }
        if handle == version {
            let message = format!("`names` calls both handle and version `{handle}`");
            self.diagnostics.error("name-collision", name.span, message);
        }
        Entity {
            name: name.clone(),
            description: text(&entity.description),
            // `bk_` means the same as `bk`.
            prefix: entity.prefix.as_ref().map(|prefix| prefix.strip_suffix('_').unwrap_or(prefix).to_owned()),
            find: entity.find.clone(),
            id,
            has_getters: entity.getters,
            rust: self.record(name, entity),
            http: entity.http.clone(),
            fields,
            handle,
            version,
            allow: self.allowed(&entity.allow),
        }
    }

    fn error(&mut self, code: &Name, error: &spec::Error) -> Error {
        self.check_name("an error code", code, "_-.");
        if Code::BUILT_IN.contains(&code.as_str()) {
            let help = "choose another code; a handler can return the built-in one without declaring it";
            self.diagnostics.error("name-collision", code.span, format!("`{code}` is a built-in code")).help(help);
        }
        Error {
            code: code.clone(),
            fields: self.fields(&error.fields),
            message: error.message.0.clone(),
            hint: text(&error.hint),
            retry: error.retry,
            next: error.next.as_ref().map(next),
        }
    }

    fn version(&mut self, version: &Name) -> String {
        if semver::Version::parse(version).is_err() {
            let message = format!("`{version}` is not a semantic version");
            self.diagnostics.error("bad-value", version.span, message).help("write three numbers, such as `1.0.0`");
        }
        version.value.clone()
    }

    fn result_limit(&mut self, bytes: &At<u32>) -> usize {
        if bytes.value < LEAST_RESULT_BYTES {
            let help = format!("allow at least {LEAST_RESULT_BYTES}; the limit is in bytes");
            self.diagnostics.error("bad-value", bytes.span, "not even a preview or an error would fit").help(help);
        }
        bytes.value as usize
    }

    fn check_name(&mut self, what: &str, name: &Name, signs: &str) {
        let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || signs.contains(character));
        if !is_plain || !name.contains(char::is_alphanumeric) || name.len() > MAX_NAME_LENGTH {
            let signs = super::text::quoted(signs.chars());
            let help = format!("use up to {MAX_NAME_LENGTH} ASCII letters, digits and {signs}");
            self.diagnostics.error("bad-name", name.span, format!("`{name}` cannot name {what}")).help(help);
        }
    }

    fn check_capitalised(&mut self, name: &Name) {
        if name.starts_with(|first: char| first.is_ascii_uppercase()) {
            return self.check_name("a type or entity", name, "_");
        }
        let help = "begin it with a capital from A to Z, which tells it from the built-in types";
        self.diagnostics.error("bad-name", name.span, format!("`{name}` cannot name a type or entity")).help(help);
    }

    fn collides_with_implied(&mut self, name: &Name, implied: &str) {
        let help = format!("remove it, or rename the implied one with `names: {{{implied}: OTHER}}`");
        self.diagnostics.error("name-collision", name.span, format!("`{name}` is implied here already")).help(help);
    }
}

fn by_name<T, U>(map: &Map<T>, mut resolve: impl FnMut(&Name, &T) -> U) -> BTreeMap<String, U> {
    map.0.iter().map(|(name, value)| (name.value.clone(), resolve(name, value))).collect()
}

fn text(prose: &Option<Prose>) -> Option<Name> {
    prose.as_ref().map(|prose| prose.0.clone())
}

fn next(next: &spec::Next) -> Next {
    Next { tool: next.tool.clone(), arguments: next.arguments.0.clone(), hint: text(&next.hint) }
}
