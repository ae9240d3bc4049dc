//! The `http` of a tool or an entity: every argument has a place in the request, and every result can be had.

use mcp_contract::{CALLER_PLACEHOLDERS, Encoding, METHODS, template};
use serde_json::Value;

use super::upstreams::{check_chosen, check_header, check_template, check_token, variables};
use crate::compile::{
    diagnostic::Diagnostics,
    model::{
        Entity, EntityHttp, Field, Http, Kind, Name, Paging, Role, Server, Storage, Subject, Tool, split_call, texts,
    },
    source::{At, Span},
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    for entity in server.entities.values() {
        entity.http.iter().for_each(|http| check_entity(server, entity, http, diagnostics));
    }
    for tool in server.tools.values() {
        tool.http.iter().for_each(|http| Binding { server, tool, http, diagnostics }.check());
        check_entities_of(server, tool, diagnostics);
        tool.input.walk(&mut |ty| {
            if let Some(from) = &ty.from {
                let help =
                    "to send an argument under another name, write a placeholder, as in `query: {q: \"{text}\"}`";
                diagnostics.error("misplaced-key", from.span, "`from` is for the fields of a result").help(help);
            }
        });
    }
}

fn check_call(server: &Server, call: &Name, upstream: Option<&Name>, diagnostics: &mut Diagnostics) {
    let (method, path) = split_call(call);
    if !METHODS.contains(&method) || !path.starts_with('/') {
        diagnostics
            .error("bad-value", call.span, "this is no method and path")
            .help("write one such as `GET /orders/{order}`");
    } else if path.contains(['?', '#', '\\']) || path.split('/').any(|segment| matches!(segment, "." | "..")) {
        diagnostics.error("bad-value", call.span, "this is not just a path").help("put parameters under `query`");
    }
    if check_chosen(server, upstream, call.span, diagnostics).is_some_and(|upstream| upstream.url.is_none()) {
        diagnostics.error("misplaced-key", call.span, "a request needs an upstream with a `url`");
    }
}

fn check_entity(server: &Server, entity: &Entity, http: &At<EntityHttp>, diagnostics: &mut Diagnostics) {
    if entity.fields.is_none() || entity.rust.is_some() {
        diagnostics.error("misplaced-key", http.span, "an entity with `http` needs `fields`, and has no `rust`");
    }
    let Some(load) = &http.load else { return };
    if http.bare {
        diagnostics.error("misplaced-key", load.span, "a record is loaded by its handle").help("remove `bare`");
    }
    check_call(server, load, http.upstream.as_ref(), diagnostics);
    let parts: Vec<_> =
        entity.id.iter().map(|part| part.name.as_str()).chain(entity.id.is_empty().then_some("id")).collect();
    let known: Vec<_> = parts.iter().copied().chain(variables(server)).chain(CALLER_PLACEHOLDERS).collect();
    let mut templates = vec![(split_call(load).1, load.span)];
    templates.extend(http.query.0.iter().flat_map(|(_, value)| texts(value, value.span)));
    templates.iter().for_each(|(text, span)| check_template(text, *span, &known, diagnostics));
    if !templates.iter().flat_map(|(text, _)| template::placeholders(text)).any(|name| parts.contains(&name)) {
        diagnostics
            .error("bad-placeholder", load.span, "this request does not say which record it is for")
            .help(format!("put `{{{}}}` in it", parts[0]));
    }
    if split_call(load).0 != "GET" {
        diagnostics.error("bad-value", load.span, "a record is loaded by a GET");
    }
}

/// An entity is an API's or the app's. Only one that can be loaded can be named in a call, or be read again for a replay.
fn check_entities_of(server: &Server, tool: &Tool, diagnostics: &mut Diagnostics) {
    if server.entities.values().all(|entity| entity.http.is_none()) && !tool.is_bound() {
        return;
    }
    let mut refuse =
        |message: String, help: &str| _ = diagnostics.error("misplaced-key", tool.name.span, message).help(help);
    let shown: Vec<_> =
        server.names_within([&tool.result]).into_iter().filter_map(|name| server.entities.get(name)).collect();
    let mut loaded = if tool.writes() { shown.clone() } else { Vec::new() };
    loaded.extend(server.walk([&tool.input], |_| true).into_iter().filter_map(|ty| match &ty.kind {
        Kind::Handle(name) => server.entities.get(name),
        _ => None,
    }));
    if let Some(entity) = loaded.iter().find(|entity| entity.http.as_ref().is_some_and(|http| http.load.is_none())) {
        refuse(format!("`{}` needs `{}` to be loaded", tool.name, entity.name), "give the entity's `http` a `load`");
    }
    let subject = tool.subject.entity().and_then(|name| server.entities.get(name)).filter(|_| !tool.is_bound());
    if let Some(entity) = shown.into_iter().chain(subject).find(|entity| entity.http.is_some() != tool.is_bound()) {
        let help = "give both an `http`, or neither; a handler can still take a handle of the entity";
        refuse(format!("only one of `{}` and `{}` has `http`", tool.name, entity.name), help);
    }
}

struct Binding<'a> {
    server: &'a Server,
    tool: &'a Tool,
    http: &'a Http,
    diagnostics: &'a mut Diagnostics,
}

impl Binding<'_> {
    fn refuse(&mut self, rule: &'static str, span: Span, message: impl AsRef<str>, help: &str) {
        self.diagnostics.error(rule, span, message).help(help);
    }

    fn check(&mut self) {
        let Self { server, tool, http, .. } = *self;
        check_call(server, &http.call, http.upstream.as_ref(), self.diagnostics);
        http.headers.names().chain(&http.idempotency_header).for_each(|name| check_header(name, self.diagnostics));
        http.cookies.names().for_each(|name| check_token(name, self.diagnostics));
        let for_handlers = [
            ("`batch`", matches!(tool.subject, Subject::Batch { .. })),
            ("`key` or `unique` in `creates`", matches!(tool.subject, Subject::Create { duplicate: Some(_), .. })),
            ("an `output` beside `lists`", matches!(tool.subject, Subject::List { .. }) && tool.output.is_some()),
            ("`preview`", tool.preview.is_some()),
            ("`asks`", !tool.asks.is_empty()),
            ("`uses`", !tool.uses.is_empty()),
            ("`storage: shared`", tool.storage == Storage::Shared),
            ("a `path`", server.holds(&tool.input).path),
        ];
        for (what, _) in for_handlers.into_iter().filter(|(_, is_used)| *is_used) {
            let message = format!("{what} needs a handler");
            self.refuse("misplaced-key", http.call.span, message, "remove it, or remove `http`");
        }
        self.check_placeholders();
        self.check_body();
        self.check_errors();
        self.check_wait();
        self.check_resend();
        match (&http.paging, &tool.subject) {
            (Some(paging), Subject::List { has_total, .. }) => self.check_paging(paging, *has_total),
            (Some(paging), _) => {
                self.refuse("misplaced-key", paging.span, "only a list has pages", "add `lists: ENTITY`")
            }
            _ => {}
        }
    }

    /// The parts of a handle that has several, as `issue.number`.
    fn parts(&self, field: &Field) -> Vec<String> {
        let Kind::Handle(entity) = &self.server.underlying(&field.ty).kind else { return Vec::new() };
        let id = &self.server.entities[entity].id;
        id.iter().filter(|_| id.len() > 1).map(|part| format!("{}.{}", field.name, part.name)).collect()
    }

    fn check_placeholders(&mut self) {
        let Self { server, tool, http, .. } = *self;
        let arguments =
            || tool.input.fields().iter().filter(|it| it.role != Role::Runtime && !matches!(it.ty.kind, Kind::Version));
        let names: Vec<_> = arguments().flat_map(|it| [vec![it.name.value.clone()], self.parts(it)].concat()).collect();
        let known: Vec<_> =
            names.iter().map(String::as_str).chain(variables(server)).chain(CALLER_PLACEHOLDERS).collect();
        let templates = http.templates();
        templates.iter().for_each(|(text, span)| check_template(text, *span, &known, self.diagnostics));
        // The style of a fixed value goes by its parameter's name.
        let is_fixed = |name: &&Name| {
            [&http.query, &http.headers, &http.cookies]
                .iter()
                .any(|place| place.get(name).is_some_and(|it| !it.is_string()))
                || http.body.as_ref().and_then(|body| body.get(name.as_str())).is_some_and(|it| !it.is_string())
        };
        let styled = http.styles.names().filter(|name| !is_fixed(name));
        for name in styled.chain(&http.body_requires).filter(|name| !known.contains(&name.as_str())) {
            self.diagnostics.unknown("argument", name, &names);
        }
        for field in
            arguments().filter(|field| variables(server).chain(CALLER_PLACEHOLDERS).any(|it| *field.name == it))
        {
            let message = format!("`{}` also names a variable", field.name);
            self.refuse("name-collision", field.name.span, message, "rename the argument");
        }
        for name in template::placeholders(templates[0].0) {
            let Some(field) = tool.argument(name.split('.').next().unwrap_or(name)) else { continue };
            if field.optional || field.ty.nullable {
                let message = format!("`{name}` is in the path, so it must have a value");
                self.refuse("bad-placeholder", http.call.span, message, "make it required");
            } else if let Some(part) = self.parts(field).first().filter(|_| *field.name == name) {
                let message = format!("`{name}` has several parts");
                self.refuse("bad-placeholder", http.call.span, message, &format!("name each, as in `{{{part}}}`"));
            }
        }
        let mut named = templates.iter().flat_map(|(text, _)| template::placeholders(text));
        if let Subject::Target { handle, .. } = &tool.subject
            && !named.any(|name| name.split('.').next() == Some(handle))
        {
            let help = format!("put `{{{handle}}}` in it");
            self.refuse("bad-placeholder", http.call.span, "this request does not name its target", &help);
        }
    }

    fn check_body(&mut self) {
        let Self { tool, http, .. } = *self;
        for name in [&http.body_type, &http.response_type].into_iter().flatten() {
            let is_word = Some(name.span) == http.body_type.as_ref().map(|it| it.span)
                && ["json", "form", "multipart"].contains(&name.as_str());
            if !is_word && (!name.contains('/') || !name.bytes().all(|it| (b' '..=b'~').contains(&it))) {
                let message = format!("`{name}` is no media type");
                self.refuse("bad-value", name.span, message, "write one such as `text/csv`");
            }
        }
        let (encoding, others) = (http.media_type(tool).map(Encoding::of), http.others(tool));
        let taken: Vec<_> = match (&http.body.as_deref(), encoding) {
            (Some(Value::Object(fields)), Some(Encoding::Json | Encoding::Form | Encoding::Multipart)) => {
                fields.keys().collect()
            }
            (None, Some(Encoding::Json | Encoding::Form | Encoding::Multipart)) => Vec::new(),
            (None, None) => http.query.names().map(|name| &name.value).collect(),
            (None | Some(Value::Object(_)), _) => {
                let help = "name the argument that it is, as in `body: \"{text}\"`";
                return self.refuse("bad-value", http.call.span, "such a body has no fields", help);
            }
            (Some(_), _) => others.iter().map(|field| &field.name.value).collect(),
        };
        let paging = http.paging.iter().flat_map(|it| [&it.cursor, &it.page, &it.offset, &it.size]).flatten();
        let taken: Vec<_> = taken.into_iter().chain(paging.map(|name| &name.value)).collect();
        for field in others.iter().filter(|field| taken.contains(&&field.name.value)) {
            let help =
                format!("name it in a placeholder, as in `query: {{other: \"{{{}}}\"}}`, or remove it", field.name);
            let message = format!("`{}` has no place in the request", field.name);
            self.refuse("misplaced-key", field.name.span, message, &help);
        }
        if let Some(name) = http.files.names().next().filter(|_| encoding != Some(Encoding::Multipart)) {
            self.refuse("misplaced-key", name.span, "only a multipart body has files", "add `body_type: multipart`");
        }
    }

    fn check_errors(&mut self) {
        let Self { server, tool, http, .. } = *self;
        for (status, code) in &http.errors.0 {
            if **status != "4XX" && !status.parse().is_ok_and(|status: u16| (400..500).contains(&status)) {
                let help = "a declared error says that nothing happened, which no other status shows";
                let message = format!("`{status}` is not a status from 400 to 499, or `4XX`");
                self.refuse("bad-value", status.span, message, help);
            }
            let Some(error) = server.errors_of(tool).find(|error| *error.code == **code) else {
                let message = format!("`{code}` is not among the tool's `errors`");
                self.refuse("unknown-name", code.span, message, "list it there");
                continue;
            };
            let is_given = |field: &&Field| {
                let argument = tool.argument(&field.name).filter(|argument| !argument.optional || field.optional);
                argument.is_some_and(|it| {
                    it.ty.kind.word() == field.ty.kind.word() && !matches!(it.ty.kind, Kind::Time | Kind::AnyOf(_))
                })
            };
            if let Some(field) = error.fields.iter().find(|field| !is_given(field)) {
                let help = "a binding fills each field of an error from the argument of the same name and type";
                let message = format!("nothing fills the field `{}` of `{code}`", field.name);
                self.refuse("misplaced-key", code.span, message, help);
            }
        }
    }

    fn check_wait(&mut self) {
        let Some(wait) = &self.http.wait else { return };
        if let Some(call) = &wait.call {
            check_call(self.server, call, self.http.upstream.as_ref(), self.diagnostics);
            let path = split_call(call).1;
            check_template(path, call.span, &template::placeholders(path).collect::<Vec<_>>(), self.diagnostics);
        }
        let (message, help) = match &wait.value {
            _ if !self.tool.writes() => ("only a write waits for a job", "remove it"),
            it if it.call.as_ref().is_some_and(|call| split_call(call).0 != "GET") => {
                ("a job is looked at by a GET", "write one such as `GET /tasks/{id}`")
            }
            it if it.state.is_some() == it.done.is_empty() => ("`state` and `done` go together", "write both"),
            it if it.state.is_none() && !it.failed.is_empty() => ("`failed` needs `state`", "say where the state is"),
            it if it.state.is_none() && it.call.is_some() => {
                ("nothing says when this job is done", "add `state` and `done`")
            }
            _ => return,
        };
        self.refuse("misplaced-key", wait.span, message, help);
    }

    fn check_resend(&mut self) {
        let Self { server, tool, http, .. } = *self;
        let Some(resend) = &http.resend else { return };
        let is_loaded =
            matches!(&tool.subject, Subject::Target { entity, .. } if server.entities[entity].http.is_some());
        let has_fields = http.body.as_deref().is_none_or(Value::is_object) && http.body_requires.is_empty();
        let (message, help) = if !is_loaded || !tool.writes() {
            ("only a write to a loaded record can resend it", "add `updates: ENTITY`")
        } else if http.media_type(tool).map(Encoding::of) != Some(Encoding::Json) || !has_fields {
            ("a record is resent among the fields of a JSON body", "list the body's fields, and remove `body_type`")
        } else {
            return;
        };
        self.refuse("misplaced-key", resend.span, message, help);
    }

    fn check_paging(&mut self, paging: &At<Paging>, has_total: bool) {
        let ways =
            [&paging.cursor, &paging.page, &paging.offset].into_iter().flatten().count() + usize::from(paging.link);
        let (message, help) = match &paging.value {
            _ if ways != 1 => ("`paging` needs exactly one way", "write one of `cursor`, `page`, `offset` and `link`"),
            Paging { cursor: Some(_), next: None, .. } => ("nothing says where the next cursor is", "add `next`"),
            Paging { total: None, .. } if has_total => ("nothing says where the total is", "add `total`"),
            _ => return,
        };
        self.refuse("missing-key", paging.span, message, help);
    }
}
