//! A handler's page, when one of its records is odd or its list changes.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn one_odd_record_spoils_neither_its_page_nor_a_finished_write() {
    let (bench, lab) = Bench::open().await;
    for (name, record) in [("x".repeat(5001), json!("it_2")), ("unspeakable".to_owned(), json!(null))] {
        bench.lab.items.lock().unwrap().insert("it_2".into(), name);
        let page = lab.call("list_items", json!({})).await.ok();
        let shown: Vec<_> = page["items"].as_array().unwrap().iter().map(|item| &item["name"]).collect();
        assert_eq!((shown, left_out(&page)), (vec![&json!("one"), &json!("three")], vec!["items"]));
        assert_mentions(&page["left_out"][0]["reason"], "Item 2 is left out.");
        assert_eq!(page["left_out"][0]["records"][0], record);
    }
    let version = lab.call("list_items", json!({})).await.ok()["items"][0]["etag"].clone();
    let renamed = lab.call("rename_item", json!({"id": "it_1", "etag": version, "name": "unspeakable"})).await.ok();
    assert_mentions(&renamed["result_omitted"], "It succeeded");
    assert_eq!(bench.audited().await, ["ok"]);
}

#[tokio::test]
async fn a_slice_of_a_list_that_has_shrunk_skips_no_record() {
    let (bench, lab) = Bench::open().await;
    let next = json!({"size": 1, "cursor": lab.call("list_items", json!({"size": 1})).await.ok()["next_cursor"]});
    assert_eq!(lab.call("list_items", next.clone()).await.ok()["items"][0]["name"], "TWO");
    bench.lab.items.lock().unwrap().remove("it_1");
    assert_mentions(lab.call("list_items", next).await.expect("invalid_arguments").text(), "the list has changed");
}
