//! Changes to what runs with no person.

use serde_json::Value;

use super::{check, diff, edited};
use crate::support::files_in;

const MOST: &str = "maximum: 5.00 EUR";
const BUDGET: &str = "budget: {per: 1d, calls: 20, total: {amount: 50.00 EUR}}";

#[test]
fn a_rule_that_may_let_more_through_is_risky_and_shows_both_values() {
    for edit in [
        (MOST, "maximum: 5.01 EUR"),
        (MOST, "maximum: 1.00 USD"),
        (MOST, "maximum: 1"),
        (MOST, "maximum: 5.00 EUR, optional: true"),
        (", reason: {links: false}", ""),
        (
            "when: {amount: {maximum: 5.00 EUR}, reason: {links: false}}",
            "when: [{amount: {maximum: 1.00 EUR}}, {reason: {links: false}}]",
        ),
        ("per: 1d", "per: 23h"),
        ("calls: 20", "calls: 21"),
        ("calls: 20, ", ""),
        ("50.00 EUR", "50.01 EUR"),
        (BUDGET, ""),
    ] {
        check(&[edit], &["risky routine-widened refund_booking"]);
    }
    let change: Value = diff(&[(MOST, "maximum: 9.00 EUR")]).json()["changes"][0].take();
    assert!(change["before"].to_string().contains("5.00 EUR") && change["after"].to_string().contains("9.00 EUR"));
}

#[test]
fn a_rule_that_lets_less_through_is_safe() {
    for edit in [
        (MOST, "maximum: 4.99 EUR"),
        (MOST, "maximum: 5.00 EUR, minimum: 1.00 EUR"),
        ("links: false}", "links: false}, target.status: {const: draft}"),
        ("per: 1d", "per: 2d"),
        ("calls: 20", "calls: 19"),
    ] {
        check(&[edit], &["safe routine-narrowed refund_booking"]);
    }
    check(&[(MOST, "maximum: 5 eur"), ("per: 1d", "per: 24h")], &[]);
}

#[test]
fn the_way_out_and_a_wider_amount_are_risky() {
    let delete = "    effect: delete\n";
    check(&[(delete, "    effect: delete\n    approval: confirm\n")], &["risky approval-weakened delete_booking"]);
    check(&[(delete, "    effect: delete\n    approval: human\n")], &[]);
    let amount = "amount: {type: money,";
    check(&[(amount, "amount: {type: money, minimum: -5,")], &["risky argument-widened refund_booking"]);
    check(&[(amount, "amount: {type: money, currency: EUR,")], &["breaking argument-narrowed refund_booking"]);
}

#[test]
fn a_condition_that_rules_values_out_is_widened_by_a_new_one() {
    let rules = |[old, new]: [&str; 2], grown: &str| {
        let project = edited(&[("links: false}", &format!("links: false}}, target.status: {new}"))]);
        for (path, text) in files_in(&project.path("new")) {
            project.write(&format!("old/{path}"), text.replace(new, old));
            project.write(
                &format!("new/{path}"),
                text.replace("[draft, scheduled,", &format!("[draft, {grown} scheduled,")),
            );
        }
        let changes = project.run(&["diff", "old", "new", "--format", "json"]).json()["changes"].take();
        let rules = changes.as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap().to_owned());
        rules.filter(|rule| rule.starts_with("routine")).collect::<Vec<_>>()
    };
    let (open, closed) = ("{not: {const: cancelled}}", "{enum: [scheduled, draft]}");
    assert_eq!(rules([open; 2], "disputed,"), ["routine-widened"]);
    assert_eq!(rules([closed; 2], "disputed,"), [""; 0]);
    assert_eq!(rules([open, closed], ""), ["routine-narrowed"]);
    assert_eq!(rules([closed, open], ""), ["routine-widened"]);
}
