//! What a mock answers: the spec's examples, and otherwise values that fit the types.

use mcp_runtime::{
    Builder, Contents, Messages, Untrusted,
    tooling::{self, Case, Mock, Script},
};
use serde_json::{Value, json};

use crate::{
    emit,
    model::{
        Field, Kind, Part, Role, Server, Tool, Type,
        schema::{self, Use},
    },
    names,
};

const RECORDS: usize = 3;

/// Below this only what is required is made up, so that recursion ends.
const SHALLOW: usize = 3;
const MAX_DEPTH: usize = 48;

pub fn server(server: &Server) -> Builder {
    let entities = server.entities.iter().filter(|(_, entity)| entity.fields.is_some());
    let records = entities.map(|(name, entity)| {
        let of = Type::new(Kind::Entity(name.clone()), entity.name.span);
        let samples = (0..RECORDS).map(|variant| sample(server, &of, variant, 0)).collect();
        (name.clone(), (samples, [entity.handle.clone(), entity.version.clone()]))
    });
    let scripts = server.tools.iter().map(|(name, tool)| (name.clone(), script(server, tool)));
    let mut manifest = emit::manifest(server);
    // Under its own name, it shares no replay with the real server even if it is given its ledger.
    manifest["name"] = format!("{}-mock", server.name).into();
    manifest["env"] = json!({});
    Mock { scripts: scripts.collect(), records: records.collect() }.server(&manifest, emit::contracts(server))
}

fn script(server: &Server, tool: &Tool) -> Script {
    let result = match tool.part {
        _ if tool.is_structured() => fitting(server, &tool.result),
        Part::Prompt => json!(Messages::new().user(format!("A sample of {}.", tool.name))),
        _ => json!(Contents::from(format!("A sample of {}.", tool.name))),
    };
    let cases = tool.examples.iter().filter_map(|example| {
        let outcome = match (&example.error, &example.result) {
            (Some(code), _) => {
                let declared = server.errors_of(tool).find(|error| *error.code == **code);
                let fields = declared.map(|error| fitting(server, &Type::object(error.fields.clone(), code.span)));
                Err(json!({"code": **code, "fields": fields}))
            }
            (None, part) => Ok(overlay(result.clone(), part.as_ref()?)),
        };
        Some(Case { arguments: example.arguments.value.clone(), outcome })
    });
    Script { cases: cases.collect(), preview: tool.preview.as_ref().map(|preview| fitting(server, preview)), result }
}

/// An example states only part of its result.
fn overlay(sample: Value, part: &Value) -> Value {
    match (sample, part) {
        (Value::Object(mut whole), Value::Object(fields)) => {
            for (name, field) in fields {
                let sample = whole.entry(name).or_insert(Value::Null);
                *sample = overlay(sample.take(), field);
            }
            whole.into()
        }
        (Value::Array(samples), Value::Array(items)) => {
            let sample = |index| samples.get(index).or(samples.first()).cloned().unwrap_or_default();
            items.iter().enumerate().map(|(index, item)| overlay(sample(index), item)).collect()
        }
        _ => part.clone(),
    }
}

/// As full as can be made to fit: an optional field may have a raw schema that no sample meets.
fn fitting(server: &Server, ty: &Type) -> Value {
    let full = sample(server, ty, 0, 0);
    let fits = tooling::validator(schema::of(server, ty, Use::Output)).is_ok_and(|schema| schema.is_valid(&full));
    if fits { full } else { sample(server, ty, 0, SHALLOW) }
}

fn sample(server: &Server, ty: &Type, variant: usize, depth: usize) -> Value {
    let (written, ty) = (ty, server.underlying(ty));
    let object = |fields: &[Field]| {
        let is_wanted = |field: &&Field| match field.role {
            _ if matches!(field.ty.kind, Kind::Secret) => false,
            Role::Declared => !field.optional || depth < SHALLOW,
            // Of what is implied, an optional record shows that an item went well.
            _ => !field.optional || matches!(field.ty.kind, Kind::Entity(_)),
        };
        let fields = fields.iter().filter(is_wanted);
        fields.map(|field| (field.name.value.clone(), sample(server, &field.ty, variant, depth + 1))).collect()
    };
    match &ty.kind {
        _ if depth > MAX_DEPTH || (written.nullable && depth > SHALLOW) => Value::Null,
        Kind::Object { fields, .. } => object(fields),
        Kind::Entity(name) => object(&server.presented_fields(name)),
        Kind::AnyOf(branches) => {
            let simplest = branches
                .iter()
                .min_by_key(|branch| depth >= SHALLOW && !server.underlying(branch).children().is_empty());
            simplest.map(|branch| sample(server, branch, variant, depth + 1)).unwrap_or_default()
        }
        Kind::Array(item) => {
            let bound = |keyword: &str| ty.keywords.get(keyword).and_then(Value::as_u64).map(|bound| bound as usize);
            let is_one = depth > 1 || ty.keywords.contains_key("uniqueItems");
            let usual = if depth >= SHALLOW {
                0
            } else if is_one {
                1
            } else {
                RECORDS
            };
            let length = usual.min(bound("maxItems").unwrap_or(usual)).max(bound("minItems").unwrap_or(0).min(1000));
            (0..length).map(|variant| sample(server, item, variant, depth + 1)).collect()
        }
        Kind::Handle(entity) => {
            let prefix = server.entities[entity].prefix.clone().unwrap_or_else(|| names::singular(entity));
            format!("{prefix}_{}", variant + 1).into()
        }
        Kind::Version => "v1".into(),
        Kind::Money => format!("{}.00 EUR", 10 * (variant + 1)).into(),
        Kind::Untrusted { .. } => json!(Untrusted::<2000>::from("A sample.")),
        Kind::Time => json!({
            "local": "2030-01-07T10:00:00+01:00[Europe/Berlin]",
            "weekday": "Monday",
            "zone": "Europe/Berlin",
            "utc": "2030-01-07T09:00:00Z",
            "relative": "some day",
        }),
        _ => tooling::sample(&schema::of(server, &Type { nullable: false, ..ty.clone() }, Use::Output), variant),
    }
}
