//! What contracts say of resources, prompts and forms, and which parts of the protocol a server offers.

use mcp_contract::{Contract, Form, Listing, Offer, PartListing, PromptArgument};
use serde_json::Value;

use super::{text, texts};
use crate::compile::{
    model::{
        Feature, Field, Kind, Name, Part, Server, Tool, Type,
        schema::{self, Use},
    },
    names,
};

pub fn offers(server: &Server) -> Vec<Offer> {
    let any = |holds: &dyn Fn(&Tool) -> bool| server.tools.values().any(holds);
    let is_choice = |field: &Field| matches!(server.underlying(&field.ty).kind, Kind::Enum(_) | Kind::Boolean);
    let has_choices = |part: &Tool| part.input.fields().iter().any(is_choice);
    let offers = [
        (Offer::Tools, any(&Tool::is_tool)),
        (Offer::Resources, any(&|tool| matches!(tool.part, Part::Resource { .. }))),
        (Offer::Subscriptions, any(&|tool| matches!(tool.part, Part::Resource { subscribe: true, .. }))),
        (Offer::Prompts, any(&|tool| matches!(tool.part, Part::Prompt))),
        (Offer::Completions, any(&|tool| !tool.is_tool() && (!tool.complete.is_empty() || has_choices(tool)))),
        (Offer::Tasks, server.has_tasks()),
        (Offer::Logging, any(&|tool| tool.uses.iter().any(|feature| feature.value == Feature::Logging))),
    ];
    offers.into_iter().filter(|(_, is_used)| *is_used).map(|(offer, _)| offer).collect()
}

/// Adds the keys that a resource or prompt has in place of `tool`. `input` is its schema.
pub fn listed(mut contract: Contract, server: &Server, part: &Tool, input: Value) -> Contract {
    let (name, title, description) = (part.name.value.clone(), text(&part.title), text(&part.description));
    let mut listing =
        PartListing { name: name.clone(), title, description, icons: part.icons.clone(), ..Default::default() };
    if let Part::Resource { uri, mime_type, subscribe, cache } = &part.part {
        *(if uri.contains('{') { &mut listing.uri_template } else { &mut listing.uri }) = Some(uri.value.clone());
        contract.resource = Some(PartListing { mime_type: Some(mime_type.clone()), ..listing });
        (contract.subscribe, contract.cache_ms) = (*subscribe, cache.map(|kept| kept.as_millis() as u64));
    } else {
        let argument = |field: &Field| {
            let schema = &input["properties"][field.name.as_str()];
            let [title, description] = ["title", "description"].map(|key| schema[key].as_str().map(str::to_owned));
            PromptArgument { name: field.name.value.clone(), title, description, required: field.is_required() }
        };
        contract.prompt =
            Some(PartListing { arguments: part.input.fields().iter().map(argument).collect(), ..listing });
    }
    let output_schema = part.is_structured().then(|| schema::of(server, &part.result, Use::Output).into());
    let signature = Listing { name, input_schema: input.into(), output_schema, ..Listing::default() };
    Contract { complete: texts(&part.complete), text: text(&part.text), signature, ..contract }
}

/// A form, under its key in `asks`.
pub fn form(server: &Server, name: &Name) -> (String, Form) {
    let form = &server.forms[name.as_str()];
    let mut schema = schema::of(server, &Type::object(form.fields.clone(), name.span), Use::Input);
    // The protocol's forms have no such keyword. The runtime drops what was not asked for.
    schema.as_object_mut().and_then(|keywords| keywords.shift_remove("additionalProperties"));
    (names::singular(name), Form { message: form.message.value.clone(), schema })
}
