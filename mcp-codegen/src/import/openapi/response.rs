//! An operation's responses as a result, and as errors that say what to do.

use heck::ToSnakeCase;
use mcp_contract::{Encoding, JSON_TYPE, JsonObject};
use serde_json::{Value, json};

use super::{
    depth::Views,
    operation::{Operation, entries, items},
    prose,
    request::concrete,
};
use crate::{
    compile::model::takes_body,
    emit::present,
    import::{
        Importer, Purpose,
        schema::{SPEC_KEYS, Side},
    },
};

/// Status, code and hint. The built-in codes cannot be declared, so these differ from them.
const ERRORS: &[(&str, &str, &str)] = &[
    ("400", "bad_request", "Correct the arguments, and call again."),
    ("401", "unauthenticated", "Tell the user that the server's credential was refused."),
    ("403", "forbidden", "Tell the user. No other call gets around this."),
    ("404", "no_such_record", "Look the id up; it cannot be guessed."),
    ("409", "in_conflict", "Read the present state before trying again."),
    ("410", "gone", "Tell the user."),
    ("412", "precondition_failed", "Read the present state before trying again."),
    ("422", "unprocessable", "Correct the arguments, and call again."),
    ("429", "too_many_requests", "Wait a while, then make the same call again."),
    ("4XX", "refused", "Correct the arguments, or tell the user."),
];

/// A result that lists no more than these, and says that there are others, is mostly those others.
const FEW_FIELDS: usize = 3;

#[derive(Default)]
pub struct Response {
    /// An object's; null if no success has content.
    pub schema: Value,
    /// What goes beside the result: a picture, a sound or a file.
    pub block: Option<&'static str>,
    /// A JSON media type of the API's own, where it offers no plain JSON.
    pub accept: Option<String>,
    pub errors: JsonObject,
    pub http: JsonObject,
}

impl Importer {
    pub(super) fn response(&mut self, operation: &Operation<'_>, at: &str, views: &mut Views<'_>) -> Response {
        let mut successes = operation.responses("2");
        if successes.is_empty() {
            successes = operation.responses("default");
        }
        let rank = |(media_type, media): &(String, &Value)| {
            (Encoding::of(media_type) != Encoding::Json, media.get("schema").is_none(), media_type != JSON_TYPE)
        };
        let content = |response| {
            operation.content(response).map(|(media_type, media)| (concrete(media_type, media), media)).min_by_key(rank)
        };
        let contents: Vec<_> = successes.iter().filter_map(|(_, response)| content(response)).collect();
        let mut response = match contents.first() {
            Some((media_type, media)) if Encoding::of(media_type) == Encoding::Json && !is_file(&media["schema"]) => {
                let mut schemas: Vec<_> =
                    contents.iter().filter(|(other, _)| other == media_type).map(|(_, it)| &it["schema"]).collect();
                schemas.dedup();
                let schema = if let [sole] = schemas[..] { sole.clone() } else { json!({"anyOf": schemas}) };
                Response {
                    schema: self.json(&schema, contents.len() < successes.len(), at, views),
                    accept: Some(media_type.clone()).filter(|it| it != JSON_TYPE),
                    ..Response::default()
                }
            }
            Some((media_type, media)) => {
                let is_download = is_file(&media["schema"]) && Encoding::of(media_type) == Encoding::Json;
                other(if is_download { "application/octet-stream" } else { media_type }, views.purpose)
            }
            None if views.purpose == Purpose::Binding && gives_address(operation, &successes) => {
                let location = json!({"type": "string", SPEC_KEYS: {"from": "header Location"}});
                Response { schema: json!({"properties": {"location": location}}), ..Response::default() }
            }
            None if operation.method == "GET"
                && successes.iter().any(|(status, _)| *status == "200")
                && views.purpose == Purpose::Binding =>
            {
                Response { schema: self.json(&json!({}), false, at, views), ..Response::default() }
            }
            None => {
                let may_answer = successes.iter().any(|(status, _)| ["200", "201"].contains(status));
                if may_answer && takes_body(operation.method) && views.purpose == Purpose::Binding {
                    self.note(at, "the document describes no result, so none is shown; if there is one, declare it under `output`");
                }
                Response::default()
            }
        };
        // Slack answers every call with 200.
        if views.opened(&views.opened(&response.schema)["properties"]["ok"])["enum"] == json!([true]) {
            response.http.insert("failure".to_owned(), "error".into());
        }
        // The runtime heeds a 429 itself, and knows how long to wait.
        let refusals = operation
            .responses("4")
            .into_iter()
            .filter(|(status, _)| *status != "429" || views.purpose != Purpose::Binding);
        let mut codes = JsonObject::new();
        for (status, refusal) in refusals.filter(|(status, _)| {
            status.parse::<u16>().is_ok_and(|it| it / 100 == 4) || status.eq_ignore_ascii_case("4XX")
        }) {
            let (code, error) = error(status, refusal, views.purpose);
            codes.insert(status.to_uppercase(), code.as_str().into());
            response.errors.insert(code, error);
        }
        response.http.extend((!codes.is_empty()).then(|| ("errors".to_owned(), codes.into())));
        response
    }

    /// `may_be_empty` says that another success has no content.
    fn json(&mut self, schema: &Value, may_be_empty: bool, at: &str, views: &mut Views<'_>) -> Value {
        let mut view = views.view(&views.simplifier(Side::Output).simplified(schema, None), Side::Output);
        let (mut object, is_bound) = (views.opened(&view), views.purpose == Purpose::Binding);
        if is_unlisted(&object) {
            self.decide(at, "the document lists no fields of its result, so all that the API sends is shown; write an `output` in place of its `show`");
            if !is_bound {
                return json!({"type": "object"});
            }
        }
        if is_bound
            && object["additionalProperties"][SPEC_KEYS]["type"] == "untrusted_json"
            && entries(&object["properties"]).count() > FEW_FIELDS
        {
            self.decide(at, "its result may have more fields than the document lists, and those are hidden");
            object["additionalProperties"] = false.into();
            view = object.clone();
        }
        if items(&object["anyOf"]).any(|branch| is_unlisted(&views.opened(branch))) {
            self.decide(at, "one form of its result lists no fields, so all that the API sends may be shown; write an `output` in place of its `show`");
        }
        if !has_fields(&object) || is_map(&object) || is_bound && view["nullable"] == true {
            let name = if object["type"] == "array" { "items" } else { "result" };
            if is_bound {
                view[SPEC_KEYS]["from"] = ".".into();
            }
            return json!({"properties": {name: view}, "required": if may_be_empty { vec![] } else { vec![name] }});
        }
        let Some(keywords) =
            object.as_object_mut().filter(|it| may_be_empty || is_bound && it["properties"].get("error").is_some())
        else {
            return view;
        };
        keywords.retain(|keyword, _| keyword != "required" || !may_be_empty);
        if is_bound && let Some(field) = keywords.get_mut("properties").and_then(|fields| fields.get_mut("error")) {
            // The field is renamed later, with every other result's.
            field[SPEC_KEYS]["from"] = "error".into();
        }
        object
    }
}

fn has_fields(schema: &Value) -> bool {
    entries(&schema["properties"]).next().is_some() || schema["additionalProperties"] == false
}

/// Whether all that a success gives is its `Location`.
fn gives_address(operation: &Operation<'_>, successes: &[(&str, &Value)]) -> bool {
    let has_location =
        |response: &Value| entries(&response["headers"]).any(|(name, _)| name.eq_ignore_ascii_case("location"));
    let redirects = operation.responses("30").iter().any(|(status, _)| ["301", "302", "303", "307"].contains(status));
    successes.iter().any(|(_, response)| has_location(response))
        || redirects && successes.iter().all(|it| it.0 != "200")
}

fn is_map(schema: &Value) -> bool {
    schema["additionalProperties"].as_object().is_some_and(|rest| !rest.is_empty())
}

/// Whether it takes any object, with any fields.
fn is_unlisted(schema: &Value) -> bool {
    let may_be_object = schema.get("anyOf").is_none() && schema.get("type").is_none_or(|kind| kind == "object");
    may_be_object && !has_fields(schema) && !is_map(schema)
}

fn is_file(schema: &Value) -> bool {
    schema["type"] == "file" || schema["format"] == "binary"
}

/// For a response that is not JSON.
fn other(media_type: &str, purpose: Purpose) -> Response {
    let object = |fields: Value| json!({"required": entries(&fields).map(|(name, _)| name).collect::<Vec<_>>(), "properties": fields});
    let http = JsonObject::from_iter([("response_type".to_owned(), media_type.into())]);
    if Encoding::of(media_type) != Encoding::Binary {
        let text = json!({SPEC_KEYS: {"type": "untrusted_text", "maxLength": 20_000}});
        let text = if purpose == Purpose::Binding { text } else { json!({"type": "string"}) };
        return Response { schema: object(json!({"text": text})), http, ..Response::default() };
    }
    let block = ["image", "audio"].into_iter().find(|kind| media_type.starts_with(kind)).unwrap_or("resource");
    let schema = object(json!({"media_type": {"type": "string"}, "size": {"type": "integer"}}));
    Response { schema, block: Some(block), http, ..Response::default() }
}

fn error(status: &str, response: &Value, purpose: Purpose) -> (String, Value) {
    let known = ERRORS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(status));
    let (code, hint) = known
        .map_or((format!("http_{}", status.to_snake_case()), "Tell the user."), |(_, code, hint)| {
            ((*code).to_owned(), hint)
        });
    let said = response["description"]
        .as_str()
        .map(|text| prose::of_argument(text, purpose))
        .filter(|text| text.contains(' '));
    let message =
        said.map_or_else(|| format!("The API answered {status}."), |text| text.replace('{', "{{").replace('}', "}}"));
    (code, present([("message", message.into()), ("hint", hint.into()), ("retry", (status == "429").into())]))
}
