//! The errors that a spec or its generated crate can have.

pub struct Fault {
    pub id: &'static str,
    pub reason: &'static str,
    /// A spec less its `spec` and `server`, if a short one can have the fault.
    pub bad: Option<&'static str>,
}

pub const ALL: &[Fault] = &[
    Fault {
        id: "syntax",
        reason: "The file is not valid YAML, or holds a character that only looks like one of YAML's signs. Indent with \
            ordinary spaces, and quote text that holds `: ` or ` #`.",
        bad: Some("tools:\n  refund: {effect: read, description: a: b}"),
    },
    Fault { id: "unreadable", reason: "The file is not UTF-8, or is larger than 16 MiB.", bad: None },
    Fault { id: "empty-file", reason: "A file in the folder of specs says nothing. Remove it.", bad: None },
    Fault {
        id: "too-large",
        reason: "The spec is past one of the limits on size and depth, which the message names.",
        bad: None,
    },
    Fault {
        id: "spec-format",
        reason: "The spec is of a format that this release does not read. Write `spec: 1`, or upgrade.",
        bad: None,
    },
    Fault {
        id: "duplicate-key",
        reason: "One name is defined twice, in one file or in two files of the same server.",
        bad: Some("tools:\n  refund: {effect: read, effect: delete}"),
    },
    Fault {
        id: "unknown-key",
        reason: "The language has no such key here. A key of your own begins with `x-`.",
        bad: Some("tools:\n  refund: {effect: read, descripton: Refunds.}"),
    },
    Fault {
        id: "missing-key",
        reason: "A key that has no default is left out.",
        bad: Some("tools:\n  refund: {description: Refunds an order.}"),
    },
    Fault {
        id: "misplaced-key",
        reason: "The key exists, but means nothing here or contradicts another.",
        bad: Some("tools:\n  get_order: {effect: read, input: {id: {type: string, maximum: 9}}}"),
    },
    Fault {
        id: "wrong-type",
        reason: "The value has the wrong form, such as text where a list belongs.",
        bad: Some("tools:\n  get_order: {effect: read, blocks: image}"),
    },
    Fault {
        id: "bad-value",
        reason: "The value has the right form, but cannot be used.",
        bad: Some("tools:\n  get_order: {effect: read, input: {days: {type: integer, minimum: 9, maximum: 1}}}"),
    },
    Fault {
        id: "api-mismatch",
        reason: "A tool or an entity names something that the imported API does not have, or leaves out something that it \
            requires. On an `unreviewed` tool, what `import` proposed only gets a warning.",
        bad: Some("tools:\n  get_order: {effect: read, operation: GET /orders}"),
    },
    Fault {
        id: "bad-name",
        reason: "The name holds characters that clients or Rust cannot take, or is too long.",
        bad: Some("tools:\n  get order: {effect: read}"),
    },
    Fault {
        id: "unknown-name",
        reason: "The spec names a type, tool, permission, error or other thing that it does not define.",
        bad: Some("tools:\n  get_order: {effect: read, errors: [gone]}"),
    },
    Fault {
        id: "name-collision",
        reason: "Two things would have one name, on the wire or in Rust. Rename one, or give it a `rust_name`.",
        bad: Some("tools:\n  get_order: {effect: read, input: {perPage: integer, per_page: integer}}"),
    },
    Fault {
        id: "misplaced-type",
        reason: "The type cannot stand here. For example, `untrusted_text` is only for results, and `path` only for \
            arguments.",
        bad: Some("tools:\n  get_order: {effect: read, input: {comment: untrusted_text}}"),
    },
    Fault {
        id: "bad-recursion",
        reason: "A type contains itself in such a way that no value could end.",
        bad: Some("types:\n  Left: Right\n  Right: Left"),
    },
    Fault {
        id: "bad-pattern",
        reason: "A `pattern` must be valid ECMAScript, since clients compile it, and must match in linear time.",
        bad: Some("tools:\n  get_order: {effect: read, input: {id: {type: string, pattern: \"(?i)a\"}}}"),
    },
    Fault {
        id: "bad-default",
        reason: "A `default` does not fit its own field's type.",
        bad: Some("tools:\n  get_order: {effect: read, input: {days: {type: integer, default: many}}}"),
    },
    Fault {
        id: "bad-example",
        reason: "An example does not fit the tool's arguments, result or errors.",
        bad: Some("tools:\n  get_order: {effect: read, input: {days: integer}, examples: [{days: many}]}"),
    },
    Fault {
        id: "bad-placeholder",
        reason: "A `{placeholder}` is not closed, or names a value that cannot be put there. Write `{{` for a brace.",
        bad: Some("errors:\n  gone: {message: \"Order {id is gone.\"}"),
    },
    Fault {
        id: "effect-mismatch",
        reason: "A key contradicts the tool's effect.",
        bad: Some("tools:\n  get_order: {effect: read, idempotent: true}"),
    },
    Fault {
        id: "stale-output",
        reason: "A generated file is not what the spec gives. Run `mcp-codegen`, and commit the result.",
        bad: None,
    },
    Fault {
        id: "orphaned-output",
        reason: "A generated file has no spec any more. Run `mcp-codegen`, which removes it unless a `Cargo.toml` still needs \
            its crate.",
        bad: None,
    },
    Fault {
        id: "foreign-file",
        reason: "A generated crate holds a file that was not generated. Cargo would run a `build.rs` there, and reviewers \
            fold such crates away. Move the file.",
        bad: None,
    },
];
