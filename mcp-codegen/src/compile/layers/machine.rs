//! What `import` wrote: operations, and the types and errors that they share.

use std::collections::{HashMap, HashSet};

use mcp_contract::{IndexMap, template};

use crate::compile::{source::At, yaml::Node};

/// The sections of its files.
pub const OPERATIONS: &str = "imported_operations";
pub const TYPES: &str = "imported_types";
pub const ERRORS: &str = "imported_errors";
pub const SOURCE: &str = "imported_from";

/// Marks an operation that seems to page, but not in a known way.
pub const IN_PART: &str = "in_part";

/// The name by which an allow-list knows the fields that an object does not list.
pub const OTHERS: &str = "*";

#[derive(Default)]
pub struct Machine {
    /// By method and path, or by the name of an MCP server's tool. `input` and `output` are each one type here.
    pub operations: IndexMap<String, Node>,
    pub types: HashMap<String, Node>,
    pub errors: HashMap<String, Node>,
}

/// A field, as it is reached from some holder.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub field: &'a Node,
    /// Whether something on the way to it may be missing.
    pub is_uncertain: bool,
}

impl Machine {
    /// Takes its sections out of the documents.
    pub fn take(documents: &mut [Node]) -> Self {
        let mut section = |key: &str| {
            let sections = documents.iter_mut().filter_map(|document| document.remove(key));
            let entries = sections.flat_map(|mut section| std::mem::take(section.entries_mut()));
            entries.map(|(name, value)| (name.value, value)).collect::<Vec<_>>()
        };
        let [operations, types, errors, _] = [OPERATIONS, TYPES, ERRORS, SOURCE].map(&mut section);
        let operations = operations.into_iter().map(|(key, operation)| (key, with_root_types(operation))).collect();
        Self { operations, types: types.into_iter().collect(), errors: errors.into_iter().collect() }
    }

    pub fn operation(&self, key: &str) -> Option<&Node> {
        self.operations.get(key).or_else(|| {
            let mut alike = self.operations.iter().filter(|(other, _)| is_same_operation(key, other));
            alike.next().filter(|_| alike.next().is_none()).map(|(_, operation)| operation)
        })
    }

    /// The named type that `field` has.
    pub fn named(&self, field: &Node) -> Option<(&str, &Node)> {
        self.types.get_key_value(type_name(field)?).map(|(name, ty)| (name.as_str(), ty))
    }

    /// What `field` can be, behind names and unions.
    pub fn forms<'a>(&'a self, field: &'a Node) -> Vec<&'a Node> {
        self.ends(field, |_| None)
    }

    /// The objects with listed fields that `field` is or holds, behind names, unions, lists and maps.
    pub fn objects<'a>(&'a self, field: &'a Node) -> Vec<&'a Node> {
        let mut objects = self.ends(field, member);
        objects.retain(|object| !object.entries_of("properties").is_empty());
        objects
    }

    /// Whether `field` is or holds something whose keys the API does not list.
    pub fn is_open(&self, field: &Node) -> bool {
        let ends =
            self.ends(field, |it| member(it).filter(|inner| it.get("items").is_some() || self.has_fields(inner)));
        ends.iter().any(|end| is_any(end) || member(end).is_some())
    }

    pub fn has_fields(&self, field: &Node) -> bool {
        !self.objects(field).is_empty()
    }

    fn ends<'a>(&'a self, field: &'a Node, inner: impl Fn(&'a Node) -> Option<&'a Node>) -> Vec<&'a Node> {
        let (mut ends, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![field]);
        while let Some(field) = pending.pop() {
            match (self.named(field), field.get("anyOf"), inner(field)) {
                (Some((name, ty)), ..) => pending.extend(seen.insert(name).then_some(ty)),
                (_, Some(branches), _) => pending.extend(branches.items().iter().rev()),
                (.., Some(inner)) => pending.push(inner),
                _ => ends.push(field),
            }
        }
        ends
    }

    /// The type of the items, if `field` is a list.
    pub fn items<'a>(&'a self, field: &'a Node) -> Option<&'a Node> {
        self.forms(field).into_iter().find_map(|form| form.get("items"))
    }

    /// The whole response, of which a result is only a wrapper if the response is no plain object.
    pub fn document<'a>(&'a self, result: &'a Node) -> &'a Node {
        match result.entries_of("properties") {
            [(_, sole)] if sole.text_of("from") == Some(".") => sole,
            _ => result,
        }
    }

    pub fn lists(&self, holder: &Node, field: &str) -> bool {
        self.forms(holder).iter().any(|form| fields(form).any(|(name, _)| name == field))
    }

    /// The field of that name, or else the one at that path. Each form of `holder` may have one.
    pub fn find<'a>(&'a self, holder: &'a Node, path: &str) -> Vec<Found<'a>> {
        let start = |field| vec![Found { field, is_uncertain: false }];
        match path {
            _ if self.lists(holder, path) => self.step(start(holder), path, false),
            "." => start(self.document(holder)),
            OTHERS => Vec::new(),
            _ => {
                let steps = path.split('.').enumerate();
                steps.fold(start(self.document(holder)), |found, (index, step)| self.step(found, step, index > 0))
            }
        }
    }

    fn step<'a>(&'a self, holders: Vec<Found<'a>>, step: &str, is_inner: bool) -> Vec<Found<'a>> {
        let mut found = Vec::new();
        for Found { field: holder, is_uncertain } in holders {
            let forms = self.forms(holder);
            let may_lack = is_inner && (holder.is_true("optional") || holder.is_true("nullable"));
            let is_listed = self.lists(holder, step);
            for form in &forms {
                let listed = fields(form).find(|(name, _)| *name == step).map(|(_, field)| field);
                let other = form.get("items").filter(|_| step.parse::<i64>().is_ok());
                let other = other.or(form.get("additionalProperties")).or(is_any(form).then_some(form));
                let is_uncertain = is_uncertain || may_lack || forms.len() > 1 || listed.is_none();
                found.extend(listed.or(other.filter(|_| !is_listed)).map(|field| Found { field, is_uncertain }));
            }
        }
        found
    }
}

/// With `input`, `output` and `preview` each as one type.
pub fn with_root_types(mut tool: Node) -> Node {
    for (key, fields) in tool.entries_mut() {
        if ["input", "output", "preview"].contains(&key.as_str()) && fields.text().is_none() {
            let listed = std::mem::replace(fields, Node::map(key.span));
            fields.set("properties", listed);
        }
    }
    tool
}

pub fn type_name(field: &Node) -> Option<&str> {
    field.text().or_else(|| field.text_of("type"))
}

fn is_any(field: &Node) -> bool {
    matches!(type_name(field), Some("json" | "untrusted_json"))
}

/// The type of a list's items, or of a map's values.
pub fn member(field: &Node) -> Option<&Node> {
    field.get("items").or(field.get("additionalProperties").filter(|_| field.entries_of("properties").is_empty()))
}

/// An object's fields, and after them its [`OTHERS`].
pub fn fields(object: &Node) -> impl Iterator<Item = (&str, &Node)> {
    let listed: &[(At<String>, Node)] = object.entries_of("properties");
    let others = object.get("additionalProperties").filter(|_| !listed.is_empty());
    listed.iter().map(|(name, field)| (name.as_str(), field)).chain(others.map(|others| (OTHERS, others)))
}

pub fn is_required(field: &Node) -> bool {
    !field.is_true("optional") && field.get("default").is_none()
}

/// What a path calls its parameters changes no request, unless a name moves to another place.
pub fn is_same_operation(one: &str, other: &str) -> bool {
    let outline = |call| template::pieces(call).map(|it| if let template::Piece::Text(text) = it { text } else { "" });
    let place = |call, name| template::placeholders(call).position(|it| it == name);
    outline(one).eq(outline(other))
        && template::placeholders(one).all(|name| place(other, name).is_none_or(|it| Some(it) == place(one, name)))
}
