//! Names and prose as words.

use heck::ToSnakeCase;

use super::language::{self, Clauses, Language, List, has};
use crate::compile::text::is_unspaced;

// A tool's name is ASCII, so the verbs that begin one are taken to be English.
pub const READING: &[&str] = &["get", "list", "find", "search", "lookup", "describe", "view", "show"];
pub const WRITING: &[&str] = &[
    "create", "update", "set", "add", "edit", "insert", "upsert", "save", "write", "rename", "move", "assign",
    "upload", "cancel", "remove", "merge", "approve", "publish",
];
pub const SENDING: &[&str] = &["send", "notify", "email", "invite", "broadcast", "remind", "page"];
pub const DELETING: &[&str] = &["delete", "destroy", "purge", "erase", "wipe"];

pub fn of_name(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').map(str::to_owned).collect()
}

/// In lower case, with one space before and after each word.
pub fn spaced(text: &str) -> String {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(" ".to_owned(), |spaced, word| spaced + word + " ")
}

/// The first phrase of any language's `list` that `text` holds.
pub fn phrase_in(text: &str, list: List) -> Option<&'static str> {
    let sentences: Vec<_> = text.split(['。', '！', '？']).map(spaced).collect();
    let mut languages = language::all().iter().filter(|language| language.has_spaces || !text.is_ascii());
    languages.find_map(|language| {
        let holds = |sentence: &str, phrase: &str| {
            let is_whole = |(at, found): &(usize, &str)| {
                !language.has_spaces || sentence[..*at].ends_with(' ') && sentence[at + found.len()..].starts_with(' ')
            };
            let after = |start: usize, part: &str| {
                let (at, found) = sentence.match_indices(part).filter(|(at, _)| *at >= start).find(is_whole)?;
                Some(at + found.len())
            };
            phrase.split('…').try_fold(0, after).is_some()
        };
        list(language).iter().find(|phrase| sentences.iter().any(|it| holds(it, phrase))).map(String::as_str)
    })
}

/// The first verb of any language's `list` by which `description` says that its tool does something.
pub fn deed_in(description: &str, list: List) -> Option<&'static str> {
    let of_language = |language: &'static Language| match &language.clauses {
        // A sentence that names another tool is about that tool.
        Some(clauses) => description
            .split(['.', ';', ':', '!', '?'])
            .filter(|sentence| {
                !sentence.split([' ', '`']).any(|word| word.split_once('_').is_some_and(|it| is_verb(it.0)))
            })
            .find_map(|sentence| leading_verb(sentence, list(language), clauses, &language.undoing)),
        None => {
            let text = format!("{}。", description.trim_end());
            let is_done =
                |(at, verb): (usize, &str)| !language.undoing.iter().any(|it| text[at + verb.len()..].starts_with(it));
            list(language).iter().find(|verb| text.match_indices(*verb).any(is_done))
        }
    };
    let mut languages = language::all().iter().filter(|it| it.has_spaces || !description.is_ascii());
    languages.find_map(of_language).map(String::as_str)
}

fn leading_verb<'a>(sentence: &str, verbs: &'a [String], grammar: &Clauses, undoing: &[String]) -> Option<&'a String> {
    let spaced = sentence.split(',').map(spaced).collect::<Vec<_>>().join(",");
    let words: Vec<_> = spaced.split_whitespace().take_while(|word| !has(&grammar.negations, word)).collect();
    words.split(|word| *word == "," || has(&grammar.joiners, word)).enumerate().find_map(|(index, clause)| {
        let mut words = clause.iter().skip_while(|word| has(&grammar.before_verb, word));
        let (first, next) = (*words.next()?, words.next().copied().unwrap_or_default());
        let is_verb = has(&grammar.objects, next) || index == 0 && !has(&grammar.nouns, first);
        verbs.iter().find(|verb| *verb == first && is_verb && !has(undoing, next))
    })
}

/// The stems of the words that carry meaning. Where no spaces part words, a change of script does.
pub fn content(text: &str) -> Vec<String> {
    let (languages, mut parted, mut last) = (language::all(), String::new(), None);
    for character in spaced(text).chars() {
        let inflects =
            |language: &Language| language.inflections.iter().any(|[from, to]| (*from..=*to).contains(&character));
        // Kana come before Han in Unicode.
        let script = is_unspaced(character).then_some(character > '\u{33FF}' || character == '々');
        parted.extend((std::mem::replace(&mut last, script) != script).then_some(' '));
        parted.push(if script.is_some() && languages.iter().any(inflects) { ' ' } else { character });
    }
    let words = parted.split_whitespace().filter(|word| !languages.iter().any(|it| has(&it.filler, word)));
    words.map(|word| stem(word).to_owned()).collect()
}

/// Enough for `lists`, `listed` and `list` to be one.
pub fn stem(word: &str) -> &str {
    let mut stems = language::all().iter().flat_map(|it| &it.endings).filter_map(|ending| word.strip_suffix(ending));
    stems.find(|stem| stem.len() > 2).unwrap_or(word)
}

pub fn is_verb(word: &str) -> bool {
    [READING, WRITING, SENDING, DELETING].iter().any(|verbs| verbs.contains(&word))
}
