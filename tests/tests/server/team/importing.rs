//! `import` finds out how people connect their own accounts.

use std::process::Stdio;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::support::parameters;
use crate::{
    scripted::{Front, HEAD, as_mcp, ok, reply},
    support::*,
    web::{client, status},
};

async fn protected(resource: Option<&'static str>) -> Front {
    let front = Front::with(HEAD).await;
    let origin = front.api.origin.clone();
    front.api.otherwise(move |seen| match seen.line.as_str() {
        "GET /.well-known/oauth-protected-resource/mcp" => {
            ok(json!({"resource": resource.map_or(format!("{origin}/mcp"), str::to_owned), "authorization_servers": [origin]}))
        }
        "GET /.well-known/oauth-authorization-server" => ok(json!({
            "issuer": origin,
            "authorization_endpoint": format!("{origin}/authorize"),
            "token_endpoint": format!("{origin}/token"),
            "registration_endpoint": format!("{origin}/register"),
            "code_challenge_methods_supported": ["S256"],
        })),
        "POST /register" => ok(json!({"client_id": "registered"})),
        "POST /token" if parameters(&seen.body)["code"] == "granted" => ok(json!({"access_token": "for-the-import"})),
        _ if seen.header("authorization") == Some("Bearer for-the-import") => as_mcp(seen, |_| unreachable!()),
        _ => reply(401, &[&format!("www-authenticate: Bearer resource_metadata=\"{origin}/.well-known/oauth-protected-resource/mcp\"")], ""),
    });
    std::fs::remove_file(front.folder.path().join("specs/spec.yaml")).unwrap();
    front
}

#[tokio::test]
async fn it_signs_in_to_an_mcp_server_and_keeps_no_token() {
    let front = protected(None).await;
    let url = format!("{}/mcp", front.api.origin);
    let import = ["import", &url, "--name", "far", "--all"];
    assert_mentions(String::from_utf8_lossy(&front.command(&import).output().await.unwrap().stderr), "--sign-in");

    let mut child = front
        .command(&import)
        .arg("--sign-in")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    lines.next_line().await.unwrap();
    let asked = parameters(&lines.next_line().await.unwrap().unwrap());
    assert_eq!(asked["resource"], url);
    let back = |query: String| client().build().unwrap().get(format!("{}?{query}", asked["redirect_uri"]));
    back("code=planted&state=guessed".to_owned()).send().await.unwrap_err();
    assert_eq!(status(back(format!("code=granted&state={}", asked["state"]))).await, 200);
    assert!(child.wait().await.unwrap().success());

    let files = walkdir::WalkDir::new(front.folder.path().join("specs")).into_iter().flatten();
    let written: String = files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
    assert!(
        written.contains("personal") && written.contains("register_url") && !written.contains("for-the-import"),
        "{written}"
    );
}

#[tokio::test]
async fn it_does_not_sign_in_for_a_server_that_passes_itself_off_as_another() {
    let front = protected(Some("https://other.example.com/mcp")).await;
    let output = front
        .command(&["import", &format!("{}/mcp", front.api.origin), "--name", "far", "--sign-in"])
        .output()
        .await
        .unwrap();
    assert_mentions(String::from_utf8_lossy(&output.stderr), "that of another server");
}

#[tokio::test]
async fn it_proposes_accounts_where_a_document_has_the_authorization_code_flow() {
    let front = protected(None).await;
    let flow = json!({"authorizationUrl": "https://id.example.com/authorize", "tokenUrl": "/token", "scopes": {"notes": "", "admin": ""}});
    let document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Notes", "version": "1"},
        "servers": [{"url": "https://api.example.com"}],
        "components": {"securitySchemes": {"user": {"type": "oauth2", "flows": {"authorizationCode": flow}}}},
        "paths": {"/notes": {"get": {"operationId": "look", "security": [{"user": ["notes"]}], "responses": {"204": {"description": ""}}}}},
    });
    std::fs::write(front.folder.path().join("api.json"), document.to_string()).unwrap();
    front.run(&["import", "api.json", "--name", "far", "--all"]).await;
    let written = std::fs::read_to_string(front.folder.path().join("specs/far/server.yaml")).unwrap();
    let proposed =
        serde_yaml::from_str::<serde_json::Value>(&written).unwrap()["x-for-a-team"]["auth"]["personal"]["oauth"]
            .take();
    let expected = json!({
        "authorize_url": "https://id.example.com/authorize", "token_url": "{FAR_URL}/token",
        "client_id": "{FAR_CLIENT_ID}", "secret": "FAR_CLIENT_SECRET", "scope": "notes",
    });
    assert_eq!(proposed, expected);
}
