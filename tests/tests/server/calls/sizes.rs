//! `max_result_bytes`.

use serde_json::{Value, json};

use crate::support::*;

/// That of the lab's tools.
const LIMIT: usize = 1000;

#[tokio::test]
async fn a_list_ends_its_page_early_and_loses_nothing() {
    let (bench, lab) = Bench::open().await;
    let name = |number: usize| "x".repeat(if number == 20 { 2000 } else { number * 37 % 300 });
    *bench.lab.items.lock().unwrap() = (0..40).map(|number| (format!("it_{number:02}"), name(number))).collect();
    let (mut arguments, mut listed, mut refusals) = (json!({"size": 100}), Vec::new(), 0);
    loop {
        let page = lab.call("skim_items", arguments.clone()).await;
        assert!(page.text().len() <= LIMIT, "{page:?}");
        arguments["cursor"] = if page.outcome() == "ok" {
            listed.extend(page["items"].as_array().unwrap().iter().map(|item| item["handle"].clone()));
            page["next_cursor"].clone()
        } else {
            refusals += 1;
            page.expect("result_too_large")["error"]["details"]["next_cursor"].clone()
        };
        if arguments["cursor"].is_null() {
            break;
        }
    }
    let others: Vec<Value> =
        (0..40).filter(|number| *number != 20).map(|number| format!("it_{number:02}").into()).collect();
    assert_eq!((listed, refusals), (others, 1));
}

#[tokio::test]
async fn another_read_is_told_how_to_ask_for_less() {
    let (_bench, lab) = Bench::open().await;
    assert_eq!(lab.call("repeat", json!({"times": 494})).await.ok().text().len(), LIMIT - 1);
    let refused = lab.call("repeat", json!({"times": 495})).await.expect("result_too_large");
    assert_mentions(&refused["error"]["hint"], "`times`");
}

#[tokio::test]
async fn a_finished_write_is_never_an_error() {
    let (bench, lab) = Bench::open().await;
    let tools = lab.tools().await;
    let schema = &tools.iter().find(|tool| tool["name"] == "engrave").unwrap()["outputSchema"];
    for replayed in [Value::Null, true.into()] {
        let done = lab.call("engrave", json!({"times": 5000})).await.ok();
        assert!(done.text().len() <= LIMIT && jsonschema::is_valid(schema, &done), "{done:?}");
        assert_mentions(&done["result_omitted"], "It succeeded");
        assert_eq!(done["replayed"], replayed);
    }
    let preview = lab.call("proclaim", json!({"times": 5000})).await.ok();
    assert_mentions(&lab.confirm(&preview).await.ok()["result"]["result_omitted"], "It succeeded");
    assert_mentions(&lab.confirm(&preview).await.expect("token_used")["error"]["details"], "result_omitted");
    assert_eq!((bench.runs(), bench.audited().await), (2, vec!["ok".to_owned(); 3]), "two writes and an approval");
}
