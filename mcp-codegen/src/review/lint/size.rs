//! What fills a model's context.

use std::collections::BTreeMap;

use mcp_contract::search;

use super::{
    DENIED, Findings, Rule, WARNING,
    sites::{Holder, Sites},
    words,
};
use crate::{
    compile::{
        model::{Effect, Kind, Tool, measure},
        source::At,
    },
    emit::{self, tokens::Cost},
};

pub const RULES: &[Rule] = &[
    Rule {
        id: "unbounded-list",
        reason: "A list with no bound grows with the data, until one result fills the context or one call touches everything.",
        remedy: "page it with `lists`, take a `limit`, or give it `maxItems`",
        bad: "tools:\n  list_tags:\n    effect: read\n    output: {tags: {type: array, items: string}}",
        good: "entities: {Tag: {fields: {name: string}}}\ntools:\n  list_tags: {effect: read, lists: Tag}",
        check: unbounded_list,
        ..WARNING
    },
    Rule {
        id: "too-many-tools",
        limit: Some(40),
        reason: "Some clients stop at 40 tools, and a model chooses worse among many. \
            A connection can be limited to one toolset. The built-in tools count.",
        remedy: "move some to another `toolset`, or turn on `search`",
        bad: "server: {name: shop, lints: {too-many-tools: {limit: 1}}}\ntools:\n  list_orders: {effect: read}\n  \
            list_invoices: {effect: read}",
        good: "server: {name: shop, lints: {too-many-tools: {limit: 1}}}\ntools:\n  list_orders: {effect: read}\n  \
            list_invoices: {effect: read, toolset: billing}",
        check: too_many_tools,
        ..WARNING
    },
    Rule {
        id: "oversized-tool",
        limit: Some(10_000),
        reason: "One such tool takes as many tokens as dozens of others, in every conversation and in each of its results. \
            The limit is in tokens, for its whole entry in the list of tools.",
        remedy: "remove the arguments and result fields that a model does not need",
        bad: "server: {name: shop, lints: {oversized-tool: {limit: 20}}}\ntools:\n  list_orders: {effect: read}",
        good: "tools:\n  list_orders: {effect: read}",
        check: oversized_tool,
        ..WARNING
    },
    Rule {
        id: "over-budget",
        reason: "The list of tools is paid for in every conversation. `token_budget` says how much it may cost.",
        remedy: "shorten descriptions and schemas, or raise the budget; the catalogue gives each tool's cost",
        bad: "server: {name: shop, token_budget: 20}\ntools:\n  list_orders: {effect: read}",
        good: "server: {name: shop, token_budget: {total: 2000, tool: 300}}\ntools:\n  list_orders: {effect: read}",
        check: over_budget,
        ..DENIED
    },
];

fn unbounded_list(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    const LIMITS: &[&str] = &["limit", "page", "max", "top", "count", "size", "cursor", "first"];
    let is_limited = |tool: &Tool| {
        let mut names = tool.input.fields().iter().flat_map(|field| words::of_name(&field.name));
        names.any(|word| LIMITS.contains(&word.as_str()))
    };
    // What other reads return is a part of one record, and no larger than that.
    let is_search = |tool: &Tool| {
        words::of_name(&tool.name).iter().any(|word| ["list", "find", "search", "query"].contains(&&**word))
    };
    for site in sites.fields.iter().filter(|site| site.depth == 0 && !site.ty.keywords.contains_key("maxItems")) {
        let Kind::Array(item) = &site.ty.kind else { continue };
        let item = &sites.server.underlying(item).kind;
        let is_unbounded = match site.holder {
            _ if matches!(item, Kind::Enum(_)) => false,
            Holder::Input(_) => matches!(item, Kind::Handle(_)),
            Holder::Output(tool) => {
                tool.effect == Effect::Read && !is_limited(tool) && (is_search(tool) || matches!(item, Kind::Entity(_)))
            }
            _ => false,
        };
        if is_unbounded {
            findings.add(&site.scope, site.name().span, format!("nothing bounds the length of `{}`", site.name()));
        }
    }
}

fn too_many_tools(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let mut toolsets = BTreeMap::<_, usize>::new();
    sites
        .tools()
        .filter(|tool| sites.server.lists(tool))
        .for_each(|tool| *toolsets.entry(tool.toolset()).or_default() += 1);
    let built_in = emit::built_in_tools(sites.server).count();
    for (toolset, tools) in toolsets.into_iter().map(|(toolset, tools)| (toolset, tools + built_in)) {
        if tools > findings.limit {
            let message = format!("the toolset `{toolset}` has {tools} tools, past the limit of {}", findings.limit);
            findings.add(&[], sites.server.name.span, message);
        }
    }
}

fn oversized_tool(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    // Writing every contract would double the time of `lint`, and a tool of few types and words cannot be large.
    let may_be_large = |tool: &&Tool| {
        let types: usize = [&tool.input, &tool.result].map(|ty| measure(ty, &sites.server.graph).0).iter().sum();
        let mut text = tool.description.as_ref().map_or(0, |it| it.len());
        for ty in sites.server.walk([&tool.input, &tool.result], |_| true) {
            text += ty.description.as_ref().map_or(0, |it| it.len())
                + if let Kind::Enum(values) = &ty.kind { 8 * values.len() } else { 0 };
        }
        1000 + 60 * types + text > findings.limit
    };
    let large: Vec<_> = sites.tools().filter(may_be_large).collect();
    for (tool, entry) in
        large.into_iter().map(|tool| (tool, serde_json::json!(emit::contract(sites.server, tool).tool)))
    {
        // A token takes two bytes at the very least, so most tools need no tokenizer.
        let Some(cost) = (entry.to_string().len() > 2 * findings.limit).then(|| Cost::of(&entry)) else { continue };
        if cost.whole > findings.limit {
            let message =
                format!("`{}` costs about {} tokens, {} of them without its result", tool.name, cost.whole, cost.input);
            findings.add(&[&tool.allow], tool.name.span, message);
        }
    }
}

fn over_budget(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let Some(budget) = &sites.server.token_budget else { return };
    let mut hold = |scope: &[_], what: String, tokens: usize, budget: &Option<At<u32>>| {
        if let Some(most) = budget.as_ref().filter(|most| tokens > most.value as usize) {
            findings.add(scope, most.span, format!("{what} costs about {tokens} tokens, past the budget of {most}"));
        }
    };
    let (mut total, mut toolsets) = (0, BTreeMap::<_, usize>::new());
    let of_search = search::NAMES.into_iter().zip(search::contracts()).filter(|_| sites.server.search);
    for (name, contract) in
        emit::contracts(sites.server).into_iter().chain(of_search.map(|(name, it)| (name, serde_json::json!(it))))
    {
        let cost = Cost::of(&contract["tool"]);
        let tokens = if budget.with_output_schema { cost.whole } else { cost.input };
        let listed = if sites.server.tools.get(name).is_none_or(|tool| sites.server.lists(tool)) { tokens } else { 0 };
        total += listed;
        if let Some(tool) = sites.server.tools.get(name) {
            *toolsets.entry(tool.toolset()).or_default() += listed;
            hold(&[&tool.allow], format!("`{name}`"), tokens, &budget.tool);
        }
    }
    toolsets.into_iter().for_each(|(name, tokens)| hold(&[], format!("the toolset `{name}`"), tokens, &budget.toolset));
    hold(&[], "the list of tools".to_owned(), total, &budget.total);
}
