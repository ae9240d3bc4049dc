//! The texts that a connection has been shown only in part. A write that names no record has nothing else to be compared with.

use std::{collections::VecDeque, sync::Mutex};

use crate::{api::PartialText, base::lock};

const MOST_KEPT: usize = 2000;

/// So many characters are taken to be from the text, and no coincidence.
const SAMPLE: usize = 48;

#[derive(Default)]
pub struct Unread(Mutex<VecDeque<(String, Samples)>>);

/// Enough of a text to tell what another text has kept of it.
#[derive(Clone)]
pub struct Samples {
    /// The first and the last characters of the part that was shown.
    seen: [String; 2],
    /// The last characters of the whole.
    end: String,
    pub shown: usize,
    pub length: usize,
}

impl Unread {
    /// A text is forgotten once its end has been shown.
    pub fn note(&self, connection: &str, text: &PartialText) {
        let (samples, mut kept) = (Samples::of(text), lock(&self.0));
        kept.retain(|(own, old)| {
            !(old.length == samples.length && old.seen[0] == samples.seen[0] && own == connection)
        });
        if (SAMPLE..text.length).contains(&text.shown) {
            kept.truncate(MOST_KEPT - 1);
            kept.push_front((connection.to_owned(), samples));
        }
    }

    /// The text of which `argument` has what was shown, and lacks the rest.
    pub fn truncated_by(&self, connection: &str, argument: &str) -> Option<Samples> {
        let length = argument.chars().count();
        let is_copy = |it: &Samples| length >= it.shown / 2 && it.seen.iter().any(|sample| argument.contains(sample));
        let own = |(own, samples): &(String, Samples)| (own == connection).then(|| samples.clone());
        let texts: Vec<_> = if length < SAMPLE { Vec::new() } else { lock(&self.0).iter().filter_map(own).collect() };
        texts.into_iter().find(|text| is_copy(text) && !text.is_kept_by(argument))
    }
}

impl Samples {
    pub fn of(&PartialText { ref whole, shown, length }: &PartialText) -> Self {
        let end = |part: &str| part[part.char_indices().rev().nth(SAMPLE - 1).map_or(0, |(at, _)| at)..].to_owned();
        let seen = &whole[..whole.char_indices().nth(shown).map_or(whole.len(), |(at, _)| at)];
        Self { seen: [seen.chars().take(SAMPLE).collect(), end(seen)], end: end(whole), shown, length }
    }

    /// Whether `argument` has the part that was not shown, give or take an edit.
    pub fn is_kept_by(&self, argument: &str) -> bool {
        argument.contains(&self.end) && argument.chars().count() >= self.shown.midpoint(self.length)
    }
}
