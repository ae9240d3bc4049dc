//! OpenAPI's two ways of saying that an object is one of several, as an `anyOf` of whole objects.

use std::collections::HashSet;

use mcp_contract::{JsonObject, schema::target};
use serde_json::{Value, json};

use super::operation::{entries, items};
use crate::import::dialect;

/// The name of the field that tells the branches apart, and the branches, for a schema with a `discriminator`.
/// `reference` is the schema's own, if it has one. A tag that is no text, or that two branches share, gives no name.
pub fn tagged(schema: &Value, reference: Option<&str>, document: &Value) -> Option<(Option<String>, Vec<Value>)> {
    let discriminator = schema.get("discriminator")?;
    let tag = discriminator.as_str().or(discriminator["propertyName"].as_str())?;
    let home = if document.get("definitions").is_some() { "#/definitions" } else { "#/components/schemas" };
    let in_full = |target: &str| if target.starts_with('#') { target.to_owned() } else { format!("{home}/{target}") };
    let mut branches: Vec<_> = entries(&discriminator["mapping"])
        .filter_map(|(value, it)| Some((value.clone(), in_full(it.as_str()?))))
        .collect();
    let listed: Vec<_> =
        items(&schema["oneOf"]).chain(items(&schema["anyOf"])).filter(|branch| branch["type"] != "null").collect();
    let subtypes: Vec<String> = if listed.is_empty() {
        let extends = |(_, other): &(&String, &Value)| {
            reference.is_some() && items(&other["allOf"]).any(|part| part["$ref"].as_str() == reference)
        };
        entries(target(home, document).unwrap_or(&Value::Null)).filter(extends).map(|(name, _)| in_full(name)).collect()
    } else {
        let listed =
            listed.iter().map(|branch| branch["$ref"].as_str().map(str::to_owned)).collect::<Option<Vec<_>>>()?;
        branches.retain(|(_, target)| listed.contains(target));
        listed
    };
    // Without a mapping, the parent's own name is a value too.
    let is_parent =
        branches.is_empty() && !subtypes.is_empty() && schema.get("oneOf").or(schema.get("anyOf")).is_none();
    for subtype in subtypes.into_iter().chain(reference.filter(|_| is_parent).map(str::to_owned)) {
        if branches.iter().all(|(_, target)| *target != subtype) {
            branches.push((own_value(&subtype, tag, document), subtype));
        }
    }
    let shared = json!({"properties": schema["properties"].as_object().cloned().unwrap_or_default(), "required": items(&schema["required"]).collect::<Vec<_>>()});
    let branch = |(value, target): (String, String)| {
        let mut object =
            dialect::normalise(&json!({"allOf": [shared, {"$ref": target}, {"required": [tag]}]}), document);
        // A subtype may inherit its parent's list of subtypes.
        object.retain(|keyword, inherited| {
            keyword != "anyOf" || ![&schema["oneOf"], &schema["anyOf"]].contains(&&*inherited)
        });
        let field = object.get_mut("properties")?.as_object_mut()?.entry(tag).or_insert(Value::Null);
        *field = tag_field(dialect::inline(field, document).into(), &value);
        ["title", "nullable"].iter().for_each(|keyword| _ = object.shift_remove(*keyword));
        (dialect::is_expressible(&object) && !object.contains_key("$ref")).then(|| object.into())
    };
    let branches = branches.into_iter().map(branch).collect::<Option<Vec<Value>>>()?;
    let values: HashSet<_> = branches.iter().filter_map(|it| it["properties"][tag]["const"].as_str()).collect();
    let is_tagged = branches.len() > 1 && values.len() == branches.len();
    (branches.len() > 1 || branches.len() == 1 && schema.get("oneOf").is_none())
        .then(|| (is_tagged.then(|| tag.to_owned()), branches))
}

/// The field with only this value. A `mapping` writes every value as text, and Pydantic writes `True`.
fn tag_field(field: Value, value: &str) -> Value {
    if !matches!(field["type"].as_str(), Some("integer" | "number" | "boolean")) {
        return json!({"type": "string", "const": value});
    }
    serde_json::from_str::<Value>(&value.to_lowercase())
        .map(|it| json!({"type": field["type"], "const": it}))
        .unwrap_or(field)
}

/// The one value that a subtype allows for its tag, or else its name.
fn own_value(reference: &str, tag: &str, document: &Value) -> String {
    let (target, object) = (target(reference, document), dialect::inline(&json!({"$ref": reference}), document));
    let field =
        Value::from(dialect::inline(object.get("properties").map_or(&Value::Null, |fields| &fields[tag]), document));
    let sole = field["enum"].as_array().filter(|values| values.len() == 1).map(|values| &values[0]);
    let stated = field.get("const").or(sole).or(target.and_then(|target| target.get("x-discriminator-value")));
    stated.and_then(Value::as_str).or(reference.rsplit('/').next()).unwrap_or_default().to_owned()
}

/// Fields that stand beside an `anyOf` go into each of its branches. Returns false if the branches only say which fields
/// go together, since one object with all the fields then serves a model better.
pub fn distribute(source: &mut JsonObject) -> bool {
    let adds_fields =
        |branch: &Value| ["properties", "$ref", "allOf"].iter().any(|keyword| branch.get(keyword).is_some());
    let Some(Value::Array(branches)) = source.get("anyOf").cloned() else { return true };
    if !branches.iter().any(adds_fields) {
        return false;
    }
    let keywords = ["type", "properties", "required", "additionalProperties"];
    let shared: Value =
        keywords.into_iter().filter_map(|keyword| Some((keyword, source.shift_remove(keyword)?))).collect();
    source.insert("anyOf".to_owned(), branches.iter().map(|branch| json!({"allOf": [shared, branch]})).collect());
    true
}
