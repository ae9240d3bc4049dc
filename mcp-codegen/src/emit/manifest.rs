//! `manifest.json`: what holds for the whole server.

use std::collections::{BTreeMap, BTreeSet};

use mcp_contract::{EntityFacts, Manifest, Setting};
use serde_json::{Value, json};

use super::{NOTICE, bindings, parts, present, text};
use crate::compile::model::{
    Entity, Field, Kind, Lint, Name, Server, Tool,
    schema::{self, Use},
};

pub fn manifest(server: &Server) -> Manifest {
    let facts = |entity: &Entity| EntityFacts {
        description: text(&entity.description),
        prefix: entity.prefix.clone(),
        id: id_parts(entity),
        find: text(&entity.find),
    };
    let toolsets: BTreeSet<_> = server.tools.values().map(Tool::toolset).chain(["default"]).collect();
    Manifest {
        generated: NOTICE.to_owned(),
        name: server.name.value.clone(),
        version: server.version.clone(),
        title: text(&server.title),
        description: text(&server.description),
        instructions: text(&server.instructions),
        icons: server.icons.clone(),
        url: text(&server.url),
        registry: server.registry.as_ref().map(|entry| {
            present([("name", json!(*entry.name)), ("crate", json!(entry.package)), ("image", json!(entry.image))])
        }),
        offers: parts::offers(server),
        search: server.search,
        lean: server.lean,
        page_size: server.page_size as usize,
        cache_ms: server.cache.as_millis() as u64,
        ledger: server.needs_ledger(),
        root: server.needs_root(),
        single_tenant: bindings::is_single_tenant(server),
        permissions: server.permissions.iter().map(|(name, about)| (name.clone(), about.value.clone())).collect(),
        roles: server.roles.iter().map(|(name, held)| (name.clone(), held.value.clone())).collect(),
        toolsets: toolsets.into_iter().map(str::to_owned).collect(),
        entities: server.entities.iter().map(|(name, entity)| (name.clone(), facts(entity))).collect(),
        rate_limits: server.rate_limits.clone(),
        ignore_arguments: server.ignore_arguments.clone(),
        env: server.env.iter().map(|field| (field.name.value.clone(), setting(server, field))).collect(),
        upstreams: server.upstreams.iter().map(|(name, it)| (name.clone(), bindings::upstream(it))).collect(),
        records: bindings::records(server),
        shapes: bindings::shapes(server),
        checks: Some(checks(server)).filter(|checks| *checks != json!({})),
    }
}

pub fn id_parts(entity: &Entity) -> Vec<String> {
    entity.id.iter().map(|part| format!("{}: {}", part.name, part.ty.kind.word())).collect()
}

fn setting(server: &Server, field: &Field) -> Setting {
    Setting {
        schema: schema::of(server, &field.ty, Use::Input),
        optional: field.optional,
        secret: matches!(field.ty.kind, Kind::Secret),
        default: field.default.as_deref().cloned(),
    }
}

fn checks(server: &Server) -> Value {
    let lint = |(id, lint): &(Name, Lint)| {
        (id.value.clone(), present([("level", json!(lint.level)), ("limit", json!(lint.limit.as_deref()))]))
    };
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    server.reasons.iter().for_each(|(id, reason)| reasons.entry(id.as_str()).or_default().push(reason));
    reasons.values_mut().for_each(|reasons| reasons.sort());
    let budget = server.token_budget.as_ref().map(|budget| {
        present([
            ("total", json!(budget.total.as_deref())),
            ("toolset", json!(budget.toolset.as_deref())),
            ("tool", json!(budget.tool.as_deref())),
            ("with_output_schema", budget.with_output_schema.into()),
        ])
    });
    let unreviewed = server.tools.values().filter(|tool| tool.unreviewed.is_some());
    present([
        ("lints", json!(server.lints.iter().map(lint).collect::<BTreeMap<_, _>>())),
        ("allow", json!(reasons)),
        ("token_budget", budget.into()),
        ("diff", server.severities.iter().map(|(rule, severity)| (rule.id(), json!(severity.value))).collect()),
        ("unreviewed", unreviewed.map(|tool| tool.name.as_str()).collect()),
    ])
}
