//! Who is let in over HTTP.

use booking::services::access::Role;
use mcp_runtime::{http::Http, testing::Era};
use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;

use crate::{support::*, web::*};

async fn open(http: Http) -> (Shop, Agent, Site) {
    let (shop, agent) = Shop::open().await;
    let site = Site::of(&shop.server, &agent.token, |_| http).await;
    (shop, agent, site)
}

#[tokio::test]
async fn both_eras_preview_and_confirm() {
    let (shop, agent, site) = open(Http::new()).await;
    for (index, &era) in Era::ALL.iter().enumerate() {
        let remote = Agent::new(site.client(era).await, &agent.token).await;
        let preview = remote.preview_cancel(index).await.ok();
        assert_eq!(shop.sent().await.len(), index);
        remote.confirm(&preview).await.ok();
        agent.confirm(&preview).await.expect("token_used");
    }
    assert_eq!(shop.sent().await.len(), 2);
}

#[tokio::test]
async fn only_a_live_mcp_token_in_the_header_gets_in() {
    let (shop, agent, site) = open(Http::new()).await;
    assert_eq!(status(site.list()).await, 200);
    let nobody = site.holding(None);
    let in_query = Site::at(format!("{}?access_token={}", site.url, agent.token), None);
    for request in [
        nobody.list(),
        nobody.post(&initialize("2025-11-25")),
        nobody.request(Method::GET),
        nobody.list().header("cookie", format!("session={}", agent.token)),
        nobody.list().basic_auth("owner", Some(&agent.token)),
        in_query.list(),
        site.holding(Some("sk_live_api_token")).list(),
        site.holding(Some("mcp_wrong")).list(),
    ] {
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), 401);
        assert_mentions(header(&response, "www-authenticate"), "Bearer");
    }
    assert_eq!(status(site.list().bearer_auth("another")).await, 400);
    shop.set_role(None).await;
    assert_eq!(status(site.list()).await, 401);
    shop.set_role(Some(Role::Owner)).await;
    assert_eq!(status(site.list()).await, 200);
    shop.server.operator().revoke(&agent.token).await.unwrap();
    assert_eq!(status(site.list()).await, 401);
}

#[tokio::test]
async fn a_named_tenant_is_checked_against_the_credential() {
    let (_shop, _, site) = open(Http::new()).await;
    for (request, expected) in [
        (site.beneath("acme").list(), 200),
        (site.beneath("%61cme/").list(), 200),
        (site.list().header("mcp-tenant", "acme"), 200),
        (site.beneath("globex").list(), 403),
        (site.list().header("mcp-tenant", "globex"), 403),
        (site.beneath("acme").list().header("mcp-tenant", "globex"), 400),
        (site.beneath("acme%00").list(), 400),
        (site.beneath("acme/more").list(), 404),
    ] {
        assert_eq!(status(request).await, expected);
    }
}

#[tokio::test]
async fn foreign_origins_and_hosts_are_forbidden() {
    const APP: &str = "https://app.example.com";
    let (_shop, _, site) =
        open(Http::new().allow_origin(APP).allow_host("inside").public_url("https://api.example.com/mcp")).await;
    for (name, value, expected) in [
        ("origin", APP, 200),
        ("origin", site.url.trim_end_matches("/mcp"), 200),
        ("origin", "https://app.example.com.example.net", 403),
        ("origin", "http://localhost:1", 403),
        ("origin", "null", 403),
        ("host", "api.example.com", 200),
        ("host", "inside:8080", 200),
        ("host", "[::1]:8080", 200),
        ("host", "localhost.example.net", 403),
    ] {
        assert_eq!(status(site.list().header(name, value)).await, expected, "{value}");
    }
    for (origin, allowed) in [(APP, APP), ("https://example.net", "")] {
        let preflight = site.holding(None).request(Method::OPTIONS).header("origin", origin);
        let response = preflight.header("access-control-request-method", "POST").send().await.unwrap();
        assert_eq!(header(&response, "access-control-allow-origin"), allowed);
    }
    let refused = site.holding(None).list().header("origin", APP).send().await.unwrap();
    assert_mentions(header(&refused, "access-control-expose-headers"), "www-authenticate");
}

#[tokio::test]
async fn a_session_belongs_to_its_credential_and_old_ones_make_room() {
    let (shop, agent) = Shop::configured(|builder| builder.capacity("sessions=32".parse().unwrap())).await;
    let site = Site::of(&shop.server, &agent.token, |_| Http::new().replica("b")).await;
    let colleague = site.holding(Some(&shop.owner_of("acme").await.token));
    let begin = async |site: &Site| {
        header(&site.post(&initialize("2025-11-25")).send().await.unwrap(), "mcp-session-id").to_owned()
    };
    let ping = async |site: &Site, id: &str| {
        status(site.post(&json!({"jsonrpc": "2.0", "id": 2, "method": "ping"})).header("mcp-session-id", id)).await
    };
    let (first, theirs) = (begin(&site).await, begin(&colleague).await);
    assert!(first.starts_with("b."));
    assert_eq!(ping(&colleague, &first).await, 404);
    for method in [Method::GET, Method::DELETE] {
        assert_eq!(status(colleague.request(method).header("mcp-session-id", &first)).await, 404);
    }
    let second = begin(&site).await;
    assert_eq!(ping(&site, &first).await, 200);
    begin(&site).await;
    assert_eq!(
        [ping(&site, &first).await, ping(&site, &second).await, ping(&colleague, &theirs).await],
        [200, 404, 200]
    );
    assert_eq!(status(site.request(Method::DELETE).header("mcp-session-id", &first)).await, 204);
    assert_eq!(ping(&site, &first).await, 404);
}

#[tokio::test]
async fn the_kill_switch_is_a_503_that_leaves_the_replica_ready() {
    let (shop, _, site) = open(Http::new()).await;
    shop.server.operator().switch_off(Some("acme"), None).await.unwrap();
    let response = site.call("find_bookings", json!({})).send().await.unwrap();
    assert_eq!((response.status().as_u16(), header(&response, "retry-after")), (503, "60"));
    assert_eq!(status(site.get("/readyz").header("host", "10.1.2.3")).await, 200);
    shop.server.operator().switch_on(Some("acme"), None).await.unwrap();
    assert_eq!(status(site.list()).await, 200);
    shop.pool.close().await;
    assert_eq!(
        [status(site.list()).await, status(site.get("/readyz")).await, status(site.get("/healthz")).await],
        [503, 503, 200]
    );
}

#[tokio::test]
async fn it_mounts_in_an_axum_app() {
    let (shop, agent) = Shop::open().await;
    let service = shop.server.http_service(Http::new()).unwrap();
    let app = axum::Router::new().route("/orders", axum::routing::get("the product"));
    for app in [app.clone().nest_service("/mcp", service.clone()), app.fallback_service(service)] {
        let (listener, origin) = listener().await;
        tokio::spawn(async { axum::serve(listener, app).await });
        let site = Site::at(origin + "/mcp", Some(&agent.token));
        assert_eq!([status(site.get("/orders")).await, status(site.beneath("globex").list()).await], [200, 403]);
        assert_eq!(site.beneath("acme").client(Era::Session).await.tools().await.len(), 16);
    }
}

#[tokio::test]
async fn loopback_is_no_excuse_from_a_credential() {
    const TOKEN: &str = "mcp_0123456789abcdef";
    let folder = TempDir::new().unwrap();
    let notes = |flags: &[&str]| {
        let mut command = notes_command(folder.path());
        command.args(["serve", "--ledger", "ledger", "--http", "0"]).args(flags);
        command
    };
    let program = Program::install().await;
    for (command, reason) in [
        (&mut notes(&[]), "or pass --allow-anonymous"),
        (notes(&[]).env("MCP_TOKEN", "mcp_short"), "16 or more"),
        (&mut program.command(&["serve", "--http", "0", "--allow-anonymous"]), "needs a credential"),
    ] {
        assert_mentions(String::from_utf8(command.output().await.unwrap().stderr).unwrap(), reason);
    }
    let (_server, site, _) = Site::spawn(notes(&[]).env("MCP_TOKEN", TOKEN), TOKEN).await;
    assert!(site.url.starts_with("http://127.0.0.1:"));
    assert_eq!([status(site.list()).await, status(site.holding(None).list()).await], [200, 401]);
    let (_server, site, _) = Site::spawn(&mut notes(&["--allow-anonymous"]), "").await;
    assert_eq!(status(site.holding(None).list()).await, 200);
}

#[tokio::test]
async fn a_read_is_answered_alike_with_and_without_progress() {
    let (_shop, _agent, site) = open(Http::new()).await;
    for arguments in [json!({"minutes": 90}), json!({"minutes": 1})] {
        let plain = stateless("tools/call", json!({"name": "quote_visit", "arguments": arguments}));
        let mut watched = plain.clone();
        watched["params"]["_meta"]["progressToken"] = 1.into();
        let answer = body(site.post(&plain).send().await.unwrap()).await;
        assert_eq!(answer["result"]["isError"], arguments["minutes"] == 1);
        assert_eq!(answer, body(site.post(&watched).send().await.unwrap()).await);
    }
    let other = stateless("tools/call", json!({"name": "find_bookings"})).to_string();
    assert_eq!(status(site.call("quote_visit", json!({})).body(other)).await, 400);
}
