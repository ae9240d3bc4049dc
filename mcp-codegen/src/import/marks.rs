//! Which fields of a result seem to hold a secret, or prose that someone else wrote.

use heck::ToSnakeCase;
use serde_json::Value;

use super::dialect;
use crate::compile::credentials;

/// The last words of a name.
const SECRETS: &str = "token credential credentials signing_key encryption_key license_key authorization \
    authorization_header connection_string dsn recovery_code backup_code jwt cookie";
const SECRET_NUMBERS: &str = "otp cvc cvv pin ssn";
const PROSE: &str = "description body comment message note text title summary subject content bio biography about \
    caption reason remark memo html markdown snippet excerpt headline instructions feedback question answer transcript \
    log diff patch readme topic explanation detail error prompt review tagline";

/// A name may end in one of these to say how its secret is written.
const ENCODINGS: &str = "value plain plaintext hash pem base64";

/// A token with one of these words only says where to go on.
const POSITIONS: &str = "page next prev previous continuation pagination sync cursor idempotency";

/// What a description says of a `key`, a `value` or a `code` that is a secret, and of prose.
const SAID_OF_SECRETS: &str = "secret,private key,api key,only once,only shown,only returned,password";
const SAID_OF_PROSE: &str =
    "written by,entered by,freeform,free form,free text,user provided,user supplied,markdown,arbitrary string";

pub fn is_secret(name: &str, schema: &Value, document: &Value) -> bool {
    let inline = |schema: &Value| Value::from(dialect::inline(schema, document));
    let (name, whole) = (name.to_snake_case(), inline(schema));
    // A list or a map is judged by what it holds.
    let member = ["items", "additionalProperties"].iter().find(|key| whole[**key].is_object());
    let schema = member.filter(|_| whole.get("properties").is_none()).map_or(whole.clone(), |key| inline(&whole[*key]));
    let stem = name.rsplit_once('_').filter(|(_, last)| ends_with(last, ENCODINGS)).map_or(&*name, |(stem, _)| stem);
    let is_position = name.split('_').any(|word| ends_with(word, POSITIONS));
    let is_named = [stem, stem.strip_suffix('s').unwrap_or(stem)].iter().any(|it| {
        credentials::is_secret_name(it) || ends_with(it, SECRET_NUMBERS) || ends_with(it, SECRETS) && !is_position
    });
    let is_flag = schema["type"] == "boolean"
        || schema.get("enum").is_some()
        || ["integer", "number"].iter().any(|kind| schema["type"] == *kind) && !ends_with(&name, SECRET_NUMBERS);
    // An object that says what is in it is judged by its own fields, if their names can tell.
    let has_fields =
        schema.get("properties").is_some_and(|it| it.get("value").is_none()) && !name.contains("credential");
    let is_described = ends_with(&name, "key value code") && says(&whole, SAID_OF_SECRETS);
    !is_flag && !has_fields && (schema["format"] == "password" || is_named || is_described)
}

/// For a string, or a list of strings.
pub fn is_prose(name: &str, schema: &Value) -> bool {
    let is_named = [name, name.strip_suffix('s').unwrap_or(name)].iter().any(|it| ends_with(it, PROSE));
    let has_form = ["format", "pattern"]
        .iter()
        .any(|key| schema[key].as_str().is_some_and(|it| !["text", "string", "markdown", "html"].contains(&it)));
    !has_form && (is_named || !ends_with(name, "id sid url uri key type") && says(schema, SAID_OF_PROSE))
}

fn ends_with(name: &str, words: &str) -> bool {
    credentials::ends_with(name, &words.split(' ').collect::<Vec<_>>())
}

fn says(schema: &Value, phrases: &str) -> bool {
    let said = schema["description"].as_str().unwrap_or_default().to_lowercase().replace('-', " ");
    phrases.split(',').any(|phrase| said.contains(phrase))
}
