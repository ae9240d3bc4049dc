//! Guarantees 3, 4, 5 and 20: tenants, live permissions and tokens.

use booking::services::access::Role;
use mcp_runtime::{
    Effect,
    operator::{Limits, NewToken, is_mcp_token},
    testing::{Client, Era},
};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn another_tenants_handle_is_as_one_that_never_existed() {
    let (shop, acme) = Shop::open().await;
    let globex = shop.owner_of("globex").await;
    let edit = acme.edit(0, "x").await;
    for (tool, base, argument, own, foreign) in [
        ("get_booking", json!({}), "booking", &acme.bookings[0], &globex.bookings[0]),
        ("find_bookings", json!({}), "customer", &acme.customer, &globex.customer),
        ("create_booking", acme.draft(0), "customer", &acme.customer, &globex.customer),
        ("update_booking", edit, "technician", &acme.technician, &globex.technician),
        ("delete_booking", json!({}), "booking", &acme.bookings[0], &globex.bookings[0]),
        ("page_technician", json!({"message": "Hi"}), "technician", &acme.technician, &globex.technician),
    ] {
        let (foreign, unknown) = (foreign.as_str().unwrap(), format!("{}0", foreign.as_str().unwrap()));
        let refusal = acme.call(tool, with(base.clone(), json!({argument: foreign}))).await.expect("not_found");
        let other = acme.call(tool, with(base.clone(), json!({argument: unknown}))).await;
        assert_eq!(refusal.to_string(), other.to_string().replace(&unknown, foreign));
        acme.call(tool, with(base, json!({argument: own}))).await.ok();
    }
    let mixed = json!({"technician": acme.technician, "bookings": [acme.bookings[1], globex.bookings[1]]});
    acme.call("assign_bookings", mixed).await.expect("not_found");
    assert_eq!(acme.booking(1).await.get("technician"), None);
}

#[tokio::test]
async fn no_argument_chooses_the_tenant() {
    let (shop, acme) = Shop::open().await;
    let globex = shop.owner_of("globex").await;
    acme.call("find_bookings", json!({"tenant": "globex"})).await.expect("invalid_arguments");
    assert_eq!((acme.bookings.len(), globex.bookings.len()), (3, 3));
    assert!(acme.bookings.iter().all(|booking| !globex.bookings.contains(booking)));
}

#[tokio::test]
async fn calls_at_the_same_time_each_have_their_own_actor() {
    let (shop, acme) = Shop::open().await;
    let globex = shop.owner_of("globex").await;
    let calls = [&acme, &globex].repeat(20).into_iter().map(async |agent| {
        assert_eq!(agent.call("find_bookings", json!({})).await["items"][0]["handle"], agent.bookings[0]);
    });
    futures_util::future::join_all(calls).await;
}

#[tokio::test]
async fn handles_are_resolved_wherever_they_stand_with_one_load() {
    let (bench, lab) = Bench::open().await;
    let tree = |item| json!({"tree": {"label": "a", "item": "it_1", "children": [{"label": "b", "item": item}]}});
    lab.call("echo", tree("it_2")).await.ok();
    assert_eq!(*bench.lab.loads.lock().unwrap(), [2]);
    lab.call("echo", tree("it_9")).await.expect("not_found");
    assert_mentions(lab.call("echo", tree("bk_1")).await.expect("invalid_arguments").text(), "begin with `it_`");
}

#[tokio::test]
async fn a_changed_role_bites_on_the_next_list_and_call() {
    let (shop, agent) = Shop::open().await;
    shop.set_role(Some(Role::Viewer)).await;
    let listed = agent.tool_names().await;
    assert!(listed.contains(&"get_booking".into()) && !listed.contains(&"create_booking".into()));
    assert!(!listed.contains(&"confirm_action".into()));
    let refusal = agent.call("create_booking", agent.draft(0)).await.expect("permission_denied");
    assert_eq!(refusal["error"]["details"], json!({"reason": "permission", "permission": "bookings.write"}));

    shop.set_role(None).await;
    agent.call("find_bookings", json!({})).await.expect("permission_denied");
    agent.request("tools/list", json!({})).await.expect("protocol_error");

    shop.set_role(Some(Role::Owner)).await;
    agent.call("create_booking", agent.draft(0)).await.ok();
}

#[tokio::test]
async fn a_token_has_no_more_than_its_creator_had() {
    let (shop, _) = Shop::open().await;
    shop.set_role(Some(Role::Viewer)).await;
    let operator = shop.server.operator();
    let greedy = operator.create_token(NewToken::new("acme", "owner").permissions(["bookings.write"])).await;
    assert_mentions(greedy.err().unwrap(), "does not have `bookings.write`");
    assert_mentions(operator.create_token(NewToken::new("acme", "stranger")).await.err().unwrap(), "no access");

    let viewer = shop.owner_of("acme").await;
    shop.set_role(Some(Role::Owner)).await;
    viewer.call("create_booking", viewer.draft(0)).await.expect("permission_denied");
    viewer.call("find_bookings", json!({})).await.ok();
}

#[tokio::test]
async fn a_hidden_tool_says_why() {
    let (shop, owner) = Shop::open().await;
    let limited = async |limits| shop.agent(NewToken::new("acme", "owner").limits(limits), Era::Stateless).await;
    for (limits, reason) in [
        (Limits::default().toolsets(["default"]), "toolset"),
        (Limits::default().effects([Effect::Read, Effect::Notify]), "switch"),
    ] {
        let agent = limited(limits).await;
        assert!(!agent.tool_names().await.contains(&"page_technician".into()));
        assert_eq!(agent.preview_page("Hi").await.expect("tool_disabled")["error"]["details"]["reason"], reason);
        agent.preview_cancel(0).await.ok();
    }
    owner.preview_page("Hi").await.ok();

    let (bench, paid) = Bench::open().await;
    let free = Client::connect(&bench.server, Some("key-free"), Era::Session).await.unwrap();
    let refusal = free.call("quote", json!({"text": "a"})).await.expect("tool_disabled");
    assert_eq!(refusal["error"]["message"], "The free plan has no quotes.");
    assert_eq!(free.tools().await.len() + 1, paid.tools().await.len());
    paid.call("quote", json!({"text": "a"})).await.ok();
}

#[tokio::test]
async fn a_revoked_token_dies_at_once_and_both_ends_are_audited() {
    let (shop, agent) = Shop::open().await;
    let other = shop.owner_of("acme").await;
    shop.server.operator().revoke(&agent.token).await.unwrap();
    agent.call("find_bookings", json!({})).await.expect("permission_denied");
    other.call("find_bookings", json!({})).await.ok();
    let audited = shop.server.operator().audit(None, 10).await.unwrap();
    assert_eq!(
        audited.iter().map(|entry| &*entry.tool).collect::<Vec<_>>(),
        ["token.revoke", "token.create", "token.create"]
    );
}

#[tokio::test]
async fn a_token_expires_and_its_last_use_is_listed() {
    let (shop, lasting) = Shop::open().await;
    let brief = shop.agent(NewToken::new("acme", "owner").days(1), Era::Session).await;
    let unused = shop.server.operator().create_token(NewToken::new("acme", "owner")).await.unwrap().connection;
    shop.clock.advance(DAY - MINUTE);
    brief.call("find_bookings", json!({})).await.ok();
    let used = shop.clock.now();
    shop.clock.advance(MINUTE);
    assert_mentions(brief.call("find_bookings", json!({})).await.expect("permission_denied").text(), "expired");
    lasting.call("find_bookings", json!({})).await.ok();

    let listed = async || shop.server.operator().connections(None).await.unwrap();
    until(async || listed().await.iter().any(|it| it.expires.is_some() && it.last_used == Some(used))).await;
    assert!(listed().await.iter().all(|it| it.last_used.is_none() == (it.id == unused.id)));
}

#[tokio::test]
async fn only_mcp_tokens_are_taken_and_only_their_hash_is_kept() {
    let (shop, agent) = Shop::open().await;
    assert!(
        is_mcp_token(&agent.token) && is_mcp_token(&format!("Bearer {}", agent.token)) && !is_mcp_token("sk_live_1")
    );
    let stored = stored_bytes(shop.folder.path(), &shop.pool).await;
    assert!(stored.contains("token.create") && !stored.contains(&agent.token));
    for credential in [None, Some("sk_live_1"), Some("mcp_guess"), Some(&agent.token[4..])] {
        assert!(Client::connect(&shop.server, credential, Era::Session).await.is_err(), "{credential:?}");
    }
}

#[tokio::test]
async fn a_products_own_credential_is_a_connection_in_each_tenant() {
    let (bench, paid) = Bench::open().await;
    let free = Client::connect(&bench.server, Some("key-free"), Era::Session).await.unwrap();
    for client in [&paid, &free, &paid] {
        client.call("slow_write", json!({"how": "succeed"})).await.ok();
    }
    assert_eq!(bench.runs(), 2);
    assert!(Client::connect(&bench.server, Some("other"), Era::Session).await.is_err());
}

#[tokio::test]
async fn no_call_takes_rights_that_were_read_before_it_arrived() {
    let (bench, _) = Bench::open().await;
    let lab = &bench.lab;
    lab.gate.add_permits(1);
    let client = mcp_runtime::testing::Client::connect(&bench.server, Some("key-slow"), Era::Stateless).await.unwrap();
    let after_leaving = async {
        until(async || lab.loads.lock().unwrap().len() == 2).await;
        lab.items.lock().unwrap().clear();
        let release = async {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            lab.gate.add_permits(2);
        };
        tokio::join!(client.call("echo", json!({})), release).0
    };
    let (before, after) = tokio::join!(client.call("echo", json!({})), after_leaving);
    before.ok();
    after.expect("permission_denied");
}
