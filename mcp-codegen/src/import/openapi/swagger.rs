//! From Swagger 2.0 to OpenAPI 3. Schemas stay under `definitions`, where their references point.

use mcp_contract::{Encoding, FORM_TYPE, JSON_TYPE, JsonObject, METHODS, MULTIPART_TYPE};
use serde_json::{Value, json};

use super::operation::{Operation, entries, followed, items};

pub fn convert(document: &mut Value) {
    let item = |(path, item): (&String, &Value)| {
        let item = followed(item, document);
        let operation = |method: &'static str| {
            let written = followed(item.get(method.to_lowercase())?, document);
            let old = Operation { id: String::new(), name: String::new(), method, path, item, written, document };
            Some((method.to_lowercase(), converted(&old)))
        };
        (
            path.clone(),
            if item.get("$ref").is_some() { item.clone() } else { METHODS.into_iter().filter_map(operation).collect() },
        )
    };
    let paths: Value = entries(&document["paths"]).map(item).collect();
    let scheme = |(name, scheme): (&String, &Value)| {
        (
            name.clone(),
            if scheme["type"] == "basic" { json!({"type": "http", "scheme": "basic"}) } else { scheme.clone() },
        )
    };
    let schemes: Value = entries(&document["securityDefinitions"]).map(scheme).collect();
    let is_only_http = document["schemes"] == json!(["http"]);
    let host =
        document["host"].as_str().map(|host| format!("{}://{host}", if is_only_http { "http" } else { "https" }));
    let url = host.unwrap_or_default() + document["basePath"].as_str().unwrap_or("/");
    (document["paths"], document["components"], document["servers"]) =
        (paths, json!({"securitySchemes": schemes}), json!([{"url": url}]));
}

fn converted(old: &Operation<'_>) -> Value {
    let Some(mut new) = old.written.as_object().cloned() else { return json!({}) };
    let media_types = |key: &str| {
        let listed: Vec<_> =
            items(old.written.get(key).unwrap_or(&old.document[key])).filter_map(Value::as_str).collect();
        if listed.is_empty() { vec![JSON_TYPE] } else { listed }
    };
    let content = |key: &str, schema: &Value| {
        media_types(key).into_iter().map(|it| (it, json!({"schema": schema}))).collect::<Value>()
    };
    let (mut parameters, mut form) = (Vec::new(), Vec::new());
    for parameter in old.parameters() {
        match parameter["in"].as_str() {
            Some("body") => {
                let content = content("consumes", &parameter["schema"]);
                let body = json!({"required": parameter["required"], "description": parameter["description"], "content": content});
                new.insert("requestBody".to_owned(), body);
            }
            Some("formData") => form.push(parameter),
            Some(place) => {
                let mut converted = style(parameter, place);
                ["name", "in", "required", "description", "x-ms-skip-url-encoding"]
                    .into_iter()
                    .for_each(|key| converted[key] = parameter[key].clone());
                converted["schema"] = schema(parameter);
                parameters.push(converted);
            }
            None => parameters.push(parameter.clone()),
        }
    }
    if !form.is_empty() {
        new.insert("requestBody".to_owned(), form_body(&form, media_types("consumes") == [MULTIPART_TYPE]));
    }
    let response = |(status, response): (&str, &Value)| {
        let mut response = response.as_object().cloned().unwrap_or_default();
        // A download often has no schema, and only `produces` says what it is.
        let is_download = status == "200"
            && old.method != "HEAD"
            && media_types("produces").iter().all(|it| Encoding::of(it) != Encoding::Json && *it != "*/*");
        let schema = response.shift_remove("schema").or(is_download.then_some(Value::Null));
        let produced = schema.map(|schema| content("produces", &schema));
        response.extend(produced.map(|content| ("content".to_owned(), content)));
        (status.to_owned(), Value::from(response))
    };
    new.insert("responses".to_owned(), old.responses("").into_iter().map(response).collect());
    new.insert("parameters".to_owned(), parameters.into());
    new.into()
}

fn form_body(fields: &[&Value], is_multipart: bool) -> Value {
    let name = |field: &Value| field["name"].as_str().unwrap_or_default().to_owned();
    let by_name =
        |make: &dyn Fn(&Value) -> Value| fields.iter().map(|field| (name(field), make(field))).collect::<Value>();
    let required: Vec<_> = fields.iter().filter(|field| field["required"] == true).map(|field| name(field)).collect();
    let has_file = fields.iter().any(|field| field["type"] == "file");
    let object = json!({"type": "object", "properties": by_name(&schema), "required": required});
    let media_type = if is_multipart || has_file { MULTIPART_TYPE } else { FORM_TYPE };
    json!({"required": !required.is_empty(), "content": {media_type: {"schema": object, "encoding": by_name(&|field| style(field, "query"))}}})
}

/// A parameter has its schema's keywords among its own.
fn schema(parameter: &Value) -> Value {
    let is_own = |key: &str| ["name", "in", "required", "collectionFormat", "allowEmptyValue"].contains(&key);
    let mut schema: JsonObject =
        entries(parameter).filter(|(key, _)| !is_own(key)).map(|(key, it)| (key.clone(), it.clone())).collect();
    schema.extend(parameter.get("items").map(|inner| ("items".to_owned(), self::schema(inner))));
    schema.into()
}

fn style(parameter: &Value, place: &str) -> Value {
    match parameter["collectionFormat"].as_str() {
        _ if parameter["type"] != "array" => json!({}),
        Some("multi") if place == "query" => json!({"explode": true}),
        Some("ssv") => json!({"style": "spaceDelimited", "explode": false}),
        Some("tsv") => json!({"style": "tabDelimited", "explode": false}),
        Some("pipes") => json!({"style": "pipeDelimited", "explode": false}),
        _ => json!({"explode": false}),
    }
}
