//! The JSON Schema of a spec file, for completion and hover in an editor.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, json_schema};
use serde_json::{Value, json};

use super::{
    Bound, Choice, Condition, Connected, Error, Errors, Field, Fields, File, Map, Personal, Prose, Rest, Slashes,
    Timeout, Wait, When,
};
use crate::compile::source::At;

pub fn editor_schema() -> Value {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<File>();
    schema.insert("title".to_owned(), "An mcp-codegen spec".into());
    let mut schema = Value::from(schema);
    let list = json!({"type": ["array", "object", "string"]});
    schema["properties"]["fields"] =
        json!({"description": "Allow-lists to use by name.", "additionalProperties": list});
    schema["patternProperties"]["^imported_"] = json!({"description": "Written by `import`."});
    for (name, keys) in [("Tool", &TOOL_DECISIONS[..]), ("Entity", &ENTITY_DECISIONS)] {
        let plain = schema["definitions"][name].take();
        let mut layered = plain.clone();
        for (key, about) in keys {
            layered["properties"][key] = json!({"description": about});
        }
        // There, a null removes an imported key.
        for key in layered["properties"].as_object_mut().into_iter().flat_map(|keys| keys.values_mut()) {
            key.get_mut("allOf")
                .into_iter()
                .for_each(|forms| forms[0] = json!({"anyOf": [forms[0], {"type": "null"}]}));
        }
        schema["definitions"][name] = json!({"if": {"required": ["operation"]}, "then": layered, "else": plain});
    }
    schema
}

/// The keys that `layers` reads.
const TOOL_DECISIONS: [(&str, &str); 8] = [
    ("operation", "The imported operation that serves it: a method and a path, or the name of an MCP server's tool."),
    ("pin", "What the MCP server's tool was when it was reviewed."),
    ("input", "The arguments that a caller may give, such as `[state, text: {from: q, maxLength: 80}]`."),
    ("fixed", "Values for arguments that a caller may not give, such as `{tenant: \"{caller.tenant}\"}`."),
    ("show", "The fields that a result shows, such as `[id, user: [login]]`, or the name of a list under `fields`."),
    ("lists", "The entity that it returns in pages; or `true`, for records that have the fields under `show`."),
    ("http", "Keys to lay over the imported request."),
    ("forward", "Keys to lay over the imported call."),
];
const ENTITY_DECISIONS: [(&str, &str); 4] = [
    ("operation", "The imported GET that loads one record."),
    ("id", "The fields that its handle is made of: one for each parameter of the operation's path, in their order."),
    ("fixed", "Values for the operation's other arguments."),
    ("show", "The fields that may be returned of it, or the name of a list under `fields`."),
];

/// Each key comes with its description, its schema and whether it is required.
pub fn record_schema(keys: &[(&str, &str, Schema, bool)], short_form: &[&str]) -> Schema {
    let describe = |(key, about, schema, _): &(&str, &str, Schema, bool)| {
        ((*key).to_owned(), json!({"description": about.trim(), "allOf": [schema]}))
    };
    let mapping = json_schema!({
        "type": "object",
        "properties": keys.iter().map(describe).collect::<serde_json::Map<_, _>>(),
        "patternProperties": {"^x-": {}},
        "required": keys.iter().filter(|key| key.3).map(|key| key.0).collect::<Vec<_>>(),
        "additionalProperties": false,
    });
    match keys.iter().find(|key| short_form.contains(&key.0)) {
        Some((_, _, short, _)) => json_schema!({"anyOf": [short, mapping]}),
        None => mapping,
    }
}

/// Gives a wrapper the editor schema of what it wraps.
macro_rules! described_as {
    ($([$($parameter:ident)?] $wrapper:ty => $inner:ty;)*) => {$(
        impl<$($parameter: JsonSchema)?> JsonSchema for $wrapper {
            fn schema_name() -> Cow<'static, str> {
                <$inner>::schema_name()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                generator.subschema_for::<$inner>()
            }
        }
    )*};
}

described_as! {
    [T] At<T> => T;
    [T] Map<T> => std::collections::BTreeMap<String, T>;
    [] Prose => String;
    [] Choice => Value;
    [] Rest => Either<bool, Field>;
    [] Fields => Either<String, Map<Field>>;
    [] Errors => Either<Vec<Either<String, Map<Error>>>, Map<Option<Error>>>;
    [] Timeout => Either<String, f64>;
    [] Wait => String;
    [] Personal => Either<String, Connected>;
    [] Slashes => Either<bool, String>;
    [] Bound => Either<f64, String>;
    [] When => Either<Map<Condition>, Vec<Map<Condition>>>;
}

struct Either<A, B>(std::marker::PhantomData<(A, B)>);

impl<A: JsonSchema, B: JsonSchema> JsonSchema for Either<A, B> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}Or{}", A::schema_name(), B::schema_name()).into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<A>(), generator.subschema_for::<B>()]})
    }
}

pub const SCHEMA_FILE: &str = "spec.schema.json";
const MODELINE: &str = "# yaml-language-server: $schema=";

/// `path` is the spec file's, from the folder of specs.
pub fn with_modeline(path: &str, text: &str) -> String {
    format!("{MODELINE}{}{SCHEMA_FILE}\n{text}", "../".repeat(path.matches('/').count()))
}

pub fn is_modeline(line: &str) -> bool {
    line.starts_with(MODELINE)
}
