//! One schema of a document, as it applies to a request or to a response. Links to named schemas stay links.

use mcp_contract::{
    JsonObject,
    schema::{MAX_INTEGER, target},
};
use serde_json::{Value, json};

use super::{
    operation::{followed, items},
    prose, unions,
};
use crate::{
    compile::{layers::SECRET, model::FORMATS, resolve::check_pattern},
    import::{
        Purpose, dialect, marks,
        schema::{NOTES, SPEC_KEYS, Side},
    },
};

/// An `allOf` that names its own holder would unfold without end.
const MAX_NODES: usize = 20_000;
const MAX_NESTING: usize = 18;

/// A document seldom says how large a file may be, and a model writes every byte of it.
const FILE_BYTES: usize = 1_000_000;

/// In a result, a longer list of values tells a model nothing that the value does not.
const MAX_RESULT_VALUES: usize = 20;

/// All that says what a result's shape is. The rest only constrains it, which is the API's business.
const SHAPE: &[&str] = &[
    "$ref",
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "anyOf",
    "enum",
    "const",
    "nullable",
    "description",
];

/// These are for a web page or a code generator.
const DECORATION: &[&str] = &["title", "examples", "externalDocs", "deprecated", "contentEncoding", "contentMediaType"];

#[derive(Clone, Copy)]
pub struct Simplifier<'a> {
    pub document: &'a Value,
    pub purpose: Purpose,
    pub side: Side,
    /// Whether a default is filled in, rather than only described.
    pub fills_defaults: bool,
    /// Whether a body is sent in parts, so that a string with a media type is a file.
    pub has_files: bool,
}

impl<'a> Simplifier<'a> {
    pub fn new(document: &'a Value, purpose: Purpose, side: Side) -> Self {
        let fills_defaults = purpose == Purpose::Comparison && side == Side::Input;
        Self { document, purpose, side, fills_defaults, has_files: false }
    }

    /// `reference` is the schema's own, if it has one.
    pub fn simplified(&self, schema: &Value, reference: Option<&str>) -> Value {
        self.within(schema, reference, 0, &mut { MAX_NODES })
    }

    fn within(&self, schema: &Value, reference: Option<&str>, nesting: usize, fuel: &mut usize) -> Value {
        if nesting > MAX_NESTING || *fuel == 0 {
            return json!({NOTES: {"": "nests too deep, and is now `json`"}});
        }
        *fuel -= 1;
        let mut source = self.top(schema, reference);
        let mut inner = |schema: &Value| self.within(schema, None, nesting + 1, fuel);
        for (keyword, value) in &mut source {
            match (keyword.as_str(), value) {
                ("properties", Value::Object(fields)) => {
                    fields.iter_mut().for_each(|(name, field)| *field = self.marked(name, field, inner(field)));
                }
                ("anyOf", Value::Array(branches)) => branches.iter_mut().for_each(|branch| *branch = inner(branch)),
                ("items" | "additionalProperties", schema) if schema.is_object() => *schema = inner(schema),
                _ => {}
            }
        }
        source.into()
    }

    /// Marks a field of a result that seems to be a secret or prose. `written` is what the document says of it.
    fn marked(&self, name: &str, written: &Value, mut field: Value) -> Value {
        if self.side == Side::Input || self.purpose != Purpose::Binding {
            return field;
        }
        let written = Value::from(dialect::inline(written, self.document));
        // It is only the id of another record.
        if written.get("x-expansionResources").is_some() {
            return field;
        }
        if marks::is_secret(name, &written, self.document) {
            field[SPEC_KEYS][SECRET] = true.into();
        }
        let text = if field["type"] == "array" { &mut field["items"] } else { &mut field };
        if text["type"] == "string"
            && text.get("enum").or(text.get("const")).is_none()
            && marks::is_prose(name, &written)
        {
            text[SPEC_KEYS]["type"] = "untrusted_text".into();
        }
        field
    }

    fn top(&self, schema: &Value, reference: Option<&str>) -> JsonObject {
        let mut source = dialect::normalise(schema, self.document);
        let mut keys = JsonObject::new();
        if let Some(target) = source.get("$ref").and_then(|it| target(it.as_str()?, self.document)) {
            let target = followed(target, self.document);
            if matches!(target["type"].as_str(), Some("string" | "integer" | "number" | "boolean"))
                && target.get("enum").is_none()
            {
                source = dialect::inline(schema, self.document);
            } else if let Some(default) = target.get("default") {
                source.entry("default").or_insert(default.clone());
            }
        }
        if let Some((tag, branches)) = unions::tagged(schema, reference, self.document) {
            source.retain(|keyword, _| ["description", "nullable"].contains(&keyword.as_str()));
            source.insert("anyOf".to_owned(), branches.into());
            keys.extend(tag.map(|tag| ("tag".to_owned(), tag.into())));
        }
        if source.get("x-nullable").is_some_and(|it| it == true) {
            source.insert("nullable".to_owned(), true.into());
        }
        // Stripe sends the id of a linked object, unless it is asked for more.
        if source.contains_key("x-expansionResources") && self.side == Side::Output {
            source.shift_remove("anyOf");
            source.insert("type".to_owned(), "string".into());
        }
        if source.get("format").is_some_and(|format| format == "int-or-string") {
            source.retain(|keyword, _| keyword != "type" && keyword != "format");
            source.insert("anyOf".to_owned(), json!([{"type": "integer"}, {"type": "string"}]));
        }
        if self.is_file(&source) {
            keys.extend([("type".to_owned(), "bytes".into()), ("maxBytes".to_owned(), FILE_BYTES.into())]);
            source.retain(|keyword, _| keyword == "description");
        }
        source.retain(|keyword, _| !keyword.starts_with("x-") && !DECORATION.contains(&keyword.as_str()));
        if source.contains_key("properties") && !unions::distribute(&mut source) {
            source.shift_remove("anyOf");
            let note = "the API takes only some of its fields together, which is not checked before it is called";
            source.extend((self.side == Side::Input).then(|| (NOTES.to_owned(), json!({"": note}))));
        }
        if self.side == Side::Output && self.purpose == Purpose::Binding {
            list_members(&mut source);
            if schema.get("type").is_none() && schema.get("items").is_some() {
                allow_bare_member(&mut source);
            }
        }
        self.leave_out_fields(&mut source);
        self.describe(&mut source, reference.is_some());
        self.mend_constraints(&mut source);
        if self.side == Side::Output && self.purpose == Purpose::Binding && is_any(&mut source) {
            keys.insert("type".to_owned(), "untrusted_json".into());
        }
        source.extend((!keys.is_empty()).then(|| (SPEC_KEYS.to_owned(), keys.into())));
        source
    }

    fn is_file(&self, source: &JsonObject) -> bool {
        let has = |keyword: &str, value: &str| source.get(keyword).is_some_and(|it| it == value);
        let has_media_type = source.contains_key("contentMediaType") && !source.contains_key("contentEncoding");
        self.side == Side::Input && (has("type", "file") || has("format", "binary") || self.has_files && has_media_type)
    }

    /// Those that are only for the other direction.
    fn leave_out_fields(&self, source: &mut JsonObject) {
        let other_way = if self.side == Side::Input { "readOnly" } else { "writeOnly" };
        let Some(Value::Object(fields)) = source.get_mut("properties").filter(|fields| **fields != json!({})) else {
            return;
        };
        let unwanted = fields.iter().filter(|(_, field)| self.is_marked(field, other_way, 4));
        let unwanted: Vec<Value> = unwanted.map(|(name, _)| json!(name)).collect();
        fields.retain(|name, _| !unwanted.contains(&name.as_str().into()));
        let is_emptied = fields.is_empty();
        if let Some(Value::Array(required)) = source.get_mut("required") {
            required.retain(|name| !unwanted.contains(name));
        }
        // A handler returns just the fields that are listed.
        let is_unwanted = |rest: &Value| self.purpose != Purpose::Binding && (*rest == true || *rest == json!({}));
        // A field that is left out would come back as one of the others.
        let shows_too_much =
            source.get("additionalProperties").is_some_and(|rest| is_unwanted(rest) || !unwanted.is_empty());
        if is_emptied || self.side == Side::Output && shows_too_much {
            source.insert("additionalProperties".to_owned(), false.into());
        }
    }

    fn is_marked(&self, schema: &Value, keyword: &str, hops: usize) -> bool {
        let target = schema["$ref"].as_str().and_then(|reference| target(reference, self.document));
        let branches = || items(&schema["anyOf"]).chain(items(&schema["oneOf"]));
        let nullable = branches().filter(|_| branches().filter(|it| it["type"] != "null").count() == 1);
        let mut parts = target.into_iter().chain(items(&schema["allOf"])).chain(nullable);
        schema[keyword] == true || hops > 0 && parts.any(|part| self.is_marked(part, keyword, hops - 1))
    }

    /// A default is the API's to apply. Filled in, it would overwrite what a partial update leaves out.
    fn describe(&self, source: &mut JsonObject, is_named: bool) {
        let is_unknown = |format: &Value| format.as_str().is_none_or(|it| !FORMATS.contains(&it) && it != "password");
        let format = source.get("format").is_some_and(is_unknown).then(|| source.shift_remove("format")).flatten();
        let default = (!self.fills_defaults).then(|| source.shift_remove("default")).flatten();
        let text =
            source.shift_remove("description").and_then(|text| text.as_str().map(str::to_owned)).unwrap_or_default();
        let sentences = match self.side {
            Side::Output => vec![prose::of_result(&text, self.purpose)],
            Side::Input => {
                let is_width =
                    |format: &&str| ["int", "uint", "float", "double"].iter().any(|it| format.starts_with(it));
                let format = format.as_ref().and_then(Value::as_str).filter(|format| !is_width(format));
                let default = default.filter(|default| !default.is_null() && !is_named);
                let added = format
                    .map(|it| format!("Format: {it}."))
                    .into_iter()
                    .chain(default.map(|it| format!("Default: {it}.")));
                let text = prose::of_argument(&text, self.purpose);
                let stop =
                    if text.ends_with(char::is_alphanumeric) && added.clone().next().is_some() { "." } else { "" };
                [text + stop].into_iter().chain(added).collect()
            }
        };
        let text = sentences.join(" ").trim().to_owned();
        source.extend((!text.is_empty()).then(|| ("description".to_owned(), text.into())));
    }

    fn mend_constraints(&self, source: &mut JsonObject) {
        if self.side == Side::Output && self.purpose == Purpose::Binding {
            // These would become raw schemas, which let any value through.
            if source
                .get("type")
                .map_or(source.contains_key("enum") || source.contains_key("const"), |kind| kind == "null")
            {
                source.retain(|keyword, _| keyword == "description");
                let scalars = ["string", "number", "boolean"].map(|kind| json!({"type": kind}));
                source.extend([("anyOf".to_owned(), json!(scalars)), ("nullable".to_owned(), true.into())]);
            }
            let is_long = |values: &Value| values.as_array().is_some_and(|values| values.len() > MAX_RESULT_VALUES);
            return source
                .retain(|keyword, value| SHAPE.contains(&keyword.as_str()) && !(keyword == "enum" && is_long(value)));
        }
        // Such a bound names the width of a number in the API's language, and no argument can reach it.
        let widest = if source.get("type").is_some_and(|kind| kind == "integer") {
            MAX_INTEGER as f64
        } else {
            f64::from(f32::MAX)
        };
        source.retain(|keyword, bound| match keyword.as_str() {
            "minimum" | "exclusiveMinimum" => bound.as_f64().is_none_or(|bound| bound >= -widest),
            "maximum" | "exclusiveMaximum" => bound.as_f64().is_none_or(|bound| bound <= widest),
            _ => true,
        });
        if let Some(Value::String(pattern)) =
            source.get_mut("pattern").filter(|it| it.as_str().is_some_and(|it| check_pattern(it).is_err()))
        {
            *pattern = without_idle_escapes(pattern);
        }
    }
}

/// Whether nothing is known of a result's value. Such a value, and any such member, is shown as untrusted JSON.
fn is_any(source: &mut JsonObject) -> bool {
    if source.get("type").is_some_and(|kind| kind == "array") && !source.get("items").is_some_and(Value::is_object) {
        source.insert("items".to_owned(), json!({}));
    }
    source.get_mut("additionalProperties").filter(|rest| **rest == true).into_iter().for_each(|rest| *rest = json!({}));
    let has_fields = source.get("properties").is_some_and(|fields| *fields != json!({}));
    let is_open = !has_fields && source.get("additionalProperties").is_none_or(|rest| *rest == json!({}));
    let is_any = is_open
        && source.get("type").is_none_or(|kind| kind == "object")
        && !["$ref", "anyOf"].iter().any(|key| source.contains_key(*key));
    source.retain(|keyword, _| !is_any || ["description", "nullable"].contains(&keyword.as_str()));
    is_any
}

/// The spec has no tuples and no patterns for keys. Without these keywords a member could be any JSON, and would be shown
/// whole. So each member must fit one of their schemas.
fn list_members(source: &mut JsonObject) {
    let in_order = source.get("prefixItems").or(source.get("items")).and_then(Value::as_array).cloned();
    let by_pattern =
        source.get("patternProperties").and_then(Value::as_object).filter(|_| !source.contains_key("properties"));
    let by_pattern = by_pattern.map(|patterns| patterns.values().cloned().collect());
    for (keyword, members) in [("items", in_order), ("additionalProperties", by_pattern)] {
        let Some(mut members) = members.filter(|members| !members.is_empty()) else { continue };
        members.extend(source.get(keyword).filter(|rest| rest.as_object().is_some_and(|it| !it.is_empty())).cloned());
        members.dedup();
        source.insert(keyword.to_owned(), json!({"anyOf": members}));
    }
}

/// `items` without a `type` lets any value through that is no list. Slack writes a choice between objects so.
fn allow_bare_member(source: &mut JsonObject) {
    let Some(member) = source.get("items").filter(|it| it.get("anyOf").or(it.get("oneOf")).is_some()).cloned() else {
        return;
    };
    source.retain(|keyword, _| keyword != "type" && keyword != "items");
    source.insert("anyOf".to_owned(), json!([member, {"type": "array", "items": member}]));
}

/// Most languages take `\_` for `_`. ECMAScript with the `u` flag refuses it.
fn without_idle_escapes(pattern: &str) -> String {
    let (mut mended, mut characters, mut is_in_class) = (String::new(), pattern.chars(), false);
    while let Some(character) = characters.next() {
        let escaped = (character == '\\').then(|| characters.next()).flatten();
        let is_needed =
            |it: char| it.is_ascii_alphanumeric() || r"^$\.*+?()[]{}|/".contains(it) || it == '-' && is_in_class;
        mended.extend(escaped.is_none_or(is_needed).then_some(character).into_iter().chain(escaped));
        is_in_class = character == '[' || is_in_class && character != ']';
    }
    mended
}
