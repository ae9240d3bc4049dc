//! What an upstream puts in every request often says who is calling, so no argument may take its place.

use mcp_contract::template;
use serde_json::Value;

use crate::compile::{
    diagnostic::Diagnostics,
    model::{Http, Name, Server, Tool, Upstream, are_alike, texts},
    source::At,
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    for (tool, http) in server.tools.values().filter_map(|tool| Some((tool, tool.http.as_ref()?))) {
        let Some((_, upstream)) = server.upstream(http.upstream.as_ref()) else { continue };
        for name in overridden(tool, http, upstream) {
            let message = format!("an argument would replace `{name}`, which the upstream sends with every request");
            let help = "remove the argument from `input`, and any entry of `http` that names it";
            diagnostics.error("name-collision", name.span, message).help(help);
        }
    }
}

fn overridden<'a>(tool: &'a Tool, http: &'a Http, upstream: &Upstream) -> Vec<&'a Name> {
    let holds_argument = |value: &At<Value>| {
        let mut names = texts(value, ()).into_iter().flat_map(|(text, ())| template::placeholders(text));
        names.any(|name| tool.argument(name.split('.').next().unwrap_or(name)).is_some())
    };
    let [headers, mut query, cookies] = [&http.headers, &http.query, &http.cookies]
        .map(|part| part.0.iter().filter(|(_, value)| holds_argument(value)).map(|(name, _)| name).collect::<Vec<_>>());
    if http.media_type(tool).is_none() {
        query.extend(http.others(tool).into_iter().map(|field| &field.name));
    }
    let auth = upstream.auth.as_deref();
    let parts: [(_, Vec<_>); 3] = [
        (headers, upstream.headers.names().chain(auth.and_then(|auth| auth.header.as_ref())).collect()),
        (query, auth.and_then(|auth| auth.query.as_ref()).into_iter().collect()),
        (cookies, auth.and_then(|auth| auth.cookie.as_ref()).into_iter().collect()),
    ];
    let taken = |(names, sent): (Vec<&'a Name>, Vec<&Name>)| {
        names.into_iter().filter(|name| sent.iter().any(|it| are_alike(it, name))).collect::<Vec<_>>()
    };
    parts.into_iter().flat_map(taken).collect()
}
