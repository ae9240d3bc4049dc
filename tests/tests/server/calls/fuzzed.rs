//! Whatever a client sends is taken in its normal form, or refused with its path.

use std::{fmt::Display, str::FromStr};

use mcp_runtime::{Bucket, Money, Time};
use serde_json::json;

use crate::{fuzz::*, support::*};

fn normal_form_is_stable<T: FromStr<Err: Display> + Display>(originals: &[&str]) {
    let (mut fuzzer, mut taken) = (Fuzzer::new(), 0);
    for case in cases(20_000) {
        let text = fuzzer.text(originals[case % originals.len()]);
        let normal = |text: &str| text.parse::<T>().map(|value| value.to_string()).map_err(|error| error.to_string());
        if let Ok(first) = normal(&text) {
            assert_eq!(normal(&first), Ok(first), "from {text:?}");
            taken += 1;
        }
    }
    assert!(taken > 1000, "{taken}");
}

#[test]
fn times() {
    normal_form_is_stable::<Time>(&[
        "2030-01-07T10:00[Europe/Berlin]",
        "2030-10-27 02:30 Europe/Berlin",
        "2030-03-31T02:30:00.123456789+01:00[Europe/Berlin]",
        "9999-12-30T23:59:60-23:59",
        "0000-01-01T00:00Z",
        "1850-01-01 00:00 Africa/Monrovia",
    ]);
}

#[test]
fn money() {
    normal_form_is_stable::<Money>(&[
        "120.00 EUR",
        "-0.001 KWD",
        "5 JPY",
        "92233720368547758.07 USD",
        "-92233720368547758.08 USD",
    ]);
}

#[tokio::test]
async fn mended_arguments_need_no_more_mending() {
    let (_bench, lab) = Bench::configured(|server| server.rate_limit(Bucket::Reads, u32::MAX)).await;
    let originals = [
        json!({"count": 3, "large": 4, "ratio": 0.5, "flag": true, "code": "EUR", "reaction": "+1", "cleared": null}),
        json!({"tags": ["a", "b"], "scores": {"a": 1}, "anything": {"$branch": 1}, "even": 2, "either": "abc"}),
        json!({"day": "2024-02-29", "price": "1.50 EUR", "tree": {"label": "a", "children": [{"label": "b"}]}}),
        json!({"at": "2030-01-07T10:00[Europe/Berlin]", "times": ["2030-01-07T10:00Z"], "either": 5}),
    ];
    let (mut fuzzer, mut taken) = (Fuzzer::new(), 0);
    for case in cases(1000) {
        let sent = fuzzer.json(&originals[case % originals.len()]);
        let answer = lab.call("echo", sent.clone()).await;
        if !answer["error"].is_null() {
            assert!(!fault_paths(&answer.expect("invalid_arguments")).is_empty());
        } else if sent.get("at").is_none() {
            // A time leaves in another form than it comes in.
            assert_eq!(lab.call("echo", answer["values"].clone()).await.ok()["values"], answer["values"], "{sent}");
            taken += 1;
        }
    }
    assert!(taken > 100, "{taken}");
}

#[tokio::test]
async fn no_changed_cursor_is_taken() {
    let (_shop, agent) = Shop::configured(|server| server.rate_limit(Bucket::Reads, u32::MAX)).await;
    let first = agent.call("find_bookings", json!({"limit": 1})).await.ok();
    let (mut fuzzer, cursor) = (Fuzzer::new(), first["next_cursor"].as_str().unwrap());
    agent.call("find_bookings", json!({"cursor": cursor})).await.ok();
    for case in cases(300) {
        let mut changed = cursor.to_owned();
        let at = fuzzer.0.usize(..cursor.len());
        match case % 3 {
            0 => changed.replace_range(at..=at, &fuzzer.0.alphanumeric().to_string()),
            1 => changed.truncate(at),
            _ => changed = fuzzer.text(cursor),
        }
        if changed != cursor && !changed.is_empty() {
            assert_eq!(fault_paths(&agent.call("find_bookings", json!({"cursor": changed})).await), ["cursor"]);
        }
    }
}
