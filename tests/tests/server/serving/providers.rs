//! Access tokens in the shape that each identity provider gives them, with the settings that docs/hosts.md lists for it.
//! No provider is contacted: the shapes come from the pages that are named here, and a key on loopback signs them.

use axum::routing::get;
use base64::prelude::*;
use mcp_runtime::testing::Era;
use p521::ecdsa::{Signature, SigningKey, signature::Signer};
use serde_json::{Value, json};
use tokio::{process::Child, task::JoinHandle};

use crate::{support::*, web::*};

const URL: &str = "https://api.example.com/mcp";
const API: &str = "6e74172b-be56-4843-9ff4-e66a39bb12e3";

fn key(seed: u8) -> SigningKey {
    SigningKey::from_slice(&[&[0][..], &[seed; 65]].concat()).unwrap()
}

/// Signs with ES512.
pub fn token(seed: u8, claims: &Value) -> String {
    let claims = with(json!({"exp": jiff::Timestamp::now().as_second() + 600}), claims.clone());
    let [header, claims] =
        [json!({"alg": "ES512", "kid": "k"}), claims].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it.to_string()));
    let signature: Signature = key(seed).sign(format!("{header}.{claims}").as_bytes());
    format!("{header}.{claims}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature.to_bytes()))
}

/// The JWKS of the key with the seed 1.
pub fn key_set() -> String {
    let point = key(1).verifying_key().to_sec1_bytes();
    let [x, y] = [&point[1..67], &point[67..]].map(|coordinate| BASE64_URL_SAFE_NO_PAD.encode(coordinate));
    json!({"keys": [{"kty": "EC", "crv": "P-521", "kid": "k", "x": x, "y": y}]}).to_string()
}

async fn serve(program: &Program, issuer: &Value, flags: &str) -> (Child, Site, JoinHandle<String>) {
    let (listener, origin) = listener().await;
    tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(get(key_set()))).await });
    let mut command = program.command(&["serve", "--public-url", URL, "--oauth-jwks-url", &origin]);
    command.args(["--oauth-issuer", issuer.as_str().unwrap()]).args(flags.split_whitespace()).args(["--http", "0"]);
    Site::spawn(&mut command, "").await
}

/// The token may read and send but not delete, is one client's, and is refused if it is for another `audience`.
async fn check(flags: &str, claims: Value, [client, audience]: [&str; 2]) -> Value {
    let program = Program::install().await;
    let (_server, site, _) = serve(&program, &claims["iss"], flags).await;
    let holding = |changes| site.beneath("acme").holding(Some(&token(1, &with(claims.clone(), changes))));
    let agent = async |changes| Agent::new(holding(changes).client(Era::Stateless).await, "").await;
    let preview = agent(json!({})).await.preview_cancel(0).await.ok();
    if client != audience {
        agent(json!({client: "another app"})).await.confirm(&preview).await.expect("invalid_token");
    }
    agent(json!({"jti": "refreshed"})).await.confirm(&preview).await.ok();
    assert_eq!(status(holding(json!({})).call("delete_booking", json!({}))).await, 403);
    assert_eq!(status(holding(json!({audience: "another API"})).list()).await, 401);
    body(site.get("/.well-known/oauth-protected-resource/mcp").send().await.unwrap()).await
}

/// learn.microsoft.com/entra/identity-platform/access-token-claims-reference
#[tokio::test]
async fn entra_id_v2() {
    let claims = json!({
        "iss": "https://login.microsoftonline.com/TENANT/v2.0", "ver": "2.0", "aud": API, "azp": "app", "azpacr": "0",
        "sub": "pairwise", "oid": "owner", "tid": "TENANT", "scp": "bookings.read bookings.notify",
    });
    let flags = format!("--oauth-audience {API} --oauth-scope-prefix {URL}/ --oauth-person-claim oid");
    assert_eq!(check(&flags, claims, ["azp", "aud"]).await["scopes_supported"][0], format!("{URL}/bookings.delete"));
}

/// learn.microsoft.com/entra/identity-platform/access-token-claims-reference
#[tokio::test]
async fn entra_id_v1() {
    const SIGN_IN: &str = "https://login.microsoftonline.com/TENANT/v2.0";
    let claims = json!({
        "iss": "https://sts.windows.net/TENANT/", "ver": "1.0", "aud": format!("api://{API}"), "appid": "app", "appidacr": "0",
        "sub": "pairwise", "oid": "owner", "tid": "TENANT", "scp": "bookings.read bookings.notify",
    });
    let flags = format!("--oauth-audience api://{API} --oauth-scope-prefix api://{API}/ --oauth-person-claim oid");
    let metadata = check(&format!("{flags} --oauth-authorization-server {SIGN_IN}"), claims, ["appid", "aud"]).await;
    assert_eq!(metadata["authorization_servers"], json!([SIGN_IN]));
}

/// developer.okta.com/docs/api/openapi/okta-oauth/guides/overview, under "Access token scopes and claims"
#[tokio::test]
async fn okta() {
    let claims = json!({
        "iss": "https://example.okta.com/oauth2/default", "ver": 1, "jti": "AT.1", "aud": "api://default", "cid": "app",
        "sub": "ada@example.com", "uid": "owner", "scp": ["openid", "bookings.read", "bookings.notify"],
    });
    check("--oauth-audience api://default --oauth-person-claim uid", claims, ["cid", "aud"]).await;
}

/// auth0.com/docs/secure/tokens/access-tokens/access-token-profiles
#[tokio::test]
async fn auth0() {
    let claims = json!({
        "iss": "https://example.auth0.com/", "aud": [format!("{URL}/"), "https://example.auth0.com/userinfo"], "azp": "app",
        "sub": "owner", "org_id": "acme", "scope": "openid bookings.read bookings.notify",
    });
    let metadata = check("--oauth-tenant-claim org_id", claims, ["azp", "aud"]).await;
    assert_eq!(metadata["authorization_servers"], json!(["https://example.auth0.com/"]));
}

/// keycloak.org/docs/latest/server_admin, under "Audience support"
#[tokio::test]
async fn keycloak() {
    let claims = json!({
        "iss": "https://id.example.com/realms/shop", "typ": "Bearer", "aud": ["booking-api", "account"], "azp": "app",
        "sub": "owner", "sid": "1", "realm_access": {"roles": ["offline_access"]}, "scope": "profile bookings.read bookings.notify",
    });
    check("--oauth-audience booking-api", claims, ["azp", "aud"]).await;
}

/// docs.aws.amazon.com/cognito/latest/developerguide/amazon-cognito-user-pools-using-the-access-token.html
#[tokio::test]
async fn cognito() {
    let claims = json!({
        "iss": "https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_POOL", "token_use": "access", "client_id": "app",
        "sub": "owner", "username": "ada", "version": 2, "scope": "openid booking/bookings.read booking/bookings.notify",
    });
    check("--oauth-audience app --oauth-scope-prefix booking/", claims, ["client_id"; 2]).await;
}

#[cfg(unix)]
#[tokio::test]
async fn the_log_says_why_a_token_was_refused() {
    let (program, sound) = (
        Program::install().await,
        json!({"iss": "https://id.example.com", "aud": URL, "sub": "owner", "tenant": "acme"}),
    );
    let (server, site, log) = serve(&program, &sound["iss"], "").await;
    let changed = |changes| token(1, &with(sound.clone(), changes));
    let cases = [
        (changed(json!({"iss": "https://example.net\u{202E}"})), r#"(`iss`) is "https://example.net\u{202e}""#),
        (token(2, &sound), "its signature does not fit"),
        (changed(json!({"aud": "api://default"})), r#"(`aud`) is ["api://default"]"#),
        (changed(json!({"exp": 1})), "it expired"),
        (changed(json!({"token_use": "id"})), "it is an ID token"),
        (changed(json!({"sub": null})), "it has no `sub`"),
        (changed(json!({"sub": "stranger"})), r#"`authorize` gives "stranger" no access to "acme""#),
        (changed(json!({"tenant": null})), "names one tenant"),
        ("opaque-token".to_owned(), "it is no JWT"),
    ];
    for (token, _) in &cases {
        assert!([401, 403].contains(&status(site.holding(Some(token)).list()).await));
    }
    terminate(&server);
    let log = log.await.unwrap();
    for ((token, reason), line) in cases.iter().zip(log.lines()) {
        assert_mentions(line, reason);
        assert!(!log.contains(token.rsplit('.').next().unwrap()), "{log}");
    }
    assert_eq!(log.lines().count(), cases.len(), "{log}");
}
