//! Access tokens from an issuer on loopback.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::routing::get;
use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use mcp_runtime::http::{Http, OAuth};
use serde_json::{Value, json};

use crate::{support::*, web::*};

struct Setup {
    shop: Shop,
    site: Site,
    issuer: String,
    /// The seeds of the published keys; none while the issuer is down.
    published: Arc<Mutex<Vec<u8>>>,
    fetches: Arc<Mutex<usize>>,
}

fn key(seed: u8) -> EncodingKey {
    const PKCS8_ED25519: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];
    EncodingKey::from_ed_der(&[&PKCS8_ED25519[..], &[seed; 32]].concat())
}

impl Setup {
    async fn new(configure: impl FnOnce(OAuth) -> OAuth) -> Self {
        let (listener, issuer) = listener().await;
        let (published, fetches) = (Arc::new(Mutex::new(vec![1])), Arc::new(Mutex::new(0)));
        let (seeds, count) = (published.clone(), fetches.clone());
        let keys = move || {
            *count.lock().unwrap() += 1;
            let jwk = |&seed: &u8| {
                with(
                    json!(Jwk::from_encoding_key(&key(seed), Algorithm::EdDSA).unwrap()),
                    json!({"kid": seed.to_string()}),
                )
            };
            let keys: Vec<_> = seeds.lock().unwrap().iter().map(jwk).collect();
            std::future::ready(if keys.is_empty() { "Down".to_owned() } else { json!({"keys": keys}).to_string() })
        };
        let metadata = json!({"issuer": issuer, "jwks_uri": format!("{issuer}/keys")}).to_string();
        let app =
            axum::Router::new().route("/.well-known/openid-configuration", get(metadata)).route("/keys", get(keys));
        tokio::spawn(async { axum::serve(listener, app).await });
        let (shop, agent) = Shop::open().await;
        let site = Site::of(&shop.server, &agent.token, |url| {
            Http::new().public_url(url).oauth(configure(OAuth::new(&issuer)))
        })
        .await;
        Self { shop, site, issuer, published, fetches }
    }

    /// A null in `changes` takes the claim away.
    fn claims(&self, changes: Value) -> Value {
        let expires = self.shop.clock.now().as_second() + 300;
        let usual =
            json!({"iss": self.issuer, "aud": self.site.url, "sub": "owner", "client_id": "agent", "exp": expires});
        let mut claims =
            with(with(usual, json!({"tenant": "acme", "scope": "bookings.read bookings.notify"})), changes);
        claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        claims
    }

    fn signed(&self, seed: u8, named: u8, changes: Value) -> Site {
        let header = Header { kid: Some(named.to_string()), ..Header::new(Algorithm::EdDSA) };
        self.site.holding(Some(&jsonwebtoken::encode(&header, &self.claims(changes), &key(seed)).unwrap()))
    }

    fn with(&self, changes: Value) -> Site {
        self.signed(1, 1, changes)
    }
}

#[tokio::test]
async fn the_metadata_names_the_very_url_that_was_called() {
    let setup = Setup::new(|oauth| oauth).await;
    for site in
        [setup.site.beneath("acme"), setup.site.beneath("acme/"), setup.site.beneath(""), setup.site.beneath("a%20b")]
    {
        let refused = site.holding(None).list().send().await.unwrap();
        let challenge = header(&refused, "www-authenticate");
        assert_mentions(challenge, "scope=\"bookings.delete bookings.notify bookings.read");
        let pointer = challenge.split("resource_metadata=\"").nth(1).unwrap().trim_end_matches('"');
        let metadata = body(Site::at(pointer, None).request(reqwest::Method::GET).send().await.unwrap()).await;
        assert_eq!(metadata["resource"], site.url);
    }
    let for_acme = setup.with(json!({"aud": setup.site.beneath("acme").url, "tenant": null}));
    for (request, expected) in [
        (for_acme.beneath("acme").list(), 200),
        (for_acme.beneath("acme/").list(), 200),
        (for_acme.beneath("globex").list(), 401),
        (for_acme.list().header("mcp-tenant", "globex"), 401),
        (setup.with(json!({"aud": setup.site.beneath("").url, "iss": format!("{}/", setup.issuer)})).list(), 200),
    ] {
        assert_eq!(status(request).await, expected);
    }
}

#[tokio::test]
async fn a_challenge_leads_to_the_issuer() {
    let setup = Setup::new(|oauth| oauth).await;
    let refused = setup.site.holding(None).list().send().await.unwrap();
    let pointer =
        header(&refused, "www-authenticate").split("resource_metadata=\"").nth(1).unwrap().trim_end_matches('"');
    let metadata = body(Site::at(pointer, None).request(reqwest::Method::GET).send().await.unwrap()).await;
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"]),
        (&json!(setup.site.url), &json!([setup.issuer]))
    );
    assert_eq!(metadata["scopes_supported"].as_array().unwrap().len(), 5);
    assert_eq!(status(setup.site.list()).await, 200, "`mcp_` tokens still work");
}

#[tokio::test]
async fn only_the_issuer_s_live_tokens_for_this_server_get_in() {
    let setup = Setup::new(|oauth| oauth).await;
    let now = setup.shop.clock.now().as_second();
    let sound = setup.with(json!({"aud": ["https://api.example.com", setup.site.url], "nbf": now}));
    assert_eq!(status(sound.list()).await, 200);

    let payload = sound.token.as_ref().unwrap().split('.').nth(1).unwrap();
    let unsigned = format!("eyJhbGciOiJub25lIn0.{payload}.");
    let shared = jsonwebtoken::encode(
        &Header::default(),
        &setup.claims(json!({})),
        &EncodingKey::from_secret(b"guess").unwrap(),
    )
    .unwrap();
    let forged = [
        setup.signed(2, 1, json!({})),
        setup.signed(2, 2, json!({})),
        sound.holding(Some(&unsigned)),
        sound.holding(Some(&shared)),
    ];
    let unfit = [
        json!({"exp": now}),
        json!({"exp": null}),
        json!({"nbf": now + 120}),
        json!({"aud": "https://api.example.com"}),
        json!({"aud": null}),
        json!({"iss": "https://example.net"}),
        json!({"iss": null}),
        json!({"sub": null}),
        json!({"cnf": {"jkt": "bound"}}),
    ];
    for (index, site) in forged.into_iter().chain(unfit.map(|changes| setup.with(changes))).enumerate() {
        let response = site.list().send().await.unwrap();
        assert_eq!(response.status(), 401, "case {index}");
        assert_mentions(header(&response, "www-authenticate"), "invalid_token");
    }
    setup.shop.clock.advance(5 * MINUTE);
    assert_eq!(status(sound.list()).await, 401);
}

#[tokio::test]
async fn a_missing_scope_is_a_403_that_names_it() {
    let setup =
        Setup::new(|oauth| oauth.scope("look", ["bookings.read"]).scope("edit", ["bookings.read", "bookings.write"]))
            .await;
    let looking = setup.with(json!({"scope": "openid look"}));
    assert_eq!(status(looking.call("find_bookings", json!({}))).await, 200);
    let refused = looking.call("create_booking", json!({})).send().await.unwrap();
    assert_eq!(refused.status(), 403);
    assert_mentions(header(&refused, "www-authenticate"), r#"error="insufficient_scope", scope="look edit""#);

    let code = async |site: &Site, tool| {
        body(site.call(tool, json!({})).send().await.unwrap()).await["result"]["structuredContent"]["error"]["code"]
            .take()
    };
    let editing = setup.with(json!({"scope": null, "scp": ["edit"]}));
    assert_eq!(code(&editing, "create_booking").await, "invalid_arguments");
    assert_eq!(code(&editing, "delete_booking").await, "permission_denied");
    setup.shop.set_role(Some(booking::services::access::Role::Viewer)).await;
    assert_eq!(
        [code(&editing, "create_booking").await, code(&looking, "create_booking").await],
        ["permission_denied"; 2]
    );
}

#[tokio::test]
async fn a_token_for_several_tenants_names_one() {
    let setup = Setup::new(|oauth| oauth).await;
    let (both, any) = (setup.with(json!({"tenant": ["acme", "globex"]})), setup.with(json!({"tenant": null})));
    for (request, expected) in [
        (both.list(), 403),
        (both.beneath("globex").list(), 200),
        (both.list().header("mcp-tenant", "acme"), 200),
        (setup.with(json!({})).beneath("globex").list(), 403),
        (setup.with(json!({"tenant": {"id": "acme"}})).beneath("acme").list(), 403),
        (any.beneath("acme").list(), 200),
        (any.beneath("initech").list(), 403),
        (setup.with(json!({"sub": "stranger"})).list(), 403),
    ] {
        assert_eq!(status(request).await, expected);
    }
}

#[tokio::test]
async fn a_connection_outlives_a_refresh_and_is_one_client_s_in_one_tenant() {
    let setup = Setup::new(|oauth| oauth).await;
    let agent =
        async |changes| Agent::new(setup.with(changes).client(mcp_runtime::testing::Era::Stateless).await, "").await;
    let preview = agent(json!({"jti": "first"})).await.preview_cancel(0).await.ok();
    agent(json!({"client_id": "other"})).await.confirm(&preview).await.expect("invalid_token");
    agent(json!({"tenant": "globex"})).await.confirm(&preview).await.expect("invalid_token");
    agent(json!({"jti": "second"})).await.confirm(&preview).await.ok();
}

#[tokio::test]
async fn keys_are_cached_rotate_and_outlast_a_short_outage() {
    let setup = Setup::new(|oauth| oauth).await;
    let after = async |seconds, published: &[u8], seed| {
        setup.shop.clock.advance(Duration::from_secs(seconds));
        *setup.published.lock().unwrap() = published.into();
        (status(setup.signed(seed, seed, json!({})).list()).await, *setup.fetches.lock().unwrap())
    };
    assert_eq!(after(0, &[1], 1).await, (200, 1));
    assert_eq!(after(0, &[1], 9).await, (401, 1));
    assert_eq!(after(60, &[1, 2], 1).await, (200, 1));
    assert_eq!(after(0, &[1, 2], 2).await, (200, 2));
    assert_eq!(after(300, &[2], 1).await, (401, 3));
    assert_eq!(after(600, &[], 2).await, (200, 4));
    assert_eq!(after(3600, &[], 2).await, (503, 5));
    assert_eq!(after(60, &[2], 2).await, (200, 6));
}

#[tokio::test]
async fn unsafe_settings_are_refused_at_start() {
    let (shop, _) = Shop::open().await;
    let public = || Http::new().public_url("https://api.example.com/mcp");
    for (http, reason) in [
        (Http::new().oauth(OAuth::new("https://id.example.com")), "needs --public-url"),
        (public().oauth(OAuth::new("http://id.example.com")), "must be https"),
        (public().oauth(OAuth::new("https://id.example.com").scope("all", ["bookings"])), "no such permission"),
        (public().allow_origin("*"), "is not a URL"),
    ] {
        assert_mentions(shop.server.http_service(http).err().unwrap(), reason);
    }
}

#[tokio::test]
async fn a_client_that_has_only_read_can_be_found_paused_and_resumed() {
    let setup = Setup::new(|oauth| oauth).await;
    let (operator, other) = (setup.shop.server.operator(), setup.with(json!({"client_id": "other"})));
    let reads = async |site: &Site| status(site.call("find_bookings", json!({}))).await;
    assert_eq!(reads(&setup.with(json!({}))).await, 200);
    let found =
        async || operator.callers(None).await.unwrap().into_iter().find(|it| it.label.as_deref() == Some("agent"));
    until(async || found().await.is_some()).await;
    let id = found().await.unwrap().id;
    assert_mentions(operator.revoke(&id).await.unwrap_err(), "can only pause it");
    assert_eq!(operator.connections(None).await.unwrap().len(), 1);

    operator.pause(&id).await.unwrap();
    let refreshed = setup.with(json!({"jti": "new"}));
    assert_eq!([reads(&refreshed).await, reads(&other).await], [503, 200]);
    operator.resume(&id).await.unwrap();
    assert_eq!(reads(&refreshed).await, 200);
}
