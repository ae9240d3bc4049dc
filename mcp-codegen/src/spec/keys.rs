//! Every key of the language. Each doc comment is also the editor's hover text.

pub use mcp_contract::{Approval, Block, Effect, Feature, Level, Severity, Storage};
use serde_json::{Number, Value};

use super::{
    Choice, EntityHttp, Errors, Fields, Form, Forward, Http, Icon, Map, Prompt, Prose, Resource, Rest, Timeout,
    Upstream, Wait,
    record::{read_words, record},
};
use crate::source::At;

pub type Name = At<String>;

read_words!(Approval, Block, Effect, Feature, Level, Severity, Storage);

record! {
    pub struct File {
        /// The format of this spec: 1.
        pub spec: Option<u32>,
        /// The server's name and settings. One file of a spec holds it.
        pub server: Option<At<Server>>,
        /// What a person may be allowed, by name. Once there is one, every call needs a credential.
        pub permissions: Map<Prose>,
        /// The environment variables that the server needs: settings, and those of type `secret`.
        pub env: Map<At<Field>>,
        /// The programs that serve tools with a binding, by name.
        pub upstreams: Map<Upstream>,
        /// Types to use by their capitalised name.
        pub types: Map<At<Field>>,
        /// Domain records as a model may see them, by capitalised name.
        pub entities: Map<Entity>,
        /// Errors that tools may list, by code.
        pub errors: Map<Error>,
        /// The tools, by their name on the wire.
        pub tools: Map<Tool>,
        /// What a client can read by URI, by name.
        pub resources: Map<Resource>,
        /// What a person can pick to begin a conversation with, by name.
        pub prompts: Map<Prompt>,
        /// What a person can be asked to fill in, by capitalised name.
        pub forms: Map<Form>,
    }

    pub struct Server or "name" {
        /// Names the server, and its crate `NAME-tools`.
        pub name: Name,
        /// The contract's semantic version. Default: 0.1.0.
        pub version: Option<Name>,
        /// A name for people.
        pub title: Option<Prose>,
        /// What the server is for.
        pub description: Option<Prose>,
        /// What a client may tell its model about the server as a whole.
        pub instructions: Option<Prose>,
        /// The address at which clients reach it over HTTP.
        pub url: Option<Name>,
        /// What the MCP registry calls it, and where its package is.
        pub registry: Option<Registry>,
        /// Pictures for a client to show.
        pub icons: Vec<Icon>,
        /// List only the pinned tools, and let a model find the others by search.
        pub search: bool,
        /// List shorter output schemas, which cost a model fewer tokens. Results stay the same.
        pub lean: bool,
        /// The most entries in a page of a list of tools, resources or prompts. Default: 500.
        pub page_size: Option<At<u32>>,
        /// How long a client may keep those lists. Default: 1m.
        pub cache: Option<Timeout>,
        /// `shared` lends handlers the runtime's transaction; with `own`, the default, they bring their own storage.
        pub storage: Option<Storage>,
        /// The most bytes of JSON and text in a tool's result. A list then ends its page early. Default: no limit.
        pub max_result_bytes: Option<At<u32>>,
        /// Calls a minute for each connection.
        pub rate_limits: Option<RateLimits>,
        /// The crates whose types the spec names with `rust`, as the workspace's `[workspace.dependencies]` names them.
        pub crates: Vec<Name>,
        /// Keys that some client adds to every call's arguments.
        pub ignore_arguments: Vec<String>,
        /// New names for implied arguments and result fields.
        pub names: Map<Name>,
        /// Lints to silence, each with the reason.
        pub allow: Map<Prose>,
        /// Lints whose level or limit is not the default.
        pub lints: Map<Lint>,
        /// Rules of `diff` whose severity is not the default. A lower one holds only once it is merged.
        pub diff: Map<Severity>,
        /// The most tokens that the list of tools may cost. Past it, `check` fails.
        pub token_budget: Option<TokenBudget>,
    }

    pub struct Registry or "name" {
        /// Such as `io.github.USER/NAME`.
        pub name: Name,
        /// The crate whose program it is.
        pub package as "crate": Option<String>,
        /// The OCI image that runs it on stdio.
        pub image: Option<String>,
    }

    pub struct Lint or "level" {
        /// `deny` fails `lint` and `check`; `warn` does not. To silence a lint, `allow` it.
        pub level: Option<Level>,
        /// For a lint that counts something: the most that it lets pass.
        pub limit: Option<At<u32>>,
    }

    pub struct TokenBudget or "total" {
        /// For all tools together.
        pub total: Option<At<u32>>,
        /// For each toolset.
        pub toolset: Option<At<u32>>,
        /// For each tool.
        pub tool: Option<At<u32>>,
        /// Whether `outputSchema` counts, which only some clients show their model.
        pub with_output_schema: bool,
    }

    pub struct RateLimits {
        /// Default: 600.
        pub reads: Option<u32>,
        /// Silent writes and confirmations. Default: 120.
        pub writes: Option<u32>,
        /// First steps of two-step tools. Default: 30.
        pub previews: Option<u32>,
    }

    pub struct Entity {
        /// What the record is.
        pub description: Option<Prose>,
        /// What its handles begin with, before an underscore.
        pub prefix: Option<Name>,
        /// The fields of the record that its handle is made of, each a string or an integer. Handlers then take and
        /// return the id, and not its text.
        pub id: Map<At<Field>>,
        /// The product's record, such as `shop::Order`. Its presenter is then generated. It needs `id` and `fields`.
        pub rust: Option<RustRecord>,
        /// The read that looks one up, to which `not_found` points.
        pub find: Option<Name>,
        /// All that may be returned of it. Without fields it is only a typed id.
        pub fields: Option<Map<At<Field>>>,
        /// Makes it an API's record, and says how to load one.
        pub http: Option<At<EntityHttp>>,
        /// New names for implied arguments and result fields.
        pub names: Map<Name>,
        /// Lints to silence, each with the reason.
        pub allow: Map<Prose>,
    }

    pub struct RustRecord or "type" {
        /// The path of the product's struct.
        pub path as "type": Name,
        /// Its field that counts revisions. Without one, a version is a hash of the fields that are shown.
        pub revision: Option<Name>,
    }

    pub struct Error {
        /// Values that the handler supplies, for placeholders and `details`.
        pub fields: Map<At<Field>>,
        /// The cause, in a sentence. `{field}` is a placeholder.
        pub message: Prose,
        /// The remedy.
        pub hint: Option<Prose>,
        /// The call to make instead.
        pub next: Option<Next>,
        /// Whether the identical call may succeed later.
        pub retry: bool,
    }

    pub struct Next or "tool" {
        /// The tool to call.
        pub tool: Name,
        /// Its arguments. A placeholder that is the whole string keeps its type.
        pub arguments: Map<At<Value>>,
        /// When to make the call.
        pub hint: Option<Prose>,
    }

    pub struct Tool {
        /// What it does and returns, purpose first.
        pub description: Option<Prose>,
        /// A name for people.
        pub title: Option<Prose>,
        /// What the code does to the world: `read`, `silent_write`, `notify`, `wake`, `alert` or `delete`.
        pub effect: At<Effect>,
        /// `confirm` makes a silent write two-step; `human` also needs a person's explicit yes, and `operator` needs an operator's.
        pub approval: Option<At<Approval>>,
        /// How long an action waits for its approver, such as `2h` or `3d`. Default: a day for `operator`, and 10m for `human`.
        pub approval_timeout: Option<At<Wait>>,
        /// With `approval: operator`, false needs an approver other than the person who asked. Default: true.
        pub self_approval: Option<At<bool>>,
        /// For a silent write that is harmless to repeat: it always runs and is never replayed.
        pub idempotent: Option<At<bool>>,
        /// The permission that a caller needs.
        pub permission: Option<Name>,
        /// A group that a connection can be limited to.
        pub toolset: Option<Name>,
        /// Overrides the server's `storage`.
        pub storage: Option<Storage>,
        /// Whether it reaches a system outside the product.
        pub external: bool,
        /// Such as `10s` or `2m`. Default: 50s, or for a task 1h.
        pub timeout: Option<Timeout>,
        /// Overrides the server's `max_result_bytes`.
        pub max_result_bytes: Option<At<u32>>,
        /// Whether it is long work, which a client that can polls for.
        pub task: Option<At<bool>>,
        /// The forms that it may ask the person to fill in.
        pub asks: Vec<Name>,
        /// The deprecated features of clients that it needs: `sampling`, `roots` or `logging`.
        pub uses: Vec<At<Feature>>,
        /// The kinds of content that it may add after its result: `text`, `image`, `audio` or `resource`.
        pub blocks: Vec<Block>,
        /// Pictures for a client to show.
        pub icons: Vec<Icon>,
        /// The entity that it returns in pages.
        pub lists: Option<Lists>,
        /// The entity of the one record that it acts on.
        pub target: Option<Name>,
        /// As `target`, and the call must carry the version that was read.
        pub updates: Option<Name>,
        /// The entity that it creates.
        pub creates: Option<Creates>,
        /// The entity of the several records that it acts on.
        pub batch: Option<Batch>,
        /// The arguments: fields, or the name of an object type.
        pub input: Option<At<Fields>>,
        /// The result: fields, the name of an object type, or `json`.
        pub output: Option<At<Fields>>,
        /// The part of the outgoing content that a two-step tool's preview shows.
        pub preview: Option<At<Fields>>,
        /// Keep it in the list when search is on.
        pub pinned: bool,
        /// What a person might say when this tool is the answer. Search, `lint` and `eval` use these.
        pub requests: Vec<Prose>,
        /// The request that serves it, in place of a handler.
        pub http: Option<Http>,
        /// The tool of an upstream MCP server that serves it, in place of a handler.
        pub forward: Option<Forward>,
        /// Codes from the top-level `errors`, or definitions by code.
        pub errors: Errors,
        /// The usual next call. Placeholders are filled from the result.
        pub next: Option<Next>,
        /// Arguments for tests and docs; or `{arguments, result}` or `{arguments, error}`, to say what must come of them.
        pub examples: Vec<At<Map<At<Value>>>>,
        /// Contract tests that are not to run, each with the reason.
        pub waive: Map<Prose>,
        /// Marks the tool as on its way out.
        pub deprecated: Option<Deprecated>,
        /// Marks an effect that was guessed on import. `check` refuses it.
        pub unreviewed: Option<At<bool>>,
        /// New names for implied arguments and result fields.
        pub names: Map<Name>,
        /// What to call the tool in Rust, if its name collides with another there.
        pub rust_name: Option<Name>,
        /// Lints to silence, each with the reason.
        pub allow: Map<Prose>,
    }

    pub struct Lists or "entity" {
        /// The entity of the records.
        pub entity: Name,
        /// Whether each page also says how many records there are in all.
        pub total: bool,
    }

    pub struct Creates or "entity" {
        /// The entity that it creates.
        pub entity: Name,
        /// The arguments by which the service knows a duplicate.
        pub key: Vec<Name>,
        /// The tool that changes the existing record instead.
        pub update: Option<Name>,
    }

    pub struct Batch or "entity" {
        /// The entity of the records.
        pub entity: Name,
        /// Arguments that select records, as an alternative to their handles.
        pub filter: Map<At<Field>>,
        /// The most records in one call. Default: 100.
        pub max_items as "maxItems": Option<At<u32>>,
        /// Whether a handle that is not found is left out and listed in `not_found`. By default it refuses the whole call.
        pub skip_unknown: Option<At<bool>>,
    }

    pub struct Deprecated {
        /// The tool to call instead.
        pub successor as "use": Option<Name>,
        /// The server version that will drop it.
        pub removal: Option<Name>,
    }

    pub struct Field or "type" {
        /// string, integer, number, boolean, array, object, json, time, date, money, bytes, untrusted_text, secret, path,
        /// or a capitalised name from `types` or `entities`.
        pub name as "type": Option<Name>,
        /// The values that it may take.
        pub choices as "enum": Option<At<Vec<At<Choice>>>>,
        /// The entity whose public id it is.
        pub handle: Option<Name>,
        /// Types, of which the first that fits is taken.
        pub any_of as "anyOf": Option<At<Vec<At<Field>>>>,
        /// The field whose `const` tells the branches of an `anyOf` apart. In Rust it is then the enum's variant.
        pub tag: Option<Name>,
        /// Raw JSON Schema, which is advertised and enforced. The Rust type is any JSON value.
        pub schema: Option<At<Value>>,
        /// The type of an array's items.
        pub items: Option<At<Box<Field>>>,
        /// An object's fields.
        pub properties: Option<At<Map<At<Field>>>>,
        /// The type of an object's other values, which makes it a map.
        pub rest as "additionalProperties": Option<At<Rest>>,
        /// What it means.
        pub description: Option<Prose>,
        /// A name for people.
        pub title: Option<Prose>,
        /// Whether it may be left out.
        pub optional: Option<At<bool>>,
        /// Whether null is a value, which the handler can tell from absent.
        pub nullable: Option<At<bool>>,
        /// Its value when left out.
        pub default: Option<At<Value>>,
        /// The fewest characters.
        pub min_length as "minLength": Option<At<u32>>,
        /// The most characters; for `untrusted_text`, where it is cut.
        pub max_length as "maxLength": Option<At<u32>>,
        /// The most that `bytes` may hold.
        pub max_bytes as "maxBytes": Option<At<u32>>,
        /// What `bytes` hold, such as `image/png`. It is told to the model, and not checked.
        pub media_type as "mediaType": Option<Name>,
        /// An ECMAScript regular expression, without look-around or back-references.
        pub pattern: Option<Name>,
        /// A JSON Schema format, such as `email`, `uri` or `uuid`.
        pub format: Option<Name>,
        /// The least value.
        pub minimum: Option<At<Number>>,
        /// The greatest value.
        pub maximum: Option<At<Number>>,
        /// Values are above this.
        pub above as "exclusiveMinimum": Option<At<Number>>,
        /// Values are below this.
        pub below as "exclusiveMaximum": Option<At<Number>>,
        /// Values are a multiple of this.
        pub multiple_of as "multipleOf": Option<At<Number>>,
        /// The one value that it may take.
        pub constant as "const": Option<At<Value>>,
        /// The fewest items.
        pub min_items as "minItems": Option<At<u32>>,
        /// The most items.
        pub max_items as "maxItems": Option<At<u32>>,
        /// Whether no two items may be equal.
        pub unique_items as "uniqueItems": Option<At<bool>>,
        /// Where an API's response has it, if not under its own name: a path such as `user.login`, `.` for the whole, or `header NAME`.
        pub from: Option<Name>,
        /// Has HTTP clients repeat this argument in the header `Mcp-Param-NAME`, for a proxy to route by.
        pub header as "x-mcp-header": Option<Name>,
        /// The product's own type that handlers take and return for it, such as `shop::Status` or `uuid::Uuid`.
        pub rust: Option<Name>,
        /// What to call the field in Rust, if its name collides with another there.
        pub rust_name: Option<Name>,
        /// Lints to silence, each with the reason.
        pub allow: Map<Prose>,
    }
}
