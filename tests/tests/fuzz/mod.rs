//! Seeded mutation. `FUZZ=50 FUZZ_SEED=2` makes fifty times as many cases, and other ones.

use fastrand::Rng;
use serde_json::{Value, json};

#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "", " ", "null", "true", "[]", "{}", "[1]", "-1", "0", "3.0", "1e400", "9007199254740993", "99999999999999999999", "Self",
    "'{'", "*a", "&a", "!x", "''", "\"", "r#x", "_", "-", "+", ".", ":", "#", "[",
    "]", "/", "\\", "\n", "\t", "\0", "\u{202E}", "\u{FEFF}", "東京", "é", "😀", "٣", "Z", "object",
    "array", "integer", "#/components",
];

pub struct Fuzzer(pub Rng);

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |number| number.parse().unwrap())
}

pub fn cases(usual: u64) -> std::ops::Range<usize> {
    0..(usual * setting("FUZZ")) as usize
}

impl Fuzzer {
    pub fn new() -> Self {
        Self(Rng::with_seed(setting("FUZZ_SEED")))
    }

    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.0.usize(..all.len())].clone()
    }

    /// Swaps a word or two for another of its words or for an awkward one, or changes a character.
    pub fn text(&mut self, text: &str) -> String {
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        let pieces = text.split_inclusive(|character| !is_word(character));
        let pieces = pieces.map(|piece| piece.split_at(piece.trim_end_matches(|character| !is_word(character)).len()));
        let mut pieces: Vec<_> = pieces.filter(|piece| *piece != ("", "")).chain([("", "")]).collect();
        let words: Vec<_> =
            (0..pieces.len()).filter(|&at| !pieces[at].0.is_empty()).chain([pieces.len() - 1]).collect();
        let mut digits = None;
        for _ in 0..self.0.usize(1..3) {
            let at = self.pick(&words);
            match self.0.u8(..8) {
                0 => pieces[at].1 = self.pick(AWKWARD),
                1 | 2 => pieces[at].0 = self.pick(AWKWARD),
                3 | 4 => digits = Some(at),
                _ => pieces[at].0 = pieces[self.pick(&words)].0,
            }
        }
        let word = |(at, (word, rest)): (usize, (&str, &str))| {
            let redrawn = |character: char| {
                if digits == Some(at) && character.is_ascii_digit() { self.0.digit(10) } else { character }
            };
            word.chars().map(redrawn).chain(rest.chars()).collect::<String>()
        };
        pieces.into_iter().enumerate().map(word).collect()
    }

    /// Replaces one value, at any depth: with another of the document, with its JSON text, or with an odd one.
    pub fn json(&mut self, document: &Value) -> Value {
        let (mut pointers, mut next) = (vec![String::new()], 0);
        while let Some(at) = pointers.get(next).cloned() {
            match document.pointer(&at).unwrap() {
                Value::Array(items) => pointers.extend((0..items.len()).map(|index| format!("{at}/{index}"))),
                Value::Object(fields) => {
                    pointers
                        .extend(fields.keys().map(|key| format!("{at}/{}", key.replace('~', "~0").replace('/', "~1"))));
                }
                _ => {}
            }
            next += 1;
        }
        let mut mutated = document.clone();
        let (other, value) = (self.pick(&pointers), mutated.pointer_mut(&self.pick(&pointers[1..])).unwrap());
        let odd = self.pick(AWKWARD);
        *value = match (self.0.u8(..7), &*value) {
            (0, _) => document.pointer(&other).unwrap().clone(),
            (1, _) => value.to_string().into(),
            (2, _) => json!([value]),
            (3, Value::Object(_)) => json!({"$ref": format!("#{other}")}),
            (4, Value::Object(fields)) => {
                let renamed = self.0.usize(..=fields.len());
                let key = |(at, key): (usize, &String)| if at == renamed { odd.to_owned() } else { key.clone() };
                fields.keys().enumerate().map(key).zip(fields.values().cloned()).collect()
            }
            (3 | 4, Value::String(text)) => self.text(text).into(),
            _ => serde_json::from_str(odd).unwrap_or(odd.into()),
        };
        mutated
    }
}
