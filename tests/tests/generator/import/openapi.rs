//! `import` from an OpenAPI document.

use serde_json::{Value, json};

use crate::support::*;

const DOCUMENT: &str = include_str!("../../../cases/openapi.yaml");

fn import(document: &str, flags: &[&str]) -> (Project, Run) {
    let project = Project::new();
    project.write("api", document);
    let run = project.run(&[&["import", "api", "--name", "library"], flags].concat());
    (project, run)
}

#[test]
fn operations_become_tools_with_flat_inputs_and_error_hints() {
    let (project, run) = import(DOCUMENT, &["--all"]);
    let specs = files_in(&project.path("specs")).into_iter().filter(|(path, _)| path.ends_with(".yaml"));
    let files = specs.map(|(path, text)| format!("\n# {path}\n{text}"));
    insta::assert_snapshot!(run.exits(0).text() + &files.collect::<String>());
    project.generate();
}

#[test]
fn without_bindings_a_tool_says_where_its_arguments_go() {
    let (project, _) = import(DOCUMENT, &["--all", "--no-bindings"]);
    let files = files_in(&project.path("specs/library"));
    assert_mentions(
        &files["imported/operations/replace_book.yaml"],
        "arguments: {id: path, title: body, subtitle: body, body_id: body id}",
    );
    assert!(!files["server.yaml"].contains("upstreams"));
    project.generate();
    assert!(project.contract("library", "replace_book").get("http").is_none());
}

#[test]
fn names_are_what_a_person_would_choose() {
    let operations = [
        ("post", "/refunds/{refund_id}/approve", "approve_refund_refunds__refund_id__approve_post", "approve_refund"),
        ("post", "/v1/refunds", "PostRefunds", "create_refund"),
        ("get", "/v1/customers/{customer}/tax_ids", "GetCustomersCustomerTaxIds", "list_customer_tax_ids"),
        ("post", "/v1/payouts/{payout}/cancel", "PostPayoutsPayoutCancel", "cancel_payout"),
        ("get", "/books", "getBooks", "get_books"),
        ("get", "/people", "PeopleController_findAll", "people_find_all"),
        ("get", "/a", "read_a_get", "read_a_get"),
        ("get", "/b", "read_b_get", "read_b_get"),
        ("get", "/api/v1/tag", "GetApiV1Tag", "list_tags"),
        ("get", "/api/v1/tag/{id}", "GetApiV1TagId", "get_tag"),
        ("post", "/api/v1/shelf", "PostApiV1Shelf", "create_shelf"),
        ("put", "/api/v1/shelf/{id}", "PutApiV1ShelfId", "replace_shelf"),
        ("delete", "/api/v1/cart", "DeleteApiV1Cart", "delete_cart"),
        ("delete", "/api/v1/cart/{cartId}", "DeleteApiV1CartCartId", "delete_cart_by_cart_id"),
        ("get", "/", "Get", "get_root"),
        ("get", "/c", "getAPIsAndIPs", "get_apis_and_ips"),
        ("get", "/d", "getURLAsText", "get_url_as_text"),
        ("get", "/e", "listOAuth2Clients", "list_oauth2_clients"),
        ("get", "/f", "oAuthOrSSOAuthToAuthor", "oauth_or_sso_auth_to_author"),
        ("head", "/_ping", "SystemPingHead", "system_ping_head"),
    ];
    let item = |(method, path, id, _): &(&str, &'static str, &str, &str)| {
        let name = path.split(['{', '}']).nth(1);
        let parameters =
            Vec::from_iter(name.map(|name| json!({"name": name, "in": "path", "schema": {"type": "string"}})));
        let list = json!({"200": {"content": {"application/json": {"schema": {"type": "array"}}}}});
        (*path, json!({*method: {"operationId": id, "parameters": parameters, "responses": list}}))
    };
    let paths: Value = operations.iter().map(item).collect();
    let (project, _) = import(&json!({"openapi": "3.1.0", "paths": paths}).to_string(), &["--all"]);
    let tools = files_in(&project.path("specs/library/imported/operations"));
    operations.iter().for_each(|(.., name)| assert!(tools.contains_key(&format!("{name}.yaml")), "{:?}", tools.keys()));
}

#[test]
fn linked_results_are_cut_and_stay_shared() {
    let link = |number: usize| json!({"$ref": format!("#/components/schemas/T{}", number % 30)});
    let ty = |number: usize| {
        let plain = (0..20).map(|field| (format!("f{field}"), json!({"type": "string"})));
        let links = (1..4).map(|step| (format!("link{step}"), link(number + step)));
        let fields: Value =
            [("id".to_owned(), json!({"type": "string"}))].into_iter().chain(plain).chain(links).collect();
        (format!("T{number}"), json!({"properties": fields}))
    };
    let read = json!({"get": {"responses": {"200": {"content": {"application/json": {"schema": link(0)}}}}}});
    let schemas: Value = (0..30).map(ty).collect();
    let document =
        json!({"openapi": "3.1.0", "paths": {"/one": read, "/two": read}, "components": {"schemas": schemas}});
    let (project, run) = import(&document.to_string(), &["--all"]);
    assert_mentions(run.exits(0).text(), "type T1Brief.link1, type T1Brief.link2");
    let tools = files_in(&project.path("specs/library/imported/operations"));
    assert!(tools.values().all(|tool| tool.contains("output: T0\n")), "{tools:?}");
    project.generate();
    assert!(project.contract("library", "get_one")["tool"].to_string().len() < 6000);
}

#[test]
fn a_part_without_an_id_gets_more_room_than_a_linked_record() {
    for (first_field, is_kept) in [("name", true), ("id", false)] {
        let fields = (0..120).map(|field| format!("f{field}")).chain([first_field.to_owned()]);
        let part = json!({"properties": fields.map(|name| (name, json!({"type": "string"}))).collect::<Value>()});
        let link = |name: &str| json!({"$ref": format!("#/definitions/{name}")});
        let types = json!({"Whole": {"properties": {"a": link("A"), "b": link("B")}}, "A": part, "B": part});
        let read = json!({"get": {"responses": {"200": {"schema": link("Whole")}}}});
        let mut document = json!({"swagger": "2.0", "paths": {"/one": read}, "definitions": types});
        // Enough of its own that it is not taken for an envelope.
        (0..30).for_each(|it| {
            document["definitions"]["Whole"]["properties"][format!("w{it}")] = json!({"type": "string"})
        });
        let (project, _) = import(&document.to_string(), &["--all"]);
        assert_eq!(files_in(&project.path("specs/library"))["imported/types.yaml"].contains("f119"), is_kept);
    }
}

#[test]
fn the_default_url_is_the_document_s_own() {
    let document = "
openapi: 3.0.3
servers: [{url: 'https://api.example.com/v1'}]
paths:
  /orders: {get: {operationId: listOrders}}
  /files: {servers: [{url: 'https://files.example.com'}], get: {tags: [files]}, delete: {tags: [files]}}";
    let (project, run) = import(document, &["--all"]);
    assert_mentions(&files_in(&project.path("specs/library"))["server.yaml"], "https://api.example.com/v1");
    assert_mentions(run.text(), "delete_files, list_files: the document puts it at `https://files.example.com`");
    let (project, _) = import(document, &["--tag", "files"]);
    assert_mentions(&files_in(&project.path("specs/library"))["server.yaml"], "https://files.example.com");
}

#[test]
fn hidden_characters_leave_descriptions_and_a_type_gives_way_to_its_tool() {
    let result = json!({"200": {"schema": {"$ref": "#/definitions/ImageInspect"}}});
    let read =
        json!({"operationId": "ImageInspect", "summary": "Shows an image…\u{200B} 👩\u{200D}🔧", "responses": result});
    let types = json!({"ImageInspect": {"properties": {"id": {"type": "string"}}}});
    let info = json!({"title": "Images\u{200B}"});
    let document = json!({"swagger": "2.0", "info": info, "paths": {"/i": {"get": read}}, "definitions": types});
    let (project, _) = import(&document.to_string(), &["--all"]);
    assert!(!project.run(&["lint"]).text().contains("hidden-characters"));
    project.generate();
    let tool = project.contract("library", "image_inspect")["tool"].clone();
    assert_eq!(tool["description"], "Shows an image… 👩\u{200D}🔧");
    assert_mentions(
        &files_in(&project.path("specs/library"))["imported/operations/image_inspect.yaml"],
        "output: ImageInspectType",
    );
}

#[test]
fn a_missing_part_is_an_error_and_no_file_outside_is_read() {
    let with = |path: &str, parameter: &str| {
        format!("openapi: 3.1.0\npaths: {{'{path}': {{get: {{parameters: [{parameter}]}}}}}}")
    };
    let project = Project::new();
    project.write("secret.yaml", "{name: hunter2, in: query}");
    let mut cases = vec![
        (with("/a/{b}", ""), "has `{b}` in its path, but no parameter"),
        (with("/a", "{$ref: '#/nowhere'}"), "needs `#/nowhere`, which the document does not have"),
        (with("/a", "{name: b, in: query, schema: {$ref: gone.yaml}}"), "needs `gone.yaml`"),
    ];
    #[cfg(unix)]
    {
        project.write("api/api.yaml", "");
        std::os::unix::fs::symlink(project.path("secret.yaml"), project.path("api/link.yaml")).unwrap();
        cases.push((with("/a", "{$ref: link.yaml}"), "own folder"));
    }
    for outside in [
        "../secret.yaml",
        "%2e%2e/secret.yaml",
        project.path("secret.yaml").to_str().unwrap(),
        "http://127.0.0.1:9/a.yaml",
    ] {
        cases.push((with("/a", &format!("{{$ref: '{outside}'}}")), "own folder"));
    }
    for (document, reason) in cases {
        project.write("api/api.yaml", document);
        assert_mentions(project.run(&["import", "api/api.yaml", "--name", "a", "--all"]).exits(2).text(), reason);
        assert!(!project.path("specs").exists());
    }
}

#[test]
fn json_the_newer_dialect_and_quoted_bounds_give_the_same_spec() {
    let expected = files_in(&import(DOCUMENT, &["--all"]).0.path("specs"));
    let newer = DOCUMENT
        .replace("3.0.3", "3.1.0")
        .replace("type: string, nullable: true", "type: [string, 'null']")
        .replace("minimum: 0, exclusiveMinimum: true", "exclusiveMinimum: 0");
    let as_json = json!(serde_yaml::from_str::<serde_yaml::Value>(&newer).unwrap()).to_string();
    let quoted = DOCUMENT.replace("minimum: 0", "minimum: '0'").replace("maxLength: 200", "maxLength: '200'");
    for document in [newer, as_json, quoted] {
        assert_eq!(files_in(&import(&document, &["--all"]).0.path("specs")), expected);
    }
}

#[test]
fn an_id_in_another_script_gives_way_to_method_and_path() {
    let (project, _) = import(&DOCUMENT.replace("listBooks", "書籍一覧"), &["--operation", "書籍一覧"]);
    assert!(project.path("specs/library/imported/operations/list_books.yaml").exists());
}

#[test]
fn the_user_picks_the_operations() {
    let tools = |flags| {
        files_in(&import(DOCUMENT, flags).0.path("specs/library/imported/operations")).into_keys().collect::<Vec<_>>()
    };
    assert_eq!(tools(&["--tag", "books"]), ["list_books.yaml", "replace_book.yaml"]);
    assert_eq!(tools(&["--tag", "Staff", "--operation", "listBooks"]), ["delete_book.yaml", "list_books.yaml"]);
    for (document, flags, reason) in [
        (DOCUMENT, &[][..], "Books (listBooks, replaceBook); Staff (delete_books_id)"),
        (DOCUMENT, &["--operation", "listBoks"], "did you mean `listBooks`?"),
        ("swagger: '1.2'", &["--all"], "convert it to 3.0 or 3.1"),
        ("openapi: 3.1.0", &["--all"], "no operations"),
        ("name: Ada", &[], "no tools/list result and no OpenAPI document"),
    ] {
        let (project, run) = import(document, flags);
        assert_mentions(run.exits(2).text(), reason);
        assert!(!project.path("specs").exists());
    }
}

#[test]
fn repeated_ids_are_numbered_and_deep_nesting_is_refused_unread() {
    let paths: Value = (0..300).map(|n| (format!("/{n}"), json!({"get": {"operationId": "same"}}))).collect();
    let (project, _) = import(&json!({"openapi": "3.1.0", "paths": paths}).to_string(), &["--all"]);
    let tools = files_in(&project.path("specs/library/imported/operations"));
    assert!(tools.len() == 300 && tools.contains_key("same.yaml") && tools.contains_key("same300.yaml"));
    for deep in ["[".repeat(160_000), "{a: ".repeat(40_000), "- ".repeat(80_000)] {
        assert_mentions(import(&deep, &["--all"]).1.exits(2).text(), "nests more than 128 deep");
    }
}
