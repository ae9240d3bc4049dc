//! A server whose spec has been checked, with all that its keys imply spelt out. Everything that is
//! advertised, validated or documented comes from here.

mod bindings;
mod contract_tests;
mod rust_names;
pub mod schema;
mod tool;
mod types;

use std::collections::{BTreeMap, BTreeSet};

pub use bindings::*;
pub use contract_tests::contract_tests;
pub use rust_names::*;
pub use tool::*;
pub use types::*;

use super::source::At;
pub use super::spec::{
    Approval, Block, Effect, Feature, Level, Lint, Name, Registry, RustRecord, Severity, Storage, TokenBudget,
};

pub struct Server {
    pub name: Name,
    pub version: String,
    pub title: Option<Name>,
    pub description: Option<Name>,
    pub instructions: Option<Name>,
    pub icons: Vec<mcp_contract::Icon>,
    pub url: Option<Name>,
    pub registry: Option<Registry>,
    pub search: bool,
    pub lean: bool,
    pub page_size: u32,
    pub cache: std::time::Duration,
    pub storage: Storage,
    pub max_result_bytes: Option<usize>,
    pub rate_limits: BTreeMap<mcp_contract::Bucket, u32>,
    pub ignore_arguments: Vec<String>,
    /// The workspace's dependencies that `rust` may name.
    pub crates: Vec<Name>,
    /// Its name at the root of the product's crate, if the generated code is no crate of its own.
    pub module: Option<Name>,
    /// Those of [`KNOWN_CRATES`] that it does name.
    pub known_crates: BTreeSet<&'static str>,
    /// The spec's files.
    pub files: Vec<super::source::FileId>,
    pub permissions: BTreeMap<String, Name>,
    pub roles: BTreeMap<String, At<BTreeSet<String>>>,
    pub env: Vec<Field>,
    pub upstreams: BTreeMap<String, Upstream>,
    pub types: BTreeMap<String, NamedType>,
    pub entities: BTreeMap<String, Entity>,
    pub errors: BTreeMap<String, Error>,
    pub forms: BTreeMap<String, Form>,
    /// Resources and prompts too, each as the read that it is.
    pub tools: BTreeMap<String, Tool>,
    /// Of every named type and entity.
    pub graph: BTreeMap<String, Reach>,
    pub allow: Allowed,
    /// Of every `allow` in the spec, by the lint's name as it is written there.
    pub reasons: Vec<(Name, String)>,
    pub lints: Vec<(Name, Lint)>,
    pub severities: BTreeMap<crate::rules::changes::Rule, super::source::At<Severity>>,
    pub token_budget: Option<TokenBudget>,
}

/// The lints that are silenced at a place.
pub type Allowed = Vec<Name>;

pub struct NamedType {
    pub name: Name,
    pub ty: Type,
}

pub struct Form {
    pub name: Name,
    pub message: Name,
    pub fields: Vec<Field>,
}

pub struct Entity {
    pub name: Name,
    pub description: Option<Name>,
    pub prefix: Option<String>,
    pub find: Option<Name>,
    /// The fields of the record that its handle is made of. With none, a handle is only text.
    pub id: Vec<Field>,
    pub rust: Option<RustRecord>,
    pub has_getters: bool,
    pub http: Option<super::source::At<EntityHttp>>,
    /// `None` for a bare id.
    pub fields: Option<Vec<Field>>,
    /// The result fields that go wherever the record does.
    pub handle: String,
    pub version: String,
    pub allow: Allowed,
}

#[derive(Clone)]
pub struct Error {
    pub code: Name,
    pub fields: Vec<Field>,
    pub message: Name,
    pub hint: Option<Name>,
    pub retry: bool,
    pub next: Option<Next>,
}

#[derive(Clone)]
pub struct Next {
    pub tool: Name,
    pub arguments: Vec<(Name, super::source::At<serde_json::Value>)>,
    pub hint: Option<Name>,
}

impl Server {
    /// Those of mcp-runtime that its generated code needs.
    pub fn features(&self) -> Vec<&'static str> {
        let named = self.known_crates.iter().copied().filter(|name| *name != "jiff");
        named
            .chain(self.needs_ledger().then_some("sqlite"))
            .chain(self.tools.values().any(Tool::needs_person).then_some("console"))
            .chain((!self.upstreams.is_empty()).then_some("upstream"))
            .chain(self.has_accounts().then_some("accounts"))
            .chain(self.tools.values().any(|tool| tool.forward.is_some()).then_some("forward"))
            .chain(self.upstreams.values().any(|upstream| upstream.in_process).then_some("in-process"))
            .collect()
    }

    /// Whether people have their own accounts at some upstream.
    pub fn has_accounts(&self) -> bool {
        self.upstreams.values().any(Upstream::is_personal)
    }

    pub fn shares_storage(&self) -> bool {
        self.storage == Storage::Shared || self.tools.values().any(|tool| tool.storage == Storage::Shared)
    }

    /// Whether any call is claimed and audited: a write, or a read with an approval.
    pub fn records_calls(&self) -> bool {
        self.tools.values().any(|tool| tool.writes() || tool.approval.is_some())
    }

    pub fn needs_root(&self) -> bool {
        self.tools.values().any(|tool| self.holds(&tool.input).path)
    }

    pub fn has_tasks(&self) -> bool {
        self.tools.values().any(|tool| tool.task.is_some())
    }

    /// Without resources and prompts.
    pub fn only_tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.values().filter(|tool| tool.is_tool())
    }

    /// Those that have a handler, and so types in Rust.
    pub fn handled(&self) -> impl Iterator<Item = &Tool> {
        self.tools.values().filter(|tool| !tool.is_bound() && (tool.text.is_none() || !tool.complete.is_empty()))
    }

    /// Whether a tool is in `tools/list`, and not only found by search.
    pub fn lists(&self, tool: &Tool) -> bool {
        !self.search || tool.pinned
    }

    pub fn needs_ledger(&self) -> bool {
        self.records_calls()
            || self.has_tasks()
            || self.shares_storage()
            || !self.permissions.is_empty()
            || self.has_accounts()
    }

    /// The declared errors of `tool`, wherever they are defined.
    pub fn errors_of<'a>(&'a self, tool: &'a Tool) -> impl Iterator<Item = &'a Error> {
        tool.shared_errors.iter().filter_map(|code| self.errors.get(code)).chain(&tool.own_errors)
    }

    /// An entity's fields as they leave, with its handle and version.
    pub fn presented_fields(&self, entity: &str) -> Vec<Field> {
        let entity = &self.entities[entity];
        let identity = [(&entity.handle, Kind::Handle(entity.name.value.clone())), (&entity.version, Kind::Version)];
        let identity = identity.map(|(name, kind)| Field::new(name, Type::new(kind, entity.name.span), Role::Implied));
        identity.into_iter().filter(|_| !entity.is_bare()).chain(entity.fields.iter().flatten().cloned()).collect()
    }

    /// What a name stands for, through any number of others.
    pub fn underlying<'a>(&'a self, mut ty: &'a Type) -> &'a Type {
        while let Kind::Named(name) = &ty.kind {
            ty = &self.types[name].ty;
        }
        ty
    }

    /// Whether handlers meet this very type as one of the product's own.
    pub fn is_own(&self, ty: &Type) -> bool {
        match &ty.kind {
            Kind::Entity(name) => self.entities[name].rust.is_some(),
            Kind::Handle(name) => !self.entities[name].id.is_empty(),
            _ => ty.rust.is_some(),
        }
    }

    /// Each branch of an `anyOf` that has a `tag`: the tag's value, and the other fields. `None` for one that lacks the tag.
    pub fn variant<'a>(&'a self, branch: &'a Type, tag: &str) -> Option<(&'a str, Vec<&'a Field>)> {
        let Kind::Object { fields, rest: None } = &self.underlying(branch).kind else { return None };
        let (tags, others): (Vec<_>, Vec<_>) = fields.iter().partition(|field| *field.name == tag);
        let tag = tags.first().filter(|tag| tag.is_required() && !tag.ty.nullable && !branch.nullable)?;
        Some((self.underlying(&tag.ty).constant()?, others))
    }

    /// The `roots` and every type within them, through named types and entities, outermost first. It goes only into the
    /// fields that it `enters`.
    pub fn walk<'a>(&'a self, roots: impl IntoIterator<Item = &'a Type>, enters: fn(&Field) -> bool) -> Vec<&'a Type> {
        let (mut types, mut entered, mut next) = (Vec::from_iter(roots), BTreeSet::new(), 0);
        let of_fields = |fields: &'a [Field]| fields.iter().filter(move |field| enters(field)).map(|field| &field.ty);
        while let Some(&ty) = types.get(next) {
            next += 1;
            match &ty.kind {
                Kind::Named(name) | Kind::Entity(name) if !entered.insert(name) => {}
                Kind::Named(name) => types.push(&self.types[name].ty),
                Kind::Entity(name) => {
                    types.extend(of_fields(self.entities[name].fields.as_deref().unwrap_or_default()))
                }
                Kind::Object { fields, rest } => types.extend(of_fields(fields).chain(rest.as_deref())),
                _ => types.extend(ty.children()),
            }
        }
        types
    }

    /// Whether `ty`, or any type within it, `is_wanted`.
    pub fn reaches(&self, ty: &Type, is_wanted: impl Fn(&Type) -> bool) -> bool {
        self.walk([ty], |_| true).into_iter().any(is_wanted)
    }

    /// The named types and entities within the `roots`.
    pub fn names_within<'a>(&'a self, roots: impl IntoIterator<Item = &'a Type>) -> BTreeSet<&'a str> {
        self.walk(roots, |_| true).into_iter().filter_map(|ty| ty.kind.reference()).collect()
    }

    /// The special kinds within `ty`, however deep.
    pub fn holds(&self, ty: &Type) -> Holds {
        let mut holds = Holds::default();
        ty.walk(&mut |inner| {
            holds = holds.and(Holds { own: self.is_own(inner), ..Holds::of(&inner.kind) });
            if let Some(reach) = inner.kind.reference().and_then(|name| self.graph.get(name)) {
                holds = holds.and(reach.holds);
            }
        });
        holds
    }
}

/// Size and depth. A name that `graph` lacks is part of the cycle being measured.
pub fn measure(ty: &Type, graph: &BTreeMap<String, Reach>) -> (usize, usize) {
    if let Some(reach) = ty.kind.reference().and_then(|name| graph.get(name)) {
        return (reach.size.max(1), reach.depth);
    }
    let own = match &ty.kind {
        Kind::Enum(values) => 1 + values.len() / 10,
        _ => 1,
    };
    let children = ty.children().into_iter().map(|child| measure(child, graph));
    children.fold((own, 1), |(size, depth), child| (size.saturating_add(child.0), depth.max(child.1 + 1)))
}
