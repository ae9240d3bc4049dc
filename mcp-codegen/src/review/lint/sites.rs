//! The parts of a server that rules look at, each with the `allow`s around it.

use std::collections::HashSet;

use super::words;
use crate::compile::{
    model::{Allowed, Entity, Error, Field, Form, Kind, Name, Role, Server, Tool, Type},
    source::Sources,
};

pub type Scope<'a> = Vec<&'a Allowed>;

pub struct Sites<'a> {
    pub server: &'a Server,
    pub sources: &'a Sources,
    /// Every declared field, at any depth, once for each thing that holds it.
    pub fields: Vec<FieldSite<'a>>,
    /// All that is written for a model to read.
    pub texts: Vec<(Scope<'a>, &'a Name)>,
    /// Every `allow`, with what it stands on.
    pub allowed: Vec<(String, &'a Name)>,
}

#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Input(&'a Tool),
    Output(&'a Tool),
    Preview(&'a Tool),
    Entity(&'a Entity),
    Error(&'a Error),
    Form(&'a Form),
}

pub struct FieldSite<'a> {
    pub holder: Holder<'a>,
    pub field: &'a Field,
    /// What its type stands for.
    pub ty: &'a Type,
    /// Of its name.
    pub words: Vec<String>,
    /// How many fields it lies within.
    pub depth: usize,
    pub scope: Scope<'a>,
}

struct Walk<'a> {
    holder: Holder<'a>,
    scope: Scope<'a>,
    depth: usize,
    entered: HashSet<&'a str>,
}

impl<'a> Sites<'a> {
    pub fn of(server: &'a Server, sources: &'a Sources) -> Self {
        let mut sites = Self { server, sources, fields: Vec::new(), texts: Vec::new(), allowed: Vec::new() };
        sites.add("the server", &server.allow, [&server.title, &server.description, &server.instructions]);
        for entity in server.entities.values() {
            sites.add(&format!("`{}`", entity.name), &entity.allow, [&entity.description]);
            let mut walk = Walk::new(Holder::Entity(entity), vec![&entity.allow]);
            entity.fields.iter().flatten().for_each(|field| sites.field(field, &mut walk));
        }
        for form in server.forms.values() {
            sites.texts.push((Vec::new(), &form.message));
            form.fields.iter().for_each(|field| sites.field(field, &mut Walk::new(Holder::Form(form), Vec::new())));
        }
        server.errors.values().for_each(|error| sites.error(error, Vec::new()));
        server.tools.values().for_each(|tool| sites.tool(tool));
        sites
    }

    pub fn tools(&self) -> impl Iterator<Item = &'a Tool> + use<'a> {
        self.server.only_tools()
    }

    /// Resources and prompts too.
    pub fn parts(&self) -> impl Iterator<Item = &'a Tool> + use<'a> {
        self.server.tools.values()
    }

    pub fn arguments(&self) -> impl Iterator<Item = (&'a Tool, &FieldSite<'a>)> {
        self.fields.iter().filter_map(|site| match site.holder {
            Holder::Input(tool) => Some((tool, site)),
            _ => None,
        })
    }

    fn add<const N: usize>(&mut self, on: &str, allow: &'a Allowed, texts: [&'a Option<Name>; N]) {
        self.allowed.extend(allow.iter().map(|rule| (on.to_owned(), rule)));
        self.texts.extend(texts.into_iter().flatten().map(|text| (vec![allow], text)));
    }

    fn tool(&mut self, tool: &'a Tool) {
        let walk = |holder| Walk::new(holder, vec![&tool.allow]);
        self.add(&format!("`{}`", tool.name), &tool.allow, [&tool.title, &tool.description, &tool.text]);
        self.texts.extend(tool.next.iter().flat_map(|next| &next.hint).map(|hint| (vec![&tool.allow], hint)));
        let declared = tool.input.fields().iter().filter(|field| field.role == Role::Declared);
        let mut input = walk(Holder::Input(tool));
        for field in declared.chain(tool.subject.filter().into_iter().flat_map(|filter| &filter.fields)) {
            self.field(field, &mut input);
        }
        tool.output.iter().for_each(|output| self.ty(output, &mut walk(Holder::Output(tool))));
        tool.preview.iter().for_each(|preview| self.ty(preview, &mut walk(Holder::Preview(tool))));
        tool.own_errors.iter().for_each(|error| self.error(error, vec![&tool.allow]));
    }

    fn error(&mut self, error: &'a Error, scope: Scope<'a>) {
        let hints = error.hint.iter().chain(error.next.iter().flat_map(|next| &next.hint));
        self.texts.extend(hints.chain([&error.message]).map(|text| (scope.clone(), text)));
        let mut walk = Walk::new(Holder::Error(error), scope);
        error.fields.iter().for_each(|field| self.field(field, &mut walk));
    }

    fn field(&mut self, field: &'a Field, walk: &mut Walk<'a>) {
        let on = || format!("`{}` in `{}`", field.name, walk.holder.name());
        self.allowed.extend(field.allow.iter().map(|rule| (on(), rule)));
        walk.scope.push(&field.allow);
        self.fields.push(FieldSite {
            holder: walk.holder,
            field,
            ty: self.server.underlying(&field.ty),
            words: words::of_name(&field.name),
            depth: walk.depth,
            scope: walk.scope.clone(),
        });
        walk.depth += 1;
        self.ty(&field.ty, walk);
        walk.depth -= 1;
        walk.scope.pop();
    }

    fn ty(&mut self, ty: &'a Type, walk: &mut Walk<'a>) {
        self.texts.extend(ty.description.iter().map(|text| (walk.scope.clone(), text)));
        match &ty.kind {
            Kind::Object { fields, rest } => {
                fields.iter().for_each(|field| self.field(field, walk));
                rest.iter().for_each(|rest| self.ty(rest, walk));
            }
            Kind::Named(name) if walk.entered.insert(name) => self.ty(&self.server.types[name].ty, walk),
            _ => ty.children().into_iter().for_each(|child| self.ty(child, walk)),
        }
    }
}

impl<'a> Walk<'a> {
    fn new(holder: Holder<'a>, scope: Scope<'a>) -> Self {
        Self { holder, scope, depth: 0, entered: HashSet::new() }
    }
}

impl<'a> Holder<'a> {
    pub fn name(self) -> &'a Name {
        match self {
            Self::Input(tool) | Self::Output(tool) | Self::Preview(tool) => &tool.name,
            Self::Entity(entity) => &entity.name,
            Self::Error(error) => &error.code,
            Self::Form(form) => &form.name,
        }
    }
}

impl FieldSite<'_> {
    pub fn name(&self) -> &Name {
        &self.field.name
    }

    pub fn description(&self) -> Option<&Name> {
        self.field.ty.description.as_ref().or(self.ty.description.as_ref())
    }

    /// Whether its name ends with one of these runs of words.
    pub fn ends_with(&self, endings: &[impl AsRef<str>]) -> bool {
        let name = format!(" {}", self.words.join(" "));
        endings.iter().any(|ending| name.strip_suffix(ending.as_ref()).is_some_and(|before| before.ends_with(' ')))
    }

    pub fn is_free_text(&self) -> bool {
        let constrains = |keyword: &str| self.ty.keywords.contains_key(keyword);
        matches!(self.ty.kind, Kind::String) && !["const", "pattern", "format"].into_iter().any(constrains)
    }

    /// The types that are written within it, but not within a field of its own.
    pub fn types<'s>(&'s self, server: &'s Server) -> Vec<&'s Type> {
        server.walk([&self.field.ty], |_| false)
    }
}
