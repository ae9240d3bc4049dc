//! Upstreams and bindings, with all that their keys leave unsaid spelt out.

use std::collections::BTreeMap;

use mcp_contract::{Binding, JsonObject, PagingBy, Place, RecordShape, Shape, Source, Style, template};
use serde_json::{Value, json};

use super::{text, texts};
use crate::compile::{
    model::{
        self, Auth, Entity, Field, Forward, Http, Kind, OAuthClient, Paging, Personal, Server, Subject, Tool, Type,
        USUAL_CUT, Upstream, split_call,
    },
    source::At,
    spec::Map,
};

const USUAL_RESPONSE_BYTES: u32 = 4 << 20;
const USUAL_CONNECTIONS: u32 = 32;

pub fn upstream(upstream: &Upstream) -> mcp_contract::Upstream {
    mcp_contract::Upstream {
        url: text(&upstream.url).unwrap_or_default(),
        command: texts(&upstream.command),
        in_process: upstream.in_process,
        env: upstream.env.0.iter().map(|(name, value)| (name.value.clone(), value.value.clone())).collect(),
        shared_session: upstream.shared_session,
        shared_data: upstream.shared_data,
        approvers: texts(&upstream.approvers),
        auth: upstream.auth.as_deref().map(auth),
        headers: upstream.headers.0.iter().map(|(name, value)| (name.value.clone(), value.value.clone())).collect(),
        max_response_bytes: upstream.max_response_bytes.as_deref().copied().unwrap_or(USUAL_RESPONSE_BYTES) as usize,
        connections: upstream.connections.as_deref().copied().unwrap_or(USUAL_CONNECTIONS) as usize,
    }
}

fn auth(auth: &Auth) -> mcp_contract::Auth {
    let client = |client: &OAuthClient| mcp_contract::OAuthClient {
        token_url: client.token_url.value.clone(),
        client_id: client.client_id.value.clone(),
        secret: client.secret.value.clone(),
        scope: text(&client.scope),
        audience: text(&client.audience),
    };
    let source = match auth {
        Auth { bearer: Some(variable), .. } | Auth { key: Some(variable), .. } => {
            Source::Secret(variable.value.clone())
        }
        Auth { basic: Some(variable), .. } => Source::Basic(variable.value.clone()),
        Auth { client_credentials: Some(it), .. } => Source::ClientCredentials(client(it)),
        Auth { token_exchange: Some(it), .. } => Source::TokenExchange(client(it)),
        Auth { personal: Some(Personal::Key), .. } => Source::PersonalKey,
        Auth { personal: Some(Personal::OAuth(it)), .. } => Source::PersonalOauth(mcp_contract::AccountClient {
            authorize_url: it.authorize_url.value.clone(),
            token_url: it.token_url.value.clone(),
            register_url: text(&it.register_url),
            client_id: text(&it.client_id),
            secret: text(&it.secret),
            scope: text(&it.scope),
            resource: text(&it.resource),
            issuer: text(&it.issuer),
            secret_in_body: it.secret_in_body,
        }),
        _ => Source::App,
    };
    let places = [(Place::Header, &auth.header), (Place::Query, &auth.query), (Place::Cookie, &auth.cookie)];
    let placed = places.into_iter().find_map(|(place, name)| Some((place, text(name)?, "")));
    let scheme = if auth.basic.is_some() { "Basic " } else { "Bearer " };
    let (place, name, prefix) = placed.unwrap_or((Place::Header, "Authorization".to_owned(), scheme));
    mcp_contract::Auth { source, place, name, prefix: text(&auth.prefix).unwrap_or(prefix.to_owned()) }
}

pub fn binding(server: &Server, tool: &Tool, http: &Http) -> Binding {
    let (upstream, (method, path)) = (server.upstream(http.upstream.as_ref()), split_call(&http.call));
    let names = |map: &Map<crate::compile::model::Name>| {
        map.0.iter().map(|(key, name)| (key.value.clone(), name.value.clone())).collect()
    };
    let style = |(name, it): &(At<String>, crate::compile::spec::Style)| {
        let slashes = it.slashes.as_ref().map(|slashes| slashes.0).unwrap_or_default();
        (name.value.clone(), Style { style: it.style, explode: it.explode, slashes })
    };
    let of_upstream = upstream.and_then(|(_, upstream)| text(&upstream.idempotency_header));
    Binding {
        upstream: upstream.map(|(name, _)| name.clone()).unwrap_or_default(),
        method: method.to_owned(),
        path: path.to_owned(),
        query: templates(&http.query),
        headers: templates(&http.headers),
        cookies: templates(&http.cookies),
        body: http.body.as_deref().cloned(),
        others: texts(http.others(tool).into_iter().map(|field| &field.name)),
        body_type: http.media_type(tool).map(str::to_owned),
        body_requires: texts(&http.body_requires),
        idempotency_header: text(&http.idempotency_header).or(of_upstream).filter(|_| tool.writes()),
        files: names(&http.files),
        styles: http.styles.0.iter().map(style).collect(),
        input: converted(server, tool).collect(),
        response_type: text(&http.response_type),
        result: text(&http.result),
        output: output(server, tool),
        failure: text(&http.failure),
        errors: names(&http.errors),
        paging: match tool.subject {
            Subject::List { has_total, .. } => Some(paging(http.paging.as_deref(), has_total)),
            _ => None,
        },
        wait: http.wait.as_ref().map(|wait| mcp_contract::Wait {
            path: wait.call.as_ref().map(|call| split_call(call).1.to_owned()).filter(|path| !path.is_empty()),
            state: text(&wait.state),
            done: wait.done.iter().map(|state| state.value.clone()).collect(),
            failed: wait.failed.iter().map(|state| state.value.clone()).collect(),
        }),
        resend: http
            .resend
            .as_ref()
            .map(|it| mcp_contract::Resend { into: it.into.value.clone(), except: texts(&it.except) }),
        anonymous: http.anonymous,
    }
}

pub fn forward(server: &Server, tool: &Tool, forward: &Forward) -> mcp_contract::Forward {
    mcp_contract::Forward {
        upstream: server.upstream(forward.upstream.as_ref()).map(|(name, _)| name.clone()).unwrap_or_default(),
        tool: forward.tool.value.clone(),
        arguments: templates(&forward.arguments),
        others: texts(forward.others(tool).into_iter().map(|field| &field.name)),
        input: converted(server, tool).collect(),
        output: output(server, tool),
        pin: text(&forward.pin),
        may_ask: forward.may_ask,
        atomic: forward.atomic,
    }
}

fn converted(server: &Server, tool: &Tool) -> impl Iterator<Item = (String, Shape)> {
    let converted = tool.input.fields().iter().filter(|field| needs_converting(server, &field.ty));
    converted.map(|field| (field.name.value.clone(), shape(server.underlying(&field.ty))))
}

fn output(server: &Server, tool: &Tool) -> Option<Shape> {
    tool.output.as_ref().map(|output| match &server.underlying(output).kind {
        Kind::Json => Shape::Json,
        // A result has only the listed fields of a map.
        Kind::Object { fields, rest: Some(_) } => Shape::Object(fields.iter().map(field).collect()),
        _ => shape(output),
    })
}

fn templates(map: &Map<At<Value>>) -> JsonObject {
    map.0.iter().map(|(name, value)| (name.value.clone(), value.value.clone())).collect()
}

/// The runtime hands over an `anyOf` with a mark of its branch, which must come off again.
fn needs_converting(server: &Server, ty: &Type) -> bool {
    server.reaches(ty, |ty| {
        matches!(ty.kind, Kind::Handle(_) | Kind::Time | Kind::Bytes { .. } | Kind::Secret | Kind::AnyOf(_))
    })
}

fn paging(paging: Option<&Paging>, shows_total: bool) -> mcp_contract::Paging {
    let Some(paging) = paging else { return mcp_contract::Paging { shows_total, ..Default::default() } };
    let ways = [(PagingBy::Cursor, &paging.cursor), (PagingBy::Page, &paging.page), (PagingBy::Offset, &paging.offset)];
    let (by, position) = ways.into_iter().find(|(_, name)| name.is_some()).unwrap_or((PagingBy::Link, &None));
    mcp_contract::Paging {
        by,
        position: text(position),
        size: text(&paging.size),
        first: if by == PagingBy::Page { paging.first.unwrap_or(1).into() } else { 0 },
        next: text(&paging.next),
        more: text(&paging.more),
        total: text(&paging.total),
        shows_total,
    }
}

/// Every entity, since any of them can stand in a binding as a handle.
pub fn records(server: &Server) -> BTreeMap<String, RecordShape> {
    let entities = server.entities.iter().filter(|_| !server.upstreams.is_empty());
    entities.map(|(name, entity)| (name.clone(), record(server, entity))).collect()
}

fn record(server: &Server, entity: &Entity) -> RecordShape {
    let http = entity.http.as_deref();
    let load = http.and_then(|http| {
        let (method, path) = split_call(http.load.as_ref()?);
        let (upstream, query) = (server.upstream(http.upstream.as_ref())?.0.clone(), templates(&http.query));
        Some(Binding {
            upstream,
            method: method.to_owned(),
            path: path.to_owned(),
            query,
            result: text(&http.result),
            ..Binding::default()
        })
    });
    let revision = http.and_then(|http| text(&http.revision));
    RecordShape {
        prefix: entity.prefix.as_ref().map(|prefix| format!("{prefix}_")).unwrap_or_default(),
        id: entity.id.iter().map(field).collect(),
        fields: http.and(entity.fields.as_ref()).map(|fields| Shape::Object(fields.iter().map(field).collect())),
        keys: (!entity.is_bare()).then(|| [entity.handle.clone(), entity.version.clone()]),
        revision: revision
            .map(|it| if it.eq_ignore_ascii_case(mcp_contract::ETAG) { mcp_contract::ETAG.to_owned() } else { it }),
        load,
    }
}

/// Whether some request carries a credential that is the same for all, and nothing that names the tenant.
pub fn is_single_tenant(server: &Server) -> bool {
    let is_secret = |name: &str| server.env.iter().any(|it| *it.name == name && matches!(it.ty.kind, Kind::Secret));
    let is_blind = |name: &str, request: Value| {
        let Some(upstream) = server.upstreams.get(name).map(upstream).filter(|it| !it.shared_data) else {
            return false;
        };
        let both = json!([upstream, request]);
        let names: Vec<_> =
            model::texts(&both, ()).into_iter().flat_map(|(text, ())| template::placeholders(text)).collect();
        match upstream.auth.map(|auth| auth.source) {
            _ if names.contains(&"caller.tenant") => false,
            Some(source) => matches!(source, Source::Secret(_) | Source::Basic(_) | Source::ClientCredentials(_)),
            None => names.into_iter().any(is_secret),
        }
    };
    let requests = server.tools.values().filter_map(|tool| Some(binding(server, tool, tool.http.as_ref()?)));
    let mut requests = requests.chain(records(server).into_values().filter_map(|record| record.load));
    let mut calls = server.tools.values().filter_map(|tool| Some(forward(server, tool, tool.forward.as_ref()?)));
    !server.permissions.is_empty()
        && (requests.any(|it| is_blind(&it.upstream, json!([it.path, it.query, it.headers, it.cookies, it.body])))
            || calls.any(|it| is_blind(&it.upstream, json!(it.arguments))))
}

/// The named types that bindings meet.
pub fn shapes(server: &Server) -> BTreeMap<String, Shape> {
    let bound = || server.tools.values().filter(|tool| tool.is_bound());
    let inputs =
        bound().flat_map(|tool| tool.input.fields()).map(|field| &field.ty).filter(|ty| needs_converting(server, ty));
    let entities = server.entities.values().filter(|entity| entity.http.is_some());
    let fields = entities.flat_map(|entity| entity.fields.iter().flatten()).map(|field| &field.ty);
    let names = server.names_within(inputs.chain(bound().flat_map(|tool| &tool.output)).chain(fields));
    names.into_iter().filter_map(|name| Some((name.to_owned(), shape(&server.types.get(name)?.ty)))).collect()
}

fn field(field: &Field) -> (String, Shape) {
    let shape = shape(&field.ty);
    (field.name.value.clone(), if field.optional { Shape::Optional(shape.into()) } else { shape })
}

fn shape(ty: &Type) -> Shape {
    let listed = ty.keywords.get("enum").and_then(Value::as_array).cloned();
    let listed = listed.or_else(|| Some(vec![ty.keywords.get("const")?.clone()]));
    let shape = match &ty.kind {
        Kind::String | Kind::Integer | Kind::Number | Kind::Boolean if let Some(values) = listed => Shape::Enum(values),
        Kind::String | Kind::Path | Kind::Version | Kind::Opaque => Shape::String,
        Kind::Integer => Shape::Integer,
        Kind::Number => Shape::Number,
        Kind::Boolean => Shape::Boolean,
        Kind::Enum(values) => Shape::Enum(values.iter().map(|value| value.as_str().into()).collect()),
        Kind::Array(item) => Shape::Array(shape(item).into()),
        Kind::Object { fields, rest: None } => Shape::Object(fields.iter().map(field).collect()),
        Kind::Object { fields, rest: Some(rest) } => Shape::Map(fields.iter().map(field).collect(), shape(rest).into()),
        Kind::AnyOf(branches) => Shape::AnyOf(branches.iter().map(shape).collect()),
        Kind::Named(name) => Shape::Named(name.clone()),
        Kind::Entity(name) => Shape::Entity(name.clone()),
        Kind::Json if ty.is_any_object() => Shape::Map(Default::default(), Shape::Json.into()),
        Kind::Json => Shape::Json,
        Kind::Handle(name) => Shape::Handle(name.clone()),
        Kind::Time => Shape::Time,
        Kind::Date => Shape::Date,
        Kind::Money(_) => Shape::Money,
        Kind::Bytes { .. } => {
            Shape::Bytes(ty.keywords.get("contentMediaType").and_then(Value::as_str).map(str::to_owned))
        }
        Kind::Untrusted { cut, is_json: true } => Shape::UntrustedJson(cut.unwrap_or(USUAL_CUT) as usize),
        Kind::Untrusted { cut, .. } => Shape::Untrusted(cut.unwrap_or(USUAL_CUT) as usize),
        Kind::Secret => Shape::Secret,
    };
    let shape = if ty.nullable { Shape::Nullable(shape.into()) } else { shape };
    ty.from.iter().fold(shape, |shape, from| Shape::From(from.value.clone(), shape.into()))
}
