//! What contracts say of resources, prompts and forms, and which parts of the protocol a server offers.

use serde_json::{Value, json};

use super::contract::{present, text};
use crate::{
    model::{
        Feature, Kind, Part, Server, Tool, Type,
        schema::{self, Use, object},
    },
    names,
};

pub fn offers(server: &Server) -> Value {
    let any = |holds: &dyn Fn(&Tool) -> bool| server.tools.values().any(holds);
    let has_choices = |part: &Tool| {
        part.input
            .fields()
            .iter()
            .any(|field| matches!(server.underlying(&field.ty).kind, Kind::Enum(_) | Kind::Boolean))
    };
    let offers = [
        ("tools", any(&Tool::is_tool)),
        ("resources", any(&|tool| matches!(tool.part, Part::Resource { .. }))),
        ("subscriptions", any(&|tool| matches!(tool.part, Part::Resource { subscribe: true, .. }))),
        ("prompts", any(&|tool| matches!(tool.part, Part::Prompt))),
        ("completions", any(&|tool| !tool.is_tool() && (!tool.complete.is_empty() || has_choices(tool)))),
        ("tasks", server.has_tasks()),
        ("logging", any(&|tool| tool.uses.iter().any(|feature| feature.value == Feature::Logging))),
    ];
    offers.into_iter().filter(|(_, is_used)| *is_used).map(|(offer, _)| offer).collect()
}

/// The keys that a resource or prompt has in place of `tool`. `input` is its schema.
pub fn listing(server: &Server, part: &Tool, input: Value) -> Value {
    let mut entry = present([
        ("name", part.name.as_str().into()),
        ("title", text(&part.title)),
        ("description", text(&part.description)),
        ("icons", json!(part.icons)),
    ]);
    let (mut subscribes, mut kept) = (false, None);
    if let Part::Resource { uri, mime_type, subscribe, cache } = &part.part {
        entry[if uri.contains('{') { "uriTemplate" } else { "uri" }] = uri.as_str().into();
        (entry["mimeType"], subscribes, kept) = (mime_type.as_str().into(), *subscribe, *cache);
    } else if !part.input.fields().is_empty() {
        let arguments = part.input.fields().iter().map(|field| {
            let (name, schema) = (field.name.as_str(), &input["properties"][field.name.as_str()]);
            let [title, description] = ["title", "description"].map(|key| (key, schema[key].clone()));
            present([("name", name.into()), title, description, ("required", field.is_required().into())])
        });
        entry["arguments"] = arguments.collect();
    }
    let output = part.is_structured().then(|| schema::of(server, &part.result, Use::Output));
    present([
        ("complete", part.complete.iter().map(|name| name.as_str()).collect()),
        ("subscribe", subscribes.into()),
        ("cache_ms", json!(kept.map(|kept| kept.as_millis()))),
        ("text", text(&part.text)),
        (part.part.word(), entry),
        (
            "signature",
            present([("name", part.name.as_str().into()), ("inputSchema", input), ("outputSchema", output.into())]),
        ),
    ])
}

pub fn forms(server: &Server, tool: &Tool) -> Value {
    let form = |name: &crate::model::Name| {
        let form = &server.forms[name.as_str()];
        let mut schema = schema::of(server, &Type::object(form.fields.clone(), name.span), Use::Input);
        // The protocol's forms have no such keyword. The runtime drops what was not asked for.
        schema.as_object_mut().and_then(|keywords| keywords.shift_remove("additionalProperties"));
        (names::singular(name), object([("message", form.message.as_str().into()), ("schema", schema)]))
    };
    tool.asks.iter().map(form).collect()
}
