//! A three-way merge of one entry of a spec: `base` is the last import, `mine` the spec, and `theirs` the new import.

use mcp_contract::JsonObject;
use serde_json::{Value, json};

use super::{edits::Edits, fields, renames::Renames, usage};
use crate::import::{
    SOURCE_KEY,
    notes::{Kind, Note},
};

/// What a value is a part of.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Plain,
    Tool,
    Http,
    /// A type that a caller sends, and its fields.
    Taken,
    Arguments,
    /// A type that a model is shown, and its fields.
    Shown,
    Results,
    /// The branches or the raw schema of such a type.
    Choice,
}

/// What the spec and the lock are to hold.
pub struct Merged {
    pub mine: Option<Value>,
    pub base: Option<Value>,
}

pub struct Merger<'a> {
    pub edits: Edits<'a>,
    pub notes: Vec<Note>,
    pub keeps_mine: bool,
}

/// Maps that an import leaves out when they are empty.
const COLLECTIONS: [&str; 7] = ["input", "errors", "query", "headers", "cookies", "styles", "arguments"];

impl Part {
    fn inner(self, key: &str) -> Self {
        match (self, key) {
            (Self::Tool, "http") => Self::Http,
            (Self::Tool, "input") | (Self::Taken, "properties") => Self::Arguments,
            (Self::Tool, "output" | "preview") | (Self::Shown, "properties") => Self::Results,
            (Self::Arguments, _) | (Self::Taken, "items" | "additionalProperties") => Self::Taken,
            (Self::Results, _) | (Self::Shown, "items" | "additionalProperties") => Self::Shown,
            (Self::Shown, "anyOf" | "schema") => Self::Choice,
            _ => Self::Plain,
        }
    }

    fn is_shown(self) -> bool {
        matches!(self, Self::Shown | Self::Results | Self::Choice)
    }

    /// The key for which a bare string stands.
    fn short_key(self) -> Option<&'static str> {
        match self {
            Self::Taken | Self::Shown => Some("type"),
            Self::Http => Some("call"),
            _ => None,
        }
    }

    fn in_full(self, value: &Value) -> Option<JsonObject> {
        let short = self
            .short_key()
            .filter(|_| value.is_string())
            .map(|key| JsonObject::from_iter([(key.to_owned(), value.clone())]));
        short.or_else(|| value.as_object().cloned())
    }
}

impl Merger<'_> {
    pub fn merge(
        &mut self,
        at: &str,
        part: Part,
        base: Option<&Value>,
        mine: Option<&Value>,
        theirs: Option<&Value>,
    ) -> Merged {
        let keep = || Merged { mine: mine.cloned(), base: theirs.cloned() };
        if base == theirs || mine == theirs {
            return keep();
        }
        if let [Some(old), Some(written), Some(new)] = [base, mine, theirs].map(|value| part.in_full(value?))
            && (!matches!(part, Part::Taken | Part::Shown) || kind(&old) == kind(&new))
        {
            let (mut merged, lock) = self.mappings(at, part, &old, written, &new);
            let short = part.short_key().filter(|_| merged.len() == 1 && mine.is_some_and(Value::is_string));
            let merged = short.and_then(|key| merged.shift_remove(key)).unwrap_or(merged.into());
            return Merged { mine: Some(merged), base: if lock == new { theirs.cloned() } else { Some(lock.into()) } };
        }
        if part == Part::Choice
            && let Some(merged) = self.branches(at, [base, mine, theirs])
        {
            return merged;
        }
        let (kind, message) = match (base, mine, theirs) {
            (Some(old), None, Some(new)) if part == Part::Taken && is_required(new) && !is_required(old) => {
                (Kind::Conflict, "the API now requires it, and the spec leaves it out".to_owned())
            }
            (Some(_), None, Some(_)) if part != Part::Plain => {
                (Kind::Change, "has changed in the API, and stays left out".to_owned())
            }
            (None, None, Some(_)) if part.is_shown() => {
                (Kind::Decision, "is new in the API, and stays hidden until you add it".to_owned())
            }
            (Some(old), _, Some(new))
                if mine == base && part.is_shown() && (part == Part::Results || shows_more(old, new)) =>
            {
                (
                    Kind::Conflict,
                    format!("the API now has {}, which would show more than {}", brief(theirs), brief(base)),
                )
            }
            (Some(old), _, Some(new))
                if mine == base
                    && !part.is_shown()
                    && let Some(edited) = self.edits.lost_type(old, new) =>
            {
                (Kind::Conflict, format!("the API now has {}, which lacks your edits to `{edited}`", brief(theirs)))
            }
            _ if mine == base => {
                let message = match (base, theirs) {
                    (None, _) => "is new".to_owned(),
                    (_, None) => "is removed, since the API no longer has it".to_owned(),
                    _ => format!("was {}, and is now {}", brief(base), brief(theirs)),
                };
                self.notes.extend((!at.ends_with(SOURCE_KEY)).then(|| Note {
                    kind: Kind::Change,
                    at: at.to_owned(),
                    message,
                }));
                return Merged { mine: theirs.cloned(), base: theirs.cloned() };
            }
            (_, Some(written), None) if is_tighter(at, written, None) => {
                (Kind::Change, format!("stays {written}, although the API no longer has this bound"))
            }
            (_, Some(written), _) if is_tighter(at, written, theirs) => {
                (Kind::Change, format!("stays {written}, within the API's new {}", brief(theirs)))
            }
            (_, _, None) => (Kind::Conflict, "the API no longer has it, and you have edited it".to_owned()),
            _ => (
                Kind::Conflict,
                format!("the API had {} and now has {}, but the spec has {}", brief(base), brief(theirs), brief(mine)),
            ),
        };
        if kind == Kind::Conflict {
            return self.conflict(at, message, base, mine, theirs);
        }
        self.notes.push(Note { kind, at: at.to_owned(), message });
        keep()
    }

    /// The lock keeps the old value, so that the conflict is there until someone settles it.
    pub fn conflict(
        &mut self,
        at: &str,
        message: String,
        base: Option<&Value>,
        mine: Option<&Value>,
        theirs: Option<&Value>,
    ) -> Merged {
        let (kind, base) = if self.keeps_mine { (Kind::Decision, theirs) } else { (Kind::Conflict, base) };
        self.notes.push(Note { kind, at: at.to_owned(), message });
        Merged { mine: mine.cloned(), base: base.cloned() }
    }

    /// Takes back the notes after the first `kept`, and gives them as one text.
    pub fn withdraw(&mut self, kept: usize) -> String {
        let notes = self.notes.drain(kept..).map(|note| format!("{}: {}", note.at, note.message));
        notes.collect::<Vec<_>>().join("; ")
    }

    fn mappings(
        &mut self,
        at: &str,
        part: Part,
        base: &JsonObject,
        mine: JsonObject,
        theirs: &JsonObject,
    ) -> (JsonObject, JsonObject) {
        let renames = if part == Part::Results { Renames::of_results(base, &mine) } else { Renames::default() };
        let (mut mine, notes) = (renames.reversed().in_results(mine), self.notes.len());
        let (mut lock, empty) = (theirs.clone(), json!({}));
        for key in theirs.keys().chain(base.keys().filter(|key| !theirs.contains_key(*key))) {
            let is_collection = matches!(part, Part::Tool | Part::Http) && COLLECTIONS.contains(&key.as_str());
            let [old, written, new] =
                [base, &mine, theirs].map(|keys| keys.get(key).or(is_collection.then_some(&empty)));
            let is_silent = key == "properties" && matches!(part, Part::Taken | Part::Shown);
            let place = if is_silent { at.to_owned() } else { format!("{at}.{key}") };
            let merged = self.merge(&place, part.inner(key), old, written, new);
            for (keys, value) in [(&mut mine, merged.mine), (&mut lock, merged.base)] {
                match value.filter(|value| !is_collection || *value != empty || keys.get(key) == Some(&empty)) {
                    Some(value) => keys.insert(key.clone(), value),
                    None => keys.shift_remove(key),
                };
            }
        }
        renames.in_notes(at, &mut self.notes[notes..]);
        (renames.in_results(mine), lock)
    }

    /// `None` unless all three unions have the same tags in the same order.
    fn branches(&mut self, at: &str, unions: [Option<&Value>; 3]) -> Option<Merged> {
        let [base, mine, theirs] = unions.map(|union| union?.as_array());
        let (base, mine, theirs) = (base?, mine?, theirs?);
        let [old, written, new] =
            [base, mine, theirs].map(|branches| branches.iter().map(tag).collect::<Option<Vec<_>>>());
        let tags = old.filter(|tags| written.as_ref() == Some(tags) && new.as_ref() == Some(tags))?;
        let merge = |(index, tag): (usize, &str)| {
            let merged =
                self.merge(&format!("{at}.{tag}"), Part::Shown, base.get(index), mine.get(index), theirs.get(index));
            (merged.mine.unwrap_or_default(), merged.base.unwrap_or_default())
        };
        let (mine, base): (Vec<_>, Vec<_>) = tags.into_iter().enumerate().map(merge).unzip();
        Some(Merged { mine: Some(mine.into()), base: Some(base.into()) })
    }
}

fn tag(branch: &Value) -> Option<&str> {
    fields(&branch["properties"]).find_map(|(_, field)| field["const"].as_str())
}

fn is_required(field: &Value) -> bool {
    field["optional"] != true && field.get("default").is_none()
}

/// Two types of different kinds have no keys in common that could be merged.
fn kind(ty: &JsonObject) -> impl PartialEq {
    (ty.get("type"), ["enum", "anyOf", "schema", "properties", "additionalProperties"].map(|key| ty.contains_key(key)))
}

/// Whether a result's new type could hold fields that nobody has looked at.
fn shows_more(old: &Value, new: &Value) -> bool {
    let ((before, _), (after, is_open)) = (usage::within(old), usage::within(new));
    is_open || !after.is_subset(&before)
}

/// Whether the spec's bound lies within the API's.
fn is_tighter(at: &str, mine: &Value, theirs: Option<&Value>) -> bool {
    let numbers = mine.as_f64().zip(theirs.and_then(Value::as_f64));
    match at.rsplit('.').next().unwrap_or_default() {
        "maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" => {
            theirs.is_none() || numbers.is_some_and(|(mine, theirs)| mine < theirs)
        }
        "minimum" | "exclusiveMinimum" | "minLength" | "minItems" => {
            theirs.is_none() || numbers.is_some_and(|(mine, theirs)| mine > theirs)
        }
        "enum" => mine
            .as_array()
            .zip(theirs.and_then(Value::as_array))
            .is_some_and(|(mine, theirs)| mine.iter().all(|it| theirs.contains(it))),
        _ => false,
    }
}

fn brief(value: Option<&Value>) -> String {
    const LENGTH: usize = 200;
    let text = value.map_or("nothing".to_owned(), Value::to_string);
    text.chars().take(LENGTH).chain((text.chars().count() > LENGTH).then_some('…')).collect()
}
