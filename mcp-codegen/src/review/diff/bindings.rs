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
    compile::model::{Kind, Server, Severity, Tool, Type},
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
        for kind in ["http", "forward"] {
            let [Some(old), Some(new)] = contracts.map(|contract| contract[kind].as_object()) else { continue };
            let bindings = [spelt_out(old, sides[1].1), spelt_out(new, sides[0].1)];
            for key in keys(bindings.each_ref()).filter(|key| !DERIVED.contains(key)) {
                for (path, values) in differing(key, bindings.each_ref().map(|it| &it[key])) {
                    report_key(&path, "its binding", values, Rule::BindingChanged, changes);
                }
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

/// With each argument written where it is sent. One that goes under its own name, and that the `other` version of the tool
/// lacks, is left out: it has a finding of its own.
fn spelt_out(binding: &JsonObject, other: &Tool) -> Value {
    let mut binding = json!(binding);
    let place = match (binding.get("tool"), binding.get("body_type")) {
        (Some(_), _) => "arguments",
        (_, Some(_)) => "body",
        _ => "query",
    };
    let others = binding["others"].take();
    if binding[place].is_object() || binding[place].is_null() {
        let mut sent = binding[place].as_object().cloned().unwrap_or_default();
        let others = others.as_array().into_iter().flatten().filter_map(Value::as_str);
        sent.extend(others.map(|name| (name.to_owned(), format!("{{{name}}}").into())));
        sent.retain(|name, value| *value != format!("{{{name}}}") || other.argument(name).is_some());
        binding[place] = sent.into();
    }
    let elsewhere = json!([binding["path"], binding["headers"]]).to_string();
    if let Some(Value::Object(styles)) = binding.get_mut("styles") {
        // That is how a query and a form are written anyway.
        let usual = json!({"style": "form", "explode": true});
        let is_usual =
            |style: &Value| keys([style, &usual]).all(|key| style[key].is_null() || style[key] == usual[key]);
        styles.retain(|name, style| !is_usual(style) || elsewhere.contains(&format!("{{{name}}}")));
    }
    with_plain_headers(binding)
}

/// The innermost values that differ, each with its path from `path`.
fn differing<'a>(path: &str, values: [&'a Value; 2]) -> Vec<(String, [&'a Value; 2])> {
    match values.iter().all(|it| it.is_object() || it.is_null()) {
        _ if values[0] == values[1] => Vec::new(),
        true => keys(values).flat_map(|key| differing(&format!("{path}.{key}"), values.map(|it| &it[key]))).collect(),
        false => vec![(path.to_owned(), values)],
    }
}

fn compare_upstreams(name: &str, upstreams: [&Value; 2], changes: &mut Changes<'_>) {
    match upstreams {
        [Value::Null, _] => report(&format!("the upstream `{name}`"), upstreams, Rule::UpstreamChanged, changes),
        [_, Value::Null] => {
            _ = changes.add(Severity::Safe, Rule::UpstreamChanged, format!("the upstream `{name}` is removed"))
        }
        _ => {
            for (path, values) in keys(upstreams).flat_map(|key| differing(key, upstreams.map(|it| &it[key]))) {
                report_key(&path, &format!("the upstream `{name}`"), values, Rule::UpstreamChanged, changes);
            }
        }
    }
}

fn report_key(path: &str, owner: &str, values: [&Value; 2], rule: Rule, changes: &mut Changes<'_>) {
    let first = changes.all.len();
    report(&format!("the `{path}` of {owner}"), values, rule, changes);
    changes.all[first].is_risky = !is_harmless(path, values);
}

/// A header's name is the same in any case.
fn with_plain_headers(mut holder: Value) -> Value {
    if let Some(Value::Object(headers)) = holder.get_mut("headers") {
        *headers = std::mem::take(headers).into_iter().map(|(name, value)| (name.to_lowercase(), value)).collect();
    }
    holder
}

fn is_harmless(key: &str, [old, new]: [&Value; 2]) -> bool {
    let listed = |people: &Value| people.as_array().cloned().unwrap_or_default();
    match key {
        "connections" | "max_response_bytes" => true,
        "shared_data" | "shared_session" | "may_ask" | "atomic" => *new != true,
        "approvers" => listed(old).contains(&"*".into()) || listed(new).iter().all(|it| listed(old).contains(it)),
        _ => false,
    }
}

/// `manifests` are as JSON. The first is null for a new server.
pub fn compare_servers(manifests: [&Value; 2], changes: &mut Changes<'_>) {
    for name in keys(manifests.map(|manifest| &manifest["upstreams"])) {
        let upstreams = manifests.map(|manifest| with_defaults(&manifest["upstreams"][name], manifest));
        compare_upstreams(name, upstreams.each_ref(), changes);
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
    let mut upstream = with_plain_headers(upstream.clone());
    if !defaults.is_empty() {
        upstream["defaults"] = defaults.into();
    }
    upstream
}

/// The `from` of each field in a bound tool's result, or null, by the field's path.
fn sources(server: &Server, tool: &Tool) -> BTreeMap<String, (Value, crate::compile::source::Span)> {
    let (mut sources, mut pending) = (BTreeMap::new(), Vec::<(String, &Type, bool, Vec<&str>)>::new());
    pending.extend(
        tool.is_bound().then(|| (String::new(), tool.output.as_ref().unwrap_or(&tool.result), false, Vec::new())),
    );
    while let Some((path, ty, is_field, mut within)) = pending.pop() {
        let from = &mut sources.entry(path.clone()).or_insert((Value::Null, ty.span)).0;
        // A field is taken from its own name anyway.
        if let Some(place) = ty.from.as_ref().filter(|place| !is_field || path.rsplit('.').next() != Some(place)) {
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
        let unnamed =
            ty.children().into_iter().skip(ty.fields().len()).chain(named).map(|ty| (path.clone(), ty, false));
        let fields = fields
            .iter()
            .map(|field| (format!("{path}.{}", field.name).trim_start_matches('.').to_owned(), &field.ty, true));
        pending.extend(fields.chain(unnamed).map(|(path, ty, is_field)| (path, ty, is_field, within.clone())));
    }
    sources
}
