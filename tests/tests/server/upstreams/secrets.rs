//! No secret leaves the server, whoever repeats it.

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use mcp_runtime::testing::Era;
use serde_json::{Value, json};

use crate::{
    person::alone,
    scripted::*,
    support::*,
    web::{Site, stateless},
};

/// Every secret of these tests holds it.
const MARKER: &str = "M4RK3R";

const SECRETS: [(&str, &str); 9] = [
    ("BEARER", "bearer-M4RK3R"),
    ("HEADER", "header M4RK3R/\"+"),
    ("IN_PATH", "123:path-M4RK3R"),
    ("IN_QUERY", "query&M4RK3R é"),
    ("BASIC", "user-M4RK3R:X"),
    ("CLIENT", "client-M4RK3R"),
    ("WEB", "web-M4RK3R"),
    ("CHILD", "child-M4RK3R"),
    ("UNUSED", "unused-M4RK3R"),
];

const UPSTREAMS: [&str; 6] = ["bearer", "query", "basic", "client", "web", "child"];

fn telling_spec() -> String {
    let client = json!({"token_url": "{API_URL}/token", "client_id": "us", "secret": "CLIENT"});
    let mut spec = json!({
        "spec": 1,
        "server": {"name": "api", "rate_limits": {"previews": 1000}},
        "permissions": {"use": "Use it."},
        "env": {"API_URL": "string"},
        "upstreams": {
            "bearer": {"url": "{API_URL}/bot{IN_PATH}", "auth": {"bearer": "BEARER"}, "headers": {"X-Key": "{HEADER}"}},
            "query": {"url": "{API_URL}", "auth": {"key": "IN_QUERY", "query": "key"}},
            "basic": {"url": "{API_URL}", "auth": {"basic": "BASIC"}},
            "client": {"url": "{API_URL}", "auth": {"client_credentials": client}},
            "web": {"url": "{API_URL}/mcp", "auth": {"bearer": "WEB"}},
            "child": {"command": [UPSTREAM], "env": {"KEY": "{CHILD}"}},
        },
    });
    SECRETS.iter().for_each(|(name, _)| spec["env"][name] = "secret".into());
    for upstream in UPSTREAMS {
        for (name, effect, method, tool) in [
            ("read", "read", "GET", "echo"),
            ("send", "notify", "POST", "send"),
            ("fail", "notify", "PUT", "send_and_fail"),
        ] {
            let mut written =
                json!({"effect": effect, "permission": "use", "input": {"text": "string", "password": "secret"}});
            written["output"] = json!({"text": {"type": "untrusted_text", "maxLength": 5000}});
            match upstream {
                "child" => written["forward"] = json!({"upstream": upstream, "tool": tool}),
                "web" => written["forward"] = json!({"upstream": upstream, "tool": "send", "arguments": {"how": name}}),
                _ => written["http"] = json!({"upstream": upstream, "call": format!("{method} /{name}")}),
            }
            spec["tools"][format!("{name}_{upstream}")] = written;
        }
    }
    spec["tools"]["read_file"] = json!({
        "effect": "read", "permission": "use", "blocks": ["image"],
        "http": {"upstream": "bearer", "call": "GET /file", "response_type": "image/png"},
    });
    spec.to_string()
}

/// Repeats all that it was sent, as it came and decoded.
fn tell_all(seen: &Seen) -> Reply {
    let basic = seen.header("authorization").and_then(|it| BASE64.decode(it.strip_prefix("Basic ")?).ok());
    let url = reqwest::Url::parse(&format!("http://api{}", seen.line.split_once(' ').unwrap().1)).unwrap();
    let headers = ["authorization", "x-key"].map(|name| seen.header(name).unwrap_or_default());
    let (user, query) = (basic.map(|it| String::from_utf8(it).unwrap()), Vec::from_iter(url.query_pairs()));
    let all = json!([seen.line, headers, user.as_ref().map(|it| it.split(':').next()), query, seen.body, SECRETS[8].1]);
    let said = |is_error: bool| json!({"content": [{"type": "text", "text": all.to_string()}], "isError": is_error});
    match url.path().rsplit('/').next().unwrap() {
        "token" => ok(json!({"access_token": "issued-M4RK3R", "token_type": "Bearer", "expires_in": 600})),
        "mcp" => as_mcp(seen, |arguments| Ok(said(arguments["how"] == "fail"))),
        "file" => bytes(200, &["content-type: image/png"], format!("x{}", headers[0]).as_bytes()),
        "fail" => reply(400, &[], all),
        _ => ok(json!({"text": all.to_string()})),
    }
}

#[track_caller]
fn assert_clean(place: &str, text: &str) {
    let encoded = SECRETS.map(|(_, secret)| BASE64.encode(secret));
    let found = encoded.iter().map(|it| &it[..it.len() - 4]).chain([MARKER]).find_map(|part| text.find(part));
    assert!(
        found.is_none(),
        "{place} has a secret: {:?}",
        found.and_then(|at| text.get(at.saturating_sub(200)..at + 40))
    );
}

fn assert_files_are_clean(folder: &std::path::Path) {
    for file in std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()) {
        match file.is_dir() {
            true => assert_files_are_clean(&file),
            false => {
                assert_clean(&file.display().to_string(), &String::from_utf8_lossy(&std::fs::read(&file).unwrap()))
            }
        }
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_marker_in_every_kind_of_secret_is_found_nowhere() {
    let front = Front::with(&telling_spec()).await;
    front.api.otherwise(tell_all);
    let command = |arguments: &[&str]| {
        let mut command = front.command(&[&["serve"], arguments].concat());
        command.envs(SECRETS).env("MCP_LOG", "trace").env("MCP_LOG_ERROR_MESSAGES", "true");
        command
    };
    let printed =
        async |arguments: &[&str]| String::from_utf8(command(arguments).output().await.unwrap().stdout).unwrap();
    let (token, key) = (
        printed(&["token", "create", "--tenant", "acme", "--person", "ann"]).await,
        printed(&["console", "key", "create", "--tenant", "acme", "--person", "sam", "--admin"]).await,
    );
    let (mut server, site, log) = Site::spawn(&mut command(&["--http", "0"]), token.trim()).await;
    let browser = crate::browser::Browser::at(&site.url.replace("/mcp", "/console")).with_key(key.trim()).await;
    let (client, mut pages) = (site.client(alone(Era::Stateless)).await, vec!["/".to_owned(), "/activity".to_owned()]);

    for upstream in UPSTREAMS {
        let arguments = json!({"text": "Tell all.", "password": format!("{upstream}-password-{MARKER}")});
        let mut read = stateless("tools/call", json!({"name": format!("read_{upstream}"), "arguments": arguments}));
        read["params"]["_meta"]["progressToken"] = 1.into();
        let stream = site.post(&read).send().await.unwrap().text().await.unwrap();
        assert_mentions(&stream, "[secret]");
        assert_clean(upstream, &stream);

        for (name, outcome) in [("send", "ok"), ("fail", "upstream_refused")] {
            let preview = client.call(&format!("{name}_{upstream}"), arguments.clone()).await.ok();
            let waiting = client.confirm(&preview).await.expect("approval_required");
            let id = waiting["error"]["details"]["pending_action"].as_str().unwrap();
            pages.push(format!("/actions/{id}"));
            assert_clean(
                "an open action",
                &(browser.get(pages.last().unwrap()).await.is(200).html + &printed(&["pending", "show", id]).await),
            );
            browser.post(&format!("/actions/{id}/approve"), &[]).await.is(303);
            let (done, again) = (client.confirm(&preview).await.expect(outcome), client.confirm(&preview).await);
            assert_mentions(done.reply(), "[secret]");
            assert_clean(upstream, &json!([preview.reply(), waiting.reply(), done.reply(), again.reply()]).to_string());
        }
    }
    let file = client.call("read_file", json!({})).await.ok();
    assert_eq!(
        (file["left_out"][0]["kind"].as_str(), file.reply()["result"]["content"].get(1)),
        (Some("secret"), None)
    );
    assert_mentions(json!(front.api.seen().iter().map(|it| &it.body).collect::<Vec<_>>()), "web-password-M4RK3R");

    pages.push("/activity.csv".to_owned());
    for page in pages {
        assert_clean(&page, &browser.get(&page).await.is(200).html);
    }
    assert_clean("the changes", &client.call("list_recent_changes", json!({})).await.ok().reply().to_string());
    assert_clean("the audit log", &printed(&["audit"]).await);
    terminate(&server);
    server.wait().await.unwrap();
    let log = log.await.unwrap();
    assert_mentions(&log, "The child says: [secret]");
    assert_clean("the log", &log);
    assert_files_are_clean(front.folder.path());
}

#[tokio::test]
async fn a_cut_leaves_no_half_of_a_secret_and_a_write_cannot_save_the_mark() {
    let tools = "tools:
  read: {effect: read, output: {text: {type: untrusted_text, maxLength: 14}}, http: GET /file}
  save: {effect: silent_write, input: {text: string}, http: PUT /file}";
    let front = Front::with(&format!("{HEAD}{tools}")).await;
    front.api.will([ok(json!({"text": format!("KEY={SECRET}")}))]);
    let (_server, client) = front.serve().await;
    assert_eq!(client.call("read", json!({})).await.ok()["text"]["untrusted_text"], "KEY=[secret]");
    client.call("save", json!({"text": "KEY=[secret]\nDEBUG=1"})).await.expect("invalid_arguments");
    assert_eq!(front.api.lines(), ["GET /file"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_summary_names_content_and_an_action_that_is_over_forgets_its_secret() {
    let tools = "tools:
  save: {effect: notify, input: {path: string, content: string, password: secret, force: boolean}, http: PUT /file}";
    let front = Front::with(&format!("{HEAD}{tools}")).await;
    front.api.otherwise(|_| ok(json!({})));
    let (mut server, client) = front.serve().await;
    let save = async |path: &str| {
        let arguments =
            json!({"path": path, "content": "DEBUG=1", "password": format!("{path}-{MARKER}"), "force": true});
        client.call("save", arguments).await.ok()
    };
    let preview = save(".env").await;
    assert_eq!(preview["confirm_summary"], r#"Save with content, force true, password, path ".env""#);
    client.confirm(&preview).await.ok();
    assert_mentions(&front.api.seen()[0].body, ".env-M4RK3R");

    save("rejected").await;
    let pending: Value = serde_json::from_str(&front.run(&["serve", "pending", "list"]).await).unwrap();
    front.run(&["serve", "pending", "reject", pending[0]["id"].as_str().unwrap()]).await;
    assert!(!front.run(&["serve", "audit"]).await.contains("DEBUG"));
    terminate(&server);
    server.wait().await.unwrap();
    assert_files_are_clean(front.folder.path());
}

#[tokio::test]
async fn import_makes_a_variable_of_each_key_and_marks_passwords() {
    let front = Front::with("").await;
    std::fs::remove_file(front.folder.path().join("specs/spec.yaml")).unwrap();
    let keys = ["--api-key", "one-M4RK3R", "--token=two-M4RK3R", "postgres://ann:three-M4RK3R@db/shop", "--port", "80"];
    front.run(&[&["import", "--name", "child", "--", UPSTREAM][..], &keys].concat()).await;
    let spec = std::fs::read_to_string(front.folder.path().join("specs/child/server.yaml")).unwrap();
    for part in ["{CHILD_API_KEY}", "--token={CHILD_TOKEN}", "{CHILD_URL}", "CHILD_URL: secret", "--port"] {
        assert_mentions(&spec, part);
    }
    let lint = front.command(&["lint"]).output().await.unwrap();
    assert_eq!(
        String::from_utf8([lint.stdout, lint.stderr].concat()).unwrap().matches("this argument holds a secret").count(),
        3
    );

    let fields = json!({"new_password": {"type": "string"}, "pin": {"type": "string", "format": "password"}, "page_token": {"type": "string"}});
    let body = json!({"content": {"application/json": {"schema": {"type": "object", "properties": fields}}}});
    let paths = json!({"/me": {"put": {"operationId": "edit", "requestBody": body, "responses": {"204": {"description": "Done."}}}}});
    front.api.otherwise(move |seen| match seen.line.contains("openapi") {
        true => ok(json!({"openapi": "3.0.3", "info": {"title": "A", "version": "1"}, "paths": paths})),
        false => as_mcp(seen, |_| Ok(json!({}))),
    });
    for (name, path) in [
        ("in_path", "/s/a1b2c3d4e5f6M4RK3Rg7h8i9j0/mcp"),
        ("in_query", "/mcp?key=M4RK3R"),
        ("rest", "/openapi.json?key=M4RK3R"),
    ] {
        let (url, all) = (format!("{}{path}", front.api.origin), Vec::from_iter((name == "rest").then_some("--all")));
        front.run(&[&["import", &url, "--name", name], &all[..]].concat()).await;
    }
    let tool = std::fs::read_to_string(front.folder.path().join("specs/rest/imported/operations/edit.yaml")).unwrap();
    assert_eq!(tool.matches("type: secret").count(), 2, "{tool}");
    assert_files_are_clean(front.folder.path());
}

#[cfg(unix)]
#[tokio::test]
async fn a_ledger_is_its_owners_alone_even_if_an_earlier_release_made_it() {
    use std::{fs, os::unix::fs::PermissionsExt};
    let front = Front::with(&format!("{HEAD}tools: {{save: {{effect: silent_write, http: POST /save}}}}")).await;
    let path = |ending| front.folder.path().join(format!("ledger.sqlite3{ending}"));
    for _ in 0..2 {
        let _server = front.serve().await;
        for ending in ["", "-wal", "-shm"] {
            assert_eq!(fs::metadata(path(ending)).unwrap().permissions().mode() & 0o777, 0o600, "{ending}");
            fs::set_permissions(path(ending), PermissionsExt::from_mode(0o644)).unwrap();
        }
    }
}

#[tokio::test]
async fn no_proxy_sees_a_request_to_loopback() {
    let (front, proxy) =
        (Front::with(&format!("{HEAD}tools: {{look: {{effect: read, http: GET /look}}}}")).await, Api::start().await);
    front.api.otherwise(|_| ok(json!({})));
    for origin in [front.api.origin.clone(), front.api.origin.replace("127.0.0.1", "localhost")] {
        let mut command = front.command(&["serve"]);
        let (_server, client) = spawn(command.env("API_URL", origin).env("HTTP_PROXY", &proxy.origin)).await;
        client.call("look", json!({})).await.ok();
    }
    assert_eq!((front.api.seen().len(), proxy.seen().len()), (2, 0));
}
