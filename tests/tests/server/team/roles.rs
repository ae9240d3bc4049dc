//! Only members get in, and only as far as their roles go.

use serde_json::{Value, json};

use super::support::*;
use crate::{support::*, web::status};

#[tokio::test]
async fn a_change_of_role_holds_from_the_very_next_call() {
    let (team, running) = Team::open(SPEC).await;
    let bob = running.agent(&running.sign_in(named("bob")).await).await;
    bob.call("look", json!({})).await.ok();
    bob.call("jot", json!({"text": "a"})).await.expect("permission_denied");
    team.run(&["member", "add", "Bob@Example.com", "--role", "editor"]).await;
    bob.call("jot", json!({"text": "a"})).await.ok();
    let preview = bob.call("clear", json!({})).await.ok();
    team.run(&["member", "add", "bob@example.com", "--role", "reader"]).await;
    assert_ne!(bob.confirm(&preview).await.outcome(), "ok");
    assert_eq!(team.front.api.lines(), ["GET /notes", "POST /notes"]);

    let listed: Value = serde_json::from_str(&team.run(&["member", "list"]).await).unwrap();
    let roles: Vec<_> = listed.as_array().unwrap().iter().map(|it| json!([it["person"], it["roles"]])).collect();
    assert_eq!(json!(roles), json!([["ann@example.com", ["editor"]], ["bob@example.com", ["reader"]]]));
}

#[tokio::test]
async fn nobody_else_signs_in_or_gets_a_token() {
    let (team, running) = Team::open(SPEC).await;
    let refused = running.try_as(named("eve")).await.is(403);
    assert_mentions(&refused.html, "has no role here");
    assert!(!refused.header("set-cookie").contains("mcp_console"));
    team.fails(&["token", "create", "--tenant", "default", "--person", "eve@example.com"]).await;
    team.fails(&["token", "create", "--tenant", "acme", "--person", "ann@example.com"]).await;
    team.run(&["token", "create", "--tenant", "default", "--person", "ann@example.com"]).await;
    assert_mentions(team.fails(&["member", "add", "eve", "--role", "editer"]).await, "editor");
    assert_mentions(team.fails(&["member", "remove", "eve"]).await, "is no member");
}

#[tokio::test]
async fn what_a_removed_member_held_stays_dead_when_they_are_added_back() {
    let (team, running) = Team::open(SPEC).await;
    let browser = running.sign_in(named("ann")).await;
    let (tokens, unused) = (running.tokens(&browser).await, code(&browser, json!({})).await);
    let issued = team.run(&["token", "create", "--tenant", "default", "--person", "ann@example.com"]).await;
    let issued = running.site.holding(Some(&issued));
    assert_eq!([running.status(&tokens).await, status(issued.list()).await], [200, 200]);
    for change in [&["remove", "ann@example.com"][..], &["add", "ann@example.com", "--role", "editor"]] {
        team.run(&[&["member"], change].concat()).await;
        assert_eq!([running.status(&tokens).await, status(issued.list()).await], [401, 401]);
        assert_eq!([running.refresh(&tokens).await.0, running.trade(&unused, json!({})).await.0], [400, 400]);
        browser.get("/me").await.is(303);
    }
    assert_eq!(running.status(&running.tokens(&running.sign_in(named("ann")).await).await).await, 200);
}

#[tokio::test]
async fn a_group_gives_its_role_until_the_provider_stops_naming_it_or_the_member_is_removed() {
    let team = Team::with(SPEC).await;
    let running = team.serve(&[("MCP_OIDC_GROUPS", "support=reader,sales=editor")]).await;
    let within = |groups: Value| with(named("cat"), json!({"groups": groups}));
    running.try_as(within(json!(["cooks"]))).await.is(403);
    let cat = running.agent(&running.sign_in(within(json!(["cooks", "sales"]))).await).await;
    cat.call("jot", json!({"text": "a"})).await.ok();
    let tokens = running.tokens(&running.sign_in(within(json!("support"))).await).await;
    cat.call("jot", json!({"text": "b"})).await.expect("permission_denied");

    let remapped = team.serve(&[("MCP_OIDC_GROUPS", "sales=editor,cooks=reader")]).await;
    assert_eq!([running.status(&tokens).await, remapped.status(&tokens).await], [200, 401]);
    team.alter("UPDATE mcp_members SET groups_expire = 1").await;
    assert_eq!(running.status(&tokens).await, 401);
    running.sign_in(within(json!(["sales"]))).await;
    let renamed = with(within(json!(["sales"])), json!({"email": "kitty@example.com"}));
    running.try_as(renamed.clone()).await.is(403);
    team.run(&["member", "remove", "cat@example.com"]).await;
    running.try_as(within(json!(["sales"]))).await.is(403);
    running.try_as(renamed.clone()).await.is(403);
    team.run(&["member", "add", "kitty@example.com", "--role", "reader"]).await;
    running.sign_in(renamed).await;
}

#[tokio::test]
async fn only_an_admin_runs_the_members_and_gives_no_more_than_they_have() {
    let (team, running) = Team::open(SPEC).await;
    let bob = running.sign_in(named("bob")).await;
    let add = async |role| bob.post("/members/add", &[("person", "cat@example.com"), ("role", role)]).await;
    bob.get("/members").await.is(403);
    add("reader").await.is(403);
    team.run(&["member", "add", "bob@example.com", "--role", "reader", "--admin"]).await;
    assert_mentions(add("editor").await.is(400).html, "a permission that you lack");
    running.try_as(named("cat")).await.is(403);
    add("reader").await.is(303);
    assert_mentions(bob.get("/members").await.is(200).html, "cat@example.com");
    let cat = running.sign_in(named("cat")).await;
    bob.post("/members/remove", &[("person", "cat@example.com"), ("sure", "on")]).await.is(303);
    cat.get("/me").await.is(303);
}

#[tokio::test]
async fn signing_in_is_not_offered_where_everybody_would_get_everything() {
    let team = Team::with(&SPEC.replace("roles:", "x-roles:")).await;
    assert_mentions(team.fails(&["--http", "0"]).await, "`roles`");
}
