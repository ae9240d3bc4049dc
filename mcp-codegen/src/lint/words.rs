//! Names and prose as words. The lists here are English, so text in another language meets fewer rules.

use heck::ToSnakeCase;

pub const READING: &[&str] = &["get", "list", "find", "search", "lookup", "describe", "view", "show"];
pub const WRITING: &[&str] = &[
    "create", "update", "set", "add", "edit", "insert", "upsert", "save", "write", "rename", "move", "assign",
    "upload", "cancel", "remove", "merge", "approve", "publish",
];
pub const SENDING: &[&str] = &["send", "notify", "email", "invite", "broadcast", "remind", "page"];
pub const DELETING: &[&str] = &["delete", "destroy", "purge", "erase", "wipe"];

const FILLER: &[&str] = &[
    "a", "an", "the", "of", "for", "to", "in", "on", "and", "or", "this", "that", "it", "is", "by", "from", "with",
    "tool", "use", "all", "some", "one",
];

pub fn of_name(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').map(str::to_owned).collect()
}

/// In lower case, with one space before and after each word.
pub fn spaced(text: &str) -> String {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(" ".to_owned(), |spaced, word| spaced + word + " ")
}

/// The first of `phrases` that `spaced` holds as whole words.
pub fn phrase_in<'a>(spaced: &str, phrases: &[&'a str]) -> Option<&'a str> {
    let is_whole =
        |(at, found): (usize, &str)| spaced[..at].ends_with(' ') && spaced[at + found.len()..].starts_with(' ');
    phrases.iter().copied().find(|phrase| spaced.match_indices(phrase).any(is_whole))
}

/// The stems of the words that carry meaning.
pub fn content(text: &str) -> Vec<String> {
    spaced(text).split_whitespace().filter(|word| !FILLER.contains(word)).map(|word| stem(word).to_owned()).collect()
}

/// Enough for `lists`, `listed` and `list` to be one.
pub fn stem(word: &str) -> &str {
    let stems = ["ies", "ing", "es", "ed", "s", "e", "y"].iter().filter_map(|ending| word.strip_suffix(ending));
    stems.into_iter().find(|stem| stem.len() > 2).unwrap_or(word)
}

pub fn is_verb(word: &str) -> bool {
    [READING, WRITING, SENDING, DELETING].iter().any(|verbs| verbs.contains(&word))
}
