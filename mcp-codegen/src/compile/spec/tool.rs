//! The keys of a tool.

use mcp_contract::{Approval, Block, Effect, Feature, Storage};
use serde_json::Value;

use super::{
    Errors, Field, Fields, Forward, Http, Map, Name, Next, Prose, Routine, Timeout, Wait,
    record::{read_words, record},
};
use crate::compile::source::At;

read_words!(Approval, Block, Effect, Feature, Storage);

record! {
    pub struct Tool {
        /// What it does and returns, purpose first.
        pub description: Option<Prose>,
        /// A name for people.
        pub title: Option<Prose>,
        /// What the code does to the world: `read`, `silent_write`, `notify`, `wake`, `alert` or `delete`.
        pub effect: At<Effect>,
        /// Whose yes it needs: `human`, `operator`, or `confirm`, which a model can give. It makes a read or a silent write two-step. Default for other effects: `human`.
        pub approval: Option<At<Approval>>,
        /// The calls that need no yes, though they are still previewed and confirmed.
        pub routine: Option<At<Routine>>,
        /// One line that an approver reads, such as `Refund {amount} of order {target.number}`.
        pub summary: Option<Prose>,
        /// How long an action waits for its approver, such as `2h` or `3d`. Default: a day for `operator`, and 10m for `human`.
        pub approval_timeout: Option<At<Wait>>,
        /// With `approval: operator`, false needs an approver other than the person who asked. Default: true.
        pub self_approval: Option<At<bool>>,
        /// For a write that sets a state, so that twice is the same as once. A silent write then always runs, and is never replayed.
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
        /// In place of `key`, if the service never takes a second record with these arguments.
        pub unique: Vec<Name>,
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

    pub struct Icon or "src" {
        /// An `https:` or `data:` URI.
        pub src: Name,
        /// Such as `image/png`.
        pub mime_type as "mimeType": Option<String>,
        /// Such as `48x48`, or `any`.
        pub sizes: Vec<String>,
        /// The background that it is for: `light` or `dark`.
        pub theme: Option<Name>,
    }
}
