//! The server as an authorization server. Each misuse stands beside the use that works.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::support::*;
use crate::{
    browser::Page,
    support::*,
    web::{body, header, listener, status},
};

#[tokio::test]
async fn a_host_finds_the_authorization_server_and_is_told_who_answered() {
    let (_team, running) = Team::open(SPEC).await;
    let refusal = running.site.holding(None).list().send().await.unwrap();
    assert_mentions(
        header(&refusal, "www-authenticate"),
        "https://mcp.example.com/.well-known/oauth-protected-resource/mcp",
    );
    let get = async |path| body(running.site.get(path).send().await.unwrap()).await;
    let (resource, metadata) =
        (get("/.well-known/oauth-protected-resource/mcp").await, get("/.well-known/oauth-authorization-server").await);
    assert_eq!(resource["authorization_servers"], json!([metadata["issuer"]]));

    let ann = running.sign_in(named("ann")).await;
    let consent = ann.get(&request(json!({}))).await.is(200);
    assert_mentions(&consent.html, "host.example.com");
    assert_mentions(consent.header("content-security-policy"), "frame-ancestors 'none'");
    let denied = ann.post(&request(json!({})), &[("decision", "deny")]).await.is(303);
    let expected = json!({"error": "access_denied", "state": "of the host", "iss": metadata["issuer"]});
    assert_eq!(json!(parameters(denied.header("location"))), expected);
}

#[tokio::test]
async fn no_code_is_given_without_a_click_on_the_consent_page() {
    let (_team, running) = Team::open(SPEC).await;
    let (ann, page) = (running.sign_in(named("ann")).await, request(json!({})));
    running.tokens(&ann).await;
    ann.get(&format!("{page}&decision=allow")).await.is(200);
    Page::of(ann.form(&page, &[("decision", "allow")])).await.is(403);
    let fields = [("decision", "allow"), ("form_token", &ann.form_token().await)];
    Page::of(ann.form(&page, &fields).header("origin", "https://host.example.com")).await.is(403);
    let stranger = Page::of(running.console.form(&page, &fields)).await;
    assert!(!stranger.header("location").starts_with(BACK));
}

#[tokio::test]
async fn a_request_that_is_not_in_order_is_sent_nowhere() {
    let (_team, running) = Team::open(SPEC).await;
    let ann = running.sign_in(named("ann")).await;
    for changes in [
        json!({"redirect_uri": "https://evil.example.com/back"}),
        json!({"redirect_uri": format!("{BACK}/../other")}),
        json!({"redirect_uri": format!("{BACK}?to=evil")}),
        json!({"client_id": "unknown"}),
        json!({"code_challenge": null}),
        json!({"code_challenge_method": "plain"}),
        json!({"response_type": "token"}),
        json!({"resource": "https://other.example.com/mcp"}),
        json!({"resource": format!("{PUBLIC}2")}),
    ] {
        let page = ann.post(&request(changes.clone()), &[("decision", "allow")]).await;
        assert_eq!((page.status, page.header("location")), (400, ""), "{changes}");
    }
}

#[tokio::test]
async fn a_code_works_once_and_only_for_its_client() {
    let (team, running) = Team::open(SPEC).await;
    let ann = running.sign_in(named("ann")).await;
    let given = code(&ann, json!({})).await;
    for (changes, error) in [
        (json!({"client_id": "other"}), "invalid_grant"),
        (json!({"client_id": "unknown"}), "invalid_client"),
        (json!({"code_verifier": VERIFIER.to_uppercase()}), "invalid_grant"),
        (json!({"code_verifier": null}), "invalid_grant"),
        (json!({"redirect_uri": "https://evil.example.com/back"}), "invalid_grant"),
        (json!({"resource": "https://other.example.com/mcp"}), "invalid_target"),
        (json!({"grant_type": "refresh_token", "refresh_token": given}), "invalid_grant"),
    ] {
        assert_eq!(running.trade(&given, changes.clone()).await.1["error"], error, "{changes}");
    }
    let tokens = running.trade(&given, json!({})).await.1;
    assert_eq!(running.status(&tokens).await, 200);
    assert_eq!(running.trade(&given, json!({})).await.1["error"], "invalid_grant");
    assert_eq!([running.status(&tokens).await, running.refresh(&tokens).await.0], [401, 400]);

    let late = code(&ann, json!({})).await;
    team.alter("UPDATE mcp_tickets SET expires = 1").await;
    assert_eq!(running.trade(&late, json!({})).await.1["error"], "invalid_grant");
}

#[tokio::test]
async fn a_refresh_token_rotates_and_its_second_use_ends_its_family_in_every_replica() {
    let (team, running) = Team::open(SPEC).await;
    let (other, ann) = (team.serve(&[]).await, running.sign_in(named("ann")).await);
    let (first, bobs) = (running.tokens(&ann).await, running.tokens(&running.sign_in(named("bob")).await).await);
    team.alter(
        "UPDATE mcp_tickets SET expires = 1 WHERE person = 'ann@example.com' AND connection IS NOT NULL AND used = 0
        AND expires < (SELECT MAX(expires) - 86400000 FROM mcp_tickets)",
    )
    .await;
    assert_eq!(running.status(&first).await, 401);
    let (second, laptop) = (other.refresh(&first).await.1, running.tokens(&ann).await);
    assert_eq!(running.status(&second).await, 200);
    assert_eq!(running.refresh(&first).await.1["error"], "invalid_grant");
    assert_eq!(
        [other.status(&second).await, other.refresh(&second).await.0, other.status(&bobs).await],
        [401, 400, 200]
    );

    assert_eq!(running.status(&laptop).await, 200);

    let raced = join_all([&running, &other, &running, &other].map(|replica| replica.refresh(&bobs))).await;
    assert_eq!(raced.iter().filter(|(status, _)| *status == 200).count(), 1);
}

#[tokio::test]
async fn each_secret_opens_only_its_own_door() {
    let ((team, running), (_other, elsewhere)) = (Team::open(SPEC).await, Team::open(SPEC).await);
    let ann = running.sign_in(named("ann")).await;
    let tokens = running.tokens(&ann).await;
    assert_eq!([running.status(&tokens).await, elsewhere.status(&tokens).await], [200, 401]);
    let (name, session) = ann.cookie.split_once('=').unwrap();
    for secret in [session, tokens["refresh_token"].as_str().unwrap(), &code(&ann, json!({})).await, "of-the-provider"]
    {
        assert_eq!(status(running.site.holding(Some(secret)).list()).await, 401, "{secret}");
    }
    let access = tokens["access_token"].as_str().unwrap();
    Page::of(running.console.link("/me").bearer_auth(access).header("cookie", format!("{name}={access}")))
        .await
        .is(303);

    let twin = team.serve(&[("MCP_PUBLIC_URL", "https://twin.example.com/mcp")]).await;
    assert_eq!([twin.status(&tokens).await, twin.refresh(&tokens).await.0], [401, 400]);

    // Another server may keep its ledger in the same database.
    std::fs::write(team.front.folder.path().join("specs/spec.yaml"), SPEC.replace("name: api", "name: other")).unwrap();
    team.run(&["member", "add", "ann@example.com", "--role", "editor"]).await;
    let neighbour = team.serve(&[]).await;
    assert_eq!([neighbour.status(&tokens).await, neighbour.refresh(&tokens).await.0], [401, 400]);
}

#[tokio::test]
async fn a_token_has_no_more_than_the_scopes_that_were_allowed() {
    let (_team, running) = Team::open(SPEC).await;
    let given = code(&running.sign_in(named("ann")).await, json!({"scope": "read offline_access"})).await;
    let tokens = running.refresh(&running.trade(&given, json!({})).await.1).await.1;
    assert_eq!(tokens["scope"], "read");
    let listed = body(running.holding(&tokens).list().send().await.unwrap()).await["result"]["tools"].to_string();
    assert!(listed.contains("\"look\"") && !listed.contains("\"jot\""), "{listed}");
}

#[tokio::test]
async fn the_providers_word_is_checked() {
    let (_team, running) = Team::open(SPEC).await;
    running.sign_in(named("ann")).await;
    for (changes, status) in [
        (json!({"key": "not the secret of this client at the provider"}), 502),
        (json!({"aud": "another client"}), 502),
        (json!({"iss": "https://other.example.com"}), 502),
        (json!({"nonce": "of another visit"}), 502),
        (json!({"exp": 1}), 502),
        (json!({"email_verified": false}), 403),
        (json!({"email_verified": null}), 403),
        (json!({"sub": "a later owner of the address"}), 403),
    ] {
        assert_eq!(running.try_as(with(named("ann"), changes.clone())).await.status, status, "{changes}");
    }
    // Otherwise a link could sign its reader in as its author.
    let ((_, answer), (another, _)) = (running.depart(named("bob")).await, running.depart(named("ann")).await);
    another.get(&answer).await.is(403);
    running.console.get(&answer).await.is(403);
}

#[tokio::test]
async fn a_client_registers_itself_with_a_safe_address() {
    let (_team, running) = Team::open(SPEC).await;
    let register = async |metadata: Value| running.ask("register", metadata.to_string()).await;
    for unsafe_address in ["http://host.example.com/back", "javascript:alert(1)", "https://a@b/", "https://a/#b"] {
        assert_eq!(register(json!({"redirect_uris": [unsafe_address]})).await.1["error"], "invalid_redirect_uri");
    }
    let metadata = json!({
        "client_name": "<b>Host</b>", "redirect_uris": ["http://127.0.0.1/back"], "token_endpoint_auth_method": "client_secret_post",
    });
    let ((status, client), ann) = (register(metadata).await, running.sign_in(named("ann")).await);
    assert_eq!(status, 201);
    let own = json!({"client_id": client["client_id"], "redirect_uri": "http://127.0.0.1:4711/back"});
    assert_mentions(ann.get(&request(own.clone())).await.is(200).html, "&lt;b&gt;Host");
    ann.get(&request(with(own.clone(), json!({"redirect_uri": "http://127.0.0.1:1@evil.example.com/back"}))))
        .await
        .is(400);
    ann.get(&request(with(
        own.clone(),
        json!({"client_id": client["client_id"].as_str().unwrap().replacen("mcpc_", "mcpc_AAAA", 1)}),
    )))
    .await
    .is(400);
    let given = code(&ann, own.clone()).await;
    assert_eq!(running.trade(&given, own.clone()).await.0, 401);
    assert_eq!(running.trade(&given, with(own, json!({"client_secret": client["client_secret"]}))).await.0, 200);
}

#[tokio::test]
async fn a_clients_document_is_not_fetched_from_a_private_address() {
    let (team, running) = Team::open(SPEC).await;
    let (private, _) = listener().await;
    let port = private.local_addr().unwrap().port();
    let page = |host: &str| request(json!({"client_id": format!("https://{host}:{port}/client.json")}));
    let ann = running.sign_in(named("ann")).await;
    for host in ["127.0.0.1", "localhost", "[::ffff:7f00:1]", "2130706433"] {
        ann.get(&page(host)).await.is(400);
    }
    assert!(futures_util::FutureExt::now_or_never(private.accept()).is_none());

    let allowing = team.serve(&[("MCP_PRIVATE_CLIENT_HOSTS", "127.0.0.1")]).await;
    let ann = allowing.sign_in(named("ann")).await;
    let page = page("127.0.0.1");
    tokio::join!(ann.get(&page), async { drop(private.accept().await.unwrap()) }).0.is(400);

    // These are only judged. Nothing is sent to them.
    let is_public = |address: &str| mcp_runtime::private::is_public(address.parse().unwrap());
    let others = "10.1.2.3 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 ::1 fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::a00:1";
    assert!(
        !others.split(' ').any(is_public) && ["172.32.0.1", "93.184.215.14", "2606:4700::1"].into_iter().all(is_public)
    );
}

#[tokio::test]
async fn people_see_and_end_their_own_connections_and_nobody_elses() {
    let (_team, running) = Team::open(SPEC).await;
    let (ann, bob) = (running.sign_in(named("ann")).await, running.sign_in(named("bob")).await);
    let (anns, bobs) = (running.tokens(&ann).await, running.tokens(&bob).await);
    let [id] = &ann.get("/me").await.is(200).parts("name=\"connection\" value=\"", "\"")[..] else { panic!() };
    bob.post("/me/end", &[("connection", id)]).await.is(404);
    assert_eq!(running.status(&anns).await, 200);
    ann.post("/me/end", &[("connection", id)]).await.is(303);
    assert_eq!(
        [running.status(&anns).await, running.refresh(&anns).await.0, running.status(&bobs).await],
        [401, 400, 200]
    );

    running.ask("revoke", query(&json!({"client_id": "host", "token": bobs["refresh_token"]}))).await;
    assert_eq!(running.status(&bobs).await, 401);
}
