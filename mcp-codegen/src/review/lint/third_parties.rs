//! Text that someone outside wrote, and where a model that obeys it could carry data.

use std::collections::HashSet;

use super::{
    Findings, Rule, WARNING,
    sites::{Holder, Sites},
};
use crate::compile::model::{Effect, Kind};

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
        remedy: "give a write `approval: confirm`; give a read handles or enums in place of free text",
        bad: "tools:\n  get_ticket: {effect: read, output: {comment: untrusted_text}}\n  \
            sync_crm: {effect: silent_write, external: true}",
        good: "tools:\n  get_ticket: {effect: read, output: {comment: untrusted_text}}\n  \
            sync_crm: {effect: silent_write, external: true, approval: confirm}",
        check: unconfirmed_external,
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
