//! The keys of a file, a server and an entity. Each doc comment of a key, here and beside, is the editor's hover text.

use mcp_contract::{Level, Severity, Storage};

use super::{
    EntityHttp, Error, Field, Form, Icon, Map, Name, Prompt, Prose, Resource, Timeout, Tool, Upstream,
    record::{read_words, record},
};
use crate::compile::source::At;

read_words!(Level, Severity);

record! {
    pub struct File {
        /// The format of this spec: 1.
        pub spec: Option<u32>,
        /// The server's name and settings. One file of a spec holds it.
        pub server: Option<At<Server>>,
        /// What a person may be allowed, by name. Once there is one, every call needs a credential.
        pub permissions: Map<Prose>,
        /// The permissions of each role, by its name. Once there is one, only members get in.
        pub roles: Map<Vec<Name>>,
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
        /// Makes the generated code a module of your own crate, with this name at its root. `rust` can then name `crate::Order`.
        pub module: Option<Name>,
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
        /// Whether the record's fields are read by methods of their names, as in `order.total()`.
        pub getters: bool,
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
}
