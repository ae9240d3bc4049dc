//! A tool's result as it leaves: what is declared or implied, and what the runtime may add.

use super::{Renames, Resolver};
use crate::compile::{
    model::{Effect, Field, Kind, Role, Server, Subject, Tool, Type},
    names,
};

pub(super) fn add(resolver: &mut Resolver<'_>, tool: &mut Tool, renames: &Renames<'_>, server: &Server) {
    let output = tool.output.as_ref().map(|output| server.underlying(output).kind.clone());
    let mut result = Assembly { resolver, renames, tool, fields: Vec::new() };
    match &output {
        Some(Kind::Object { fields, .. }) => result.fields.clone_from(fields),
        Some(Kind::Entity(entity)) => result.fields = server.presented_fields(entity),
        Some(_) => {}
        None => result.add_implied(server),
    }
    result.add_extras();
    let Assembly { resolver, tool, fields, .. } = result;
    if let Some(field) = fields.iter().find(|field| *field.name == "error") {
        let message = "a result cannot have a field `error`, which is how a failure is told";
        resolver.diagnostics.error("name-collision", field.name.span, message).help("rename it, as in `error_message`");
    }
    tool.result = match output {
        Some(Kind::Json) => any_object(tool),
        _ => Type::object(fields, tool.name.span),
    };
}

fn any_object(tool: &Tool) -> Type {
    Type::new(Kind::Json, tool.name.span).with("type", "object")
}

struct Assembly<'a, 'r> {
    resolver: &'a mut Resolver<'r>,
    renames: &'a Renames<'a>,
    tool: &'a mut Tool,
    fields: Vec<Field>,
}

impl Assembly<'_, '_> {
    fn of(&self, kind: Kind) -> Type {
        Type::new(kind, self.tool.name.span)
    }

    /// The runtime knows the field as `purpose`, and `names` knows it as `implied`.
    fn add(&mut self, purpose: &'static str, implied: &str, ty: Type) -> &mut Field {
        let wire = self.renames.output(implied);
        if let Some(other) = self.fields.iter().find(|other| *other.name == wire) {
            self.resolver.collides_with_implied(&other.name, implied);
        }
        if wire != purpose {
            self.tool.result_names.insert(purpose, wire.clone());
        }
        self.fields.push_mut(Field::new(wire, ty, Role::Implied))
    }

    fn add_implied(&mut self, server: &Server) {
        let Some(entity) = self.tool.subject.entity().map(str::to_owned) else { return };
        let (singular, deletes, span) =
            (names::singular(&entity), self.tool.effect == Effect::Delete, self.tool.name.span);
        let handle = Kind::Handle(entity.clone());
        let record = if server.entities[&entity].fields.is_some() { Kind::Entity(entity) } else { handle.clone() };
        match self.tool.subject {
            Subject::List { has_total, .. } => {
                self.add("items", "items", Type::array(record, span));
                self.add("next_cursor", "next_cursor", self.of(Kind::Opaque)).optional = true;
                if has_total {
                    // An API may leave its total out.
                    self.add("total", "total", self.of(Kind::Integer)).optional = self.tool.is_bound();
                }
            }
            Subject::Batch { .. } => {
                let item = match (self.tool.reports_each_item(), deletes) {
                    (true, _) => self.outcome(handle, (!deletes).then_some((&singular, record))),
                    (false, true) => handle,
                    (false, false) => record,
                };
                self.add("count", "count", self.of(Kind::Integer));
                self.add("items", "items", Type::array(item, span));
            }
            _ if deletes => _ = self.add("deleted", "deleted", self.of(handle)),
            _ => _ = self.add("record", &singular, self.of(record)),
        }
    }

    /// One item of a batch under `own` storage.
    fn outcome(&mut self, handle: Kind, record: Option<(&str, Kind)>) -> Kind {
        let item = vec![
            Field::new("handle", self.of(handle), Role::Implied),
            Field::new("error", any_object(self.tool), Role::Implied).optional(),
        ];
        let outer = std::mem::replace(&mut self.fields, item);
        if let Some((implied, record)) = record {
            self.add("record", implied, self.of(record)).optional = true;
        }
        Kind::Object { fields: std::mem::replace(&mut self.fields, outer), rest: None }
    }

    fn add_extras(&mut self) {
        let tool = &*self.tool;
        let replays = tool.replay_key.is_some();
        let skips = matches!(tool.subject, Subject::Batch { skips_unknown: true, .. });
        let extras = [
            ("not_found", Type::array(Kind::String, tool.name.span), skips),
            ("next_step", any_object(tool), true),
            ("replayed", self.of(Kind::Boolean), replays),
            ("replay_hint", self.of(Kind::String), replays),
            ("superseded", any_object(tool), replays),
            ("dropped_arguments", Type::array(Kind::String, tool.name.span), tool.writes()),
            ("deprecated", any_object(tool), tool.deprecated.is_some()),
            ("more_content", Type::new(Kind::Array(any_object(tool).into()), tool.name.span), tool.forward.is_some()),
            ("left_out", Type::new(Kind::Array(any_object(tool).into()), tool.name.span), true),
        ];
        for (name, ty, _) in extras.into_iter().filter(|(.., applies)| *applies) {
            let field = self.add(name, name, ty);
            (field.optional, field.role) = (true, Role::Runtime);
        }
    }
}
