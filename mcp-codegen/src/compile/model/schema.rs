//! A type as JSON Schema, in the subset that every client takes.

use std::collections::BTreeMap;

use mcp_contract::{
    JsonObject, Mark, TIME_PARTS,
    amounts::spell,
    schema::{digits, escape_pointer},
};
use serde_json::{Value, json};

use super::{Field, Kind, Role, Server, Type};

const MAX_HANDLE_LENGTH: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Input,
    /// An input whose handles and versions a fixture fills in.
    Example,
    Output,
}

/// Writes the parts of one schema document.
pub struct Schemas<'a> {
    server: &'a Server,
    usage: Use,
    /// Recursive types, which cannot be inlined.
    definitions: BTreeMap<&'a str, Value>,
    marks: Marks<'a>,
    /// For `mock`: gives a kind a schema that admits only good samples of it.
    narrow: Option<Narrow>,
    /// Whether a description goes on to say how a value is written, such as a time.
    explains_forms: bool,
    /// Whether values come from an API, which may break the spec's constraints, leave a field out or add to an enum.
    is_lenient: bool,
    /// Whether arguments go to an API, so that a long number may come as a string.
    takes_digits: bool,
    /// Whether it only names and types what a result holds. The runtime holds the result to the whole schema as well.
    is_outline: bool,
    /// Whether it leaves the fields of a record to the schema of the entity's `find` tool.
    omits_records: bool,
}

/// The values of which a schema cannot say all, such as handles and times: a JSON pointer to each, and its kind.
pub type Marks<'a> = Vec<(String, &'a Kind)>;

type Narrow = fn(&Server, &Kind) -> Option<Value>;

pub fn of(server: &Server, ty: &Type, usage: Use) -> Value {
    let mut schemas = Schemas::new(server, usage);
    let root = schemas.part(ty);
    schemas.finish(root).0
}

impl<'a> Schemas<'a> {
    pub fn new(server: &'a Server, usage: Use) -> Self {
        Self {
            server,
            usage,
            definitions: BTreeMap::new(),
            marks: Vec::new(),
            narrow: None,
            explains_forms: true,
            is_lenient: false,
            takes_digits: false,
            is_outline: false,
            omits_records: false,
        }
    }

    pub fn for_arguments_of(server: &'a Server, tool: &super::Tool) -> Self {
        Self { takes_digits: tool.is_bound(), ..Self::new(server, Use::Input) }
    }

    pub fn for_results_of(server: &'a Server, tool: &super::Tool) -> Self {
        Self { is_lenient: tool.is_bound(), ..Self::new(server, Use::Output) }
    }

    /// For a tool's `outputSchema`.
    pub fn as_advertised(server: &'a Server, tool: &super::Tool) -> Self {
        Self {
            is_outline: server.lean,
            // A preview has no other schema to be held to.
            omits_records: server.lean && tool.writes() && tool.approval.is_none(),
            ..Self::for_results_of(server, tool)
        }
    }

    /// For `diff`: its descriptions hold only the spec's own words.
    pub fn as_written(server: &'a Server, usage: Use) -> Self {
        Self { explains_forms: false, ..Self::new(server, usage) }
    }

    /// The schema of what a mock answers. It has no secrets, and no field that the runtime would add.
    #[cfg(feature = "serve")]
    pub fn for_samples(server: &'a Server, ty: &'a Type, narrow: Narrow) -> Value {
        let mut schemas = Self { narrow: Some(narrow), ..Self::new(server, Use::Output) };
        let root = schemas.part(ty);
        schemas.finish(root).0
    }

    pub fn part(&mut self, ty: &'a Type) -> Value {
        self.schema(ty, "")
    }

    /// The whole document, and the marks of a root that is one part.
    pub fn finish(mut self, mut root: Value) -> (Value, Marks<'a>) {
        while let Some((&name, _)) = self.definitions.iter().find(|(_, schema)| schema.is_null()) {
            let schema = self.inline(name, &format!("/$defs/{name}"));
            self.definitions.insert(name, schema);
        }
        if !self.definitions.is_empty() {
            root["$defs"] = self.definitions.into_iter().collect();
        }
        (root, self.marks)
    }

    fn schema(&mut self, ty: &'a Type, pointer: &str) -> Value {
        let mut schema = match &ty.kind {
            Kind::AnyOf(branches) => {
                let branches = branches.iter().enumerate();
                let branches = branches.map(|(index, branch)| self.schema(branch, &format!("{pointer}/anyOf/{index}")));
                let branches: Value = branches.chain(ty.nullable.then(|| json!({"type": "null"}))).collect();
                object([("anyOf", branches)])
            }
            _ if ty.nullable => {
                let inner = self.constrained(ty, &format!("{pointer}/anyOf/0"));
                object([("anyOf", Value::Array(vec![inner, json!({"type": "null"})]))])
            }
            _ => self.constrained(ty, pointer),
        };
        if let Some(title) = ty.keywords.get("title") {
            schema["title"] = title.clone();
        }
        let written = ty.description.as_ref().or(self.server.underlying(ty).description.as_ref());
        let description: Vec<_> = written.map(|text| text.value.clone()).into_iter().chain(self.form(ty)).collect();
        if !description.is_empty() {
            schema["description"] = description.join(" ").into();
        }
        schema
    }

    /// How to write a value of a type that JSON Schema sees as a plain string.
    fn form(&self, ty: &Type) -> Option<String> {
        match &self.server.underlying(ty).kind {
            _ if self.usage == Use::Output || !self.explains_forms => None,
            Kind::Time => Some("Such as 2030-01-07T10:00[Europe/Berlin], or with an offset or Z.".to_owned()),
            Kind::Money(amounts) => {
                let bounds = [("at least", &amounts.minimum), ("at most", &amounts.maximum)];
                let bounds =
                    bounds.iter().filter_map(|(side, bound)| Some(format!(", {side} {}", spell(bound.as_ref()?))));
                let currency = amounts.currency.iter().map(|currency| format!(", in {currency} only"));
                Some(format!("Such as {}{}.", amounts.near(120), currency.chain(bounds).collect::<String>()))
            }
            Kind::Bytes { most } => Some(format!("Base64 of at most {most} bytes.")),
            Kind::Path => Some("Relative to the server's root folder.".to_owned()),
            Kind::Handle(entity) => Some(format!("A handle from {}.", self.server.entities[entity].find.as_ref()?)),
            _ => None,
        }
    }

    fn constrained(&mut self, ty: &'a Type, pointer: &str) -> Value {
        let mut schema = self.bare(&ty.kind, pointer);
        let holds = !self.is_lenient || ty.is_any_object();
        for (keyword, value) in ty.keywords.iter().filter(|(keyword, _)| holds && *keyword != "title") {
            schema[keyword] = value.clone();
        }
        let is_long =
            self.takes_digits && ty.keywords.contains_key("format") && !ty.keywords.contains_key(super::HEADER);
        match ty.kind {
            Kind::Integer | Kind::Number if is_long => json!({"anyOf": [schema, digits(ty.kind.word())]}),
            // An API's number may be one that JavaScript would round.
            Kind::Integer | Kind::Number if self.is_lenient => json!({"anyOf": [schema, {"type": "string"}]}),
            _ => schema,
        }
    }

    fn bare(&mut self, kind: &'a Kind, pointer: &str) -> Value {
        if mark(kind).is_some() || matches!(kind, Kind::Untrusted { .. }) {
            self.marks.push((pointer.to_owned(), kind));
        }
        if let Some(schema) = self.narrowed(kind) {
            return schema;
        }
        let text = || json!({"type": "string"});
        match kind {
            Kind::Time if self.usage == Use::Output => {
                time(if self.is_outline { &TIME_PARTS[..1] } else { &TIME_PARTS })
            }
            Kind::String | Kind::Time | Kind::Money(_) | Kind::Secret | Kind::Path | Kind::Version | Kind::Opaque => {
                text()
            }
            Kind::Integer | Kind::Number | Kind::Boolean => json!({"type": kind.word()}),
            Kind::Enum(values) if self.is_lenient => json!({"type": "string", "examples": values}),
            Kind::Bytes { .. } if self.is_lenient => json!({"type": "string", "contentEncoding": "base64"}),
            Kind::Enum(values) => json!({"type": "string", "enum": values}),
            Kind::Bytes { most } => {
                json!({"type": "string", "contentEncoding": "base64", "maxLength": u64::from(most.div_ceil(3)) * 4})
            }
            Kind::Date => json!({"type": "string", "format": "date"}),
            Kind::Json | Kind::AnyOf(_) => json!({}),
            Kind::Untrusted { .. } if self.is_outline => {
                json!({"type": "object", "properties": {"untrusted_text": text()}})
            }
            Kind::Untrusted { .. } => json!({
                "type": "object",
                "properties": {"untrusted_text": text(), "notice": text(), "altered": {"type": "boolean"}},
            }),
            Kind::Handle(entity) => self.handle(entity),
            Kind::Array(item) => {
                object([("type", "array".into()), ("items", self.schema(item, &format!("{pointer}/items")))])
            }
            Kind::Object { fields, rest } => self.object(JsonObject::new(), fields, rest.as_deref(), pointer),
            Kind::Entity(name) if self.omits_records && self.server.entities[name].find.is_some() => {
                json!({"type": "object"})
            }
            Kind::Named(name) | Kind::Entity(name) if self.server.graph[name].cycle.is_some() => {
                self.definitions.entry(name).or_default();
                json!({"$ref": format!("#/$defs/{name}")})
            }
            Kind::Named(name) | Kind::Entity(name) => {
                let mut schema = self.inline(name, pointer);
                // The place that uses the name says it, once.
                schema.as_object_mut().and_then(|keywords| keywords.shift_remove("description"));
                schema
            }
        }
    }

    fn inline(&mut self, name: &str, pointer: &str) -> Value {
        let server = self.server;
        let Some(entity) = server.entities.get(name) else { return self.schema(&server.types[name].ty, pointer) };
        let handle = self.narrowed(&Kind::Handle(name.to_owned())).unwrap_or_else(|| self.handle(name));
        let version = self.narrowed(&Kind::Version).unwrap_or_else(|| json!({"type": "string"}));
        let identity = [(entity.handle.clone(), handle), (entity.version.clone(), version)];
        let identity = identity.into_iter().filter(|_| !entity.is_bare()).collect();
        self.object(identity, entity.fields.as_deref().unwrap_or_default(), None, pointer)
    }

    fn narrowed(&self, kind: &Kind) -> Option<Value> {
        self.narrow?(self.server, kind)
    }

    fn handle(&self, entity: &str) -> Value {
        let mut schema = match &self.server.entities[entity].prefix {
            _ if self.is_outline => json!({"type": "string"}),
            Some(prefix) => json!({"type": "string", "pattern": format!("^{prefix}_")}),
            None => json!({"type": "string", "minLength": 1}),
        };
        if self.usage != Use::Output {
            schema["maxLength"] = MAX_HANDLE_LENGTH.into();
        }
        schema
    }

    fn object(&mut self, mut properties: JsonObject, fields: &'a [Field], rest: Option<&'a Type>, at: &str) -> Value {
        let mut required: Vec<Value> = properties.keys().map(|name| name.as_str().into()).collect();
        let is_whole = self.narrow.is_none();
        let is_outline = self.is_outline;
        let is_named = |field: &&Field| !(is_outline && field.role == Role::Runtime);
        for field in fields.iter().filter(is_named).filter(|field| is_whole || is_sampled(field)) {
            let step = escape_pointer(&field.name);
            let mut schema = self.schema(&field.ty, &format!("{at}/properties/{step}"));
            if let Some(default) = field.default.as_ref().filter(|_| self.usage != Use::Output) {
                schema["default"] = default.value.clone();
            }
            properties.insert(field.name.value.clone(), schema);
            required.extend(self.requires(field).then(|| field.name.as_str().into()));
        }
        let mut schema = json!({"type": "object"});
        if !properties.is_empty() || rest.is_none() {
            schema["properties"] = properties.into();
        }
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        if rest.is_some() || !is_outline {
            schema["additionalProperties"] =
                rest.map_or(false.into(), |rest| self.schema(rest, &format!("{at}/additionalProperties")));
        }
        schema
    }

    fn requires(&self, field: &Field) -> bool {
        let kind = &self.server.underlying(&field.ty).kind;
        let item = match kind {
            Kind::Array(item) => &self.server.underlying(item).kind,
            kind => kind,
        };
        match self.usage {
            Use::Input => field.is_required(),
            Use::Example => {
                field.is_required() && field.role == Role::Declared && !matches!(item, Kind::Handle(_) | Kind::Path)
            }
            Use::Output if self.is_lenient && field.role == Role::Declared => false,
            Use::Output => !field.optional && !matches!(kind, Kind::Secret),
        }
    }
}

/// Of the implied fields that are optional, a sample has only a record, which shows that a batch's item went well.
fn is_sampled(field: &Field) -> bool {
    let is_wanted = field.role == Role::Declared || !field.optional || matches!(field.ty.kind, Kind::Entity(_));
    is_wanted && !matches!(field.ty.kind, Kind::Secret)
}

/// What a contract tells the runtime of an argument of this kind.
pub fn mark(kind: &Kind) -> Option<Mark> {
    Some(match kind {
        Kind::Handle(entity) => Mark::Handle(entity.clone()),
        Kind::Time => Mark::Time,
        Kind::Money(amounts) => Mark::Money(amounts.clone()),
        Kind::Path => Mark::Path,
        Kind::Secret => Mark::Secret,
        Kind::Bytes { most } => Mark::Bytes(*most as usize),
        Kind::Json => Mark::Json,
        Kind::Version | Kind::Opaque => Mark::Opaque,
        _ => return None,
    })
}

/// A time as it leaves.
pub fn time(parts: &[&str]) -> Value {
    object([
        ("type", "object".into()),
        ("properties", parts.iter().map(|part| (*part, json!({"type": "string"}))).collect()),
    ])
}

/// Unlike `json!`, this moves its values, so a deep schema is not copied at every level.
pub fn object<'k>(entries: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
    entries.into_iter().collect()
}
