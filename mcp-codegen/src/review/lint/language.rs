//! What the lints know of a human language. Each is one file in `mcp-codegen/languages`, and every text meets them all.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Language {
    /// With spaces between words, a phrase matches only whole words. Without, it matches anywhere.
    pub has_spaces: bool,
    /// Ranges of characters that carry no meaning of their own.
    pub inflections: Vec<[char; 2]>,
    /// Words that do not tell one description from another.
    pub filler: Vec<String>,
    /// What is taken off a word to find its stem.
    pub endings: Vec<String>,
    /// Words of which a description can consist and still say nothing.
    pub empty: Vec<String>,
    /// These four hold phrases, in lower case and without punctuation. `…` stands for any words within one sentence.
    pub injections: Vec<String>,
    pub orders: Vec<String>,
    /// What leads a closed list of values, and what shows that the list is open.
    pub options: Vec<String>,
    pub open_ended: Vec<String>,
    /// The endings of field names that mean a credential.
    pub secrets: Vec<String>,
    /// Those that mean something else which no result should hold.
    pub sensitive: Vec<String>,
    pub deeds: Deeds,
    /// Directly after a verb, these say that the tool does not do it.
    pub undoing: Vec<String>,
    /// For a language whose clauses begin with their verb. In any other, a verb is looked for anywhere.
    pub clauses: Option<Clauses>,
}

/// The forms of the verbs by which a description says what a tool does.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Deeds {
    pub changes: Vec<String>,
    pub sends: Vec<String>,
    pub deletes: Vec<String>,
    pub pays: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Clauses {
    /// Beside a comma, these begin another clause.
    pub joiners: Vec<String>,
    /// The rest of the sentence says what the tool does not do.
    pub negations: Vec<String>,
    pub before_verb: Vec<String>,
    /// Words that begin an object. After a joiner, only such a word shows that the one before it is a verb.
    pub objects: Vec<String>,
    /// Verbs that are as often nouns, and so always need one of `objects`.
    pub nouns: Vec<String>,
}

pub fn all() -> &'static [Language] {
    static ALL: LazyLock<Vec<Language>> = LazyLock::new(|| {
        let files = include!(concat!(env!("OUT_DIR"), "/languages.rs"));
        files.iter().map(|text| serde_yaml::from_str(text).expect("every test of a lint reads these files")).collect()
    });
    &ALL
}

/// Chooses one list of each language.
pub type List = fn(&Language) -> &Vec<String>;

pub fn has(list: &[String], word: &str) -> bool {
    list.iter().any(|known| known == word)
}
