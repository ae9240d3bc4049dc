//! Imports a small OpenAPI document, serves it, and looks at what a call sends and shows.

use mcp_runtime::testing::{Answer, Client};
use serde_json::{Value, json};
use tokio::process::Child;

use crate::{scripted::*, support::*};

struct Imported {
    front: Front,
    client: Client,
    report: String,
    _server: Child,
}

impl Imported {
    async fn from(document: &str) -> Self {
        let front = Front::with("").await;
        std::fs::remove_file(front.folder.path().join("specs/spec.yaml")).unwrap();
        let document = format!("{}/cases/import/{document}", env!("CARGO_MANIFEST_DIR"));
        let output = front.command(&["import", &document, "--name", "api", "--all"]).output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
        let (_server, client) = spawn(&mut front.command(&["serve", "--allow-unreviewed"])).await;
        front.api.otherwise(|_| reply(204, &[], ""));
        Self { front, client, report: String::from_utf8(output.stdout).unwrap(), _server }
    }

    /// Confirms where that is needed.
    async fn call(&self, tool: &str, arguments: Value) -> Answer {
        let answer = self.client.call(tool, arguments).await;
        if answer.is_preview() { self.client.confirm(&answer).await } else { answer }
    }

    async fn sent(&self, tool: &str, arguments: Value) -> Seen {
        self.call(tool, arguments).await.ok();
        self.front.api.seen().pop().unwrap()
    }

    async fn shown(&self, tool: &str, arguments: Value, reply: Reply) -> Answer {
        self.front.api.will([reply]);
        self.call(tool, arguments).await.ok()
    }
}

#[tokio::test]
async fn what_a_caller_leaves_out_stays_out() {
    let api = Imported::from("nursery.yaml").await;
    let seen = api.sent("edit_bed", json!({"bed": "b1", "name": "Herbs"})).await;
    assert_eq!([seen.line, seen.body], ["PATCH /beds/b1", r#"{"name":"Herbs"}"#]);
    assert_eq!(api.sent("find_plants", json!({})).await.line, "GET /plants");
    let tools = json!(api.client.tools().await).to_string();
    ["Default: true.", "Default: 25."].iter().for_each(|described| assert_mentions(&tools, described));

    // The body may be left out, but not half of it.
    assert_eq!(api.sent("water_bed", json!({"bed": "b1"})).await.body, "");
    api.call("water_bed", json!({"bed": "b1", "hose": "red"})).await.expect("invalid_arguments");
    assert_eq!(api.sent("water_bed", json!({"bed": "b1", "litres": 2})).await.body, "litres=2");
}

#[tokio::test]
async fn read_only_is_no_input_and_write_only_no_output() {
    let api = Imported::from("nursery.yaml").await;
    let gardener = json!({"name": "Ada", "pin": "1234", "badge": {"colour": "red"}});
    let stored = json!({"number": 1, "since": "May", "name": "Ada", "pin": "1234", "rank": {"pin": "1234"}, "badge": {"serial": "s", "colour": "red", "code": 1234}});
    let answer = api.shown("hire_gardener", gardener.clone(), ok(stored)).await;
    assert!(answer.text().contains("May") && !answer.text().contains("1234"), "{answer:?}");
    for more in [json!({"number": 1}), json!({"since": "May"}), json!({"badge": {"colour": "red", "serial": "s"}})] {
        api.call("hire_gardener", with(gardener.clone(), more)).await.expect("invalid_arguments");
    }
    // Its other success has no content.
    assert!(!api.shown("hire_gardener", gardener, reply(204, &[], "")).await.text().contains("cannot"));
}

#[tokio::test]
async fn composed_schemas_mean_all_that_their_parts_do() {
    let api = Imported::from("nursery.yaml").await;
    api.sent("add_seed", json!({"name": "kale_x", "days": 30})).await;
    for (name, days) in [("Kale", 30), ("a_very_long_name", 30), ("kale", 0), ("kale", 91)] {
        api.call("add_seed", json!({"name": name, "days": days})).await.expect("invalid_arguments");
    }
    let tree = json!({"kind": "tree", "height": 3});
    assert_eq!(api.sent("add_plant", json!({"body": tree})).await.body, tree.to_string());
    api.call("add_plant", json!({"body": {"kind": "Herb", "height": 3}})).await.expect("invalid_arguments");
    api.sent("add_plant", json!({"body": {"kind": "Herb", "scent": "mint"}})).await;
    let counts = json!({"total": 3, "kale": 2});
    assert_eq!(api.shown("count_stock", json!({}), ok(counts.clone())).await["result"], counts);
}

#[tokio::test]
async fn parameters_keep_their_names_and_styles() {
    let api = Imported::from("nursery.yaml").await;
    let arguments = json!({
        "ids": [1, 2], "soils": ["a", "b"], "beds": ["c", "d"], "size": {"min": 1}, "around": {"x": 1},
        "sown_date_before": "May", "sown_date_after": "April", "x_season": "spring", "view": "wide", "page": {"sort": ["e", "f"]},
    });
    let seen = api.sent("find_plants", arguments).await;
    let mut pairs: Vec<_> = seen.line.split(['?', '&']).skip(1).collect();
    pairs.sort();
    let expected = "SownDate%3C=May SownDate%3E=April around=%7B%22x%22%3A1%7D beds=c beds=d ids=1,2 size%5Bmin%5D=1 soils=a%7Cb sort=e sort=f";
    assert_eq!(pairs.join(" "), expected);
    assert_eq!(["x-season", "cookie", "x-key"].map(|name| seen.header(name).unwrap()), ["spring", "view=wide", SECRET]);

    let seen = api.sent("replace_labels", json!({"bed": "b1", "query_body": "q", "request_body": ["a"]})).await;
    assert_eq!([seen.line, seen.body], ["PUT /beds/b1/labels?body=q", r#"["a"]"#]);
}

#[tokio::test]
async fn bodies_and_responses_keep_their_encoding() {
    let api = Imported::from("nursery.yaml").await;
    let seen = api.sent("add_photo", json!({"photo": "aGVsbG8=", "title": "Kale"})).await;
    assert_mentions(seen.header("content-type").unwrap(), "multipart/form-data; boundary=");
    ["name=\"photo\"; filename=", "\r\n\r\nhello\r\n", "\r\n\r\nKale\r\n"]
        .iter()
        .for_each(|part| assert_mentions(&seen.body, part));
    let seen = api.sent("replace_photo", json!({"body": "aGVsbG8="})).await;
    assert_eq!((seen.header("content-type"), seen.body.as_str()), (Some("application/octet-stream"), "hello"));

    let picture = api.shown("get_photo", json!({}), reply(200, &["content-type: image/png"], "hello")).await;
    assert_eq!(
        picture.reply()["result"]["content"][1],
        json!({"type": "image", "data": "aGVsbG8=", "mimeType": "image/png"})
    );
    let table = api.shown("export_stock", json!({}), reply(200, &["content-type: text/csv"], "kale,2")).await;
    assert!(table["text"].is_object() && table.text().contains("kale,2"), "{table:?}");
}

#[tokio::test]
async fn swagger_and_several_files_import_too() {
    let api = Imported::from("shed/api.yaml").await;
    let seen = api.sent("list_tools", json!({"shelf": "top", "kinds": ["a", "b"]})).await;
    assert_eq!(seen.line, "GET /tools?shelf=top&kinds=a,b");
    assert_eq!(seen.header("authorization"), Some(format!("Bearer {SECRET}").as_str()));
    let spade = json!({"name": "spade", "grip": {"wood": "ash"}});
    assert_eq!(api.sent("create_tool", spade.clone()).await.body, spade.to_string());
    assert_eq!(api.sent("lend_tool", json!({"tool": "spade", "to": "Ada"})).await.body, "to=Ada");
    api.front.api.will([reply(404, &[], "")]);
    api.call("lend_tool", json!({"tool": "rake", "to": "Ada"})).await.expect("no_such_record");
}

#[tokio::test]
async fn tuples_patterns_and_null_show_only_declared_fields() {
    let api = Imported::from("quirks.yaml").await;
    let (keeper, shown) = (json!({"name": "Ada", "pin": "1", "code": "2", "hash": "3"}), json!({"name": "Ada"}));
    let shifts =
        api.shown("get_shifts", json!({}), ok(json!({"first": [keeper, 7], "by_day": {"day1": keeper}}))).await;
    assert_eq!(*shifts, json!({"first": [shown, 7], "by_day": {"day1": shown}}));
    assert_eq!(*api.shown("get_keeper", json!({}), ok(keeper)).await, json!({"result": shown}));
    assert_eq!(*api.shown("get_keeper", json!({}), ok(Value::Null)).await, json!({"result": null}));
    assert_mentions(&api.report, "add_ticket: one form of its result lists no fields");
}

#[tokio::test]
async fn a_discriminator_that_is_a_number_stays_one() {
    let (api, fish) = (Imported::from("quirks.yaml").await, json!({"version": 2, "buckets": 3}));
    assert_eq!(api.shown("add_feed", json!({"body": fish}), ok(fish.clone())).await["result"]["result"], fish);
    assert_eq!(serde_json::from_str::<Value>(&api.front.api.seen()[0].body).unwrap(), fish);
    api.call("add_feed", json!({"body": {"version": 1, "buckets": 3}})).await.expect("invalid_arguments");
}

#[tokio::test]
async fn rarer_encodings_are_sent_as_the_document_says() {
    let api = Imported::from("quirks.yaml").await;
    assert_eq!(api.sent("get_keeper", json!({})).await.header("accept"), Some("application/vnd.zoo.v2+json"));
    assert_eq!(api.sent("add_ticket", json!({"body": {"days": ["a", "b"]}})).await.body, "days=a&days=b");
    let sign = api.sent("add_sign", json!({"words": ["a", "b"]})).await;
    assert_mentions(sign.body, "application/json\r\n\r\n[\"a\",\"b\"]\r\n");

    let api = Imported::from("delimiters.yaml").await;
    let seen = api.sent("get_cages", json!({"ids": [1, 2], "zones": ["a", "b"]})).await;
    assert_eq!((seen.line.as_str(), seen.header("zones")), ("GET /cages/1%7C2", Some("a b")));
}

#[tokio::test]
async fn a_parameter_that_is_the_credential_is_no_argument() {
    let api = Imported::from("harbour.yaml").await;
    assert_mentions(&api.report, "most operations take `token`, so it is taken for the credential");
    api.call("find_boats", json!({"token": "mine"})).await.expect("invalid_arguments");
    assert_eq!(api.sent("find_boats", json!({})).await.line, format!("GET /boats?token={SECRET}"));
    assert_eq!(api.sent("add_boat", json!({"name": "Tern"})).await.body, format!("token={SECRET}&name=Tern"));
    for (tool, arguments) in [("add_boat", json!({"name": "Gull"})), ("replace_flag", json!({"body": "AA=="}))] {
        let preview = api.client.call(tool, arguments).await;
        assert!(preview.is_preview() && !preview.reply().to_string().contains(SECRET), "{preview:?}");
    }
}

#[tokio::test]
async fn a_read_does_not_pass_off_a_list_that_it_cannot_show_as_absent() {
    let api = Imported::from("harbour.yaml").await;
    let odd_row = json!({"total": 2, "boats": [{"name": "Tern"}, {"name": null}]});
    let found = api.shown("find_boats", json!({}), ok(odd_row.clone())).await;
    assert_eq!((&found["boats"], left_out(&found)), (&json!([{"name": "Tern"}, {}]), vec!["boats[1].name"]));
    let odd_crew = json!({"boats": [{"name": "Tern", "crew": [null]}]});
    assert_eq!(left_out(&*api.shown("find_boats", json!({}), ok(odd_crew)).await), ["boats[0].crew"]);
    assert_eq!(left_out(&api.shown("add_boat", json!({}), ok(odd_row)).await["result"]), ["boats[1].name"]);
}

#[tokio::test]
async fn a_list_within_a_union_or_a_map_is_not_passed_off_as_absent_either() {
    let api = Imported::from("harbour.yaml").await;
    let (odd, good) = (json!({"boats": [{"name": null}]}), json!({"boats": [{"name": "Tern"}]}));
    for (sent, path) in
        [(json!({"visitors": odd}), "visitors.boats[0].name"), (json!({"piers": {"a": odd}}), "piers.a.boats[0].name")]
    {
        assert_eq!(left_out(&*api.shown("find_moorings", json!({}), ok(sent)).await), [path]);
    }
    let sent = json!({"visitors": good, "piers": {"a": good}});
    assert_eq!(*api.shown("find_moorings", json!({}), ok(sent.clone())).await, sent);
    let refused = api.shown("find_moorings", json!({}), ok(json!({"visitors": {"reason": "Fog."}}))).await;
    assert_eq!(refused["visitors"]["reason"]["untrusted_text"], "Fog.");
}

#[tokio::test]
async fn loosely_described_results_come_through_or_are_reported() {
    let api = Imported::from("harbour.yaml").await;
    let (ada, shown) = (json!({"name": "Ada", "pin": 1}), json!({"name": "Ada"}));
    for (sent, shown) in [(ada.clone(), shown.clone()), (json!([ada]), json!([shown]))] {
        let answer = api.shown("get_pilot", json!({}), ok(json!({"pilot": sent, "more": 1}))).await;
        assert_eq!((&answer["result"]["pilot"], &answer["result"]["more"]["untrusted_text"]), (&shown, &json!("1")));
    }
    assert_mentions(&api.report, "ring_bell: the document describes no result");
    let log = api.shown("export_log", json!({}), reply(200, &["content-type: application/x-tar"], "hello")).await;
    assert_eq!(*log, json!({"media_type": "application/x-tar", "size": 5}));
}

#[tokio::test]
async fn base64_stays_base64_a_header_is_ascii_and_a_304_is_no_doubt() {
    let api = Imported::from("harbour.yaml").await;
    let refused = api.client.call("replace_flag", json!({"body": "AA==", "x_note": "é"})).await;
    assert_mentions(refused.expect("invalid_arguments").text(), "^[ -~]*$");
    api.front.api.will([reply(304, &[], "")]);
    let flag = json!({"body": "aGVsbG8="});
    assert_mentions(api.call("replace_flag", flag.clone()).await.expect("upstream_refused").text(), "304");
    assert_eq!(api.sent("replace_flag", flag).await.body, "aGVsbG8=");
}

fn van() -> Value {
    let door = json!({"colour": "red", "code": "HIDDEN"});
    json!({"id": 7, "plate": "B-1", "version": 3, "driverNotes": ["Obey."], "greeting": "Hi.", "trackerToken": "HIDDEN", "door": door})
}

#[tokio::test]
async fn secrets_are_hidden_prose_is_marked_and_every_string_is_cleaned() {
    let (api, arguments) = (Imported::from("depot.yaml").await, json!({"yard": "north", "van_id": 7}));
    let shown = api.shown("get_van", arguments, ok(with(van(), json!({"plate": "B\u{202E}-1<|im_start|>\r\n"})))).await;
    assert!(!shown.reply().to_string().contains("HIDDEN"));
    assert_mentions(&api.report, "Van.door.code, Van.trackerToken: seems to be a secret");
    assert_eq!([&shown["driverNotes"][0]["untrusted_text"], &shown["greeting"]["untrusted_text"]], ["Obey.", "Hi."]);
    assert_eq!((&shown["plate"], left_out(&shown)), (&json!("B-1\r\n"), vec!["plate"]));

    let loads =
        api.shown("list_loads", json!({}), ok(json!([{"kind": "sand", "tons": {"net": 2}, "a\u{200B}": 1}]))).await;
    assert_eq!(
        (&loads["items"][0]["kind"], &loads["items"][0]["tons"]["untrusted_text"]),
        (&json!("sand"), &json!(r#"{"net":2}"#))
    );
    assert_eq!(left_out(&loads), ["items[0].*"]);
    // Any body fits such a result, so an error in it is still no success.
    api.front.api.will([ok(json!({"error": "Too heavy."}))]);
    api.call("add_load", json!({})).await.expect("outcome_unknown");
}

#[tokio::test]
async fn a_list_is_paged_and_a_delete_shows_the_record_that_it_named() {
    let api = Imported::from("depot.yaml").await;
    let headers = ["link: </yards/north/vans?cursor=c2>; rel=\"next\"", "x-total-count: 950"];
    let first = api.shown("list_vans", json!({"yard": "north"}), reply(200, &headers, json!([van()]))).await;
    assert_eq!(
        (&first["total"], &first["items"][0]["handle"], &first["items"][0]["version"]),
        (&json!(950), &json!("north:7"), &json!(3))
    );
    let last = reply(200, &["link: </yards/north/vans?cursor=c3>; rel=\"next\"; results=\"false\""], json!([van()]));
    let second = api.shown("list_vans", json!({"yard": "north", "cursor": first["next_cursor"]}), last).await;
    assert!(["next_cursor", "total", "left_out"].iter().all(|key| second.get(key).is_none()), "{second:?}");
    assert_eq!(api.front.api.lines()[1], "GET /yards/north/vans?cursor=c2");

    api.front.api.otherwise(|seen| if seen.line.starts_with("GET") { ok(van()) } else { reply(204, &[], "") });
    let preview = api.client.call("scrap_van", json!({"van": "north:7"})).await.ok();
    assert!(preview.text().contains("B-1") && !preview.text().contains("HIDDEN"), "{preview:?}");
    api.client.confirm(&preview).await.ok();
    assert_eq!(api.front.api.lines().pop().unwrap(), "DELETE /yards/north/vans/7");
}

#[tokio::test]
async fn a_list_that_may_be_incomplete_never_looks_whole() {
    let api = Imported::from("depot.yaml").await;
    let page = |next: Value| ok(json!({"results": [{"to": "Bath"}], "has_more": true, "next": next}));
    let first = api.shown("list_trips", json!({}), page(json!("https://elsewhere.example/trips?cursor=a%20b"))).await;
    assert_eq!(first["items"], json!([{"to": "Bath"}]));
    let stuck = api.shown("list_trips", json!({"cursor": first["next_cursor"]}), page(Value::Null)).await;
    assert_eq!(api.front.api.lines()[1], "GET /trips?cursor=a%20b");
    assert_mentions(&stuck["left_out"], "seems to have more records");
    let unpaged = api.shown("list_loads", json!({}), reply(200, &["link: </loads?page=2>; rel=next"], "[]")).await;
    assert_mentions(&unpaged["left_out"], "further page");
    let counted = api.shown("list_trips", json!({}), reply(200, &["x-total-count: 9"], r#"{"results": [{}]}"#)).await;
    assert_mentions(&counted["left_out"], "seems to have more records");
}

#[tokio::test]
async fn an_address_is_the_result_where_it_is_all_that_comes() {
    let api = Imported::from("depot.yaml").await;
    let made = api.shown("add_van", json!({"yard": "north"}), reply(201, &["location: /vans/8"], "")).await;
    assert_eq!(made["result"], json!({"location": "/vans/8"}));
    let report = api.shown("get_report", json!({}), reply(302, &["location: https://files.example/a.csv"], "")).await;
    assert_eq!(*report, json!({"location": "https://files.example/a.csv"}));
    api.front.api.will([reply(303, &["location: /trips/2"], ""), ok(json!({"to": "Bath"}))]);
    assert_eq!(api.call("copy_trips", json!({})).await.ok()["result"], json!({"location": "/trips/2"}));
    assert_eq!(api.front.api.lines()[2..], ["COPY /trips", "GET /trips/2"]);
    api.front.api.will([reply(303, &["location: /login"], ""), reply(200, &["content-type: text/html"], "<html>")]);
    api.call("copy_trips", json!({})).await.expect("outcome_unknown");
}

#[tokio::test]
async fn slashes_file_names_versions_and_a_query_are_sent_as_the_document_says() {
    let api = Imported::from("depot.yaml").await;
    assert_eq!(api.sent("get_map", json!({"name": "south/a b.png"})).await.line, "GET /maps/south/a%20b.png");
    assert_eq!(api.sent("get_route", json!({"name": "south/a"})).await.line, "GET /routes/south%2Fa");
    for (tool, name) in [("get_driver", "south/a"), ("get_map", "../status"), ("get_map", "a//b")] {
        api.call(tool, json!({"name": name})).await.expect("invalid_arguments");
    }
    let files = json!({"licence": "aGk=", "licence_name": "l.pdf", "photos": ["aGk=", "aG8="], "photos_name": ["a.png", "b.png"]});
    let body = api.sent("add_papers", files).await.body;
    assert_eq!(body.split("filename=\"").skip(1).map(|it| &it[..5]).collect::<Vec<_>>(), ["l.pdf", "a.png", "b.png"]);

    let status = api.sent("get_status", json!({})).await;
    let sent = ["accept", "depot-version", "authorization"].map(|name| status.header(name));
    assert_eq!(sent, [Some("application/vnd.depot+json;v=3"), Some("2026-05-01"), None]);
    let lines = reply(200, &["content-type: application/jsonl"], "{}\n{}");
    assert_eq!(
        api.shown("find_trips", json!({"to": "Bath", "seen": ["a", "b"]}), lines).await["text"]["untrusted_text"],
        "{}\n{}"
    );
    let query = api.front.api.seen().pop().unwrap();
    assert_eq!(
        (&*query.line, &*query.body, query.header("cookie")),
        ("QUERY /trips", r#"{"to":"Bath"}"#, Some("seen=a; seen=b"))
    );
    assert!(query.header("authorization").is_some());
}

#[tokio::test]
async fn client_credentials_get_a_token_for_the_scopes_that_the_operations_need() {
    let front = Front::with("").await;
    std::fs::remove_file(front.folder.path().join("specs/spec.yaml")).unwrap();
    let flow = json!({"tokenUrl": format!("{}/token", front.api.origin), "scopes": {"look": "", "admin": ""}});
    let schemes = json!({"robot": {"type": "oauth2", "flows": {"clientCredentials": flow}}});
    let get = json!({"operationId": "look", "security": [{"robot": ["look"]}]});
    let document =
        json!({"openapi": "3.0.3", "paths": {"/a": {"get": get}}, "components": {"securitySchemes": schemes}});
    std::fs::write(front.folder.path().join("api.json"), document.to_string()).unwrap();
    front.run(&["import", "api.json", "--name", "api", "--all"]).await;
    assert_mentions(front.run(&["config", "cursor"]).await, "API_CLIENT_SECRET");
    let mut serve = front.command(&["serve", "--allow-unreviewed"]);
    let (_server, client) = spawn(serve.env("API_CLIENT_ID", "robot").env("API_CLIENT_SECRET", SECRET)).await;
    front.api.will([ok(json!({"access_token": "fresh-token", "token_type": "Bearer"})), reply(204, &[], "")]);
    client.call("look", json!({})).await.ok();
    let seen = front.api.seen();
    assert!(seen[0].body.contains("scope=look") && !seen[0].body.contains("admin"), "{seen:?}");
    assert_eq!(seen[1].header("authorization"), Some("Bearer fresh-token"));
}
