//! Text that a model reads.

use std::collections::{BTreeSet, HashSet};

use heck::ToSnakeCase;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::{
    change::{Change, Changes},
    schemas::notes::PROSE,
};
use crate::{
    compile::{
        model::{
            Name,
            Severity::{Risky, Safe},
        },
        text,
    },
    rules::changes::Rule,
};

/// Braces are not among these, since they make a placeholder. Nor are symbols, such as `<` or `%`.
const PUNCTUATION: &str = ".,;:!?\"()[]*_`-–—…“”«»¿¡。、，．：；！？「」『』（）・";
const APOSTROPHES: [char; 3] = ['\'', '‘', '’'];

/// A text, after the name of the field that it belongs to.
pub type Labelled = (String, String);

/// `topic` is such as "its description". An absent text is empty.
pub fn compare<'c>(topic: &str, [old, new]: [&str; 2], changes: &'c mut Changes<'_>) -> Option<&'c mut Change> {
    let change = match (old, new) {
        _ if old == new => return None,
        _ if are_same(old, new) => {
            changes.add(Safe, Rule::PunctuationChanged, "differs in spacing, case or punctuation")
        }
        ("", _) => changes.add(Risky, Rule::WordingChanged, "is new"),
        (_, "") => changes.add(Risky, Rule::WordingChanged, "is removed"),
        _ => changes.add(Risky, Rule::WordingChanged, "changed"),
    };
    change.topic = topic.to_owned();
    [change.before, change.after] = [old, new].map(|text| Some(text.to_owned()).filter(|text| !text.is_empty()));
    Some(change)
}

/// As [`compare`], for texts of a spec.
pub fn compare_written<'c>(
    topic: &str,
    texts: [Option<&Name>; 2],
    changes: &'c mut Changes<'_>,
) -> Option<&'c mut Change> {
    let change = compare(topic, texts.map(|text| text.map_or("", |text| text)), changes)?;
    Some(change.at(texts[1].map(|text| text.span)))
}

/// One finding for all the texts of something new.
pub fn introduce<'c>(topic: &str, texts: &[Labelled], changes: &'c mut Changes<'_>) -> Option<&'c mut Change> {
    let mut seen = HashSet::new();
    let line = |(label, text): &Labelled| if label.is_empty() { text.clone() } else { format!("{label}: {text}") };
    let lines: Vec<_> = texts.iter().filter(|text| seen.insert(*text)).map(line).collect();
    lines.first()?;
    let change = changes.add(Risky, Rule::WordingChanged, "brings new words");
    (change.topic, change.after) = (topic.to_owned(), Some(lines.join("\n")));
    Some(change)
}

/// Something new must not pass for want of a description.
pub fn introduce_undescribed(topic: &str, changes: &mut Changes<'_>) {
    changes.add(Risky, Rule::WordingChanged, "has no description, so a model goes by its name").topic =
        topic.to_owned();
}

/// Reports the texts in `new` that `old` lacks and that no finding shows yet, wherever they hide.
pub fn sweep([old, new]: [&Value; 2], changes: &mut Changes<'_>) {
    if old == new {
        return;
    }
    let known: HashSet<_> = within(old, "").into_iter().map(|(_, text)| text).collect();
    let shown = changes.all.iter().filter(|change| change.is_wording()).filter_map(|change| change.after.as_deref());
    let shown: BTreeSet<_> = shown.collect();
    let mut texts = within(new, "");
    texts.retain(|(_, text)| {
        !known.contains(text) && !shown.contains(text.as_str()) && !shown.iter().any(|after| after.contains(text))
    });
    introduce("it", &texts, changes);
}

/// The descriptions and titles in a schema, and whatever else in it is long enough to be a sentence.
pub fn within(schema: &Value, label: &str) -> Vec<Labelled> {
    fn gather(value: &Value, label: &str, is_prose: bool, found: &mut Vec<Labelled>) {
        match value {
            Value::String(text) if is_prose || is_sentence(text) => found.push((label.to_owned(), text.clone())),
            Value::Array(items) => items.iter().for_each(|item| gather(item, label, is_prose, found)),
            Value::Object(keywords) => {
                for (keyword, inner) in keywords {
                    found.extend(is_sentence(keyword).then(|| (label.to_owned(), keyword.clone())));
                    let Some(fields) = inner.as_object().filter(|_| keyword == "properties") else {
                        gather(inner, label, is_prose || PROSE.contains(&keyword.as_str()), found);
                        continue;
                    };
                    for (name, field) in fields {
                        found.extend(is_sentence(name).then(|| (label.to_owned(), name.clone())));
                        gather(field, name, is_prose, found);
                    }
                }
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    gather(schema, label, false, &mut found);
    found.retain(|(_, text)| !text.trim().is_empty());
    found
}

fn is_sentence(text: &str) -> bool {
    let is_word = |word: &&str| word.chars().filter(|character| character.is_alphabetic()).count() > 1;
    text.contains(text::is_hidden)
        || text.chars().filter(|character| !character.is_ascii()).count() > 12
        || text.len() > 12 && text.to_snake_case().split('_').filter(is_word).count() > 4
}

/// Whether two texts differ at most in spacing, case and punctuation.
pub fn are_same(old: &str, new: &str) -> bool {
    let joined = |text: &str| {
        let characters: Vec<_> = text.chars().collect();
        let is_joint = |at: usize| {
            at > 0 && [at - 1, at + 1].iter().all(|&it| characters.get(it).is_some_and(|c| c.is_alphabetic()))
        };
        let kept = characters.iter().enumerate().filter(|&(at, it)| *it != '-' || !is_joint(at));
        kept.map(|(_, it)| it).collect::<String>()
    };
    // A hyphen can stand for a space, as in "read-only", or for nothing, as in "e-mail".
    words(old) == words(new) || words(&joined(old)) == words(&joined(new))
}

fn words(text: &str) -> Vec<String> {
    let characters: Vec<_> = text.nfc().flat_map(char::to_lowercase).filter(|it| !APOSTROPHES.contains(it)).collect();
    let mut spaced = String::new();
    for (at, &character) in characters.iter().enumerate() {
        // These mean something in `-1.5`, `example.com` and `!=`.
        let is_in_word = characters.get(at + 1).is_some_and(|&next| match character {
            ',' | '-' => next.is_numeric(),
            '.' => next.is_alphanumeric(),
            '!' => next == '=',
            _ => false,
        });
        match character {
            ' ' | '\n' | '\r' | '\t' | '\u{A0}' | '\u{3000}' => spaced.push(' '),
            _ if PUNCTUATION.contains(character) && !is_in_word => spaced.push(' '),
            _ if is_in_word || character.is_alphanumeric() && !text::is_unspaced(character) => spaced.push(character),
            _ => spaced.extend([' ', character, ' ']),
        }
    }
    spaced.split(' ').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
