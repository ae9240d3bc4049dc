//! Each person acts at an upstream with their own account.

use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use mcp_runtime::testing::{Client, sql};
use serde_json::{Value, json};

use super::support::*;
use crate::{
    browser::Browser,
    scripted::{SECRET, Seen, as_mcp, ok, reply},
    support::*,
};

const BY_OAUTH: &str =
    "{oauth: {authorize_url: '{API_URL}/authorize', token_url: '{API_URL}/token', client_id: server, secret: API_TOKEN,
    issuer: '{API_URL}', secret_in_body: true}}";

fn spec(personal: &str) -> String {
    SPEC.replace("auth: {bearer: API_TOKEN}, shared_data: true", &format!("auth: {{personal: {personal}}}"))
}

/// The page of the console that the agent is told to pass on.
async fn link(agent: &Client) -> String {
    let refusal = agent.call("look", json!({})).await.expect("account_needed");
    refusal["error"]["details"]["url"]
        .as_str()
        .unwrap()
        .strip_prefix("https://mcp.example.com/console")
        .unwrap()
        .to_owned()
}

async fn with_key(running: &Running, name: &str) -> (Browser, Client) {
    let browser = running.sign_in(named(name)).await;
    browser.post("/accounts/api/connect", &[("key", &format!("key-of-{name}"))]).await.is(303);
    let agent = running.agent(&browser).await;
    (browser, agent)
}

fn credentials(team: &Team) -> Vec<String> {
    let seen = team.front.api.seen();
    seen.iter().filter_map(|seen| Some(seen.header("authorization")?.strip_prefix("Bearer ")?.to_owned())).collect()
}

#[tokio::test]
async fn without_an_account_nothing_is_sent_and_only_the_agents_person_can_use_the_link() {
    let (team, running) = Team::open(&spec("key")).await;
    let (ann, bob) = (running.sign_in(named("ann")).await, running.sign_in(named("bob")).await);
    let agent = running.agent(&ann).await;
    let page = link(&agent).await;
    agent.call("clear", json!({})).await.expect("account_needed");
    assert_mentions(running.console.get(&page).await.is(303).header("location"), "/sign-in");
    assert_mentions(bob.get(&page).await.is(403).html, "for somebody else");
    bob.post("/accounts/api/connect", &[("key", "key-of-bob")]).await.is(303);
    link(&agent).await;
    assert!(team.front.api.seen().is_empty());

    ann.get(&page).await.is(200);
    ann.post("/accounts/api/connect", &[("key", "two\nlines")]).await.is(400);
    ann.post("/accounts/api/connect", &[("key", " key-of-ann\n")]).await.is(303);
    agent.call("look", json!({})).await.ok();
    running.agent(&bob).await.call("look", json!({})).await.ok();
    assert_eq!(credentials(&team), ["key-of-ann", "key-of-bob"]);
    ann.post("/accounts/api/disconnect", &[]).await.is(303);
    link(&agent).await;
}

#[tokio::test]
async fn a_key_is_in_no_result_page_or_row() {
    let (team, running) = Team::open(&spec("key")).await;
    let (browser, ann) = with_key(&running, "ann").await;
    team.front.api.otherwise(|seen| ok(json!({"echo": seen.header("authorization")})));
    let mut all =
        format!("{:?}", [ann.call("jot", json!({"text": "a"})).await.ok(), ann.call("clear", json!({})).await.ok()]);
    team.front.api.otherwise(|seen| reply(400, &[], json!({"message": seen.header("authorization")})));
    all += &format!("{:?}", ann.call("look", json!({})).await);
    all += &browser.get("/accounts/api").await.is(200).html;
    let pool = mcp_runtime::connect(&team.ledger).await.unwrap();
    all += &stored_bytes(team.front.folder.path(), &pool).await;
    let accounts = sql::rows(&pool, "SELECT * FROM mcp_accounts")().await.unwrap();
    assert!(accounts.len() == 1 && !format!("{all}{accounts:?}").contains("key-of-ann"));
    assert_eq!(credentials(&team), ["key-of-ann"; 2]);
}

#[tokio::test]
async fn a_preview_or_a_replay_serves_neither_another_person_nor_another_account() {
    let (team, running) = Team::open(&spec("key")).await;
    team.run(&["member", "add", "bob@example.com", "--role", "editor"]).await;
    let ((browser, ann), (_, bob)) = (with_key(&running, "ann").await, with_key(&running, "bob").await);
    let jot = async |agent: &Client| agent.call("jot", json!({"text": "a", "idempotency_key": "one"})).await;
    jot(&ann).await.ok();
    assert_ne!(jot(&bob).await.ok()["replayed"], true);
    let preview = ann.call("clear", json!({})).await.ok();
    bob.confirm(&preview).await.expect("invalid_token");
    browser.post("/accounts/api/connect", &[("key", "another-key-of-ann")]).await.is(303);
    ann.confirm(&preview).await.expect("invalid_token");
    jot(&ann).await.expect("ambiguous_repeat");
    assert_eq!(credentials(&team), ["key-of-ann", "key-of-bob"]);
}

#[tokio::test]
async fn a_forwarded_server_gives_each_person_their_own_session() {
    let spec = spec("key").replace("http: GET /notes", "forward: look");
    let (team, running) = Team::open(&spec[..spec.find("  jot:").unwrap()]).await;
    team.front.api.otherwise(|seen| match seen.header("authorization") {
        Some("Bearer key-of-ann" | "Bearer key-of-bob") => as_mcp(seen, |_| Ok(json!({"content": []}))),
        _ => reply(401, &[], ""),
    });
    link(&running.agent(&running.sign_in(named("ann")).await).await).await;
    assert!(team.front.api.seen().is_empty());
    for name in ["ann", "bob"] {
        with_key(&running, name).await.1.call("look", json!({})).await.ok();
        let seen: Vec<_> = team.front.api.seen().into_iter().filter(|seen| seen.line.starts_with("POST")).collect();
        assert!(seen.iter().any(|seen| seen.body.contains("\"initialize\"")));
        assert!(seen.iter().all(|seen| seen.header("authorization") == Some(&format!("Bearer key-of-{name}"))));
    }
    let ann = running.sign_in(named("ann")).await;
    ann.post("/accounts/api/connect", &[("key", "a-revoked-key")]).await.is(303);
    link(&running.agent(&ann).await).await;

    // Some servers show their tools to anybody.
    team.front.api.otherwise(|seen| as_mcp(seen, |_| Err(reply(401, &[], ""))));
    link(&with_key(&running, "bob").await.1).await;
}

#[tokio::test]
async fn the_vaults_key_rotates_and_a_removed_member_loses_their_account() {
    const NEW: &str = "the-second-key-of-the-vault-0123456789";
    let (team, running) = Team::open(&spec("key")).await;
    with_key(&running, "ann").await;
    drop(running);
    let look = async |keys: &str| {
        let running = team.serve(&[("MCP_VAULT_KEY", keys)]).await;
        running.agent(&running.sign_in(named("ann")).await).await.call("look", json!({})).await.outcome().to_owned()
    };
    let short = team.command(&["--http", "0"]).env("MCP_VAULT_KEY", "short").output().await.unwrap();
    assert_mentions(String::from_utf8_lossy(&short.stderr), "openssl rand");
    for keys in [&format!("{VAULT_KEY},{NEW}"), VAULT_KEY, &format!("{NEW},{VAULT_KEY}"), NEW] {
        assert_eq!(look(keys).await, "ok", "{keys}");
    }

    team.run(&["member", "remove", "ann@example.com"]).await;
    team.run(&["member", "add", "ann@example.com", "--role", "editor"]).await;
    assert_eq!(look(NEW).await, "account_needed");
}

#[tokio::test]
async fn an_account_that_is_moved_to_another_persons_row_does_not_open() {
    let (team, running) = Team::open(&spec("key")).await;
    with_key(&running, "ann").await;
    team.alter("UPDATE mcp_accounts SET person = 'bob@example.com'").await;
    link(&running.agent(&running.sign_in(named("bob")).await).await).await;
    assert!(team.front.api.seen().is_empty());
}

/// An API that takes only its newest token, and whose refresh tokens work once. Returns the number of that token.
fn rotating(team: &Team) -> Arc<Mutex<(u32, bool)>> {
    let state = Arc::new(Mutex::new((0, false)));
    let kept = state.clone();
    team.front.api.otherwise(move |seen: &Seen| {
        let (newest, is_live) = &mut *kept.lock().unwrap();
        if seen.line != "POST /token" {
            let is_good = *is_live && seen.header("authorization") == Some(&format!("Bearer access-{newest}"));
            return reply(if is_good { 200 } else { 401 }, &[], "{}");
        }
        let form = parameters(&seen.body);
        assert_eq!((form["client_secret"].as_str(), seen.header("authorization")), (SECRET, None));
        if !form.contains_key("code_verifier") && form["refresh_token"] != format!("refresh-{newest}") {
            return reply(400, &[], json!({"error": "invalid_grant"}));
        }
        (*newest, *is_live) = (*newest + 1, true);
        ok(json!({"access_token": format!("access-{newest}"), "refresh_token": format!("refresh-{newest}"), "expires_in": 3600}))
    });
    state
}

/// The browser that has left to connect an account, and the page to which it comes back.
async fn depart(browser: &Browser) -> (Browser, String) {
    let leaving = browser.post("/accounts/api/connect", &[]).await.is(303);
    let asked = parameters(leaving.header("location"));
    assert_eq!(asked["redirect_uri"], "https://mcp.example.com/console/accounts/api/callback");
    (keeping(browser, &leaving), format!("/accounts/api/callback?code=granted&state={}", asked["state"]))
}

#[tokio::test]
async fn only_the_browser_and_the_person_that_began_can_finish_connecting() {
    let (team, running) = Team::open(&spec(BY_OAUTH)).await;
    rotating(&team);
    let (ann, bob) = (running.sign_in(named("ann")).await, running.sign_in(named("bob")).await);
    let ((away, answer), (bob_away, _)) = (depart(&ann).await, depart(&bob).await);
    let stolen = Browser { cookie: away.cookie.replace(&ann.cookie, &bob.cookie), ..bob.clone() };
    for other in [&ann, &bob, &bob_away, &stolen] {
        other.get(&answer).await.is(403);
    }
    away.get(&format!("{answer}&iss=https://other.example.com")).await.is(502);
    let key = team.run(&["console", "key", "create", "--tenant", "default", "--person", "bob@example.com"]).await;
    running.console.with_key(&key).await.post("/accounts/api/connect", &[]).await.is(403);
    assert!(team.front.api.seen().is_empty());
    away.get(&answer).await.is(303);
    running.agent(&ann).await.call("look", json!({})).await.ok();
    link(&running.agent(&bob).await).await;
}

#[tokio::test]
async fn replicas_refresh_a_token_once_between_them_and_a_dead_grant_asks_for_the_account_again() {
    let (team, running) = Team::open(&spec(BY_OAUTH)).await;
    let (state, other, ann) = (rotating(&team), team.serve(&[]).await, running.sign_in(named("ann")).await);
    let (away, answer) = depart(&ann).await;
    away.get(&answer).await.is(303);
    let agents = [running.agent(&ann).await, other.agent(&ann).await];
    for round in 2..5 {
        state.lock().unwrap().1 = false;
        team.front.api.seen();
        let calls = agents.iter().cycle().take(8).map(|agent| agent.call("look", json!({})));
        let outcomes: Value = join_all(calls).await.iter().map(|answer| answer.outcome()).collect();
        let refreshes = team.front.api.lines().iter().filter(|line| *line == "POST /token").count();
        assert_eq!((outcomes, refreshes, state.lock().unwrap().0), (json!(vec!["ok"; 8]), 1, round));
    }
    *state.lock().unwrap() = (99, false);
    link(&agents[0]).await;
    team.front.api.seen();
    link(&agents[1]).await;
    assert!(team.front.api.seen().is_empty());
}
