//! Limits of real clients that generation cannot rule out. One bad tool often makes a client drop all.

use serde_json::Value;

use super::{Findings, Rule, WARNING, sites::Sites};
use crate::{
    compile::model::{FORMATS, Kind},
    emit,
};

pub const RULES: &[Rule] = &[
    Rule {
        id: "long-description",
        limit: Some(1024),
        reason: "Some clients cut a description at 1,024 characters, and some at 2,048. \
            What the generator appends, such as the confirm step, counts and would go first.",
        remedy: "shorten it; move what concerns one argument to that argument",
        bad: "server: {name: shop, lints: {long-description: {limit: 30}}}\ntools:\n  \
            get_order: {effect: read, description: This is the tool that is used for reading an order.}",
        good: "server: {name: shop, lints: {long-description: {limit: 30}}}\ntools:\n  \
            get_order: {effect: read, description: Reads an order and its total.}",
        check: long_description,
        ..WARNING
    },
    Rule {
        id: "long-name",
        limit: Some(59),
        reason: "Clients join the server's name to the tool's, and refuse the result from about 60 characters.",
        remedy: "shorten the name of the tool or the server",
        bad: "tools:\n  list_all_orders_of_one_customer_that_are_unpaid_and_overdue: {effect: read}",
        good: "tools:\n  list_overdue_orders: {effect: read}",
        check: long_name,
        ..WARNING
    },
    Rule {
        id: "awkward-argument-name",
        reason: "Some clients take only arguments whose names are ASCII identifiers of at most 64 characters.",
        remedy: "use letters, digits and `_`",
        bad: "tools:\n  list_orders:\n    effect: read\n    input: {\"filter[state]\": string}",
        good: "tools:\n  list_orders:\n    effect: read\n    input: {state: string}",
        check: argument_names,
        ..WARNING
    },
    Rule {
        id: "large-server",
        limit: Some(128),
        reason: "Some clients stop at 128 tools, and a connection sees every toolset unless it is limited.",
        remedy: "split the server, or limit each connection to toolsets and allow this",
        bad: "server: {name: shop, lints: {large-server: {limit: 1}}}\ntools:\n  list_orders: {effect: read}\n  \
            list_invoices: {effect: read, toolset: billing}",
        good: "server: {name: shop, lints: {large-server: {limit: 1}}}\ntools:\n  list_orders: {effect: read}",
        check: large_server,
        ..WARNING
    },
    Rule {
        id: "unportable-schema",
        reason: "A raw `schema` is advertised as written, and `json` alone has no `type`. Some clients refuse an argument \
            with no `type` or with several, an array without `items`, `true` as a schema, `nullable`, `prefixItems`, \
            `$schema`, and formats such as `uint32`.",
        remedy: "use the spec's own types",
        bad: "tools:\n  list_orders:\n    effect: read\n    input: {state: {schema: {type: [string, \"null\"]}}}",
        good: "tools:\n  list_orders:\n    effect: read\n    input: {state: {type: string, nullable: true}}",
        check: unportable_schema,
        ..WARNING
    },
    Rule {
        id: "numeric-enum",
        reason: "Gemini's API takes only strings in an `enum`, and refuses the whole list of tools for a number there.",
        remedy: "name the choices, or use `minimum` and `maximum`",
        bad: "tools:\n  list_orders:\n    effect: read\n    input: {priority: {type: integer, enum: [1, 2, 3]}}",
        good: "tools:\n  list_orders:\n    effect: read\n    input: {priority: {enum: [low, normal, high]}}",
        check: numeric_enum,
        ..WARNING
    },
    Rule {
        id: "deprecated-feature",
        reason: "The protocol has deprecated sampling, roots and logging, and many clients never had them.",
        remedy: "return the prompt and take the answer in another tool; take a `path`; report progress",
        bad: "tools:\n  summarise_order: {effect: read, uses: [sampling]}",
        good: "tools:\n  summarise_order: {effect: read, output: {prompt: string}}",
        check: deprecated_feature,
        ..WARNING
    },
    Rule {
        id: "unstated-bound",
        level: None,
        reason: "Some clients strip bounds and defaults before their model sees them. \
            The server's error states the bound, so this costs a call and no more.",
        remedy: "state it in the description too",
        bad: "server: {name: shop, lints: {unstated-bound: warn}}\ntools:\n  list_orders:\n    effect: read\n    \
            input: {days: {type: integer, maximum: 90, description: How far back.}}",
        good: "server: {name: shop, lints: {unstated-bound: warn}}\ntools:\n  list_orders:\n    effect: read\n    \
            input: {days: {type: integer, maximum: 90, description: How far back; at most 90.}}",
        check: unstated_bound,
        ..WARNING
    },
];

const MAX_ARGUMENT_NAME: usize = 64;

fn long_description(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for tool in sites.tools() {
        let length = emit::description(tool).unwrap_or_default().chars().count();
        if let Some(description) = tool.description.as_ref().filter(|_| length > findings.limit) {
            let message =
                format!("`{}` is described in {length} characters, past the limit of {}", tool.name, findings.limit);
            findings.add(&[&tool.allow], description.span, message);
        }
    }
}

fn long_name(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for tool in sites.tools() {
        let length = sites.server.name.len() + tool.name.len();
        if length > findings.limit {
            let message =
                format!("with the server's, this name has {length} characters, past the limit of {}", findings.limit);
            findings.add(&[&tool.allow], tool.name.span, message);
        }
    }
}

fn argument_names(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (_, site) in sites.arguments().filter(|(_, site)| site.depth == 0) {
        let name = site.name();
        let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
        if !is_plain || name.starts_with(char::is_numeric) || name.len() > MAX_ARGUMENT_NAME {
            findings.add(&site.scope, name.span, format!("some clients refuse an argument named `{name}`"));
        }
    }
}

fn large_server(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let tools =
        sites.tools().filter(|tool| sites.server.lists(tool)).count() + emit::built_in_tools(sites.server).count();
    if tools > findings.limit {
        let message = format!("the server has {tools} tools, past the limit of {}", findings.limit);
        findings.add(&[], sites.server.name.span, message);
    }
}

fn unportable_schema(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (_, site) in sites.arguments() {
        // The values of an open object are `additionalProperties`, where any schema passes.
        let types = site.types(sites.server).into_iter().take_while(|ty| !matches!(ty.kind, Kind::Object { .. }));
        for ty in types.filter(|ty| matches!(ty.kind, Kind::Json)) {
            if let Some(fault) = unportable(&ty.keywords.clone().into()) {
                findings.add(&site.scope, ty.span, format!("the schema of `{}` has {fault}", site.name()));
            }
        }
    }
}

fn unportable(schema: &Value) -> Option<String> {
    const UNIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
    let has = |keyword: &&str| schema.get(keyword).is_some();
    if let Some(keyword) = ["$schema", "$id", "nullable", "prefixItems"].into_iter().find(has) {
        return Some(format!("`{keyword}`"));
    }
    let fault = match &schema["type"] {
        _ if schema.is_boolean() => Some("a boolean for a schema"),
        Value::Null if !UNIONS.iter().any(has) => Some("no `type`"),
        Value::Array(_) => Some("a list of types"),
        kind if kind == "array" && !has(&"items") => Some("an array without `items`"),
        _ => None,
    };
    let format = schema["format"].as_str().filter(|format| !FORMATS.contains(format));
    let branches = UNIONS.iter().filter(|_| !has(&"type")).filter_map(|keyword| schema[keyword].as_array()).flatten();
    let properties = schema["properties"].as_object().into_iter().flat_map(|properties| properties.values());
    let mut inner = branches.chain(properties).chain(schema.get("items"));
    fault
        .map(str::to_owned)
        .or(format.map(|format| format!("the format `{format}`")))
        .or_else(|| inner.find_map(unportable))
}

fn numeric_enum(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    fn lists_numbers(schema: &Value) -> bool {
        match schema {
            Value::Array(schemas) => schemas.iter().any(lists_numbers),
            Value::Object(keywords) => {
                schema["enum"].as_array().is_some_and(|values| values.iter().any(Value::is_number))
                    || keywords.iter().any(|(keyword, inner)| keyword != "not" && lists_numbers(inner))
            }
            _ => false,
        }
    }
    for (_, site) in sites.arguments() {
        if let Some(ty) = site.types(sites.server).into_iter().find(|ty| lists_numbers(&ty.keywords.clone().into())) {
            findings.add(&site.scope, ty.span, format!("the choices of `{}` are numbers", site.name()));
        }
    }
}

fn deprecated_feature(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (tool, feature) in sites.tools().flat_map(|tool| tool.uses.iter().map(move |feature| (tool, feature))) {
        findings.add(&[&tool.allow], feature.span, format!("`{}` uses {feature}, which is deprecated", tool.name));
    }
}

fn unstated_bound(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    const BOUNDS: [&str; 6] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "maxLength", "maxItems"];
    for (_, site) in sites.arguments() {
        let bounds = BOUNDS
            .into_iter()
            .filter_map(|bound| Some((bound, site.field.ty.keywords.get(bound).or(site.ty.keywords.get(bound))?)));
        let mut facts = bounds.chain(site.field.default.as_deref().map(|default| ("default", default)));
        let description = site.description().map_or("", |text| text);
        if let Some((keyword, _)) = facts.find(|(_, value)| !description.contains(value.to_string().trim_matches('"')))
        {
            let message = format!("the description of `{}` leaves out its `{keyword}`", site.name());
            findings.add(&site.scope, site.name().span, message);
        }
    }
}
