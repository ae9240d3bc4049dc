//! Tools that another program serves: where that program is, the request behind each tool, and what is taken from a
//! response. Each text with `{…}` in it is a [template](crate::template).

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{JsonObject, keys::keys};

/// The `revision` that stands for the response header of that name.
pub const ETAG: &str = "ETag";

/// What a place in a response begins with if it is a header, and not a path into the body.
pub const HEADER_PLACE: &str = "header ";

/// The placeholders that the caller's credential fills.
pub const CALLER_PLACEHOLDERS: [&str; 2] = ["caller.tenant", "caller.person"];

keys! {
    in "snake_case";

    pub struct Upstream {
        /// An upstream has one of these three.
        pub url: String = default,
        pub command: Vec<String> = default,
        pub in_process: bool = default,
        /// The variables of its command, beyond those that every child gets.
        pub env: IndexMap<String, String> = default,
        /// Whether all callers may use one MCP session.
        pub shared_session: bool = default,
        /// For reviewers: whether every tenant may see all that it holds.
        pub shared_data: bool = default,
        /// Who may decide on an action although the server cannot ask the upstream what they may see. `*` is anyone.
        pub approvers: Vec<String> = default,
        pub auth: Option<Auth> = default,
        pub headers: IndexMap<String, String> = default,
        pub max_response_bytes: usize,
        pub connections: usize,
    }

    /// A credential, and where in each request it goes.
    pub struct Auth {
        pub source: Source,
        pub place: Place,
        pub name: String,
        pub prefix: String = default,
    }

    pub struct OAuthClient {
        pub token_url: String,
        pub client_id: String,
        /// The name of a variable.
        pub secret: String,
        pub scope: Option<String> = default,
        pub audience: Option<String> = default,
    }

    /// How a person connects their own account, by the authorization code flow.
    pub struct AccountClient {
        pub authorize_url: String,
        pub token_url: String,
        /// Where a client is registered for each account, if there is no `client_id`.
        pub register_url: Option<String> = default,
        pub client_id: Option<String> = default,
        /// The name of a variable.
        pub secret: Option<String> = default,
        pub scope: Option<String> = default,
        pub resource: Option<String> = default,
        pub issuer: Option<String> = default,
        pub secret_in_body: bool = default,
    }

    #[derive(Default)]
    pub struct Binding {
        pub upstream: String,
        pub method: String,
        pub path: String,
        pub query: JsonObject = default,
        pub headers: JsonObject = default,
        pub cookies: JsonObject = default,
        pub body: Option<Value> = default,
        /// The arguments that no template names. They go under their own names, in the body if there is one, and
        /// otherwise in the query.
        pub others: Vec<String> = default,
        /// A media type. The request has a body only if this is set.
        pub body_type: Option<String> = default,
        /// If any of the body's arguments is given, these must be too. If none is, the request has no body.
        pub body_requires: Vec<String> = default,
        /// The tool's own, or else its upstream's.
        pub idempotency_header: Option<String> = default,
        /// The file names of the parts of a multipart body.
        pub files: IndexMap<String, String> = default,
        /// By argument.
        pub styles: IndexMap<String, Style> = default,
        /// The arguments that hold a handle, a time or bytes, which an API wants in another form.
        pub input: IndexMap<String, Shape> = default,
        /// A media type other than JSON.
        pub response_type: Option<String> = default,
        /// The path of the result within the response.
        pub result: Option<String> = default,
        pub output: Option<Shape> = default,
        /// The path of a field that only a failure has, though its status is that of a success.
        pub failure: Option<String> = default,
        /// Declared codes, by a status or by `4XX`.
        pub errors: IndexMap<String, String> = default,
        pub paging: Option<Paging> = default,
        pub wait: Option<Wait> = default,
        pub resend: Option<Resend> = default,
        /// Whether the request goes without the upstream's credential.
        pub anonymous: bool = default,
    }

    /// How to learn what has become of a job that a write has started.
    pub struct Wait {
        /// The path of a GET, whose placeholders may be places in the write's response. Without it, `Location` is asked.
        pub path: Option<String> = default,
        /// The place of the job's state. Without it, the job is done once the answer is no longer a 202.
        pub state: Option<String> = default,
        pub done: Vec<Value> = default,
        pub failed: Vec<Value> = default,
    }

    /// For an API that replaces whole records: the body also has the target's other fields, as they were loaded.
    pub struct Resend {
        /// The path of the record within the body.
        pub into: String,
        pub except: Vec<String> = default,
    }

    /// The tool of an upstream MCP server that serves one of ours.
    pub struct Forward {
        pub upstream: String,
        pub tool: String,
        /// Fixed values and placeholders, by the upstream's names.
        pub arguments: JsonObject = default,
        /// As for a [`Binding`].
        pub others: Vec<String> = default,
        pub input: IndexMap<String, Shape> = default,
        pub output: Option<Shape> = default,
        pub pin: Option<String> = default,
        /// Whether the upstream may put a form to our client.
        pub may_ask: bool = default,
        /// Whether an error of the upstream's means that nothing was done.
        pub atomic: bool = default,
    }

    #[derive(Copy, Default)]
    pub struct Style {
        pub style: Option<crate::Serialization> = default,
        pub explode: Option<bool> = default,
        pub slashes: Slashes = default,
    }

    #[derive(Default)]
    pub struct Paging {
        pub by: PagingBy,
        /// The parameters that take the position and the size of a page.
        pub position: Option<String> = default,
        pub size: Option<String> = default,
        /// The number of the first page.
        pub first: u64 = default,
        /// Places in a response.
        pub next: Option<String> = default,
        pub more: Option<String> = default,
        pub total: Option<String> = default,
        /// Whether the tool's result has the total.
        pub shows_total: bool = default,
    }

    /// An entity, as bindings meet it.
    pub struct RecordShape {
        /// What a handle begins with, before the parts of its id.
        pub prefix: String = default,
        /// With no parts, the handle is the API's `id` as it stands.
        pub id: IndexMap<String, Shape> = default,
        pub fields: Option<Shape> = default,
        /// The keys of a record's handle and version, if it shows them.
        pub keys: Option<[String; 2]> = default,
        pub revision: Option<String> = default,
        pub load: Option<Binding> = default,
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The value of this variable.
    Secret(String),
    /// This variable holds `user:password`.
    Basic(String),
    ClientCredentials(OAuthClient),
    TokenExchange(OAuthClient),
    /// The app gives one for each caller.
    App,
    /// Each person gives their own key.
    PersonalKey,
    PersonalOauth(AccountClient),
}

impl Upstream {
    /// Whether each person has their own account there.
    pub fn is_personal(&self) -> bool {
        self.auth.as_ref().is_some_and(|auth| matches!(auth.source, Source::PersonalKey | Source::PersonalOauth(_)))
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Header,
    Query,
    Cookie,
}

/// What becomes of a slash in a value that is a part of a path.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Slashes {
    #[default]
    Refused,
    /// It begins another segment.
    Kept,
    /// It is sent as `%2F`.
    Encoded,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PagingBy {
    /// One response holds the whole list.
    #[default]
    Nothing,
    Cursor,
    Page,
    Offset,
    Link,
}

/// A type of the spec, reduced to what is needed to take a value from an upstream's JSON or to give it one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    String,
    Integer,
    Number,
    Boolean,
    Json,
    Time,
    Date,
    Money,
    Secret,
    /// With its media type.
    Bytes(Option<String>),
    /// With the length at which it is cut.
    Untrusted(usize),
    /// The same, for any JSON value, which is shown as its text.
    UntrustedJson(usize),
    Enum(Vec<Value>),
    Handle(String),
    Entity(String),
    /// One of the manifest's `shapes`.
    Named(String),
    Array(Box<Shape>),
    Object(IndexMap<String, Shape>),
    /// An object whose other keys have the second shape.
    Map(IndexMap<String, Shape>, Box<Shape>),
    AnyOf(Vec<Shape>),
    Nullable(Box<Shape>),
    Optional(Box<Shape>),
    /// The value is at this place, and not under its field's own name.
    From(String, Box<Shape>),
}

/// The methods that a binding can have.
pub const METHODS: [&str; 18] = [
    "GET", "HEAD", "OPTIONS", "QUERY", "POST", "PUT", "PATCH", "DELETE", "COPY", "MOVE", "LINK", "UNLINK", "LOCK",
    "UNLOCK", "MKCOL", "PURGE", "REPORT", "SEARCH",
];

pub const JSON_TYPE: &str = "application/json";
pub const FORM_TYPE: &str = "application/x-www-form-urlencoded";
pub const MULTIPART_TYPE: &str = "multipart/form-data";

/// How a body of some media type is written or read.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Json,
    Form,
    Multipart,
    Text,
    Binary,
}

impl Encoding {
    pub fn of(media_type: &str) -> Self {
        let name = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        match name.as_str() {
            FORM_TYPE => Self::Form,
            MULTIPART_TYPE => Self::Multipart,
            _ if name.ends_with("/json") || name.ends_with("+json") => Self::Json,
            _ if name.starts_with("image/") => Self::Binary,
            _ if name.starts_with("text/")
                || ["xml", "yaml", "ndjson", "jsonl", "json-seq"].iter().any(|it| name.ends_with(it)) =>
            {
                Self::Text
            }
            _ => Self::Binary,
        }
    }
}
