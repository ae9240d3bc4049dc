//! Tools whose guards are weaker than what they do calls for.

use std::collections::{BTreeMap, BTreeSet};

use super::{DENIED, Findings, Rule, WARNING, language::List, sites::Sites, words};
use crate::compile::model::{Effect, Subject, Tool};

pub const RULES: &[Rule] = &[
    Rule {
        id: "unreviewed",
        reason: "`import` guesses each effect from hints, and every guard follows from the effect.",
        remedy: "read what its code does, set `effect` to that, and remove this line",
        bad: "tools:\n  archive_order: {effect: notify, unreviewed: true}",
        good: "tools:\n  archive_order: {effect: silent_write}",
        check: unreviewed,
        ..DENIED
    },
    Rule {
        id: "misleading-verb",
        reason: "People approve a call by its name, and the guards follow from its effect. If they disagree, one is wrong.",
        remedy: "set `effect` to what the code does, and name the tool for that",
        bad: "tools:\n  send_invoice: {effect: silent_write}",
        good: "tools:\n  send_invoice: {effect: notify}",
        check: misleading_verb,
        ..WARNING
    },
    Rule {
        id: "misleading-description",
        reason: "The guards follow from the effect alone. A silent write that deletes, sends or pays runs with no preview, \
            and a read is not even recorded.",
        remedy: "set `effect` to what the code does, and give a payment an `approval`",
        bad: "tools:\n  close_order: {effect: silent_write, description: Closes an order and emails the customer.}",
        good: "tools:\n  close_order: {effect: notify, description: Closes an order and emails the customer.}",
        check: misleading_description,
        ..WARNING
    },
    Rule {
        id: "write-under-read-permission",
        reason: "Whoever was given a permission so that they could look can now change things too.",
        remedy: "give the write a permission of its own",
        bad: "permissions: {orders.read: See orders.}\ntools:\n  get_order: {effect: read, permission: orders.read}\n  \
            close_order: {effect: silent_write, permission: orders.read}",
        good: "permissions: {orders.read: See orders., orders.write: Change orders.}\ntools:\n  \
            get_order: {effect: read, permission: orders.read}\n  close_order: {effect: silent_write, permission: orders.write}",
        check: write_under_read_permission,
        ..WARNING
    },
    Rule {
        id: "unguarded-create",
        reason: "A model that wants a change and finds only a create makes a second record. \
            A key catches that, and the error sends it to the update tool. A create with neither is only a warning, and \
            not even that if no tool updates the record, as with notes that are only ever added.",
        remedy: "write `creates: {entity: ENTITY, key: [ARGUMENT], update: TOOL}`",
        bad: "entities: {Tag: {fields: {name: string}}}\ntools:\n  create_tag:\n    effect: silent_write\n    \
            creates: {entity: Tag, key: [name]}\n    input: {name: string}\n  \
            update_tag: {effect: silent_write, updates: Tag}",
        good: "entities: {Tag: {fields: {name: string}}}\ntools:\n  create_tag:\n    effect: silent_write\n    \
            creates: {entity: Tag, key: [name], update: update_tag}\n    input: {name: string}\n  \
            update_tag: {effect: silent_write, updates: Tag}",
        check: unguarded_create,
        ..DENIED
    },
    Rule {
        id: "method-mismatch",
        reason: "A read runs with no preview and is retried, so a `read` that is not a GET may change things unguarded. \
            A DELETE under a milder effect deletes with no warning.",
        remedy: "set `effect` to what the request does; for a search by POST, `allow` this with that reason",
        bad: "upstreams: {shop: https://example.com}\ntools:\n  get_export: {effect: read, http: POST /exports}",
        good: "upstreams: {shop: https://example.com}\ntools:\n  get_export: {effect: read, http: GET /export}",
        check: method_mismatch,
        ..WARNING
    },
    Rule {
        id: "entity-without-find",
        reason: "`not_found` points to the entity's `find`. Without one, a model guesses handles or creates the record anew.",
        remedy: "name the read that looks one up, as `find: TOOL`",
        bad: "entities:\n  Tag: {fields: {name: string}}",
        good: "entities:\n  Tag: {find: find_tags, fields: {name: string}}\ntools:\n  find_tags: {effect: read, lists: Tag}",
        check: entity_without_find,
        ..WARNING
    },
];

fn unreviewed(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (tool, span) in sites.tools().filter_map(|tool| Some((tool, tool.unreviewed?))) {
        findings.add(&[&tool.allow], span, format!("the effect of `{}` was guessed, and nobody has looked", tool.name));
    }
}

fn method_mismatch(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (tool, http) in sites.tools().filter_map(|tool| Some((tool, tool.http.as_ref()?))) {
        let belies = match tool.effect {
            Effect::Read => !matches!(http.method(), "GET" | "HEAD" | "OPTIONS"),
            Effect::SilentWrite => http.method() == "DELETE",
            _ => false,
        };
        if belies {
            let message = format!("`{}` is a `{}`, but sends a {}", tool.name, tool.effect, http.method());
            findings.add(&[&tool.allow], http.call.span, message);
        }
    }
}

fn misleading_verb(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for tool in sites.tools() {
        let verb = words::of_name(&tool.name).swap_remove(0);
        let is = |verbs: &[&str]| verbs.contains(&verb.as_str());
        let belies = match tool.effect {
            // `email` and `page` also begin nouns.
            Effect::Read => {
                is(words::WRITING) || is(words::DELETING) || (is(words::SENDING) && !is(&["email", "page"]))
            }
            Effect::SilentWrite => is(words::READING) || is(words::SENDING) || is(words::DELETING),
            Effect::Notify | Effect::Wake => is(words::READING),
            _ => is(words::READING) || is(words::SENDING),
        };
        if belies {
            let message = format!("`{}` says `{verb}`, and its effect is `{}`", tool.name, tool.effect);
            findings.add(&[&tool.allow], tool.name.span, message);
        }
    }
}

fn misleading_description(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for tool in sites.tools().filter(|tool| tool.effect <= Effect::SilentWrite) {
        let Some(description) = &tool.description else { continue };
        let deeds: [(List, bool); 4] = [
            (|language| &language.deeds.deletes, true),
            (|language| &language.deeds.sends, true),
            (|language| &language.deeds.pays, tool.approval.is_none()),
            (|language| &language.deeds.changes, !tool.writes()),
        ];
        if let Some(verb) =
            deeds.iter().filter(|(_, belies)| *belies).find_map(|(list, _)| words::deed_in(description, *list))
        {
            let message =
                format!("the description of `{}` says `{verb}`, and its effect is `{}`", tool.name, tool.effect);
            findings.add(&[&tool.allow], description.span, message);
        }
    }
}

fn write_under_read_permission(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let mut holders = BTreeMap::<_, Vec<&Tool>>::new();
    sites.parts().for_each(|tool| holders.entry(&tool.permission).or_default().push(tool));
    for (permission, tools) in holders.iter().filter_map(|(permission, tools)| Some((permission.as_ref()?, tools))) {
        let says = |any: &[&str]| words::of_name(permission).iter().any(|word| any.contains(&word.as_str()));
        let writes: Vec<_> = tools.iter().filter(|tool| tool.writes()).collect();
        let is_for_reads =
            says(&["read", "readonly", "reader", "view", "viewer"]) || writes.len() == 1 && tools.len() > 1;
        if is_for_reads && !says(&["write", "edit", "manage", "admin", "delete"]) {
            for tool in writes {
                let message = format!("`{}` writes under `{permission}`, which is otherwise for reads", tool.name);
                findings.add(&[&tool.allow], tool.name.span, message);
            }
        }
    }
}

fn unguarded_create(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let updated: BTreeSet<_> = sites.tools().filter_map(updated_entity).collect();
    // Only a handler can look for a duplicate.
    for tool in sites.tools().filter(|tool| !tool.is_bound()) {
        let Subject::Create { entity, duplicate, update } = &tool.subject else { continue };
        let scope = [&sites.server.entities[&**entity].allow, &tool.allow];
        let lacks = |missing: &str| format!("`{}` creates with {missing}", tool.name);
        match (duplicate, update) {
            (Some(_), None) => findings.add(&scope, entity.span, lacks("no `update` tool")),
            (None, Some(_)) => findings.add(&scope, entity.span, lacks("no `key`")),
            (None, None) if updated.contains(entity.as_str()) => findings.warn(&scope, entity.span, lacks("no `key`")),
            _ => {}
        }
    }
}

fn updated_entity(tool: &Tool) -> Option<&str> {
    let Subject::Target { entity, version: Some(_), .. } = &tool.subject else { return None };
    (tool.effect != Effect::Delete).then_some(entity)
}

fn entity_without_find(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for entity in sites.server.entities.values().filter(|entity| entity.find.is_none() && !entity.is_bare()) {
        findings.add(&[&entity.allow], entity.name.span, format!("`{}` has no `find`", entity.name));
    }
}
