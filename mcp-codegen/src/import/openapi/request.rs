//! An operation's parameters and body as one flat input.

use std::collections::{HashMap, HashSet};

use mcp_contract::{Encoding, JSON_TYPE, JsonObject, schema::target};
use serde_json::{Value, json};

use super::{
    binding::{Argument, FILE_NAME, Parts, WHOLE_BODY, binding, parameter_name},
    depth::Views,
    naming,
    operation::{Operation, entries, items},
    prose,
    simplify::Simplifier,
    upstream::CredentialParameter,
};
use crate::{
    compile::{
        check::{is_own_header, is_token},
        names,
    },
    import::{
        Importer, Purpose, dialect,
        schema::{NOTES, SPEC_KEYS, Side},
    },
};

/// All that a header can carry.
const PRINTABLE_ASCII: &str = "^[ -~]*$";

pub struct Request {
    pub input: Value,
    pub http: JsonObject,
    pub accept: Option<String>,
    /// For whoever writes a handler: where each argument goes.
    pub places: JsonObject,
}

impl Importer {
    pub(super) fn request(
        &mut self,
        operation: &Operation<'_>,
        at: &str,
        credential: Option<&CredentialParameter>,
        views: &mut Views<'_>,
    ) -> Result<Request, String> {
        let mut parts = Parts::default();
        for parameter in operation.parameters() {
            self.parameter(operation, parameter, at, views, &mut parts)?;
        }
        self.body(operation, at, views, &mut parts);
        if let Some(CredentialParameter { name, variable }) = credential {
            let is_credential = |it: &mut Argument| it.wire == *name && it.place != "path";
            for parameter in parts.arguments.extract_if(.., is_credential) {
                self.decide(at, format!("most operations take `{name}`, so it is taken for the credential and filled from {variable}; check that"));
                parts.credentials.push(Argument { name: variable.clone(), ..parameter });
            }
        }
        self.name_arguments(&mut parts.arguments, at);
        let Parts { arguments, is_body_optional, .. } = &parts;
        let is_required = |it: &&Argument| it.is_required && !(*is_body_optional && it.place == "body");
        let place = |it: &Argument| match it.name == it.wire || it.place == WHOLE_BODY {
            true => (it.name.clone(), it.place.into()),
            false => (it.name.clone(), format!("{} {}", it.place, it.wire).into()),
        };
        let fields: Value = arguments.iter().map(|it| (it.name.clone(), it.schema.clone())).collect();
        let input = json!({"properties": fields, "required": arguments.iter().filter(is_required).map(|it| &it.name).collect::<Vec<_>>()});
        let (http, places) = (binding(operation, &parts)?, arguments.iter().map(place).collect());
        Ok(Request { input, http, accept: parts.accept, places })
    }

    fn parameter(
        &mut self,
        operation: &Operation<'_>,
        parameter: &Value,
        at: &str,
        views: &mut Views<'_>,
        parts: &mut Parts,
    ) -> Result<(), String> {
        let place = ["path", "query", "header", "cookie"].into_iter().find(|place| parameter["in"] == *place);
        let (Some(wire), Some(place)) = (parameter["name"].as_str(), place) else {
            return Err(
                "has a parameter without a `name`, or that is not `in` a path, query, header or cookie".to_owned()
            );
        };
        let is_named = |scheme: &Value| {
            scheme["in"] == place && scheme["name"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(wire))
        };
        let is_header = |names: &[&str]| place == "header" && names.contains(&wire.to_lowercase().as_str());
        let mut in_path = mcp_contract::template::placeholders(operation.path);
        let placeholder = in_path.find(|it| place == "path" && [it, parameter_name(it)].contains(&wire));
        let schema = Value::from(dialect::inline(&parameter["schema"], operation.document));
        let usual = [&schema["const"], &schema["default"], &schema["enum"][0], &parameter["example"]]
            .into_iter()
            .find_map(Value::as_str);
        if let Some(usual) = usual.filter(|_| is_header(&["accept"]) && parameter["required"] == true) {
            parts.accept = Some(usual.replace('{', "{{").replace('}', "}}"));
        } else if is_header(&["idempotency-key", "x-idempotency-key"]) {
            parts.idempotency_header = Some(wire.to_owned());
        } else if operation.schemes().any(|(_, scheme)| is_named(scheme))
            || is_header(&["accept"])
            || place == "header" && is_own_header(wire)
        {
            self.note(at, format!("the {place} `{wire}` is for the service to send, and is no argument"));
        } else if matches!(place, "header" | "cookie") && !is_token(wire) || place == "path" && placeholder.is_none() {
            self.decide(at, format!("`{wire}` has no place in a request's {place}, and is left out"));
        } else {
            let content = operation.content(parameter).next();
            // As with a version header, the API names the usual value and still wants it sent.
            let is_preset = parameter["required"] == true
                && place != "path"
                && views.purpose == Purpose::Binding
                && has_usable_default(&schema);
            let fills_defaults = is_preset || views.purpose != Purpose::Binding;
            let simplifier = Simplifier { fills_defaults, ..views.simplifier(Side::Input) };
            let schema = described(content.map_or(&parameter["schema"], |(_, media)| &media["schema"]), parameter);
            let mut schema = without_null(views.view(&simplifier.simplified(&schema, None), Side::Input));
            if place == "header" && views.purpose == Purpose::Binding && is_free_text(&schema) {
                schema["pattern"] = PRINTABLE_ASCII.into();
            }
            let is_json = content.is_some_and(|(media_type, _)| Encoding::of(media_type) == Encoding::Json);
            let style = if is_json { Some("json".into()) } else { style(parameter, place, &views.opened(&schema)) };
            let style = style.or_else(|| Some(json!({"slashes": slashes(parameter, placeholder?)?})));
            let is_required = parameter["required"] == true && !is_preset || place == "path";
            parts.arguments.push(Argument {
                wire: wire.to_owned(),
                name: String::new(),
                place,
                schema,
                is_required,
                style,
            });
        }
        Ok(())
    }

    fn body(&mut self, operation: &Operation<'_>, at: &str, views: &mut Views<'_>, parts: &mut Parts) {
        let body = operation.body();
        let Some((media_type, media)) =
            operation.content(body).min_by_key(|(media_type, media)| preference(media_type, media))
        else {
            return;
        };
        let (media_type, is_required) = (concrete(media_type, media), body["required"] == true);
        let encoding = Encoding::of(&media_type);
        let simplifier = Simplifier { has_files: encoding == Encoding::Multipart, ..views.simplifier(Side::Input) };
        let is_nested = entries(&media["encoding"]).any(|(_, how)| how["style"] == "deepObject");
        let mut whole = |schema: Value| {
            let style = (encoding == Encoding::Form && is_nested).then(|| "deepObject".into());
            parts.arguments.push(Argument {
                wire: "body".to_owned(),
                name: String::new(),
                place: WHOLE_BODY,
                schema,
                is_required,
                style,
            });
            parts.media_type = Some(media_type.clone());
        };
        if matches!(encoding, Encoding::Text | Encoding::Binary) {
            let written = Value::from(dialect::inline(&media["schema"], operation.document));
            // The API then wants the very text that a model writes, and not the bytes that it stands for.
            let is_base64 = written["format"] == "byte" || written["contentEncoding"] == "base64";
            let is_text = is_base64 || encoding == Encoding::Text;
            let kind = if is_text { json!({"type": "string"}) } else { json!({"format": "binary"}) };
            let mut schema = simplifier.simplified(&described(&described(&kind, &written), body), None);
            let text = prose::sentence(schema["description"].as_str().unwrap_or("The content"));
            schema["description"] =
                format!("{text} Sent as {media_type}{}.", if is_base64 { ", in base64" } else { "" }).into();
            return whole(schema);
        }
        // Opened first, so that a type which only spells out one body does not become a type of the spec.
        let named = simplifier.simplified(&media["schema"], None)["$ref"].as_str().map(str::to_owned);
        let target = named.as_ref().and_then(|reference| target(reference, operation.document));
        let object =
            views.view(&simplifier.simplified(target.unwrap_or(&media["schema"]), named.as_deref()), Side::Input);
        let object = views.opened(&object);
        let is_closed = object["additionalProperties"] == false || encoding != Encoding::Json;
        let is_flat = object["additionalProperties"].as_object().is_none_or(JsonObject::is_empty)
            && object["properties"].as_object().is_some_and(|fields| !fields.is_empty() || is_closed);
        if !is_flat {
            self.note(at, "its body is no plain object, so it is one argument");
            return whole(views.view(&simplifier.simplified(&described(&media["schema"], body), None), Side::Input));
        }
        self.note_rest_of_body(&object, at);
        let required: HashSet<_> = items(&object["required"]).filter_map(Value::as_str).collect();
        let unlisted = items(&object["required"])
            .filter_map(Value::as_str)
            .filter(|name| object["properties"].get(name).is_none());
        let fields = entries(&object["properties"]).map(|(name, field)| (name.as_str(), field.clone()));
        for (wire, mut schema) in fields.chain(unlisted.map(|name| (name, json!({})))) {
            let (how, opened) = (&media["encoding"][wire], views.opened(&schema));
            let is_json =
                how["contentType"].as_str().map_or(opened["type"] == "object", |it| Encoding::of(it) == Encoding::Json);
            let style = match encoding {
                Encoding::Json => None,
                _ if how.get("style").or(how.get("explode")).is_some() => style(how, "query", &opened),
                Encoding::Form => is_json.then(|| "json".into()),
                // An object is a part of JSON by itself, and a file stays a file.
                _ => {
                    (is_json && is_scalar(&views.opened(opened.get("items").unwrap_or(&schema)))).then(|| "json".into())
                }
            };
            if let Some(file_type) = how["contentType"]
                .as_str()
                .filter(|it| !it.contains([',', '*']) && schema[SPEC_KEYS]["type"] == "bytes")
            {
                schema[SPEC_KEYS]["mediaType"] = file_type.into();
            }
            if required.contains(wire) && !is_required {
                let text = schema["description"].as_str().unwrap_or_default();
                schema["description"] =
                    format!("Required, unless the whole body is left out. {text}").trim_end().into();
            }
            let [is_file, has_files] = [&schema, &schema["items"]].map(|it| it[SPEC_KEYS]["type"] == "bytes");
            let schema = if encoding == Encoding::Json { schema } else { without_null(schema) };
            parts.arguments.push(Argument {
                wire: wire.to_owned(),
                name: String::new(),
                place: "body",
                schema,
                is_required: required.contains(wire),
                style,
            });
            if (is_file || has_files) && encoding == Encoding::Multipart && views.purpose == Purpose::Binding {
                let name = json!({"type": "string", "maxLength": 255});
                let mut schema = if is_file { name } else { json!({"type": "array", "items": name}) };
                schema["description"] = format!(
                    "The name of {} `{wire}`, with its extension.",
                    if is_file { "the file" } else { "each of" }
                )
                .into();
                parts.arguments.push(Argument {
                    wire: wire.to_owned(),
                    name: String::new(),
                    place: FILE_NAME,
                    schema,
                    is_required: false,
                    style: None,
                });
            }
        }
        let has_fields = parts.arguments.iter().any(|argument| argument.place == "body");
        parts.media_type = (has_fields || is_required && !operation.is_safe()).then_some(media_type);
        parts.is_body_optional = !is_required;
    }

    fn note_rest_of_body(&mut self, object: &Value, at: &str) {
        let mut rest = object.as_object().cloned().unwrap_or_default();
        if rest.shift_remove("additionalProperties").is_some_and(|rest| rest != false) {
            self.note(at, "took fields that it did not list; now only the listed ones are allowed");
        }
        self.take_notes(&mut rest, at);
        rest.retain(|keyword, _| {
            !["type", "properties", "required", "description", "nullable", "default", NOTES].contains(&keyword.as_str())
        });
        self.note_dropped(at, &rest);
    }

    /// Those that can keep the API's name go first, so that no other takes it. Only the path keeps a name that two places
    /// share. Otherwise a new parameter could take over what a person has decided about an old one.
    fn name_arguments(&mut self, arguments: &mut [Argument], at: &str) {
        let (mut taken, mut numbers) = (HashSet::new(), names::Numbering::default());
        let (key, mut places) =
            (|it: &Argument| names::field(&naming::argument(&it.wire)), HashMap::<_, HashSet<_>>::new());
        let named = arguments.iter().filter(|it| it.place != FILE_NAME);
        named.for_each(|it| _ = places.entry(key(it)).or_default().insert(it.place));
        let is_free = |it: &Argument| it.place != FILE_NAME && (it.place == "path" || places[&key(it)].len() == 1);
        let keeps =
            |it: &&mut Argument| is_free(it) && naming::is_plain(&it.wire) && taken.insert(names::field(&it.wire));
        for argument in arguments.iter_mut().filter(keeps) {
            argument.name.clone_from(&argument.wire);
        }
        for argument in arguments.iter_mut().filter(|argument| argument.name.is_empty()) {
            let (wish, place) = (naming::argument(&argument.wire), argument.place);
            let wish = match wish.starts_with(char::is_alphabetic)
                && is_free(argument)
                && !taken.contains(&names::field(&wish))
            {
                _ if place == FILE_NAME => {
                    format!("{}_name", if wish.starts_with(char::is_alphabetic) { &wish } else { "file" })
                }
                true => wish,
                false => format!("{}_{wish}", if place == WHOLE_BODY { "request" } else { place }),
            };
            argument.name = numbers.unique(wish.trim_end_matches('_'), |name| taken.insert(names::field(name)));
            // `user-id` as `user_id` is no news.
            if place != FILE_NAME && argument.name != heck::ToSnakeCase::to_snake_case(argument.wire.as_str()) {
                let place = place.trim_start_matches("whole ");
                self.note(at, format!("`{}` in the {place} is the argument `{}`", argument.wire, argument.name));
            }
        }
    }
}

/// `None` where it makes no difference to a value of this schema, or is the usual one for its place.
fn style(parameter: &Value, place: &str, schema: &Value) -> Option<Value> {
    let usual = if matches!(place, "query" | "cookie") { "form" } else { "simple" };
    // Cookies are written in the style `cookie` anyway.
    let style = parameter["style"].as_str().filter(|style| *style != "cookie").unwrap_or(usual);
    let is_scalar = is_scalar(schema);
    let explode = parameter["explode"]
        .as_bool()
        .filter(|explode| *explode != (style == "form") && style != "deepObject" && !is_scalar);
    match (Some(style).filter(|style| *style != usual && (!is_scalar || place == "path")), explode) {
        (style, None) => style.map(Into::into),
        (None, Some(explode)) => Some(json!({"explode": explode})),
        (Some(style), Some(explode)) => Some(json!({"style": style, "explode": explode})),
    }
}

/// How a parameter of the path takes a slash, if its document says that it does.
fn slashes(parameter: &Value, placeholder: &str) -> Option<Value> {
    let is_wildcard = placeholder.contains(['*', '+']) || placeholder.ends_with(":path");
    if is_wildcard
        || ["x-multi-segment", "x-ms-skip-url-encoding", "allowReserved"].iter().any(|key| parameter[key] == true)
    {
        return Some(true.into());
    }
    let said = parameter["description"].as_str().unwrap_or_default().to_lowercase().replace(['-', ' '], "");
    ["urlencoded", "fullpath"].iter().any(|words| said.contains(words)).then(|| "encoded".into())
}

fn has_usable_default(schema: &Value) -> bool {
    let default = &schema["default"];
    is_scalar(schema)
        && !default.is_null()
        && mcp_contract::schema::validator(schema.clone()).is_ok_and(|it| it.is_valid(default))
}

fn is_scalar(schema: &Value) -> bool {
    matches!(schema["type"].as_str(), Some("string" | "integer" | "number" | "boolean"))
}

fn is_free_text(schema: &Value) -> bool {
    schema["type"] == "string" && ["pattern", "format", "enum", "const"].iter().all(|key| schema.get(key).is_none())
}

/// JSON says the most, but only parts can hold a file.
fn preference(media_type: &str, media: &Value) -> u8 {
    let has_file = entries(&media["schema"]["properties"]).any(|(_, field)| field["format"] == "binary");
    match Encoding::of(media_type) {
        Encoding::Multipart if has_file => 0,
        Encoding::Json if media_type == JSON_TYPE => 1,
        // Documents give this one the schema of an object too, though it takes a list of edits.
        Encoding::Json if media_type.contains("json-patch") => 3,
        Encoding::Json => 2,
        Encoding::Form => 3,
        Encoding::Multipart => 4,
        Encoding::Text => 5,
        Encoding::Binary => 6,
    }
}

/// A range such as `*/*` cannot be sent.
pub fn concrete(media_type: &str, media: &Value) -> String {
    let is_file = |schema: &Value| schema["format"] == "binary" || schema["type"] == "file" || schema.is_null();
    match media_type.split(';').next().unwrap_or_default().trim() {
        essence if !essence.contains('*') && essence.contains('/') && essence.is_ascii() => essence,
        "text/*" => "text/plain",
        // Spring writes a string as it is.
        "*/*" if media["schema"] == json!({"type": "string"}) => "text/plain",
        "*/*" | "application/*" | "application/*+json" if !is_file(&media["schema"]) => JSON_TYPE,
        _ => "application/octet-stream",
    }
    .to_owned()
}

fn described(schema: &Value, holder: &Value) -> Value {
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.extend(holder["description"].as_str().map(|text| ("description".to_owned(), text.into())));
    schema.into()
}

/// Only JSON has a way to write null.
fn without_null(mut schema: Value) -> Value {
    schema.as_object_mut().and_then(|keywords| keywords.shift_remove("nullable"));
    schema
}
