//! `serve` with a scripted OpenID Connect provider, and a person's way through its pages.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use jsonwebtoken::{EncodingKey, Header};
use mcp_runtime::testing::{Client, Era, sql::new_database};
use reqwest::Url;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::process::{Child, Command};

use crate::{
    browser::{Browser, Page},
    person::alone,
    scripted::{Api, Front, ok, reply},
    support::*,
    web::Site,
};

pub const SPEC: &str = include_str!("../../../cases/team.yaml");
/// No request goes to either address. The tests only read them in the server's answers.
pub const PUBLIC: &str = "https://mcp.example.com/mcp";
pub const BACK: &str = "https://host.example.com/back";
pub const VERIFIER: &str = "a-verifier-that-is-long-enough-for-pkce-0123456789";
pub const VAULT_KEY: &str = "the-first-key-of-the-vault-0123456789";
pub const CLIENT_SECRET: &str = "the-secret-of-the-client-at-the-provider";

pub struct Team {
    pub front: Front,
    pub provider: Api,
    pub ledger: String,
}

pub struct Running {
    pub site: Site,
    /// Nobody is signed in to it.
    pub console: Browser,
    issuer: String,
    _server: Child,
}

pub fn parameters(url_or_form: &str) -> HashMap<String, String> {
    let query = url_or_form.split_once('?').map_or(url_or_form, |(_, query)| query);
    Url::parse(&format!("http://x/?{query}")).unwrap().query_pairs().into_owned().collect()
}

pub fn query(pairs: &Value) -> String {
    let pairs = pairs.as_object().unwrap().iter().filter_map(|(name, value)| Some((name, value.as_str()?)));
    Url::parse_with_params("http://x/", pairs).unwrap().query().unwrap_or_default().to_owned()
}

pub fn named(name: &str) -> Value {
    json!({"sub": name, "email": format!("{name}@example.com"), "email_verified": true})
}

/// The browser, with the cookies that the page sets.
pub fn keeping(browser: &Browser, page: &Page) -> Browser {
    let set = page.headers.get_all("set-cookie").iter().map(|it| it.to_str().unwrap().split(';').next().unwrap());
    let mut all: Vec<_> =
        browser.cookie.split("; ").chain(set).filter(|it| !it.is_empty() && !it.ends_with('=')).collect();
    all.sort_by_key(|it| !it.contains("mcp_console"));
    Browser { cookie: all.join("; "), ..browser.clone() }
}

impl Team {
    pub async fn with(spec: &str) -> Self {
        let (front, provider) = (Front::with(spec).await, Api::start().await);
        let issuer = provider.origin.clone();
        provider.otherwise(move |seen| {
            let answer = match seen.line.as_str() {
                "GET /.well-known/openid-configuration" => json!({
                    "issuer": issuer,
                    "authorization_endpoint": format!("{issuer}/authorize"),
                    "token_endpoint": format!("{issuer}/token"),
                    "jwks_uri": format!("{issuer}/keys"),
                    "response_types_supported": ["code"],
                    "subject_types_supported": ["public"],
                    "id_token_signing_alg_values_supported": ["HS256"],
                }),
                "GET /keys" => json!({"keys": []}),
                // The code is the claims that the test wants.
                "POST /token" => {
                    let claims: Value = serde_json::from_str(&parameters(&seen.body)["code"]).unwrap();
                    let key = EncodingKey::from_secret(claims["key"].as_str().unwrap_or(CLIENT_SECRET).as_bytes());
                    let token = jsonwebtoken::encode(&Header::default(), &claims, &key.unwrap()).unwrap();
                    json!({"access_token": "of-the-provider", "token_type": "Bearer", "id_token": token})
                }
                _ => return reply(404, &[], ""),
            };
            reply(200, &["content-type: application/json"], answer)
        });
        front.api.otherwise(|_| ok(json!({})));
        Self { ledger: new_database(front.folder.path()).await.unwrap(), front, provider }
    }

    /// With an editor, Ann, and a reader, Bob.
    pub async fn open(spec: &str) -> (Self, Running) {
        let team = Self::with(spec).await;
        team.run(&["member", "add", "ann@example.com", "--role", "editor"]).await;
        team.run(&["member", "add", "bob@example.com", "--role", "reader"]).await;
        let running = team.serve(&[]).await;
        (team, running)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.front.command(&[&["serve"], arguments].concat());
        command.env("MCP_LEDGER", &self.ledger).env("MCP_VAULT_KEY", VAULT_KEY).env("MCP_PUBLIC_URL", PUBLIC);
        command.env("MCP_OIDC_ISSUER", &self.provider.origin).env("MCP_OIDC_CLIENT_ID", "server");
        command
            .env("MCP_OIDC_CLIENT_SECRET", CLIENT_SECRET)
            .env("MCP_KNOWN_CLIENTS", format!("host={BACK},other={BACK}"));
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub async fn fails(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().await.unwrap();
        assert!(!output.status.success(), "{arguments:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub async fn serve(&self, variables: &[(&str, &str)]) -> Running {
        let mut command = self.command(&["--http", "0"]);
        let (_server, site, _) = Site::spawn(command.envs(variables.iter().copied()), "").await;
        let console = Browser::at(&site.url.replace("/mcp", "/console"));
        Running { site, console, issuer: self.provider.origin.clone(), _server }
    }

    pub async fn alter(&self, sql: &'static str) {
        let pool: sqlx::AnyPool = mcp_runtime::connect(&self.ledger).await.unwrap();
        assert!(sqlx::query(sql).execute(&pool).await.unwrap().rows_affected() > 0);
    }
}

impl Running {
    /// The browser that has left for the provider, and the page to which it comes back with these claims.
    pub async fn depart(&self, claims: Value) -> (Browser, String) {
        let leaving = self.console.get("/oauth/sign-in").await.is(303);
        let asked = parameters(leaving.header("location"));
        assert!(!asked.contains_key("resource") && asked["code_challenge_method"] == "S256", "{asked:?}");
        let now = jiff::Timestamp::now().as_second();
        let usual = json!({"iss": self.issuer, "aud": "server", "iat": now, "exp": now + 600, "nonce": asked["nonce"]});
        let answer = query(&json!({"state": asked["state"], "code": with(usual, claims).to_string()}));
        (keeping(&self.console, &leaving), format!("/oauth/callback?{answer}"))
    }

    pub async fn try_as(&self, claims: Value) -> Page {
        let (browser, page) = self.depart(claims).await;
        browser.get(&page).await
    }

    pub async fn sign_in(&self, claims: Value) -> Browser {
        keeping(&self.console, &self.try_as(claims).await.is(303))
    }

    /// The status and the JSON with which an endpoint answers a host.
    pub async fn ask(&self, endpoint: &str, body: String) -> (u16, Value) {
        let page = Page::of(self.console.web.post(format!("{}/oauth/{endpoint}", self.console.url)).body(body)).await;
        (page.status, serde_json::from_str(&page.html).unwrap())
    }

    pub async fn trade(&self, code: &str, changes: Value) -> (u16, Value) {
        let usual = json!({
            "grant_type": "authorization_code", "client_id": "host", "code": code,
            "redirect_uri": BACK, "code_verifier": VERIFIER, "resource": PUBLIC,
        });
        self.ask("token", query(&with(usual, changes))).await
    }

    pub async fn refresh(&self, tokens: &Value) -> (u16, Value) {
        let form =
            json!({"grant_type": "refresh_token", "client_id": "host", "refresh_token": tokens["refresh_token"]});
        self.ask("token", query(&form)).await
    }

    pub async fn tokens(&self, browser: &Browser) -> Value {
        let (status, tokens) = self.trade(&code(browser, json!({})).await, json!({})).await;
        assert_eq!(status, 200, "{tokens}");
        tokens
    }

    pub fn holding(&self, tokens: &Value) -> Site {
        self.site.holding(tokens["access_token"].as_str())
    }

    pub async fn status(&self, tokens: &Value) -> u16 {
        crate::web::status(self.holding(tokens).list()).await
    }

    pub async fn agent(&self, browser: &Browser) -> Client {
        self.holding(&self.tokens(browser).await).client(alone(Era::Stateless)).await
    }
}

/// The page at which a host asks for consent.
pub fn request(changes: Value) -> String {
    let usual = json!({
        "response_type": "code", "client_id": "host", "redirect_uri": BACK, "state": "of the host", "resource": PUBLIC,
        "code_challenge": BASE64.encode(Sha256::digest(VERIFIER)), "code_challenge_method": "S256",
    });
    format!("/oauth/authorize?{}", query(&with(usual, changes)))
}

pub async fn code(browser: &Browser, changes: Value) -> String {
    let answer = browser.post(&request(changes), &[("decision", "allow")]).await.is(303);
    parameters(answer.header("location"))["code"].clone()
}
