//! Where a tool's requests go, what signs them, and which part of a response each field shows. No client sees any of
//! that, and all of it decides what a call does.

use std::collections::BTreeMap;

use mcp_contract::{JsonObject, template};
use serde_json::{Value, json};

use super::{
    change::Changes,
    unknown::{keys, report},
};
use crate::{
    compile::model::{Kind, Server, Tool, Type},
    rules::changes::Rule,
};

/// These keys of a binding follow from its call, or from the tool's arguments and result, which are compared as such.
const DERIVED: [&str; 6] = ["others", "input", "output", "method", "path", "tool"];

pub fn compare_tools<'a>(contracts: [&Value; 2], sides: [(&Server, &'a Tool); 2], changes: &mut Changes<'_>) {
    let called =
        |tool: &'a Tool| tool.http.as_ref().map(|http| &http.call).or(tool.forward.as_ref().map(|it| &it.tool));
    let calls = sides.map(|(_, tool)| json!(called(tool).map(|name| name.as_str())));
    changes.within(None, called(sides[1].1).map_or(sides[1].1.name.span, |name| name.span), |changes| {
        report("the request that serves it", calls.each_ref(), Rule::BindingChanged, changes);
        let both = ["http", "forward"].map(|kind| contracts.map(|contract| &contract[kind]));
        for bindings in both.into_iter().filter(|bindings| bindings.iter().all(|binding| binding.is_object())) {
            for key in keys(bindings).filter(|key| !DERIVED.contains(key)) {
                let topic = format!("the `{key}` of its binding");
                report(&topic, bindings.map(|it| &it[key]), Rule::BindingChanged, changes);
            }
        }
    });
    let [before, after] = sides.map(|(server, tool)| sources(server, tool));
    for (path, (is, span)) in after {
        let Some((was, _)) = before.get(&path) else { continue };
        changes.within(None, span, |changes| {
            report(&format!("the source of the result field `{path}`"), [was, &is], Rule::BindingChanged, changes)
        });
    }
}

/// `manifests` are as JSON. The first is null for a new server.
pub fn compare_servers(manifests: [&Value; 2], changes: &mut Changes<'_>) {
    for name in keys(manifests.map(|manifest| &manifest["upstreams"])) {
        let upstreams = manifests.map(|manifest| with_defaults(&manifest["upstreams"][name], manifest));
        report(&format!("the upstream `{name}`"), upstreams.each_ref(), Rule::UpstreamChanged, changes);
    }
    for name in keys(manifests.map(|manifest| &manifest["records"])) {
        let records = manifests.map(|manifest| &manifest["records"][name]);
        // A bare entity is nothing but the fields of a result.
        if records.iter().all(|record| record.get("keys").is_none()) {
            continue;
        }
        // The parts of an id are among its `id` for the sake of their `from`.
        for key in
            ["load", "revision", "id"].into_iter().filter(|key| *key != "id" || records.iter().all(|it| it.is_object()))
        {
            report(&format!("the `{key}` of `{name}`"), records.map(|it| &it[key]), Rule::BindingChanged, changes);
        }
    }
}

/// A host can also change by the default of a variable.
fn with_defaults(upstream: &Value, manifest: &Value) -> Value {
    let templates =
        crate::compile::model::texts(upstream, ()).into_iter().flat_map(|(text, ())| template::placeholders(text));
    let defaults: JsonObject =
        templates.filter_map(|name| Some((name.to_owned(), manifest["env"][name].get("default")?.clone()))).collect();
    let mut upstream = upstream.clone();
    if !defaults.is_empty() {
        upstream["defaults"] = defaults.into();
    }
    upstream
}

/// The `from` of each field in a bound tool's result, or null, by the field's path.
fn sources(server: &Server, tool: &Tool) -> BTreeMap<String, (Value, crate::compile::source::Span)> {
    let (mut sources, mut pending) = (BTreeMap::new(), Vec::<(String, &Type, Vec<&str>)>::new());
    pending.extend(tool.is_bound().then(|| (String::new(), tool.output.as_ref().unwrap_or(&tool.result), Vec::new())));
    while let Some((path, ty, mut within)) = pending.pop() {
        let from = &mut sources.entry(path.clone()).or_insert((Value::Null, ty.span)).0;
        if let Some(place) = &ty.from {
            *from = format!("{} {place}", from.as_str().unwrap_or_default()).trim_start().into();
        }
        // It looks the same as `untrusted_text` to a client, and shows every field of an object.
        if let Kind::Untrusted { is_json: true, .. } = ty.kind {
            *from = format!("{} as JSON", from.as_str().unwrap_or_default()).trim_start().into();
        }
        let fields = match &ty.kind {
            Kind::Named(name) | Kind::Entity(name) if within.contains(&name.as_str()) => continue,
            Kind::Entity(name) => server.entities[name].fields.as_deref().unwrap_or_default(),
            _ => ty.fields(),
        };
        within.extend(ty.kind.reference());
        let named = ty.kind.reference().and_then(|name| server.types.get(name)).map(|named| &named.ty);
        let unnamed = ty.children().into_iter().skip(ty.fields().len()).chain(named).map(|ty| (path.clone(), ty));
        let fields =
            fields.iter().map(|field| (format!("{path}.{}", field.name).trim_start_matches('.').to_owned(), &field.ty));
        pending.extend(fields.chain(unnamed).map(|(path, ty)| (path, ty, within.clone())));
    }
    sources
}
