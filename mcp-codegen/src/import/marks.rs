//! Which fields of a result seem to hold a secret, or prose that someone else wrote.

use heck::ToSnakeCase;
use serde_json::Value;

use crate::compile::credentials;

/// The last words of a name.
const SECRETS: &[&str] = &[
    "token",
    "credential",
    "credentials",
    "signing_key",
    "encryption_key",
    "license_key",
    "authorization",
    "authorization_header",
    "connection_string",
    "dsn",
    "otp",
    "recovery_code",
    "backup_code",
    "password_hash",
    "cvc",
    "cvv",
    "jwt",
    "cookie",
    "pin",
    "ssn",
];

/// A token with one of these words only says where to go on.
const POSITIONS: &[&str] =
    &["page", "next", "prev", "previous", "continuation", "pagination", "sync", "cursor", "idempotency"];

/// What a description says of a `key`, a `value` or a `code` that is a secret.
const SAID_OF_SECRETS: &[&str] =
    &["secret", "private key", "api key", "only once", "only shown", "only returned", "password"];

const PROSE: &[&str] = &[
    "description",
    "body",
    "comment",
    "message",
    "note",
    "text",
    "title",
    "summary",
    "subject",
    "content",
    "bio",
    "biography",
    "about",
    "caption",
    "reason",
    "remark",
    "memo",
    "html",
    "markdown",
    "snippet",
    "excerpt",
    "headline",
    "instructions",
    "feedback",
    "question",
    "answer",
    "transcript",
    "log",
    "diff",
    "patch",
    "readme",
    "topic",
    "explanation",
    "detail",
    "error",
    "prompt",
    "review",
    "tagline",
];

const SAID_OF_PROSE: &[&str] = &[
    "written by",
    "entered by",
    "free-form",
    "freeform",
    "free form",
    "free text",
    "free-text",
    "user-provided",
    "user-supplied",
    "markdown",
    "arbitrary string",
];

/// `schema` has no `$ref` at its top.
pub fn is_secret(name: &str, schema: &Value) -> bool {
    let is_flag =
        ["boolean", "integer", "number"].iter().any(|kind| schema["type"] == *kind) || schema.get("enum").is_some();
    let (name, said) = (name.to_snake_case(), said(schema));
    let singular = name.strip_suffix('s').unwrap_or(&name);
    let is_position = name.split('_').any(|word| POSITIONS.contains(&word));
    let is_named =
        [&name, singular].iter().any(|it| credentials::is_secret_name(it) || credentials::ends_with(it, SECRETS));
    let is_described =
        credentials::ends_with(&name, &["key", "value", "code"]) && SAID_OF_SECRETS.iter().any(|it| said.contains(it));
    // An object that says what is in it is judged by its own fields.
    let has_fields = schema.get("properties").is_some() && !name.contains("credential")
        || ["properties", "$ref", "allOf"].iter().any(|key| schema["items"].get(key).is_some());
    !is_flag && !has_fields && (schema["format"] == "password" || is_named && !is_position || is_described)
}

/// For a string, or a list of strings.
pub fn is_prose(name: &str, schema: &Value) -> bool {
    let (name, said) = (name.to_snake_case(), said(schema));
    let is_named = [&name, name.strip_suffix('s').unwrap_or(&name)].iter().any(|it| credentials::ends_with(it, PROSE));
    let has_form = ["format", "pattern"]
        .iter()
        .any(|key| schema[key].as_str().is_some_and(|it| !["text", "string", "markdown", "html"].contains(&it)));
    let is_reference = credentials::ends_with(&name, &["id", "sid", "url", "uri", "key", "type"]);
    !has_form && (is_named || !is_reference && SAID_OF_PROSE.iter().any(|it| said.contains(it)))
}

fn said(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().to_lowercase()
}
