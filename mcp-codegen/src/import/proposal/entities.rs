//! A record that a DELETE removes and a GET of the same path loads, so that a preview can show it.

use heck::ToSnakeCase;
use mcp_contract::template;

use crate::{
    compile::{
        layers::{
            SECRET,
            machine::{IN_PART, Machine, fields, is_required, type_name},
            request::{self, Request},
        },
        yaml::Node,
    },
    import::openapi::singular,
};

/// Fields that a parameter such as `order_id` may stand for.
const KEYS: [&str; 8] = ["id", "sid", "uid", "uuid", "key", "slug", "name", "number"];

pub struct Record<'a> {
    /// The keys of its operations.
    pub delete: &'a str,
    pub load: &'a str,
    pub list: Option<&'a str>,
    /// What its collection calls one, after what holds that collection.
    pub nouns: Vec<String>,
    /// The parameters of the collection's path, and then the record's own field.
    pub id: Vec<String>,
    /// Its type, and the field of the response that has it.
    pub ty: &'a Node,
    pub result: Option<&'a str>,
}

/// `delete` is the key of an operation.
pub fn deleted_by<'a>(machine: &'a Machine, delete: &'a str) -> Option<Record<'a>> {
    let path = delete.strip_prefix("DELETE ")?;
    let (collection, last) = path.trim_end_matches('/').rsplit_once('/')?;
    let read = |path: &str| {
        machine.operations.get_key_value(&format!("GET {path}")).filter(|(_, it)| it.text_of("effect") == Some("read"))
    };
    let (load, operation) = read(path).filter(|_| last.starts_with('{') && !path.contains(['?', '#']))?;
    let request = Request::of(operation)?;
    let parameters: Vec<_> = template::placeholders(request.call().1).collect();
    let mut arguments = operation.get("input").into_iter().flat_map(fields);
    let is_constant = |(_, value): &(_, Node)| value.text().is_some_and(|text| !text.contains('{'));
    let is_plain = ["response_type", "anonymous"].iter().all(|key| request.binding.get(key).is_none())
        && parameters.iter().all(|name| request.binding.get("styles").is_none_or(|styles| styles.get(name).is_none()))
        && !request.binding.entries_of("headers").iter().any(is_constant)
        && request::scope(machine.operations.get(delete)?, operation).is_empty()
        && arguments.all(|(name, field)| parameters.contains(&name) || !is_required(field));
    let output = operation.get("output").filter(|_| is_plain)?;
    let (result, ty) = match object(machine, output).map(|it| it.entries_of("properties"))? {
        [(name, sole)] if sole.get("from").is_none() && object(machine, sole).is_some() => (Some(name.as_str()), sole),
        _ => (None, output),
    };
    let steps = collection.split('/').filter(|step| step.starts_with(char::is_alphabetic));
    let nouns: Vec<_> = steps.map(|step| singular(&step.to_snake_case())).collect();
    let (own, parents) = parameters.split_last()?;
    let key = key(object(machine, ty)?, &own.to_snake_case(), nouns.last()?)?;
    let extension = last.rsplit('}').next().unwrap_or_default();
    let lists_it = |(_, list): &(_, &Node)| {
        let records = list.get("output").and_then(|output| {
            let at = list.get("page").and_then(|page| page.text_of("result")).unwrap_or(".");
            machine.items(machine.find(output, at).first()?.field)
        });
        let records = records.filter(|_| !list.is_true(IN_PART)).and_then(|it| object(machine, it));
        records.map(Node::to_json) == object(machine, ty).map(Node::to_json)
    };
    let list = [extension, "/"].iter().find_map(|end| read(&format!("{collection}{end}"))).filter(lists_it);
    let id: Vec<_> = parents.iter().copied().chain([key]).map(str::to_owned).collect();
    // A handle of several parts can be had only from a result.
    let is_usable = parents.is_empty() || list.is_some() && !parents.contains(&key);
    is_usable.then(|| Record { delete, load, list: list.map(|(key, _)| key.as_str()), nouns, id, ty, result })
}

/// The one closed object that `ty` is.
pub fn object<'a>(machine: &'a Machine, ty: &'a Node) -> Option<&'a Node> {
    let [object] = machine.forms(ty)[..] else { return None };
    let is_wrapper = fields(object).any(|(_, field)| field.text_of("from") == Some("."));
    Some(object)
        .filter(|it| !it.entries_of("properties").is_empty() && it.get("additionalProperties").is_none() && !is_wrapper)
}

/// The field whose value the path takes as `parameter`.
fn key<'a>(record: &'a Node, parameter: &str, noun: &str) -> Option<&'a str> {
    let is_scalar = |field: &Node| matches!(type_name(field), Some("string" | "integer")) && !field.is_true(SECRET);
    let find = |fits: &dyn Fn(&str, &Node) -> bool| {
        fields(record)
            .find(|(name, field)| is_scalar(field) && fits(&name.to_snake_case(), field))
            .map(|(name, _)| name)
    };
    // In `/members/{user_id}`, the id is not the member's own.
    let is_own = |stem: &str| stem.strip_suffix('_').is_some_and(|it| it.rsplit('_').next() == noun.rsplit('_').next());
    find(&|name, _| name == parameter)
        .or_else(|| find(&|name, _| KEYS.contains(&name) && parameter.strip_suffix(name).is_some_and(is_own)))
        // A number is seldom what a parameter with the record's bare name takes.
        .or_else(|| find(&|name, field| name == "id" && parameter == noun && type_name(field) == Some("string")))
}
