//! Arguments that hand a model a choice which is not its to make.

use super::{
    DENIED, Findings, Rule, WARNING,
    sites::{FieldSite, Sites},
};
use crate::compile::model::{Effect, Kind, Subject};

pub const RULES: &[Rule] = &[
    Rule {
        id: "tenant-argument",
        reason: "The tenant comes from the credential. A model that can name one can name the wrong one.",
        remedy: "remove it, and take the tenant from the handler's actor",
        bad: "tools:\n  list_orders:\n    effect: read\n    input: {tenant_id: string}",
        good: "tools:\n  list_orders:\n    effect: read",
        check: tenant,
        ..DENIED
    },
    Rule {
        id: "tenant-like-argument",
        reason: "An account or a company is often the product's tenant under another name. \
            If it is a record within the tenant, a handle gets it checked.",
        remedy: "remove it if it names the tenant; otherwise declare an entity, and take `{handle: Entity}`",
        bad: "tools:\n  list_orders:\n    effect: read\n    input: {account_id: string}",
        good: "entities: {Account: {}}\ntools:\n  list_orders:\n    effect: read\n    input: {account: {handle: Account}}",
        check: tenant_like,
        ..WARNING
    },
    Rule {
        id: "notify-switch",
        reason: "A switch makes one tool silent on some calls and a notification on others, and its effect can be only one.",
        remedy: "remove it, and send the message from a `notify` tool of its own",
        bad: "tools:\n  update_order:\n    effect: silent_write\n    input: {notify_customer: boolean}",
        good: "tools:\n  update_order: {effect: silent_write}\n  send_order_update: {effect: notify}",
        check: notify_switch,
        ..WARNING
    },
];

/// The noun of a name such as `org`, `orgId` or `target_org_slug`, and whether anything follows it.
fn named<'a>(site: &'a FieldSite<'_>) -> Option<(&'a str, bool)> {
    let is_id = |word: &String| ["id", "ids", "uuid", "slug"].contains(&word.as_str());
    match &site.words[..] {
        _ if matches!(site.ty.kind, Kind::Boolean) => None,
        [.., noun, id] if is_id(id) => Some((noun, true)),
        [noun, name] if name == "name" && noun == "tenant" => Some((noun, true)),
        [noun] => Some((noun, false)),
        _ => None,
    }
}

fn is_tenant(sites: &Sites<'_>, site: &FieldSite<'_>) -> bool {
    match named(site) {
        _ if is_loaded(sites, site) => false,
        Some(("tenant", _)) => true,
        Some(("workspace" | "org" | "organization" | "organisation", is_id)) => is_id,
        _ => false,
    }
}

/// Whether the runtime looks it up in the caller's tenant.
fn is_loaded(sites: &Sites<'_>, site: &FieldSite<'_>) -> bool {
    matches!(&site.ty.kind, Kind::Handle(entity) if sites.server.entities[entity].fields.is_some())
}

fn tenant(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (_, site) in sites.arguments().filter(|(_, site)| is_tenant(sites, site)) {
        findings.add(&site.scope, site.name().span, format!("`{}` lets a model pick the tenant", site.name()));
    }
}

fn tenant_like(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    // Without permissions there is one user, whose own organisations these may well be.
    let has_tenants = !sites.server.permissions.is_empty();
    for (_, site) in sites.arguments().filter(|(_, site)| !matches!(site.ty.kind, Kind::Handle(_))) {
        let is_suspect = match named(site) {
            Some(("account" | "company", true)) => true,
            Some(("account" | "workspace" | "org" | "organization" | "organisation", false)) => has_tenants,
            _ => false,
        };
        if is_suspect {
            findings.add(&site.scope, site.name().span, format!("`{}` may name the tenant", site.name()));
        }
    }
}

fn notify_switch(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    const MESSAGES: &[&str] =
        &["email", "emails", "mail", "sms", "notification", "notifications", "invite", "customer"];
    for (tool, site) in sites.arguments().filter(|(_, site)| matches!(site.ty.kind, Kind::Boolean)) {
        let updates =
            tool.effect == Effect::SilentWrite || matches!(tool.subject, Subject::Target { version: Some(_), .. });
        let is_switch = match site.words[0].as_str() {
            "notify" | "silent" | "silently" => true,
            "send" | "skip" | "suppress" | "email" => site.words.len() > 1 && site.ends_with(MESSAGES),
            _ => site.ends_with(&["notify"]),
        };
        if updates && is_switch {
            findings.add(&site.scope, site.name().span, format!("`{}` decides whether anyone is told", site.name()));
        }
    }
}
