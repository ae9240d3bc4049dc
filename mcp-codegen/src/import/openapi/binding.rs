//! The binding that puts each argument of a flat input back in its place in the request.

use mcp_contract::{FORM_TYPE, JSON_TYPE, JsonObject, MULTIPART_TYPE};
use serde_json::Value;

use super::operation::Operation;
use crate::{compile::model::takes_body, emit::present};

pub const WHOLE_BODY: &str = "whole body";

/// The place of an argument that names the file in the part `wire`.
pub const FILE_NAME: &str = "file name";

pub struct Argument {
    /// The API's name for it.
    pub wire: String,
    pub name: String,
    pub place: &'static str,
    pub schema: Value,
    pub is_required: bool,
    /// A binding's `style`, if it is not the usual one.
    pub style: Option<Value>,
}

#[derive(Default)]
pub struct Parts {
    pub arguments: Vec<Argument>,
    /// The parameters that the credential fills. The `name` of each is that of the variable.
    pub credentials: Vec<Argument>,
    pub media_type: Option<String>,
    pub is_body_optional: bool,
    pub idempotency_header: Option<String>,
    /// What a required `Accept` must be.
    pub accept: Option<String>,
}

/// The parameter that a path writes as `{*path}`, `{path+}` or `{path:.*}`, or else as its plain name.
pub fn parameter_name(placeholder: &str) -> &str {
    placeholder.split(':').next().unwrap_or_default().trim_matches(['*', '+'])
}

/// The keys of `http` for the request.
pub fn binding(
    operation: &Operation<'_>,
    Parts { arguments, credentials, media_type, is_body_optional, idempotency_header, .. }: &Parts,
) -> Result<JsonObject, String> {
    let placeholder = |argument: &Argument| format!("{{{}}}", argument.name);
    // Some documents tell two operations on one path apart by a query or a fragment.
    let target = operation.path.split('#').next().unwrap_or_default();
    let (path, fixed) = target.split_once('?').unwrap_or((target, ""));
    let mut steps = path.split('{');
    let mut call = format!("{} /{}", operation.method, steps.next().unwrap_or_default().trim_start_matches('/'));
    for (wire, after) in steps.map(|step| step.split_once('}').unwrap_or((step, ""))) {
        let argument = arguments
            .iter()
            .find(|argument| argument.place == "path" && [wire, parameter_name(wire)].contains(&&*argument.wire));
        call += &(placeholder(argument.ok_or(format!("has `{{{wire}}}` in its path, but no parameter of that name"))?)
            + after);
    }
    let takes_body = takes_body(operation.method);
    let usual = if media_type.is_some() || takes_body { "body" } else { "query" };
    let placed = |place: &str| {
        let named = arguments.iter().filter(|it| it.place == place && (place != usual || it.name != it.wire));
        let all = credentials.iter().filter(|it| it.place == place).chain(named);
        all.map(|it| (it.wire.clone(), placeholder(it).into())).collect::<JsonObject>()
    };
    let fixed = fixed.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    let fixed = fixed.filter(|(name, _)| arguments.iter().all(|argument| argument.wire != *name));
    let fixed = fixed.map(|(name, value)| (name.to_owned(), value.replace('{', "{{").replace('}', "}}").into()));
    let whole = arguments.iter().find(|argument| argument.place == WHOLE_BODY).map(|it| placeholder(it).into());
    let has_fields = whole.is_some() || arguments.iter().any(|argument| argument.place == "body");
    let body_type = media_type.as_deref().and_then(|media_type| match media_type {
        JSON_TYPE => (!takes_body || !has_fields).then_some("json"),
        FORM_TYPE => Some("form"),
        MULTIPART_TYPE => Some("multipart"),
        other => Some(other),
    });
    let together = arguments.iter().filter(|it| *is_body_optional && it.place == "body" && it.is_required);
    let http = present([
        ("call", call.into()),
        ("query", fixed.chain(placed("query")).collect::<JsonObject>().into()),
        ("headers", placed("header").into()),
        ("cookies", placed("cookie").into()),
        ("body", whole.unwrap_or_else(|| placed("body").into())),
        ("body_type", body_type.into()),
        ("body_requires", together.map(|argument| argument.name.as_str()).collect()),
        ("files", placed(FILE_NAME).into()),
        ("styles", arguments.iter().filter_map(|it| Some((it.name.as_str(), it.style.clone()?))).collect()),
        ("idempotency_header", idempotency_header.clone().filter(|_| !operation.is_safe()).into()),
    ]);
    Ok(http.as_object().cloned().unwrap_or_default())
}
