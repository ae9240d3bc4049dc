//! The credential that an API is sent, and bound tools inside a Rust server.

use axum::routing::get;
use base64::prelude::*;
use mcp_runtime::{
    Authority, Caller, Grant, Result, mcp_tool,
    operator::NewToken,
    testing::{Client, Era},
};
use mixed_tools::{LabelOrder, LabelOrderOutput};
use serde_json::json;
use tempfile::TempDir;

use crate::{scripted::*, serving::providers, support::*, web::*};

fn thing() -> Reply {
    ok(json!({"thing": {"size": 3}}))
}

#[tokio::test]
async fn a_static_secret_goes_where_the_spec_says() {
    let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{SECRET}:")));
    for (auth, header, value) in [
        ("{basic: API_TOKEN}", "authorization", basic),
        ("{key: API_TOKEN, header: X-Key, prefix: 'token '}", "x-key", format!("token {SECRET}")),
        ("{key: API_TOKEN, header: X-Key, prefix: s3cret}", "x-key", SECRET.to_owned()),
        ("{key: API_TOKEN, cookie: session}", "cookie", format!("session={SECRET}")),
        ("{key: API_TOKEN, query: key}", "", format!("GET /v1/things/a?owner=me&key={SECRET}")),
    ] {
        let front = Front::with(&SPEC.replace("{bearer: API_TOKEN}", auth)).await;
        let (_server, client) = front.serve().await;
        front.api.will([thing()]);
        client.call("look", json!({"name": "a"})).await.ok();
        let seen = front.api.seen().remove(0);
        assert_eq!(seen.header(header).unwrap_or(&seen.line), value);
    }
}

#[tokio::test]
async fn a_credential_that_the_api_repeats_is_hidden() {
    for (auth, credential, repeated) in [
        ("{key: API_TOKEN, query: key}", "abcd~efgh/1", "abcd%7Eefgh%2F1"),
        ("{bearer: API_TOKEN}", "Bearer abcdefgh", "abcdefgh"),
        ("{basic: API_TOKEN}", "sk_live_1:", "sk_live_1"),
        ("{basic: API_TOKEN}", "gardener:abcdefgh", "abcdefgh"),
    ] {
        let spec = SPEC.replace("{bearer: API_TOKEN}", auth);
        let front = Front::with(&spec.replace(
            "      size: integer\n",
            "      size: integer\n      at: {type: string, from: header Location}\n",
        ))
        .await;
        let (_server, client) = spawn(front.command(&["serve"]).env("API_TOKEN", credential)).await;
        let link = format!("/gardener?key={repeated}");
        let thing = json!({"thing": {"size": 3, "tags": [link]}});
        front.api.will([reply(200, &[&format!("location: {link}")], thing), reply(401, &[], &link)]);
        let hidden = "/gardener?key=[secret]";
        let found = client.call("look", json!({"name": "a"})).await.ok();
        assert_eq!([&found["at"], &found["tags"][0], &found["left_out"][0]["kind"]], [hidden, hidden, "secret"]);
        let refused = client.call("look", json!({"name": "a"})).await.expect("upstream_refused");
        assert_eq!(refused["error"]["details"]["upstream_said"]["untrusted_text"], hidden);
    }
}

#[tokio::test]
async fn a_token_of_the_servers_own_is_kept_until_it_is_refused() {
    let auth = "{client_credentials: {token_url: '{API_URL}/token', client_id: shop, secret: API_TOKEN, scope: a b}}";
    let front = Front::with(&SPEC.replace("{bearer: API_TOKEN}", auth)).await;
    let (_server, client) = front.serve().await;
    let token = |token: &str| ok(json!({"access_token": token, "expires_in": 600}));
    front.api.will([reply(401, &[], ""), token("first"), thing(), reply(401, &[], ""), token("second"), thing()]);
    client.call("send", json!({"text": "Hi."})).await.expect("unavailable");
    for _ in 0..2 {
        client.call("look", json!({"name": "a"})).await.ok();
    }
    let (seen, basic) = (front.api.seen(), format!("Basic {}", BASE64_STANDARD.encode(format!("shop:{SECRET}"))));
    let credentials: Vec<_> = seen.iter().map(|seen| seen.header("authorization").unwrap()).collect();
    assert_eq!(credentials, [&basic, &basic, "Bearer first", "Bearer first", &basic, "Bearer second"]);
    assert_eq!(seen[1].body, "grant_type=client_credentials&scope=a+b");
}

#[tokio::test]
async fn a_callers_token_is_exchanged_and_never_reaches_the_api() {
    let (issuer, (listener, keys)) = (Api::start().await, listener().await);
    tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(get(providers::key_set()))).await });
    let front = Front::with(&format!(
        "spec: 1\nserver: {{name: api}}\npermissions: {{use: Use it.}}\nenv: {{API_URL: string, API_TOKEN: secret}}\n\
        upstreams:\n  api:\n    url: '{{API_URL}}'\n    auth: {{token_exchange: {{token_url: '{}', client_id: shop, secret: API_TOKEN}}}}\n\
        tools:\n  ping: {{effect: read, permission: use, http: 'GET /people/{{caller.person}}'}}\n",
        issuer.origin
    ))
    .await;
    let mut command = front.command(&[
        "serve",
        "--public-url",
        "https://api.example.com/mcp",
        "--oauth-issuer",
        "https://id.example.com",
    ]);
    let (_server, site, _) =
        Site::spawn(command.args(["--oauth-jwks-url", &keys, "--oauth-tenant-claim", "org", "--http", "0"]), "").await;
    front.api.otherwise(|_| reply(204, &[], ""));
    for person in ["ada", "bob"] {
        let claims = json!({"iss": "https://id.example.com", "aud": "https://api.example.com/mcp", "sub": person, "org": "acme", "client_id": "host", "scope": "use"});
        let token = providers::token(1, &claims);
        issuer.will([ok(json!({"access_token": format!("for-{person}"), "expires_in": 600}))]);
        site.holding(Some(&token)).client(Era::Stateless).await.call("ping", json!({})).await.ok();
        assert_mentions(&issuer.seen()[0].body, &format!("subject_token={token}"));
        let seen = front.api.seen().remove(0);
        assert!(!format!("{seen:?}").contains(&token));
        assert_eq!(
            [&seen.line, seen.header("authorization").unwrap()],
            [format!("GET /people/{person}"), format!("Bearer for-{person}")]
        );
    }
}

struct Labels;

impl Authority for Labels {
    type Actor = ();

    async fn authorize(&self, _: &Caller) -> Result<Option<Grant<()>>> {
        Ok(Some(Grant::new((), ["use"])))
    }
}

#[mcp_tool]
impl Labels {
    async fn label(&self, input: LabelOrder) -> Result<LabelOrderOutput> {
        Ok(LabelOrderOutput { label: format!("Order {}", input.order) })
    }
}

#[tokio::test]
async fn bound_and_hand_written_tools_mix() {
    let (api, folder) = (Api::start().await, TempDir::new().unwrap());
    let server = mixed_tools::server(Labels)
        .upstream_credential("api", |caller| async move { Ok(format!("key-of-{}", caller.tenant)) });
    let server = server.env("API_URL", &api.origin).ledger(sqlite_url(folder.path())).start().await.unwrap();
    api.otherwise(|seen| match seen.header("x-tenant") {
        Some("acme") => ok(json!({"id": "7", "state": "open"})),
        _ => reply(404, &[], ""),
    });
    for (tenant, outcome) in [("acme", "ok"), ("globex", "not_found")] {
        let token = server.operator().create_token(NewToken::new(tenant, "owner")).await.unwrap().token;
        let client = Client::connect(&server, Some(&token), Era::Session).await.unwrap();
        for tool in ["get_order", "label_order"] {
            client.call(tool, json!({"order": "ord_7"})).await.expect(outcome);
            let seen = api.seen().remove(0);
            assert_eq!(seen.header("authorization"), Some(format!("Bearer key-of-{tenant}").as_str()));
            assert!(!format!("{seen:?}").contains(&token));
        }
    }
}
