//! For `import`: finds out how an MCP server signs people in, and signs in once from this machine. Nothing is kept.

#![allow(missing_docs, reason = "hidden from the documentation")]

use std::{collections::HashMap, net::Ipv4Addr, time::Duration};

use mcp_contract::AccountClient;
use reqwest::{Url, header};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

use super::flow::{Flow, PATIENCE};
use crate::{
    JsonObject,
    base::{Clock, web},
};

const LONGEST_WAIT: Duration = Duration::from_secs(300);
const DONE: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\nconnection: close\r\n\r\nYou can close this page.";

/// Returns an access token for `server`, and how it was had. `show` is given the address that the person must open.
pub fn sign_in(server: &str, client_id: Option<&str>, show: impl Fn(&str)) -> Result<(String, AccountClient), String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|it| it.to_string())?;
    runtime.block_on(async {
        let client = AccountClient { client_id: client_id.map(literal), ..discover(web::require_tls(server)?).await? };
        let flow = Flow::new(&client, &JsonObject::new())
            .map_err(|reason| format!("{reason}; if it registers no clients itself, pass --client-id"))?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(|it| it.to_string())?;
        let redirect = format!("http://{}/callback", listener.local_addr().map_err(|it| it.to_string())?);
        let (url, begun) = flow.begin("mcp-codegen import", &redirect, &Clock::default()).await?;
        show(url.as_str());
        let answer = tokio::time::timeout(LONGEST_WAIT, answer(&listener, &begun.state)).await;
        let answer = answer.map_err(|_| "nobody signed in within five minutes")?.map_err(|it| it.to_string())?;
        let code = answer.get("code").ok_or("the sign-in was refused")?;
        flow.check_issuer(answer.get("iss").map(String::as_str))?;
        Ok((flow.finish(&begun, code).await.map_err(|it| it.to_string())?.access, client))
    })
}

/// The parameters with which the browser comes back.
async fn answer(listener: &TcpListener, state: &str) -> std::io::Result<HashMap<String, String>> {
    loop {
        let (mut stream, mut line) = (listener.accept().await?.0, String::new());
        // A browser opens connections that it never uses.
        let mut head = BufReader::new((&mut stream).take(1 << 16));
        tokio::time::timeout(Duration::from_secs(2), head.read_line(&mut line)).await.ok();
        let query = line.split(' ').nth(1).and_then(|path| path.split_once('?')).unwrap_or_default().1;
        let parameters: HashMap<_, _> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        if parameters.get("state").is_some_and(|given| given == state) {
            stream.write_all(DONE.as_bytes()).await.ok();
            return Ok(parameters);
        }
    }
}

/// By RFC 9728, and then RFC 8414 or OpenID Connect.
async fn discover(server: Url) -> Result<AccountClient, String> {
    let client = web::client_for(&server).timeout(PATIENCE).build().map_err(web::reason)?;
    let refusal = client.post(server.clone()).send().await.map_err(web::reason)?;
    let challenge = refusal.headers().get(header::WWW_AUTHENTICATE).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let named = |name: &str| Some(challenge.split_once(&format!("{name}=\""))?.1.split_once('"')?.0.to_owned());
    let (origin, path) = (server.origin().ascii_serialization(), server.path().trim_end_matches('/'));
    let usual = [path, ""].map(|path| format!("{origin}/.well-known/oauth-protected-resource{path}"));
    let mut protected = Err("it does not say where to sign in".to_owned());
    for place in named("resource_metadata").into_iter().chain(usual) {
        protected = web::get_json(&place).await.or(protected);
        if protected.is_ok() {
            break;
        }
    }
    let protected = protected?;
    // Otherwise a server could have the person sign in to another, and be sent that one's token.
    let covers =
        |resource: &&str| format!("{origin}{path}/").starts_with(&format!("{}/", resource.trim_end_matches('/')));
    let resource = protected["resource"].as_str().filter(|it| it.starts_with(&origin)).filter(covers);
    let resource = resource.ok_or("its metadata is that of another server")?;
    let issuer = protected["authorization_servers"][0].as_str().ok_or("it names no authorization server")?;
    let metadata = web::issuer_metadata(issuer).await?;
    let listed = |list: &Value| Some(list.as_array()?.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "));
    if !listed(&metadata["code_challenge_methods_supported"]).is_some_and(|methods| methods.contains("S256")) {
        return Err("its authorization server does not offer PKCE".to_owned());
    }
    let endpoint =
        |key: &str| metadata[key].as_str().map(literal).ok_or(format!("its authorization server has no `{key}`"));
    Ok(AccountClient {
        authorize_url: endpoint("authorization_endpoint")?,
        token_url: endpoint("token_endpoint")?,
        register_url: endpoint("registration_endpoint").ok(),
        scope: named("scope")
            .or(listed(&protected["scopes_supported"]))
            .filter(|it| !it.is_empty())
            .as_deref()
            .map(literal),
        resource: Some(literal(resource)),
        issuer: Some(endpoint("issuer")?),
        secret_in_body: false,
        client_id: None,
        secret: None,
    })
}

/// As a template, so that no text of the server's can name a variable.
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}
