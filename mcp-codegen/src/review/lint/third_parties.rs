//! Text that someone outside wrote, and where a model that obeys it could carry data.

use std::collections::HashSet;

use mcp_contract::routine::{Conditions, Routine};
use serde_json::Value;

use super::{
    DENIED, Findings, Rule, WARNING,
    sites::{Holder, Sites},
};
use crate::compile::{
    addresses,
    model::{Approval, Effect, Kind},
};

pub const RULES: &[Rule] = &[
    Rule {
        id: "plain-third-party-text",
        reason: "Text that a customer or a stranger wrote can hold orders for the model. \
            As `untrusted_text` it is cut, stripped and marked.",
        remedy: "make it `untrusted_text`",
        bad: "entities:\n  Ticket: {fields: {comment: string}}",
        good: "entities:\n  Ticket: {fields: {comment: untrusted_text}}",
        check: plain_text,
        ..WARNING
    },
    Rule {
        id: "unconfirmed-external",
        reason: "A model that has read planted text can be told to carry data out. \
            On a server that returns such text, a person should see what leaves.",
        remedy: "give it `approval: human`; or give a read handles or enums in place of free text",
        bad: "tools:\n  get_ticket: {effect: read, output: {comment: untrusted_text}}\n  \
            sync_crm: {effect: silent_write, external: true}",
        good: "tools:\n  get_ticket: {effect: read, output: {comment: untrusted_text}}\n  \
            sync_crm: {effect: silent_write, external: true, approval: human}",
        check: unconfirmed_external,
        ..WARNING
    },
    Rule {
        id: "open-address",
        reason: "A read runs unseen. If a model chooses its URL or host, planted text can have it put private data into \
            an address on a stranger's site.",
        remedy: "bound it with `sites` or an `enum`, or give the tool `approval: human`; if nothing is fetched, `allow` this",
        bad: "tools:\n  get_page: {effect: read, input: {url: string}}",
        good: "tools:\n  get_page: {effect: read, input: {url: {type: string, sites: [docs.example.com]}}}",
        check: open_address,
        ..DENIED
    },
    Rule {
        id: "self-confirmed",
        reason: "Under `approval: confirm` a model can confirm its own preview. So can a model that obeys planted text.",
        remedy: "use `approval: human`, and say with `routine` which calls need no person",
        bad: "tools:\n  get_ticket: {effect: read, output: {comment: untrusted_text}}\n  \
            send_reply: {effect: notify, approval: confirm}",
        good: "tools:\n  get_ticket: {effect: read, output: {comment: untrusted_text}}\n  send_reply: {effect: notify}",
        check: self_confirmed,
        ..WARNING
    },
];

fn plain_text(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    const THEIRS: &[&str] = &[
        "body",
        "comment",
        "comments",
        "review",
        "reviews",
        "bio",
        "snippet",
        "excerpt",
        "transcript",
        "html",
        "feedback",
        "customer message",
        "customer note",
        "user message",
        "last message",
        "comment text",
        "message text",
        "review text",
        "page content",
        "email subject",
    ];
    for site in &sites.fields {
        // In a result, a bare `message` is as often the server's own.
        let is_theirs = match site.holder {
            Holder::Entity(_) => site.ends_with(THEIRS) || site.words == ["message"],
            Holder::Output(_) => site.ends_with(THEIRS),
            _ => false,
        };
        let is_texts = matches!(&site.ty.kind, Kind::Array(item) if matches!(item.kind, Kind::String));
        if (site.is_free_text() || is_texts) && is_theirs {
            let message = format!("`{}` looks like someone else's text, and is returned plain", site.name());
            findings.add(&site.scope, site.name().span, message);
        }
    }
}

fn unconfirmed_external(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let Some(source) = sites.parts().find(|tool| sites.server.holds(&tool.result).untrusted) else { return };
    let is_text = |kind: &Kind| matches!(kind, Kind::String | Kind::Json);
    let with_text = sites.arguments().filter(|(_, site)| site.types(sites.server).iter().any(|ty| is_text(&ty.kind)));
    let takes_text: HashSet<_> = with_text.map(|(tool, _)| tool.name.as_str()).collect();
    for tool in sites.tools().filter(|tool| tool.external && tool.approval.is_none()) {
        if tool.effect != Effect::Read || takes_text.contains(tool.name.as_str()) {
            let message =
                format!("`{}` reaches outside in one step, and `{}` returns untrusted text", tool.name, source.name);
            findings.add(&[&tool.allow], tool.name.span, message);
        }
    }
}

fn open_address(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (tool, site) in sites.arguments().filter(|(tool, _)| !tool.writes()) {
        // A routine call is not seen either, unless each alternative of its rule lists where the argument may lead.
        let is_tested = |conditions: &Conditions| {
            conditions.iter().any(|(at, condition)| lists(site.name(), at.rsplit('/').next().unwrap_or(at), condition))
        };
        let is_bounded = |rule: &Routine| !rule.when.is_empty() && rule.when.iter().all(is_tested);
        if tool.approval.is_some() && tool.routine.as_deref().is_none_or(is_bounded) {
            continue;
        }
        let (types, description) = (site.types(sites.server), site.description().map_or("", |text| text));
        let mut texts = types.iter().filter(|ty| matches!(ty.kind, Kind::String | Kind::Json));
        if texts.any(|ty| addresses::is_open(site.name(), description, &ty.keywords)) {
            let message = format!("`{}` lets `{}` reach any site, and nobody sees the call", site.name(), tool.name);
            findings.add(&site.scope, site.name().span, message);
        }
    }
}

/// Whether a condition on `field` lists the values or the sites of `name`, which is that field or one within it.
fn lists(name: &str, field: &str, condition: &Value) -> bool {
    let holds = |inner| lists(name, field, inner);
    (field == name && ["sites", "enum", "const"].iter().any(|key| condition.get(key).is_some()))
        || condition.get("items").is_some_and(holds)
        || condition["anyOf"].as_array().is_some_and(|branches| branches.iter().all(holds))
        || condition["properties"].as_object().into_iter().flatten().any(|(field, inner)| lists(name, field, inner))
}

fn self_confirmed(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let Some(source) = sites.parts().find(|tool| sites.server.holds(&tool.result).untrusted) else { return };
    for tool in sites.tools().filter(|tool| tool.approval == Some(Approval::Confirm)) {
        let message = format!("a model can confirm `{}`, and `{}` returns untrusted text", tool.name, source.name);
        findings.add(&[&tool.allow], tool.name.span, message);
    }
}
