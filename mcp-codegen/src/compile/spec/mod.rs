//! A spec as it is written. Whether it makes sense is for `resolve` to say.

mod editor;
mod errors;
mod field;
mod forms;
mod keys;
mod parts;
mod read;
mod record;
mod routine;
mod tool;
mod upstreams;

use std::collections::HashMap;

pub use editor::{SCHEMA_FILE, editor_schema, is_modeline, with_modeline};
pub use errors::{Error, Errors, Next};
pub use field::{Field, Fields, Rest};
pub use forms::{Bound, Choice, Slashes, Timeout, Wait};
pub use keys::*;
pub use mcp_contract::{Approval, Block, Effect, Feature, Level, Severity, Storage};
pub use parts::{Form, Prompt, Resource};
use read::Read;
pub use read::{Map, Name, Prose};
pub use routine::{Budget, Condition, Routine, When};
pub use tool::*;
pub use upstreams::{
    AccountClient, Auth, Connected, EntityHttp, Forward, Http, OAuthClient, Paging, Personal, Style, Upstream,
};

use super::{
    diagnostic::Diagnostics,
    source::{At, FileId, Sources, Span},
    yaml::{self, Node, Yaml},
};

const FORMAT: &str = "1";

/// The files of one server, merged.
pub struct Spec {
    pub files: Vec<FileId>,
    pub server: Server,
    pub permissions: Map<Prose>,
    pub roles: Map<Vec<Name>>,
    pub env: Map<At<Field>>,
    pub upstreams: Map<Upstream>,
    pub types: Map<At<Field>>,
    pub entities: Map<Entity>,
    pub errors: Map<Error>,
    pub tools: Map<Tool>,
    pub resources: Map<Resource>,
    pub prompts: Map<Prompt>,
    pub forms: Map<Form>,
}

pub fn parse(files: &[FileId], sources: &Sources, diagnostics: &mut Diagnostics) -> Option<Vec<Node>> {
    let documents: Vec<Node> = diagnostics.stage(|diagnostics| {
        Some(files.iter().flat_map(|&file| yaml::parse(file, sources.get(file), diagnostics)).collect())
    })?;
    diagnostics.stage(|diagnostics| check_format(&documents, diagnostics)).map(|()| documents)
}

/// `documents` are those of `files`, as joined.
pub fn load(documents: Vec<Node>, files: &[FileId], diagnostics: &mut Diagnostics) -> Option<Spec> {
    let start = files.first()?.span(0..0);
    diagnostics.stage(|diagnostics| {
        let read = read::all(documents.into_iter().map(|document| File::read(&document, diagnostics)))?;
        merge(read, start, diagnostics).map(|spec| Spec { files: files.to_vec(), ..spec })
    })
}

/// Comes first, since the keys of another format would all look misspelt.
fn check_format(documents: &[Node], diagnostics: &mut Diagnostics) -> Option<()> {
    let mappings = documents.iter().filter_map(|document| match &document.value {
        Yaml::Map(entries) => Some(entries),
        _ => None,
    });
    for (_, format) in mappings.flatten().filter(|(key, _)| **key == "spec") {
        if !matches!(&format.value, Yaml::Scalar { text, .. } if text == FORMAT) {
            let message = format!("this release reads spec format {FORMAT}, and found {}", format.describe());
            diagnostics.error("spec-format", format.span, message).help("write `spec: 1`, or upgrade mcp-codegen");
        }
    }
    Some(())
}

fn merge(mut files: Vec<File>, start: Span, diagnostics: &mut Diagnostics) -> Option<Spec> {
    if files.iter().all(|file| file.spec.is_none()) {
        diagnostics.error("missing-key", start, "`spec` is missing").help("begin with `spec: 1`");
    }
    let mut servers = files.iter().filter_map(|file| file.server.as_ref());
    let server = servers.next().cloned();
    match &server {
        Some(first) => servers.for_each(|again| diagnostics.duplicate(&again.span.on("server".to_owned()), first.span)),
        None => {
            let help = "add `server: {name: NAME}`, or move this file into the folder of the server that it belongs to";
            diagnostics.error("missing-key", start, "`server` is missing").help(help);
        }
    }
    let permissions = gather(&mut files, |file| &mut file.permissions, diagnostics);
    let roles = gather(&mut files, |file| &mut file.roles, diagnostics);
    let env = gather(&mut files, |file| &mut file.env, diagnostics);
    let upstreams = gather(&mut files, |file| &mut file.upstreams, diagnostics);
    let types = gather(&mut files, |file| &mut file.types, diagnostics);
    let entities = gather(&mut files, |file| &mut file.entities, diagnostics);
    let errors = gather(&mut files, |file| &mut file.errors, diagnostics);
    let tools = gather(&mut files, |file| &mut file.tools, diagnostics);
    let resources = gather(&mut files, |file| &mut file.resources, diagnostics);
    let prompts = gather(&mut files, |file| &mut file.prompts, diagnostics);
    let forms = gather(&mut files, |file| &mut file.forms, diagnostics);
    check_unique(types.names().chain(entities.names()).chain(forms.names()), diagnostics);
    check_unique(tools.names().chain(resources.names()).chain(prompts.names()), diagnostics);
    Some(Spec {
        files: Vec::new(),
        server: server?.value,
        permissions,
        roles,
        env,
        upstreams,
        types,
        entities,
        errors,
        tools,
        resources,
        prompts,
        forms,
    })
}

/// One section of every file.
fn gather<T>(files: &mut [File], section: fn(&mut File) -> &mut Map<T>, diagnostics: &mut Diagnostics) -> Map<T> {
    let entries: Vec<_> = files.iter_mut().flat_map(|file| std::mem::take(&mut section(file).0)).collect();
    check_unique(entries.iter().map(|(name, _)| name), diagnostics);
    Map(entries)
}

fn check_unique<'a>(names: impl Iterator<Item = &'a At<String>>, diagnostics: &mut Diagnostics) {
    let mut seen = HashMap::new();
    for name in names {
        if let Some(first) = seen.insert(name.as_str(), name.span) {
            diagnostics.duplicate(name, first);
        }
    }
}
