//! What a person might ask for should lead to the tool that says so.

use mcp_contract::search::Index;

use super::{Findings, Rule, WARNING, sites::Sites};
use crate::emit;

pub const RULES: &[Rule] = &[Rule {
    id: "misrouted-request",
    reason: "Search takes one of a tool's `requests` to another tool, or to none. The request itself is left out of the \
        index for this, so it stands for what a person might say that you have not thought of.",
    remedy: "put the words that people use into the tool's description, or add a request like this one",
    bad: "tools:\n  get_order: {description: Returns one order., effect: read}\n  \
        refund: {description: Pays money back., effect: notify, requests: [Undo my order.]}",
    good: "tools:\n  get_order: {description: Returns one order., effect: read}\n  \
        refund: {description: Pays money back., effect: notify, requests: [I want my money back.]}",
    check: misrouted_request,
    ..WARNING
}];

fn misrouted_request(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let tools: Vec<_> = sites.tools().filter(|tool| tool.is_tool()).collect();
    if tools.iter().all(|tool| tool.requests.is_empty()) {
        return;
    }
    let index = Index::new(&tools.iter().map(|tool| emit::contract(sites.server, tool)).collect::<Vec<_>>());
    for (place, tool) in tools.iter().enumerate() {
        for request in &tool.requests {
            match index.search_unseen(request, place).next() {
                Some(first) if first == place => {}
                Some(first) => findings.add(
                    &[&tool.allow],
                    request.span,
                    format!("search takes this to `{}`, and not to `{}`", tools[first].name, tool.name),
                ),
                None => findings.add(&[&tool.allow], request.span, "search finds no tool for this"),
            }
        }
    }
}
