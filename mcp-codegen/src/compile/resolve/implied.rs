//! The arguments that follow from a tool's entity key and effect.

use mcp_contract::{IndexMap, OverwriteGuard, template};
use serde_json::Value;

use super::{Renames, Resolver};
use crate::compile::{
    model::{Duplicate, Effect, Field, Filter, Kind, Name, Role, Server, Subject, Tool, Type},
    names,
    source::Span,
    spec,
};

const PAGE: u32 = 20;
const LARGEST_PAGE: u32 = 100;
const BATCH: u32 = 100;

pub(super) fn add(resolver: &mut Resolver<'_>, tool: &mut Tool, written: &spec::Tool, server: &Server) {
    let entity = sole_entity(resolver, written);
    resolver.check_renames(&written.names, entity.map(|entity| entity.as_str()).as_slice());
    let of_entity = entity.map(|entity| &resolver.entities[entity.as_str()].names);
    let renames = Renames([&written.names].into_iter().chain(of_entity).chain([&resolver.spec.server.names]).collect());
    let mut implied = Implied { resolver, server, renames, span: tool.name.span, added: Vec::new() };

    if let Some(entity) = entity {
        tool.subject = implied.subject(entity, written);
    }
    if tool.effect == Effect::SilentWrite && tool.approval.is_none() && !tool.idempotent {
        let key = implied.of(Kind::Opaque).with("maxLength", 200);
        let key = key.described("Names this call, so that a retry is safe for a day. A new key repeats it on purpose.");
        tool.replay_key = Some(implied.argument("idempotency_key", key, Role::Runtime, Field::optional));
    }
    super::result::add(implied.resolver, tool, &implied.renames, server);
    let shows_text =
        tool.output.as_ref().map_or_else(|| server.holds(&tool.result), |output| server.holds(output)).untrusted;
    if shows_text && tool.is_tool() && !tool.writes() {
        let offset = implied.of(Kind::Integer).with("minimum", 0).described("To read on in a text that was cut.");
        tool.text_offset = Some(implied.argument("text_offset", offset, Role::Runtime, Field::optional));
    }
    let fields = replaced_texts(server, tool);
    if !fields.is_empty() {
        let allow = implied
            .of(Kind::Boolean)
            .described("Only if the user wants to lose what you have not read of a long text.");
        tool.overwrite = Some(OverwriteGuard {
            fields,
            allow: implied.argument("replace_unread", allow, Role::Runtime, Field::optional),
        });
    }
    tool.input = implied.join(tool.input.fields());
}

/// Each argument that overwrites untrusted text in the tool's target, with that field. They have one name, or the request
/// puts the argument where the response has the field.
fn replaced_texts(server: &Server, tool: &Tool) -> IndexMap<String, String> {
    let overwrites = tool.http.as_ref().is_some_and(|http| matches!(http.method(), "PUT" | "PATCH"));
    let entity = match &tool.subject {
        Subject::Target { entity, version, .. } if tool.writes() && (version.is_some() || overwrites) => entity,
        _ => return IndexMap::new(),
    };
    let texts = server.entities[entity].fields.iter().flatten().filter(|field| server.holds(&field.ty).untrusted);
    let argument = |field: &Field| {
        let place = field.ty.from.as_ref().unwrap_or(&field.name).rsplit('.').next().unwrap_or_default();
        let sent = tool.http.as_ref().and_then(|http| argument_at(http.body.as_deref()?, place));
        let names = [sent, Some(field.name.as_str()), Some(place)];
        names.into_iter().flatten().find(|name| tool.argument(name).is_some()).map(str::to_owned)
    };
    texts.filter_map(|field| Some((argument(field)?, field.name.value.clone()))).collect()
}

/// The argument that a body has under the key `place`, at any depth.
fn argument_at<'a>(body: &'a Value, place: &str) -> Option<&'a str> {
    let own = body[place].as_str().and_then(|text| template::placeholders(text).next());
    own.or_else(|| body.as_object()?.values().find_map(|inner| argument_at(inner, place)))
}

fn sole_entity<'a>(resolver: &mut Resolver<'_>, written: &'a spec::Tool) -> Option<&'a Name> {
    let keys = [
        ("lists", written.lists.as_ref().map(|lists| &lists.entity)),
        ("target", written.target.as_ref()),
        ("updates", written.updates.as_ref()),
        ("creates", written.creates.as_ref().map(|creates| &creates.entity)),
        ("batch", written.batch.as_ref().map(|batch| &batch.entity)),
    ];
    let mut keys = keys.into_iter().filter_map(|(key, entity)| Some((key, entity?)));
    let (first, entity) = keys.next()?;
    for (key, other) in keys {
        let help = "a tool has one entity key; take further records as inputs, with `{handle: Entity}`";
        let message = format!("`{key}` cannot stand beside `{first}`");
        resolver.diagnostics.error("misplaced-key", other.span, message).help(help);
    }
    resolver.entity_named(entity).map(|_| entity)
}

struct Implied<'a, 'r> {
    resolver: &'a mut Resolver<'r>,
    server: &'a Server,
    renames: Renames<'a>,
    span: Span,
    /// Each with the name by which `names` knows it.
    added: Vec<(String, Field)>,
}

impl Implied<'_, '_> {
    fn of(&self, kind: Kind) -> Type {
        Type::new(kind, self.span)
    }

    /// Returns its name on the wire.
    fn argument(&mut self, implied: &str, ty: Type, role: Role, adjust: impl FnOnce(Field) -> Field) -> String {
        let wire = self.renames.input(implied);
        self.added.push((implied.to_owned(), adjust(Field::new(&wire, ty, role))));
        wire
    }

    fn subject(&mut self, name: &Name, written: &spec::Tool) -> Subject {
        let entity = name.value.clone();
        match written {
            spec::Tool { lists: Some(lists), .. } => {
                let cursor = self.of(Kind::Opaque).described("From the previous page, with the same other arguments.");
                let limit = self.of(Kind::Integer).with("minimum", 1).with("maximum", LARGEST_PAGE);
                let limit = limit.described("The most records to return.");
                Subject::List {
                    entity,
                    cursor: self.argument("cursor", cursor, Role::Runtime, Field::optional),
                    limit: self.argument("limit", limit, Role::Runtime, |limit| limit.defaulting(PAGE)),
                    has_total: lists.total,
                }
            }
            spec::Tool { target: Some(_), .. } => Subject::Target { handle: self.target(name), version: None, entity },
            spec::Tool { updates: Some(_), .. } => {
                Subject::Target { handle: self.target(name), version: Some(self.version(name)), entity }
            }
            spec::Tool { creates: Some(creates), .. } => Subject::Create {
                entity: name.clone(),
                duplicate: self.duplicate(creates),
                update: creates.update.clone(),
            },
            spec::Tool { batch: Some(batch), .. } => self.batch(batch),
            _ => Subject::None,
        }
    }

    fn target(&mut self, entity: &str) -> String {
        let handle = self.of(Kind::Handle(entity.to_owned())).described(format!("Which {}.", noun(entity)));
        self.argument(&names::singular(entity), handle, Role::Implied, |field| field)
    }

    fn version(&mut self, entity: &Name) -> String {
        if self.server.entities[&**entity].fields.is_none() {
            let message = format!("`{entity}` has no `fields`, so it has no version to check");
            let help = "give it fields, or write `target` and have the service check";
            self.resolver.diagnostics.error("misplaced-key", entity.span, message).help(help);
        }
        let about =
            format!("The {}'s `{}` when it was last read.", noun(entity), self.server.entities[&**entity].version);
        self.argument("version", self.of(Kind::Version).described(about), Role::Implied, |field| field)
    }

    fn duplicate(&mut self, spec::Creates { key, unique, .. }: &spec::Creates) -> Option<Duplicate> {
        if let Some(unique) = unique.first().filter(|_| !key.is_empty()) {
            let help = "keep `unique` if the service never takes a second, and otherwise `key`";
            self.resolver
                .diagnostics
                .error("misplaced-key", unique.span, "`unique` cannot stand beside `key`")
                .help(help);
        }
        if key.is_empty() {
            return unique.first().map(|_| Duplicate { key: unique.clone(), separate: None, reason: None });
        }
        let same = key.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(" and ");
        let separate = self.of(Kind::Boolean).described(format!("Create it even if one with the same {same} exists."));
        let separate = self.argument("separate", separate, Role::Implied, |field| field.defaulting(false));
        let reason = self.of(Kind::String).with("maxLength", 200);
        let reason = reason.described(format!("With `{separate}`: why the user wants a second one."));
        let reason = self.argument("separate_reason", reason, Role::Runtime, Field::optional);
        Some(Duplicate { key: key.to_vec(), separate: Some(separate), reason: Some(reason) })
    }

    fn batch(&mut self, batch: &spec::Batch) -> Subject {
        let entity = batch.entity.value.clone();
        let most = batch.max_items.as_ref().map_or(BATCH, |most| most.value);
        if let Some(most) = batch.max_items.as_ref().filter(|most| most.value == 0) {
            self.resolver.diagnostics.error("bad-value", most.span, "a batch holds at least one record");
        }
        let skip_unknown = batch.skip_unknown.as_ref().filter(|key| key.value);
        if let Some(key) = skip_unknown.filter(|_| self.server.entities[&entity].fields.is_none()) {
            let message = format!("`{entity}` has no `fields`, so nothing looks its handles up");
            self.resolver.diagnostics.error("misplaced-key", key.span, message).help("give it fields, or remove this");
        }
        let (fields, skips_unknown) = (self.resolver.fields(&batch.filter), skip_unknown.is_some());
        let plural = names::plural(&entity);
        let mut about = format!("Which {}.", plural.replace('_', " "));
        if !fields.is_empty() {
            let filter = crate::compile::text::quoted(fields.iter().map(|field| &field.name));
            about += &format!(" Or filter by {filter}, with `{}`.", self.renames.input("expected_count"));
        }
        let handles = Type::array(Kind::Handle(entity.clone()), self.span).described(about);
        let handles = handles.with("minItems", 1).with("maxItems", most.max(1)).with("uniqueItems", true);
        let handles =
            self.argument(&plural, handles, Role::Runtime, |field| Field { optional: !fields.is_empty(), ..field });
        if fields.is_empty() {
            return Subject::Batch { entity, handles, filter: None, skips_unknown };
        }
        for field in &fields {
            if let Some(default) = &field.default {
                let help = "it would stand beside explicit handles too; write `optional: true`";
                self.resolver.diagnostics.error("misplaced-key", default.span, "a filter has no defaults").help(help);
            }
            self.added.push((String::new(), Field { role: Role::Runtime, ..field.clone() }.optional()));
        }
        let count = self.of(Kind::Integer).with("minimum", 1).with("maximum", most.max(1));
        let count = count.described("With a filter: how many it should match. Any other count changes nothing.");
        let count = self.argument("expected_count", count, Role::Runtime, Field::optional);
        Subject::Batch { entity, handles, filter: Some(Filter { fields, count }), skips_unknown }
    }

    /// An object of the declared arguments and the implied: handles and versions
    /// first, as a caller thinks of them, and the guards' own last.
    fn join(&mut self, declared: &[Field]) -> Type {
        let added = std::mem::take(&mut self.added);
        for (index, (implied, field)) in added.iter().enumerate() {
            let mut others =
                declared.iter().map(|field| ("", field)).chain(added[..index].iter().map(|(a, b)| (&**a, b)));
            match others.find(|(_, other)| *other.name == *field.name) {
                Some(("", other)) if implied.is_empty() => {
                    self.resolver.diagnostics.duplicate(&field.name, other.name.span)
                }
                Some(("", other)) => self.resolver.collides_with_implied(&other.name, implied),
                Some((other, _)) => self.resolver.collides_with_implied(&field.name, other),
                None => {}
            }
        }
        let leads = |field: &Field| {
            matches!(field.ty.kind, Kind::Handle(_) | Kind::Version | Kind::Array(_)) && field.name.span == self.span
        };
        let (first, last): (Vec<_>, Vec<_>) = added.into_iter().map(|(_, field)| field).partition(leads);
        Type::object([first, declared.to_vec(), last].concat(), self.span)
    }
}

fn noun(entity: &str) -> String {
    names::singular(entity).replace('_', " ")
}
