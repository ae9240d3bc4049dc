//! Where an upstream is, and how the server signs in to it. A secret comes only by way of `env`.

use mcp_contract::{
    CALLER_PLACEHOLDERS,
    template::{self, Piece},
};

use crate::compile::{
    diagnostic::Diagnostics,
    model::{AccountClient, Auth, Kind, Name, OAuthClient, Personal, Server, Upstream},
    source::{At, Span},
};

/// The runtime writes these itself, or they would change where a request goes or ends.
const OWN_HEADERS: [&str; 7] =
    ["host", "content-length", "content-type", "transfer-encoding", "connection", "cookie", "authorization"];

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    for (name, upstream) in &server.upstreams {
        check_place(server, name, upstream, diagnostics);
        upstream.auth.iter().for_each(|auth| check_auth(server, auth, diagnostics));
        upstream.idempotency_header.iter().for_each(|name| check_header(name, diagnostics));
        for (name, value) in &upstream.headers.0 {
            check_header(name, diagnostics);
            let known: Vec<_> = variables(server).chain(CALLER_PLACEHOLDERS).collect();
            check_template(value, value.span, &known, diagnostics);
        }
        for limit in
            [&upstream.max_response_bytes, &upstream.connections].into_iter().flatten().filter(|it| it.value == 0)
        {
            diagnostics.error("bad-value", limit.span, "with a limit of 0, no call could succeed");
        }
    }
}

fn check_place(server: &Server, name: &str, upstream: &Upstream, diagnostics: &mut Diagnostics) {
    let Upstream { url, command, env, in_process, auth, headers, .. } = upstream;
    let span = url.iter().chain(command).next().map_or(server.name.span, |it| it.span);
    if [url.is_some(), !command.is_empty(), *in_process].into_iter().filter(|is_given| *is_given).count() != 1 {
        let message = format!("the upstream `{name}` needs exactly one of `url`, `command` and `in_process`");
        diagnostics.error("missing-key", span, message);
    } else if url.is_none() && (auth.is_some() || !headers.0.is_empty()) || command.is_empty() && !env.0.is_empty() {
        let message = "`auth` and `headers` go with a `url`, and `env` goes with a `command`";
        diagnostics.error("misplaced-key", span, message);
    }
    url.iter().for_each(|url| check_url(server, url, diagnostics));
    let known: Vec<_> = variables(server).chain(CALLER_PLACEHOLDERS).collect();
    command
        .iter()
        .chain(env.0.iter().map(|(_, value)| value))
        .for_each(|text| check_template(text, text.span, &known, diagnostics));
    for name in env.names().filter(|name| name.is_empty() || name.contains('=')) {
        diagnostics.error("bad-name", name.span, format!("`{name}` cannot name an environment variable"));
    }
}

/// The upstream that a binding names, or else the only one.
pub fn check_chosen<'a>(
    server: &'a Server,
    named: Option<&Name>,
    span: Span,
    diagnostics: &mut Diagnostics,
) -> Option<&'a Upstream> {
    match (server.upstream(named), named) {
        (Some((_, upstream)), _) => return Some(upstream),
        (None, Some(name)) => diagnostics.unknown("upstream", name, server.upstreams.keys()),
        (None, None) => {
            let help = "declare one under `upstreams`; if there are several, name one with `upstream`";
            diagnostics.error("missing-key", span, "nothing says which upstream serves this").help(help);
        }
    }
    None
}

/// Those that a template may name. A caller's own token never goes upstream.
pub fn variables(server: &Server) -> impl Iterator<Item = &str> {
    server.env.iter().map(|field| field.name.as_str()).filter(|name| *name != "MCP_TOKEN")
}

pub fn check_template(text: &str, span: Span, known: &[&str], diagnostics: &mut Diagnostics) {
    for piece in template::pieces(text) {
        match piece {
            Piece::Placeholder(name) if !known.contains(&name) => {
                diagnostics
                    .error("bad-placeholder", span, format!("`{{{name}}}` names nothing that is known here"))
                    .suggest(name, known);
            }
            Piece::Stray(_) => {
                _ = diagnostics
                    .error("bad-placeholder", span, "a brace is not closed")
                    .help("write `{{` or `}}` for a brace")
            }
            _ => {}
        }
    }
}

pub fn is_own_header(name: &str) -> bool {
    OWN_HEADERS.contains(&name.to_lowercase().as_str())
}

/// Whether it can name a header or a cookie.
pub fn is_token(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&it))
}

pub fn check_header(name: &Name, diagnostics: &mut Diagnostics) {
    if is_own_header(name) {
        let help = "a credential goes under the upstream's `auth`, cookies under `cookies`, and the body's type in `body_type`";
        diagnostics.error("bad-name", name.span, format!("a binding cannot set the header `{name}`")).help(help);
    }
    check_token(name, diagnostics);
}

pub fn check_token(name: &Name, diagnostics: &mut Diagnostics) {
    if !is_token(name) {
        diagnostics.error("bad-name", name.span, format!("`{name}` cannot name a header or a cookie"));
    }
}

fn check_url(server: &Server, url: &Name, diagnostics: &mut Diagnostics) {
    check_template(url, url.span, &variables(server).collect::<Vec<_>>(), diagnostics);
    if !["{", "http://", "https://"].iter().any(|start| url.starts_with(start)) || url.contains(['?', '#', '@', ' ']) {
        let help =
            "write one such as `https://api.example.com/v1` or `\"{SHOP_URL}\"`, with no query, user or password";
        diagnostics.error("bad-value", url.span, "this is no base URL").help(help);
    }
}

fn check_auth(server: &Server, auth: &At<Auth>, diagnostics: &mut Diagnostics) {
    let (secrets, clients) = ([&auth.bearer, &auth.basic, &auth.key], [&auth.client_credentials, &auth.token_exchange]);
    let sources = secrets.iter().copied().flatten().count()
        + clients.iter().copied().flatten().count()
        + usize::from(auth.app)
        + auth.personal.iter().count();
    if sources != 1 {
        let help =
            "write one of `bearer`, `basic`, `key`, `client_credentials`, `token_exchange`, `personal` and `app`";
        diagnostics.error("bad-value", auth.span, "`auth` needs exactly one credential").help(help);
    }
    let places = [&auth.header, &auth.query, &auth.cookie].into_iter().flatten().count();
    if places > 1 || places == 0 && auth.key.is_some() {
        diagnostics
            .error("bad-value", auth.span, "this credential needs one place")
            .help("write one of `header`, `query` and `cookie`");
    }
    [&auth.header, &auth.cookie].into_iter().flatten().for_each(|name| check_token(name, diagnostics));
    secrets.into_iter().flatten().for_each(|variable| check_secret(server, variable, diagnostics));
    for OAuthClient { token_url, client_id, secret, scope, audience } in clients.into_iter().flatten() {
        check_url(server, token_url, diagnostics);
        check_secret(server, secret, diagnostics);
        for text in [client_id].into_iter().chain(scope).chain(audience) {
            check_template(text, text.span, &variables(server).collect::<Vec<_>>(), diagnostics);
        }
    }
    if let Some(Personal::OAuth(client)) = &auth.personal {
        check_account_client(server, client, diagnostics);
    }
    if auth.token_exchange.is_some() && server.permissions.is_empty() {
        let message = "without `permissions`, callers have no OAuth token to exchange";
        diagnostics
            .error("misplaced-key", auth.span, message)
            .help("declare `permissions`, or use `client_credentials`");
    }
}

fn check_account_client(server: &Server, client: &AccountClient, diagnostics: &mut Diagnostics) {
    let AccountClient { authorize_url, token_url, client_id, secret, register_url, scope, resource, issuer, .. } =
        client;
    // Some providers give a refresh token only for a parameter of their own.
    let page = authorize_url.span.on(authorize_url.split('?').next().unwrap_or_default().to_owned());
    [&page, token_url].into_iter().chain(register_url).for_each(|url| check_url(server, url, diagnostics));
    secret.iter().for_each(|secret| check_secret(server, secret, diagnostics));
    for text in [client_id, scope, resource, issuer].into_iter().flatten() {
        check_template(text, text.span, &variables(server).collect::<Vec<_>>(), diagnostics);
    }
    if client_id.is_none() && (register_url.is_none() || secret.is_some()) {
        let help = "write `client_id`, with its `secret` if it has one; or write only `register_url`";
        diagnostics.error("missing-key", token_url.span, "nothing says which client this server is").help(help);
    }
}

/// What is written here may be the secret itself, so no message repeats it.
fn check_secret(server: &Server, variable: &Name, diagnostics: &mut Diagnostics) {
    if **variable == "MCP_TOKEN"
        || !server.env.iter().any(|field| *field.name == **variable && matches!(field.ty.kind, Kind::Secret))
    {
        let help = "declare it under `env`, as in `SHOP_TOKEN: secret`, and write only its name here";
        diagnostics.error("unknown-name", variable.span, "this is not the name of a secret variable").help(help);
    }
}
