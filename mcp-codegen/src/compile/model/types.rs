//! The closed language of types.

use mcp_contract::{Amounts, JsonObject};
use serde_json::Value;

use super::{Allowed, Name};
use crate::compile::source::{At, Span};

/// The keyword by which an argument is repeated in an HTTP header.
pub const HEADER: &str = "x-mcp-header";

/// Where `untrusted_text` is cut, unless its `maxLength` says otherwise.
pub const USUAL_CUT: u32 = 2000;

/// The same for `untrusted_json`.
pub const USUAL_JSON_CUT: u32 = 20_000;

/// The crates that a spec may name without listing them. Each but `jiff` is a feature of the runtime.
pub const KNOWN_CRATES: &[&str] = &["chrono", "jiff", "rust_decimal", "time", "uuid"];

/// Those that the runtime enforces.
pub const FORMATS: &[&str] = &[
    "date",
    "date-time",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "iri",
    "iri-reference",
    "json-pointer",
    "regex",
    "time",
    "uri",
    "uri-reference",
    "uri-template",
    "uuid",
];

#[derive(Clone)]
pub struct Type {
    pub kind: Kind,
    pub nullable: bool,
    pub description: Option<Name>,
    /// Constraints and `title`, as JSON Schema spells them.
    pub keywords: JsonObject,
    /// The product's own Rust type that it stands for.
    pub rust: Option<Name>,
    /// For a field of one of the product's structs: whether a method reads it.
    pub getter: Option<bool>,
    /// For an `anyOf`, the field that tells its branches apart.
    pub tag: Option<Name>,
    /// Where an API's response has it.
    pub from: Option<Name>,
    pub span: Span,
}

#[derive(Clone)]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Enum(Vec<String>),
    Array(Box<Type>),
    Object {
        fields: Vec<Field>,
        rest: Option<Box<Type>>,
    },
    AnyOf(Vec<Type>),
    Named(String),
    /// One with fields, in an output.
    Entity(String),
    /// Its raw schema, if any, is in the keywords.
    Json,
    Handle(String),
    Time,
    Date,
    Money(Amounts),
    Bytes {
        most: u32,
    },
    Untrusted {
        cut: Option<u32>,
        /// Whether a binding takes any JSON value for it, and shows that as text.
        is_json: bool,
    },
    Secret,
    Path,
    Version,
    /// A cursor or a key: a string that is never free text.
    Opaque,
}

#[derive(Clone)]
pub struct Field {
    pub name: Name,
    pub rust_name: String,
    pub ty: Type,
    /// Whether it can be absent, which one with a default cannot.
    pub optional: bool,
    pub default: Option<At<Value>>,
    pub role: Role,
    pub allow: Allowed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Declared,
    /// Implied by an entity key, and part of the handler's input.
    Implied,
    /// Only the runtime reads or writes it.
    Runtime,
}

/// What lies within a named type or an entity.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    /// Shared by the names that contain one another; `None` if it is not recursive.
    pub cycle: Option<usize>,
    pub holds: Holds,
    /// How many types, and how many levels, it has once names are inlined.
    pub size: usize,
    pub depth: usize,
}

/// The kinds that may stand only in some places, or that change the Rust around them.
#[derive(Clone, Copy, Default)]
pub struct Holds {
    pub entity: bool,
    pub untrusted: bool,
    pub secret: bool,
    pub path: bool,
    /// A type that handlers meet as one of the product's own.
    pub own: bool,
}

impl Type {
    pub fn new(kind: Kind, span: Span) -> Self {
        Self {
            kind,
            nullable: false,
            description: None,
            keywords: JsonObject::new(),
            rust: None,
            getter: None,
            tag: None,
            from: None,
            span,
        }
    }

    pub fn object(fields: Vec<Field>, span: Span) -> Self {
        Self::new(Kind::Object { fields, rest: None }, span)
    }

    pub fn array(item: Kind, span: Span) -> Self {
        Self::new(Kind::Array(Box::new(Self::new(item, span))), span)
    }

    pub fn with(mut self, keyword: &str, value: impl Into<Value>) -> Self {
        self.keywords.insert(keyword.to_owned(), value.into());
        self
    }

    pub fn described(self, description: impl Into<String>) -> Self {
        Self { description: Some(self.span.on(description.into())), ..self }
    }

    pub fn fields(&self) -> &[Field] {
        match &self.kind {
            Kind::Object { fields, .. } => fields,
            _ => &[],
        }
    }

    /// Whether it is a struct or an enum in Rust, and so needs a name.
    pub fn needs_item(&self) -> bool {
        match &self.kind {
            Kind::Object { fields, rest } => !fields.is_empty() || rest.is_none(),
            kind => matches!(kind, Kind::Enum(_) | Kind::AnyOf(_)),
        }
    }

    pub fn is_any_object(&self) -> bool {
        matches!(self.kind, Kind::Json)
            && self.keywords.len() == 1
            && self.keywords.get("type").is_some_and(|it| it == "object")
    }

    /// The one string that it admits.
    pub fn constant(&self) -> Option<&str> {
        match &self.kind {
            Kind::Enum(values) if values.len() == 1 => Some(&values[0]),
            _ => self.keywords.get("const")?.as_str(),
        }
    }

    pub fn children(&self) -> Vec<&Type> {
        match &self.kind {
            Kind::Array(item) => vec![item],
            Kind::Object { fields, rest } => fields.iter().map(|field| &field.ty).chain(rest.as_deref()).collect(),
            Kind::AnyOf(branches) => branches.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Visits this type and all that are written within it. Names are not followed.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Type)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }
}

impl Kind {
    /// The named type or entity that it stands for.
    pub fn reference(&self) -> Option<&str> {
        match self {
            Self::Named(name) | Self::Entity(name) => Some(name),
            _ => None,
        }
    }

    /// As the spec spells it.
    pub fn word(&self) -> &str {
        match self {
            Self::String | Self::Opaque => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Enum(_) => "enum",
            Self::Array(_) => "array",
            Self::Object { .. } => "object",
            Self::AnyOf(_) => "anyOf",
            Self::Named(name) | Self::Entity(name) => name,
            Self::Json => "json",
            Self::Handle(_) => "handle",
            Self::Time => "time",
            Self::Date => "date",
            Self::Money(_) => "money",
            Self::Bytes { .. } => "bytes",
            Self::Untrusted { is_json: true, .. } => "untrusted_json",
            Self::Untrusted { .. } => "untrusted_text",
            Self::Secret => "secret",
            Self::Path => "path",
            Self::Version => "version",
        }
    }
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type, role: Role) -> Self {
        let name = ty.span.on(name.into());
        let rust_name = crate::compile::names::field(&name);
        Self { name, rust_name, ty, optional: false, default: None, role, allow: Vec::new() }
    }

    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    pub fn defaulting(self, default: impl Into<Value>) -> Self {
        Self { default: Some(self.ty.span.on(default.into())), ..self }
    }

    /// Whether a caller must send it.
    pub fn is_required(&self) -> bool {
        !self.optional && self.default.is_none()
    }
}

impl Holds {
    pub fn of(kind: &Kind) -> Self {
        Self {
            entity: matches!(kind, Kind::Entity(_)),
            untrusted: matches!(kind, Kind::Untrusted { .. }),
            secret: matches!(kind, Kind::Secret),
            path: matches!(kind, Kind::Path),
            own: false,
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            entity: self.entity || other.entity,
            untrusted: self.untrusted || other.untrusted,
            secret: self.secret || other.secret,
            path: self.path || other.path,
            own: self.own || other.own,
        }
    }
}
