//! The callers of one upstream stay apart.

use futures_util::future::join_all;
use mcp_runtime::testing::{Answer, Client, Era};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::{hog::PATIENCE, person::alone, scripted::*, support::*, web::*};

async fn front(upstreams: Value, rest: &str) -> Front {
    let head = "spec: 1
server: {name: api, rate_limits: {reads: 100000}}
env: {API_URL: string, API_TOKEN: secret}
permissions: {use: Use it.}";
    Front::with(&format!("{head}\nupstreams: {upstreams}\n{rest}")).await
}

fn api(more: Value) -> Value {
    json!({"api": with(json!({"url": "{API_URL}", "auth": {"bearer": "API_TOKEN"}}), more)})
}

async fn client(front: &Front, site: &Site, tenant: &str, person: &str) -> Client {
    site.holding(Some(&front.token(tenant, person).await)).client(alone(Era::Stateless)).await
}

#[tokio::test]
async fn one_credential_serves_one_tenant_unless_the_upstream_is_told_or_the_data_is_shared() {
    for (more, path, flags, served) in [
        (json!({}), "/docs", &[][..], [200, 403]),
        (json!({}), "/docs", &["--only-tenant", "globex"], [403, 200]),
        (json!({"headers": {"X-User": "{caller.person}"}}), "/docs", &[], [200, 403]),
        (json!({"headers": {"X-Tenant": "{caller.tenant}"}}), "/docs", &[], [200, 200]),
        (json!({}), "/{caller.tenant}/docs", &[], [200, 200]),
        (json!({"shared_data": true}), "/docs", &[], [200, 200]),
    ] {
        let front =
            front(api(more), &format!("tools: {{look: {{effect: read, permission: use, http: 'GET {path}'}}}}")).await;
        front.api.otherwise(|_| ok(json!({})));
        let tokens = [front.token("acme", "ann").await, front.token("globex", "gus").await];
        let (_server, site, _) =
            Site::spawn(&mut front.command(&[&["serve", "--http", "0"], flags].concat()), "").await;
        // The later tenant calls first.
        for (token, served) in tokens.iter().zip(served).rev() {
            assert_eq!(status(site.holding(Some(token)).call("look", json!({}))).await, served, "{path} {flags:?}");
        }
        assert_eq!(front.api.seen().len(), served.iter().filter(|status| **status == 200).count());
    }
}

#[tokio::test]
async fn the_console_shows_an_action_only_to_those_whom_the_upstream_or_the_spec_lets_see_it() {
    let rest = "entities: {Doc: {prefix: doc, id: {id: integer}, fields: {title: string}, http: 'GET /docs/{id}'}}
tools:
  delete_doc: {effect: delete, permission: use, approval: operator, target: Doc, http: 'DELETE /docs/{doc}'}
  purge: {effect: delete, permission: use, approval: operator, input: {name: string}, http: POST /purge}";
    let front = front(api(json!({"headers": {"X-User": "{caller.person}"}, "approvers": ["named"]})), rest).await;
    front.api.otherwise(|seen| match seen.header("x-user") {
        Some("ann" | "peer") => ok(json!({"id": 1, "title": "Salaries"})),
        Some("unlucky") => reply(500, &[], ""),
        _ => reply(403, &[], ""),
    });
    let (_server, site) = front.serve_http().await;
    let ann = client(&front, &site, "acme", "ann").await;
    for (tool, arguments, allowed) in
        [("delete_doc", json!({"doc": "doc_1"}), "peer"), ("purge", json!({"name": "Salaries"}), "named")]
    {
        let waiting = ann.confirm(&ann.call(tool, arguments).await.ok()).await.expect("approval_required");
        let page = format!("/actions/{}", waiting["error"]["details"]["pending_action"].as_str().unwrap());
        for person in ["outsider", "unlucky"] {
            let browser = front.browser(&site, person, &[]).await;
            for page in ["/", &page] {
                assert!(!browser.get(page).await.html.contains("Salaries"), "{person} sees {tool} at {page}");
            }
            for verb in ["approve", "reject"] {
                assert!(browser.post(&format!("{page}/{verb}"), &[]).await.status >= 400, "{person} {verb}s {tool}");
            }
        }
        let browser = front.browser(&site, allowed, &[]).await;
        assert_mentions(browser.get(&page).await.is(200).html, "Salaries");
        browser.post(&format!("{page}/approve"), &[]).await.is(303);
    }
}

async fn remembering(more: Value) -> Front {
    let tools = "tools:
  remember: {effect: read, permission: use, input: {text: {type: string, optional: true}}, output: {text: string}, forward: remember}
  wedge: {effect: read, permission: use, timeout: 1s, forward: wedge}";
    let front =
        front(json!({"old": with(json!({"command": [UPSTREAM], "env": {"TOOLS": "tools.json"}}), more)}), tools).await;
    std::fs::write(front.folder.path().join("tools.json"), r#"{"remember": {}}"#).unwrap();
    front
}

async fn remember(client: &Client, text: &str) -> Answer {
    client.call("remember", json!({"text": text})).await.ok()
}

#[tokio::test]
async fn what_a_forwarded_server_remembers_is_one_persons_and_its_loss_is_told() {
    let front = remembering(json!({"connections": 3})).await;
    let (_server, site) = front.serve_http().await;
    let (ann, bob) = (client(&front, &site, "acme", "ann").await, client(&front, &site, "acme", "bob").await);
    remember(&ann, "a").await;
    assert_eq!(*remember(&bob, "b").await, json!({"text": "[b]"}));
    bob.call("wedge", json!({})).await.expect("unavailable");
    assert_eq!(*remember(&ann, "").await, json!({"text": "[a]"}));

    // A tenant with many people makes room from its own sessions.
    let gus = client(&front, &site, "globex", "gus").await;
    remember(&gus, "g").await;
    for person in ["cy", "di", "ed"] {
        remember(&client(&front, &site, "acme", person).await, "x").await;
    }
    assert_eq!(*remember(&gus, "").await, json!({"text": "[g]"}));
    let after = remember(&ann, "").await;
    assert_eq!((&after["text"], &after["left_out"][0]["kind"]), (&json!("[]"), &json!("lost")));
    assert_eq!(*remember(&ann, "").await, json!({"text": "[]"}));
}

#[tokio::test]
async fn a_shared_session_is_everybodys() {
    let front = remembering(json!({"shared_session": true})).await;
    let (_server, site) = front.serve_http().await;
    remember(&client(&front, &site, "acme", "ann").await, "a").await;
    assert_eq!(remember(&client(&front, &site, "globex", "gus").await, "g").await["text"], "[ag]");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_tenant_that_hogs_bound_and_forwarded_tools_leaves_room_within_256_mib() {
    let upstreams = json!({"api": {"url": "{API_URL}"}, "web": {"url": "{API_URL}/mcp"}});
    let tools = "tools:
  bound: {effect: read, permission: use, input: {how: string}, output: {ok: boolean}, http: {upstream: api, call: 'GET /{how}'}}
  forwarded: {effect: read, permission: use, input: {how: string}, output: {ok: boolean}, forward: {upstream: web, tool: look}}";
    let front = front(upstreams, tools).await;
    let large = format!(r#"{{"ok":true,"rows":[{}]}}"#, vec![r#"{"a":1}"#; 480_000].join(","));
    front.api.otherwise(move |seen| {
        let request: Value = serde_json::from_str(&seen.body).unwrap_or_default();
        let how = request["params"]["arguments"]["how"].as_str().or(seen.line.strip_prefix("GET /"));
        let body = match how.unwrap_or_default() {
            "slow" => return Reply::Never,
            "large" => &large,
            "small" => r#"{"ok":true}"#,
            _ => return as_mcp(seen, |_| unreachable!()),
        };
        let result = format!(
            r#"{{"jsonrpc":"2.0","id":{},"result":{{"content":[],"structuredContent":{body}}}}}"#,
            request["id"]
        );
        reply(200, &["content-type: application/json"], if request.is_null() { body } else { &result })
    });
    let tokens = [front.token("noisy", "ned").await, front.token("quiet", "quinn").await];
    let (plain, mut capped) = (front.command(&[]), tokio::process::Command::new("/bin/sh"));
    capped.args(["-c", "ulimit -d 262144 && exec \"$0\" serve --http 0"]).arg(plain.as_std().get_program());
    capped.env_clear().envs(plain.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
    let (mut server, site, _) = Site::spawn(capped.current_dir(&front.folder), "").await;
    let [hog, victim] = tokens.map(|token| site.holding(Some(&token)));
    let call = async |site: &Site, tool: &str, how: &str| {
        body(site.call(tool, json!({"how": how})).send().await.unwrap()).await["result"]["structuredContent"].take()
    };

    for tool in ["bound", "forwarded"] {
        let results = join_all((0..8).map(|_| call(&hog, tool, "large"))).await;
        let is_right =
            |it: &Value| if tool == "bound" { it["ok"] == true } else { it["error"]["code"] == "upstream_failed" };
        assert!(results.iter().all(is_right), "{results:?}");

        front.api.seen();
        let meanwhile = async {
            let mut waiting = 0;
            until(async || {
                waiting += front.api.seen().len();
                waiting >= 8
            })
            .await;
            timeout(PATIENCE, call(&victim, tool, "small")).await.expect("the hog holds every connection")
        };
        tokio::select! {
            _ = join_all((0..40).map(|_| call(&hog, tool, "slow"))) => panic!("the slow calls have ended"),
            result = meanwhile => assert_eq!(result, json!({"ok": true})),
        }
    }
    assert!(server.try_wait().unwrap().is_none() && peak_memory(&server) < 200, "{} MiB", peak_memory(&server));
}
