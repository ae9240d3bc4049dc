//! Changes to what runs with no person.

use serde_json::Value;

use super::{check, diff};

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
