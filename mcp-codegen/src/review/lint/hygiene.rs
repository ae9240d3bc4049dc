//! Where the spec does not say what its author meant.

use super::{Findings, Rule, WARNING, sites::Sites};
use crate::compile::model::{Kind, Subject};

const TEXT_CUT_SHORT: &str = "text-cut-short";
const LIST_WITHOUT_ITEMS: &str = "list-without-items";

/// The rules that `generate` reports too.
pub const LOSSES: [&str; 2] = [TEXT_CUT_SHORT, LIST_WITHOUT_ITEMS];

pub const RULES: &[Rule] = &[
    Rule {
        id: TEXT_CUT_SHORT,
        reason: "In YAML, a `#` after a space begins a comment, also in the middle of a sentence.",
        remedy: "quote the text to keep the rest, or put a space after the `#` of a comment",
        bad: "tools:\n  get_order:\n    effect: read\n    description: Reads an order such as #12, with its total.",
        good: "tools:\n  get_order:\n    effect: read\n    description: \"Reads an order such as #12, with its total.\"",
        check: text_cut_short,
        ..WARNING
    },
    Rule {
        id: LIST_WITHOUT_ITEMS,
        reason: "An `output` replaces the whole result. Beside `lists`, it takes the place of the page's items.",
        remedy: "for a total beside the page, write `lists: {entity: ENTITY, total: true}`; or list the items in `output`",
        bad: "entities: {Order: {fields: {state: string}}}\ntools:\n  find_orders:\n    effect: read\n    \
            lists: Order\n    output: {total: integer}",
        good: "entities: {Order: {fields: {state: string}}}\ntools:\n  find_orders:\n    effect: read\n    \
            lists: {entity: Order, total: true}",
        check: list_without_items,
        ..WARNING
    },
    // Last of all rules, since it asks what the others found.
    Rule {
        id: "unused-allow",
        reason: "An exception that is no longer needed would hide the next real finding.",
        remedy: "remove it",
        bad: "tools:\n  get_order: {effect: read, allow: {integer-id: Order numbers are public.}}",
        good: "tools:\n  get_order:\n    effect: read\n    allow: {integer-id: Order numbers are public.}\n    input: {id: integer}",
        check: unused_allow,
        ..WARNING
    },
];

fn text_cut_short(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (scope, text) in &sites.texts {
        let (source, range) = (&sites.sources.get(text.span.file).text, text.span.range());
        let is_plain = source.get(range.start..).is_some_and(|typed| !typed.starts_with(['"', '\'', '|', '>']));
        let comment = source.get(range.end..).and_then(|rest| rest.strip_prefix(" #"));
        if is_plain && comment.is_some_and(|comment| comment.starts_with(char::is_alphanumeric)) {
            findings.add(scope, text.span, "this text ends at the `#`, which begins a comment");
        }
    }
}

fn list_without_items(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    let server = sites.server;
    for tool in sites.tools().filter(|tool| matches!(tool.subject, Subject::List { .. })) {
        let Some(output) = &tool.output else { continue };
        let Kind::Object { fields, .. } = &server.underlying(output).kind else { continue };
        let could_be_items = |kind: &Kind| matches!(kind, Kind::Array(_) | Kind::Object { .. } | Kind::Json);
        if !fields.iter().any(|field| could_be_items(&server.underlying(&field.ty).kind)) {
            let message = format!("this `output` replaces the page, so `{}` returns no records", tool.name);
            findings.add(&[&tool.allow], output.span, message);
        }
    }
}

fn unused_allow(sites: &Sites<'_>, findings: &mut Findings<'_>) {
    for (_, allow) in &sites.allowed {
        if !findings.used.contains(&allow.span) && ***allow != *findings.rule.id {
            findings.add(&[], allow.span, format!("`{allow}` finds nothing here"));
        }
    }
}
