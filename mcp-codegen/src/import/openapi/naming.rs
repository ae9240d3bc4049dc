//! The names that a person would give to operations and their arguments.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;

use super::operation::{Operation, entries, followed};
use crate::compile::names;

/// What the document's other operations show a path to be.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Another path adds an id to it, and it takes a POST or returns a list.
    Collection,
    Thing,
    /// It has no GET, so it may be an action.
    Unread,
}

/// A name that two operations would share goes to neither. All of a document's count, so that a name does not depend on
/// which are picked.
pub fn name(operations: &mut [Operation<'_>]) {
    let plain = |operation: &Operation<'_>| match operation.id.contains(|it: char| it.is_ascii_alphabetic()) {
        true => snake_case(&operation.id),
        // Of an id in another script, a tool's name could keep nothing.
        false => operation.call().to_snake_case(),
    };
    let collections: HashSet<_> = operations.iter().filter_map(|operation| collection_of(operation.path)).collect();
    let choose = |operation: &Operation<'_>| {
        let place = match operation.path.trim_end_matches('/') {
            path if collections.contains(path) && (operation.item.get("post").is_some() || lists(operation)) => {
                Place::Collection
            }
            _ if operation.item.get("get").is_some() => Place::Thing,
            _ => Place::Unread,
        };
        (plain(operation), better(&plain(operation), operation, place))
    };
    let mut choices: Vec<_> = operations.iter().map(choose).collect();
    let taken: HashSet<_> =
        operations.iter().zip(&choices).map(|(it, (_, name))| (it.path.trim_end_matches('/'), name.clone())).collect();
    for (operation, (_, name)) in operations.iter().zip(&mut choices) {
        // `GET /settings/host` and `GET /settings/host/{id}` differ only in the id.
        if collection_of(operation.path).is_some_and(|parent| taken.contains(&(parent, name.clone()))) {
            *name += &format!("_by_{}", argument(operation.path.rsplit(['{', '}']).nth(1).unwrap_or_default()));
        }
    }
    let mut counts = HashMap::<&str, usize>::new();
    choices.iter().for_each(|(_, better)| *counts.entry(better).or_default() += 1);
    for (operation, (plain, better)) in operations.iter_mut().zip(&choices) {
        operation.name = if counts[better.as_str()] == 1 { better } else { plain }.clone();
    }
}

/// `/tags` for `/tags/{id}`.
fn collection_of(path: &str) -> Option<&str> {
    let (collection, last) = path.trim_end_matches('/').rsplit_once('/')?;
    (last.starts_with('{') && !collection.is_empty()).then_some(collection)
}

fn lists(operation: &Operation<'_>) -> bool {
    let mut contents = operation.responses("2").into_iter().flat_map(|(_, response)| entries(&response["content"]));
    contents.any(|(_, media)| followed(&media["schema"], operation.document)["type"] == "array")
}

/// As heck's, but `OAuth` and an acronym's plural, such as `APIs`, each stay one word.
pub fn snake_case(name: &str) -> String {
    let mut letters: Vec<_> = name.chars().collect();
    for at in (0..letters.len()).filter(|at| begins_oauth(&letters, *at)).collect::<Vec<_>>() {
        letters[at + 1] = 'a';
    }
    for at in 2..letters.len() {
        let (before, next) = (&letters[..at], letters.get(at + 1));
        let ends_acronym = letters[at] == 's' && before[at - 2..].iter().all(char::is_ascii_uppercase);
        // In `URLAsText` the last capital begins a word.
        let is_word = next.is_some() && matches!(before, [.., 'A' | 'I']) && !matches!(before, [.., 'A', 'P', 'I']);
        if ends_acronym && !is_word && next.is_none_or(|next| !next.is_lowercase()) {
            letters[at] = 'S';
        }
    }
    String::from_iter(letters).to_snake_case()
}

/// In `ssoAuth` and `SSOAuth` the O ends another word.
fn begins_oauth(letters: &[char], at: usize) -> bool {
    match letters.split_at(at) {
        ([], ['o', 'A', 'u', 't', 'h', ..]) => true,
        (before, ['O', 'A', 'u', 't', 'h', ..]) => !before.last().is_some_and(char::is_ascii_uppercase),
        _ => false,
    }
}

/// Without what a framework made up.
fn better(id: &str, operation: &Operation<'_>, place: Place) -> String {
    let (method, letters) = (operation.method.to_lowercase(), |text: &str| {
        text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "")
    });
    let steps: Vec<_> = operation.path.split('/').filter(|step| !step.is_empty()).collect();
    let own = &steps[steps.iter().take_while(|step| is_prefix(step)).count()..];
    if [&steps[..], own].iter().any(|steps| letters(id) == letters(&format!("{method}{}", steps.concat())))
        && has_no_chosen_id(operation)
    {
        return from_path(&method, if steps.is_empty() { &["root"] } else { own }, place)
            .unwrap_or_else(|| id.to_owned());
    }
    // FastAPI adds the path and the method to a function's name, and Springfox adds the method.
    let of_fastapi =
        operation.id.ends_with(&format!("_{method}")).then(|| snake_case(&format!("{} {method}", operation.path)));
    let mut suffixes = of_fastapi.into_iter().chain([format!("using_{method}")]);
    let function = suffixes.find_map(|suffix| id.strip_suffix(&suffix)?.strip_suffix('_'));
    function.unwrap_or(id).replace("_controller_", "_")
}

/// `getBooks` for `GET /books` may well be a person's choice, but `PostRefunds` and `GetBooksBook` are not.
fn has_no_chosen_id(operation: &Operation<'_>) -> bool {
    let id = operation.written["operationId"].as_str().unwrap_or_default();
    !id.starts_with(|first: char| first.is_ascii_lowercase())
        || operation.path.contains('{')
        || operation.method == "POST"
}

/// As `api`, `v1` and `2010-04-01`.
fn is_prefix(step: &str) -> bool {
    step == "api" || step.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit())
}

fn from_path(method: &str, steps: &[&str], place: Place) -> Option<String> {
    let is_value = |index: usize| steps.get(index).is_some_and(|step| step.starts_with('{'));
    let word = |index: usize| snake_case(steps[index].split(['.', '{']).next().unwrap_or_default());
    let nouns = (0..steps.len()).filter(|&index| !is_value(index));
    let mut nouns: Vec<_> =
        nouns.map(|index| if is_value(index + 1) { singular(&word(index)) } else { word(index) }).collect();
    let (last, is_one) = (nouns.pop().filter(|last| last.is_ascii() && !last.is_empty())?, is_value(steps.len() - 1));
    let (is_plural, can_be_read) = (singular(&last) != last, place != Place::Unread);
    let is_many = !is_one && (is_plural || place == Place::Collection);
    let (verb, last) = match method {
        "get" | "post" if !is_one && !is_many && !nouns.is_empty() && (!can_be_read || last == "search") => {
            (last, None)
        }
        "get" if is_many => ("list".to_owned(), Some(if is_plural { last } else { names::plural(&last) })),
        "post" if is_many => ("create".to_owned(), Some(singular(&last))),
        "post" | "patch" if is_one || can_be_read || method == "patch" => ("update".to_owned(), Some(last)),
        "put" => ("replace".to_owned(), Some(last)),
        _ => (method.to_owned(), Some(last)),
    };
    Some([verb].into_iter().chain(nouns).chain(last).collect::<Vec<_>>().join("_"))
}

pub fn singular(noun: &str) -> String {
    let endings = [
        ("ies", "y"),
        ("sses", "ss"),
        ("xes", "x"),
        ("tches", "tch"),
        ("nches", "nch"),
        ("shes", "sh"),
        ("tuses", "tus"),
    ];
    let unchanged = [("ss", "ss"), ("us", "us"), ("is", "is")];
    let mut rules = endings.into_iter().chain(unchanged).chain([("s", "")]);
    rules
        .find_map(|(plural, one)| Some(format!("{}{one}", noun.strip_suffix(plural)?)))
        .unwrap_or_else(|| noun.to_owned())
}

pub fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}

/// For a parameter whose name no argument can have. A sign of comparison becomes a word.
pub fn argument(wire: &str) -> String {
    let is_time = ["time", "date", "created", "updated", "_at"].iter().any(|word| wire.to_lowercase().contains(word));
    let signs = match is_time {
        true => [("<=", " until "), (">=", " since "), ("<", " before "), (">", " after "), ("!", " not ")],
        false => [("<=", " at most "), (">=", " at least "), ("<", " below "), (">", " above "), ("!", " not ")],
    };
    let spelt = signs.into_iter().fold(wire.to_owned(), |name, (sign, word)| name.replace(sign, word));
    spelt.replace(|it: char| !it.is_ascii(), " ").to_snake_case()
}
