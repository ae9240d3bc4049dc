//! Names and types that invite a wrong call.

use std::collections::BTreeMap;

use super::{
    Findings, Rule, WARNING,
    sites::{Holder, Scope, Sites},
};
use crate::compile::model::{Kind, Name};

pub const RULES: &[Rule] = &[
    Rule {
        id: "inconsistent-name",
        reason: "A model that has seen `order_id` sends `customer_id`. Tools, and arguments, should each keep to one style.",
        remedy: "rename it",
        bad: "tools:\n  get_order: {effect: read}\n  list_orders: {effect: read}\n  findCustomers: {effect: read}",
        good: "tools:\n  get_order: {effect: read}\n  list_orders: {effect: read}\n  find_customers: {effect: read}",
        check: inconsistent_names,
        ..WARNING
    },
    Rule {
        id: "deep-nesting",
        limit: Some(3),
        reason: "Models fill flat arguments more reliably than objects within objects, and some clients cap the depth.",
        remedy: "flatten the arguments, or split the tool",
        bad: "tools:\n  list_orders:\n    effect: read\n    \
            input: {filter: {properties: {buyer: {properties: {address: {properties: {city: string}}}}}}}",
        good: "tools:\n  list_orders:\n    effect: read\n    input: {buyer_city: string}",
        check: deep_nesting,
        ..WARNING
    },
    Rule {
        id: "integer-id",
        reason: "A model can guess a number or confuse two kinds of them, and JavaScript rounds those past 2^53.",
        remedy: "declare an entity, and write `{handle: Entity}`",
        bad: "tools:\n  get_order:\n    effect: read\n    input: {order_id: integer}",
        good: "entities: {Order: {prefix: ord}}\ntools:\n  get_order:\n    effect: read\n    input: {order: {handle: Order}}",
        check: integer_id,
        ..WARNING
    },
    Rule {
        id: "float-money",
        reason: "A float cannot hold 0.10 exactly, and names no currency.",
        remedy: "make it `money`",
        bad: "tools:\n  get_order:\n    effect: read\n    output: {price: number}",
        good: "tools:\n  get_order:\n    effect: read\n    output: {price: money}",
        check: float_money,
        ..WARNING
    },
];

fn inconsistent_names(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    minority_styles(sites.tools().map(|tool| (vec![&tool.allow], &tool.name)), "tools", findings);
    minority_styles(sites.arguments().map(|(_, site)| (site.scope.clone(), site.name())), "arguments", findings);
}

fn minority_styles<'a>(names: impl Iterator<Item = (Scope<'a>, &'a Name)>, what: &str, findings: &mut Findings<'_>) {
    let mut by_style = BTreeMap::<_, Vec<_>>::new();
    for (scope, name) in names {
        let style = match name.trim_start_matches('_') {
            name if name.contains('-') => "kebab-case",
            name if name.contains(char::is_uppercase) && name.contains(char::is_lowercase) => "camelCase",
            name if name.contains('_') => "snake_case",
            _ => continue,
        };
        by_style.entry(style).or_default().push((scope, name));
    }
    let Some((usual, _)) = by_style.iter().max_by_key(|(_, names)| names.len()) else { return };
    for (scope, name) in by_style.iter().filter(|(style, _)| *style != usual).flat_map(|(_, names)| names) {
        findings.add(scope, name.span, format!("`{name}` is not in {usual}, as most {what} here are"));
    }
}

fn deep_nesting(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let limit = findings.limit;
    // The first field past the limit speaks for those beside and within it.
    for ((_, parent), (_, site)) in sites.arguments().zip(sites.arguments().skip(1)) {
        if site.depth == limit && parent.depth < limit {
            let message = format!("`{}` nests fields {} deep", parent.name(), limit + 1);
            findings.add(&parent.scope, parent.name().span, message);
        }
    }
}

fn integer_id(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for site in sites.fields.iter().filter(|site| matches!(site.holder, Holder::Input(_) | Holder::Entity(_))) {
        let is_number = site.types(sites.server).iter().any(|ty| matches!(ty.kind, Kind::Integer | Kind::Number));
        if is_number && site.ends_with(&["id", "ids"]) {
            findings.add(&site.scope, site.name().span, format!("`{}` is an id, and a number", site.name()));
        }
    }
}

fn float_money(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    const MONEY: &[&str] =
        &["price", "amount", "cost", "fee", "balance", "subtotal", "salary", "revenue", "usd", "eur"];
    for site in sites.fields.iter().filter(|site| matches!(site.ty.kind, Kind::Number) && site.ends_with(MONEY)) {
        findings.add(&site.scope, site.name().span, format!("`{}` looks like money, and is a float", site.name()));
    }
}
