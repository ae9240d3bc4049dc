//! A text that is cut says so, can be read to its end, and is not saved over by its beginning.

use serde_json::{Value, json};

use crate::{scripted::*, support::*};

const TOOLS: &str = "entities:
  Page: {prefix: page, id: {id: integer}, fields: {body: {type: untrusted_text, maxLength: 100}}, http: 'GET /pages/{id}'}
tools:
  get_page: {effect: read, target: Page, http: 'GET /pages/{page}'}
  list_pages: {effect: read, lists: Page, http: GET /pages}
  edit_page: {effect: silent_write, updates: Page, input: {text: string}, http: {call: 'PATCH /pages/{page}', body: {body: '{text}'}}}
  comment: {effect: silent_write, target: Page, input: {body: string}, http: 'POST /pages/{page}/comments'}
  read_file: {effect: read, output: {body: {type: untrusted_text, maxLength: 100}}, http: GET /file}
  write_file: {effect: silent_write, input: {content: string}, http: PUT /file}
";

async fn open() -> (Front, String) {
    let front = Front::with(&format!("{HEAD}{TOOLS}")).await;
    let text = (0..50).fold("teh ".to_owned(), |text, n| format!("{text}é{n:03} "));
    let page = json!({"id": 1, "body": text});
    front.api.otherwise(move |seen| ok(if seen.line == "GET /pages" { json!([page]) } else { page.clone() }));
    (front, text)
}

fn shown(holder: &Value) -> String {
    holder["body"]["untrusted_text"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_record_s_text_is_replaced_only_whole_or_on_purpose() {
    let (front, text) = open().await;
    let (_server, client) = front.serve().await;
    let listed = client.call("list_pages", json!({})).await.ok();
    let how = "of 254, and 154 follow. To read on, call get_page with `page` set to page_1 and `text_offset` to 100.";
    assert_mentions(&listed["left_out"][0]["reason"], how);
    let edit = |text: &str| json!({"page": "page_1", "version": listed["items"][0]["version"], "text": text});
    for lossy in [shown(&listed["items"][0]).replace("teh", "the"), "Short.".to_owned()] {
        assert_eq!(fault_paths(&client.call("edit_page", edit(&lossy)).await), ["text"]);
    }
    assert!(front.api.lines().iter().all(|line| line.starts_with("GET")));
    client.call("comment", json!({"page": "page_1", "body": "Short."})).await.ok();
    client.call("edit_page", with(edit("Short."), json!({"replace_unread": true}))).await.ok();

    let mut whole = String::new();
    for offset in [0, 100, 200] {
        whole += &shown(&client.call("get_page", json!({"page": "page_1", "text_offset": offset})).await.ok()["page"]);
    }
    assert_eq!(whole, text);
    client.call("edit_page", edit(&whole.replace("teh", "the"))).await.ok();
}

#[tokio::test]
async fn a_write_that_names_no_record_cannot_save_a_cut_text_either() {
    let (front, _) = open().await;
    let (_server, client) = front.serve().await;
    let start = shown(&client.call("read_file", json!({})).await.ok()).replace("teh", "the");
    assert_eq!(fault_paths(&client.call("write_file", json!({"content": start})).await), ["content"]);
    client.call("write_file", json!({"content": "Something else."})).await.ok();
    // A look at its end is not enough.
    for offset in [200, 100, 200] {
        client.call("write_file", json!({"content": start})).await.expect("invalid_arguments");
        client.call("read_file", json!({"text_offset": offset})).await.ok();
    }
    client.call("write_file", json!({"content": start})).await.ok();
}
