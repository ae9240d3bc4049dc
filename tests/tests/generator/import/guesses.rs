//! What a first import makes of an API before anyone has edited it.

use serde_json::{Value, json};

use super::decisions::names;
use crate::{specs::saved_files::as_json, support::*};

fn import(paths: Value, more: Value) -> (Project, String) {
    let (project, mut document) = (Project::new(), more);
    (document["openapi"], document["paths"]) = ("3.1.0".into(), paths);
    project.write("api", document.to_string());
    let said = project.run(&["import", "api", "--name", "api", "--all"]).exits(0).text();
    project.generate();
    (project, said)
}

fn proposed(project: &Project) -> Value {
    as_json(&files_in(&project.path("specs/api"))["tools.yaml"])
}

fn answering(schema: Value) -> Value {
    json!({"200": {"content": {"application/json": {"schema": schema}}}})
}

#[test]
fn pages_are_known_by_parameters_fields_and_headers() {
    let (text, number, flag) = ("{type: string}", "{type: integer}", "{type: boolean}");
    let list = "{type: array, items: {properties: {id: {type: string}}}}";
    let cases = [
        (
            format!("page: {number}, pageSize: {number}"),
            list.to_owned(),
            "by: page, position: page, size: pageSize, first: 1",
        ),
        ("pageNumber: {type: integer, default: 0}".to_owned(), list.to_owned(), "by: page, position: pageNumber"),
        (
            format!("page: {number}, limit: {{type: integer, maximum: 50}}"),
            list.to_owned(),
            "by: page, position: page, first: 1",
        ),
        (
            format!("$skip: {number}, $top: {number}"),
            format!("{{properties: {{value: {list}, '@odata.count': {number}}}}}"),
            "by: offset, position: $skip, size: $top, total: '@odata.count', shows_total: true",
        ),
        (
            format!("pageToken: {text}"),
            format!("{{properties: {{things: {list}, errors: {list}, nextPageToken: {text}}}}}"),
            "by: cursor, position: pageToken, next: nextPageToken",
        ),
        (
            format!("'page[after]': {text}"),
            format!("{{properties: {{data: {list}, links: {{properties: {{next: {text}, prev: {text}}}}}}}}}"),
            "by: link, next: links.next",
        ),
        (
            format!("cursor: {text}"),
            format!(
                "{{properties: {{members: {list}, meta: {{properties: {{next_cursor: {text}, has_more: {flag}}}}}}}}}"
            ),
            "by: cursor, position: cursor, next: meta.next_cursor, more: meta.has_more",
        ),
        (format!("since_id: {text}"), list.to_owned(), "by: cursor, position: since_id, next: -1.id"),
        (format!("after: {text}"), list.to_owned(), "by: link"),
        (
            "page: {type: integer, description: Zero based index.}".to_owned(),
            list.to_owned(),
            "by: page, position: page",
        ),
        ("page: {type: integer, description: Index (0..N)}".to_owned(), list.to_owned(), "by: page, position: page"),
        (
            "offset: {type: integer, description: Page number}".to_owned(),
            list.to_owned(),
            "by: page, position: offset, first: 1",
        ),
        // A list with only a limit, and a record that holds a list, cannot be followed.
        (format!("limit: {number}"), list.to_owned(), ""),
        (
            format!("page: {number}"),
            format!("{{properties: {{a: {text}, b: {text}, c: {text}, d: {text}, e: {text}, files: {list}}}}}"),
            "",
        ),
    ];
    let operation = |(index, (parameters, schema, _)): (usize, &(String, String, &str))| {
        let parameters = as_json(&format!("{{{parameters}}}"));
        let parameters =
            parameters.as_object().unwrap().iter().map(|(name, it)| json!({"name": name, "in": "query", "schema": it}));
        let get = json!({"operationId": format!("list{index}"), "parameters": parameters.collect::<Value>(), "responses": answering(as_json(schema))});
        (format!("/{index}"), json!({"get": get}))
    };
    let (project, said) = import(cases.iter().enumerate().map(operation).collect(), json!({}));
    for (index, (parameters, _, paging)) in cases.iter().enumerate() {
        let contract = project.contract("api", &format!("list{index}"));
        if paging.is_empty() {
            assert_mentions(&contract["tool"]["description"], "only a part of the list");
            assert!(contract["http"].get("paging").is_none() && said.contains(&format!("list{index}")));
        } else {
            assert_eq!(contract["http"]["paging"], as_json(&format!("{{{paging}}}")), "{parameters}");
            assert_eq!(names(&contract["tool"]["inputSchema"]["properties"]), ["cursor", "limit"]);
        }
    }
}

#[test]
fn a_filter_is_not_taken_for_the_size_of_a_page() {
    let parameters = as_json(
        "[{name: page, in: query, schema: {type: integer}}, {name: size, in: query, schema: {type: integer}, description: Only shoes of this size.}]",
    );
    let get = json!({"operationId": "shoes", "parameters": parameters, "responses": answering(as_json("{type: array, items: {properties: {id: {type: string}}}}"))});
    assert_eq!(
        proposed(&import(json!({"/shoes": {"get": get}}), json!({})).0)["tools"]["shoes"]["input"],
        json!(["size"])
    );
}

#[test]
fn secrets_are_hidden_however_they_are_named_or_held() {
    let texts =
        ["page_access_token", "previous_password", "private_key_pem", "api_key_value", "next_page_token", "name"];
    let mut fields = as_json(
        "{otp: {type: integer}, secret: {properties: {value: {type: string}}}, api_keys: {type: array, items: {$ref: '#/components/schemas/Text'}},
          old: {type: array, items: {type: string, format: password}}, tokens: {type: integer}}",
    );
    texts.iter().for_each(|name| fields[name] = json!({"type": "string"}));
    let get = json!({"operationId": "me", "responses": answering(json!({"properties": fields}))});
    let (project, _) =
        import(json!({"/me": {"get": get}}), json!({"components": {"schemas": {"Text": {"type": "string"}}}}));
    assert_eq!(proposed(&project)["tools"]["me"]["show"], json!(["tokens", "next_page_token", "name"]));
}

#[test]
fn an_effect_is_guessed_from_words_where_the_method_misleads() {
    let cases = [
        ("get", "/pods/exec", "pod_exec", "notify"),
        ("get", "/hosts/reboot", "get_host_reboot", "notify"),
        ("get", "/reports/now", "run_report", "notify"),
        ("get", "/mails/delete", "mail_gone", "delete"),
        ("get", "/workflows/runs", "get_workflow_run", "read"),
        ("get", "/triggers/latest", "fetch_trigger", "read"),
        ("get", "/updates", "latest_update", "read"),
        ("post", "/documents/delete-batch", "documents_batch", "delete"),
        ("post", "/users:batchDelete", "several_users", "delete"),
        ("post", "/tokens/remove-token", "create_remove_token", "notify"),
        ("post", "/books/search", "books", "notify"),
    ];
    let paths = cases.iter().map(|(method, path, id, _)| (*path, json!({*method: {"operationId": id}})));
    let (project, said) = import(paths.collect(), json!({}));
    let tools = proposed(&project)["tools"].take();
    cases.iter().for_each(|(.., id, effect)| assert_eq!(tools[id]["effect"], *effect, "{id}"));
    assert_mentions(said, "books: seems only to look something up");
}

#[test]
fn an_object_keeps_its_own_parts_in_a_list_too() {
    let link = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let wide = |mut fields: Value| {
        (0..90).for_each(|it| fields[format!("f{it}")] = json!({"type": "string"}));
        json!({"properties": fields})
    };
    let schemas = json!({
        "Fleet": {"properties": {"items": {"type": "array", "items": link("Ship")}}},
        "Ship": wide(json!({"plan": link("Plan"), "owner": link("Owner")})),
        "Plan": wide(json!({"holds": {"type": "array", "items": link("Hold")}})),
        "Hold": wide(json!({"cargo": {"type": "string"}})),
        "Owner": wide(json!({"id": {"type": "string"}, "flagship": link("Ship")})),
    });
    let paths = ["Fleet", "Ship"].map(|name| {
        (format!("/{name}"), json!({"get": {"operationId": format!("get{name}"), "responses": answering(link(name))}}))
    });
    let (project, _) = import(paths.into_iter().collect(), json!({"components": {"schemas": schemas}}));
    for tool in ["get_fleet", "get_ship"] {
        let schema = project.contract("api", tool)["tool"]["outputSchema"].to_string();
        assert!(schema.contains("cargo") && !schema.contains("flagship"), "{tool}");
    }
}

#[test]
fn many_tools_turn_search_on_and_share_their_errors() {
    for (count, searches) in [(40, false), (41, true)] {
        let get = json!({"responses": {"404": {"description": "There is no such thing."}}});
        let (project, _) = import((0..count).map(|it| (format!("/a{it}"), json!({"get": get}))).collect(), json!({}));
        let files = files_in(&project.path("specs/api"));
        assert_eq!(files["server.yaml"].contains("search: true"), searches);
        assert_eq!(files.values().map(|text| text.matches("no such thing").count()).sum::<usize>(), 1);
        assert_mentions(project.contract("api", "get_a7"), "no such thing");
    }
}

#[test]
fn branches_that_share_a_tag_make_an_untagged_union() {
    let branch = |kind: &str, own: &str| json!({"required": ["kind", own], "properties": {"kind": {"enum": [kind]}, own: {"type": "string"}}});
    let schemas =
        json!({"Cash": branch("paid", "till"), "Card": branch("paid", "terminal"), "Owed": branch("owed", "due")});
    let links: Value =
        names(&schemas).iter().map(|name| json!({"$ref": format!("#/components/schemas/{name}")})).collect();
    let body = json!({"properties": {"sale": {"discriminator": {"propertyName": "kind"}, "oneOf": links}}});
    let post = json!({"operationId": "sell", "requestBody": {"content": {"application/json": {"schema": body}}}});
    let (project, _) = import(json!({"/sales": {"post": post}}), json!({"components": {"schemas": schemas}}));
    let branches = |project: &Project| {
        project.contract("api", "sell")["tool"]["inputSchema"]["properties"]["sale"]["anyOf"].as_array().unwrap().len()
    };
    assert_eq!(branches(&project), 3);
    super::decisions::edit(&project, "specs/api/tools.yaml", " terminal,", "");
    project.generate();
    assert_eq!(branches(&project), 2);
}

#[test]
fn an_operation_that_cannot_be_read_or_served_is_skipped_and_named() {
    let clash = json!([{"name": "API_URL", "in": "query", "schema": {"type": "string"}}]);
    let paths = json!({
        "/a/{b}": {"get": {"operationId": "noParameter"}},
        "/c": {"get": {"operationId": "lost", "parameters": [{"$ref": "#/nowhere"}]}, "additionalOperations": {"BREW": {}}},
        "/d": {"get": {"operationId": "clash", "parameters": clash}},
        "/e": {"get": {"operationId": "fine"}},
    });
    let (project, said) = import(paths, json!({}));
    assert_eq!(names(&proposed(&project)["tools"]), ["fine"]);
    for part in [
        "noParameter: is skipped",
        "lost: is skipped",
        "BREW /c: is skipped",
        "clash: is skipped, since its tool would be faulty: `API_URL`",
    ] {
        assert_mentions(&said, part);
    }
}

#[test]
fn config_passes_on_an_optional_token() {
    let (project, _) = import(json!({"/a": {"get": {}}}), json!({}));
    for (host, value) in [("claude-code", "${API_TOKEN:-}"), ("cursor", "${env:API_TOKEN}")] {
        assert_eq!(project.run(&["config", host]).exits(0).json()["mcpServers"]["api"]["env"]["API_TOKEN"], value);
    }
}

#[test]
fn a_document_that_an_editor_or_a_chat_has_damaged_gets_the_cause() {
    for (document, cause) in [
        ("openapi: 3.1.0\npaths:\n\t/a: {}\n", "line 3 is indented with a tab"),
        ("openapi: 3.1.0\npaths:\n\u{A0}\u{A0}/a: {get: {}}\n", "line 3 is indented with a no-break space"),
        ("openapi:\u{A0}3.1.0\npaths: {}\n", "line 1 has a no-break space (U+00A0) after a colon"),
        ("```json\n{\"openapi\": \"3.1.0\"}\n```\n", "line 1 is a Markdown code fence"),
        ("{\n\t\"openapi\": \"3.1.0\",\n\t// the paths\n\t\"paths\": {}\n}", "line 3 is a comment"),
    ] {
        let project = Project::new();
        project.write("api", document);
        assert_mentions(project.run(&["import", "api", "--name", "a", "--all"]).exits(2).text(), cause);
    }
    let spec = Project::with_spec("spec: '1'\nserver: {name: a, lean: 'true'}");
    assert_eq!(spec.run(&["lint"]).exits(1).text().matches("remove the quotes").count(), 2);
}
