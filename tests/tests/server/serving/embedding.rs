//! The server inside an app that has routes, credentials and a log of its own.

use axum::{Router, routing::get};
use mcp_runtime::{
    http::{Http, OAuth},
    testing::sql,
};
use serde_json::json;
use tempfile::TempDir;

use crate::{support::*, web::*};

async fn serve(app: Router) -> Site {
    let (listener, origin) = listener().await;
    tokio::spawn(async { axum::serve(listener, app).await });
    Site::at(origin + "/mcp", None)
}

#[tokio::test]
async fn its_routes_merge_with_the_apps_own() {
    let (shop, agent) = Shop::open().await;
    let http = Http::new().public_url("http://127.0.0.1/mcp").oauth(OAuth::new("http://127.0.0.1:1"));
    let mcp = shop.server.http_service(http).unwrap();
    let app = Router::new().route("/orders", get("orders")).fallback("the app's fallback");

    let site = serve(app.clone().route("/healthz", get("the app's own")).merge(mcp.routes())).await;
    let text = async |path| site.get(path).send().await.unwrap().text().await.unwrap();
    assert_eq!([text("/orders").await, text("/healthz").await], ["orders", "the app's own"]);
    assert_eq!(text("/readyz").await, "the app's fallback");
    assert_mentions(text("/.well-known/oauth-protected-resource/mcp").await, "authorization_servers");
    let signed_in = site.holding(Some(&agent.token));
    let lists = [site.list(), signed_in.list(), signed_in.beneath("acme").list(), signed_in.beneath("globex").list()];
    assert_eq!(futures_util::future::join_all(lists.map(status)).await, [401, 200, 200, 403]);

    let site = serve(app.merge(mcp.routes()).merge(mcp.health_routes())).await;
    assert_eq!(status(site.get("/readyz")).await, 200);
    shop.server.shut_down().await;
    assert_eq!([status(site.get("/readyz")).await, status(site.get("/orders")).await], [503, 200]);
}

#[tokio::test]
async fn a_credential_may_come_in_a_header_of_the_apps_choice_but_never_in_a_cookie() {
    let (bench, _) = Bench::open().await;
    let with_header = |name| bench.server.http_service(Http::new().credential_header(name));
    let site = serve(with_header("X-Api-Key").unwrap().routes()).await;
    for (headers, expected) in [
        (&[("x-api-key", "key-paid")][..], 200),
        (&[("authorization", "Bearer key-paid")], 200),
        (&[("x-api-key", "wrong")], 401),
        (&[("x-other-key", "key-paid")], 401),
        (&[("cookie", "key-paid")], 401),
        (&[("x-api-key", "key-paid"), ("authorization", "Bearer key-free")], 400),
        (&[("x-api-key", "key-paid"), ("x-api-key", "key-free")], 400),
    ] {
        let request = headers.iter().fold(site.list(), |request, (name, value)| request.header(*name, *value));
        assert_eq!(status(request).await, expected, "{headers:?}");
    }
    for name in ["Cookie", "authorization", "no name"] {
        assert!(with_header(name).is_err(), "{name}");
    }
}

#[tokio::test]
async fn without_a_subscriber_causes_and_misspelt_permissions_reach_stderr() {
    let folder = TempDir::new().unwrap();
    let mut command = lab_command(folder.path());
    command.env("EMBED_LAB", "1").env("MCP_TOKEN", "key-misspelt").stderr(std::process::Stdio::piped());
    let (child, client) = spawn(&mut command).await;
    let failed = client.call("read", json!({"how": "fail", "word": "x"})).await.expect("internal");
    client.tools().await;
    drop(client);
    let log = String::from_utf8(child.wait_with_output().await.unwrap().stderr).unwrap();
    let id = failed["error"]["details"]["correlation_id"].as_str().unwrap();
    assert_mentions(&log, &format!("{id} in read: std::io::error::Error at tests/src/lib.rs"));
    assert_eq!(log.matches(r#"grants "uze", which is no permission of the spec; the nearest is "use""#).count(), 1);
}

#[tokio::test]
async fn a_fixture_reads_and_changes_a_database_through_any_driver() {
    let (shop, _) = Shop::open().await;
    let (pool, is_postgres) = (shop.pool.clone(), std::env::var_os("MCP_TEST_POSTGRES").is_some());
    let run = async move |sql: &str| sqlx::query_scalar(sqlx::AssertSqlSafe(sql)).fetch_all(&pool).await;
    let driver = if is_postgres { sql::Driver::postgres(run) } else { sql::Driver::sqlite(run) };
    let before = sql::tables(&driver)().await.unwrap();
    assert_eq!(before, sql::tables(&shop.pool)().await.unwrap());

    sql::run(&driver, "UPDATE customers SET name = $1")("O'Brien").await.unwrap();
    let names = sql::rows(&driver, "SELECT DISTINCT name FROM customers")().await.unwrap();
    assert_eq!(names, [json!({"name": "O'Brien"})]);

    sql::delete_tenant(&driver)("globex").await.unwrap();
    let after = sql::tables(&driver)().await.unwrap().to_string();
    assert!(before.to_string().contains("globex") && after.contains("acme") && !after.contains("globex"));
}
