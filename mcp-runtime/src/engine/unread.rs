//! How far each connection has read the long texts that it was shown. A write that names no record has nothing else to be
//! compared with.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, RandomState},
    sync::{Mutex, atomic::AtomicBool},
};

use crate::{api::PartialText, base::lock};

const MOST_KEPT: usize = 2000;

/// So many characters are taken to be from the text, and no coincidence.
const SAMPLE: usize = 48;
const MOST_SAMPLES: usize = 8;

#[derive(Default)]
pub struct Unread {
    texts: Mutex<VecDeque<Reading>>,
    hasher: RandomState,
    /// Whether any result has had a mark in place of a secret.
    pub has_hidden: AtomicBool,
}

#[derive(Clone)]
pub struct Reading {
    connection: String,
    hash: u64,
    /// The first and the last characters of the parts that were shown.
    samples: Vec<String>,
    /// The length of the first of those parts.
    part: usize,
    ending: Ending,
    /// How many characters were shown from the start, with none skipped.
    pub read: usize,
    pub length: usize,
}

/// Enough of a text to tell whether another has all of it, give or take an edit.
#[derive(Clone)]
struct Ending {
    sample: String,
    least: usize,
}

impl Unread {
    pub fn note(&self, connection: &str, text: &PartialText) {
        let (PartialText { whole, skipped, shown, length }, hash) = (text.clone(), self.hasher.hash_one(&text.whole));
        let part: String = whole.chars().skip(skipped).take(shown - skipped).collect();
        let mut texts = lock(&self.texts);
        let known =
            texts.iter().position(|it| it.hash == hash && it.connection == connection).and_then(|at| texts.remove(at));
        let mut reading = known.unwrap_or_else(|| {
            let (connection, ending) = (connection.to_owned(), Ending::of(text));
            Reading { connection, hash, samples: Vec::new(), part: shown - skipped, ending, read: 0, length }
        });
        if skipped <= reading.read {
            reading.read = reading.read.max(shown);
        }
        for sample in
            [part.chars().take(SAMPLE).collect(), last(&part)].into_iter().filter(|_| shown - skipped >= SAMPLE)
        {
            if reading.samples.len() < MOST_SAMPLES && !reading.samples.contains(&sample) {
                reading.samples.push(sample);
            }
        }
        texts.truncate(MOST_KEPT - 1);
        texts.push_front(reading);
    }

    /// Whether `argument` can replace `text` with no loss that its sender is unaware of.
    pub fn may_replace(&self, connection: &str, text: &PartialText, argument: Option<&str>) -> bool {
        let hash = self.hasher.hash_one(&text.whole);
        lock(&self.texts).iter().any(|it| it.hash == hash && it.connection == connection && it.read == it.length)
            || argument.is_some_and(|argument| Ending::of(text).is_in(argument))
    }

    /// The text of which `argument` has some of what was shown, and lacks the rest.
    pub fn truncated_by(&self, connection: &str, argument: &str) -> Option<Reading> {
        let length = argument.chars().count();
        let is_at_risk = |it: &&Reading| it.read < it.length && length >= it.part / 2 && it.connection == connection;
        // Searching a long argument must not hold up other calls.
        let texts: Vec<_> = lock(&self.texts).iter().filter(|_| length >= SAMPLE).filter(is_at_risk).cloned().collect();
        texts
            .into_iter()
            .find(|it| it.samples.iter().any(|sample| argument.contains(sample)) && !it.ending.is_in(argument))
    }
}

impl Ending {
    fn of(text: &PartialText) -> Self {
        Self { sample: last(&text.whole), least: text.length - (text.length / 50).min(SAMPLE) }
    }

    fn is_in(&self, argument: &str) -> bool {
        argument.contains(&self.sample) && argument.chars().count() >= self.least
    }
}

fn last(text: &str) -> String {
    text[text.char_indices().rev().nth(SAMPLE - 1).map_or(0, |(at, _)| at)..].to_owned()
}
