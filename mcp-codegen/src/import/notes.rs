//! What `import` has to say, with what needs a person first.

use std::collections::BTreeMap;

use serde::Serialize;

/// How many places one line names, and how many lines may tell of what needs no decision.
const PLACES_SHOWN: usize = 5;
const CHANGES_SHOWN: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The tool may not work as it is.
    Decision,
    /// Something was renamed or cut.
    Change,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Note {
    pub kind: Kind,
    pub at: String,
    pub message: String,
}

impl Note {
    pub fn new(kind: Kind, at: &str, message: impl Into<String>) -> Self {
        Self { kind, at: at.to_owned(), message: message.into() }
    }
}

impl Kind {
    fn heading(self) -> &'static str {
        match self {
            Self::Decision => "For you to decide:",
            Self::Change => "For your information:",
        }
    }
}

/// Notes that say the same share a line. If `abridges`, a long list of places or of lines is cut short.
pub fn lines(notes: &[Note], abridges: bool) -> Vec<String> {
    let mut kinds = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for note in notes {
        kinds.entry(note.kind).or_default().entry(note.message.as_str()).or_default().push(note.at.as_str());
    }
    let mut lines = Vec::new();
    for (kind, messages) in kinds {
        let mut messages = Vec::from_iter(messages);
        messages.sort_by_key(|(_, places)| (std::cmp::Reverse(places.len()), places[0]));
        let shown = if abridges && kind == Kind::Change { CHANGES_SHOWN } else { usize::MAX };
        lines.push(kind.heading().to_owned());
        for (message, places) in messages.iter().take(shown) {
            let (named, others) = places.split_at(if abridges { places.len().min(PLACES_SHOWN) } else { places.len() });
            let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            lines.push(format!("  {}{more}: {message}", named.join(", ")));
        }
        lines.extend((messages.len() > shown).then(|| format!("  and {} more", messages.len() - shown)));
    }
    lines
}
