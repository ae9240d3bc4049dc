//! Whether one `pattern` takes every text that another takes.

use std::collections::HashSet;

use regex_automata::{Anchored, MatchKind, hybrid::dfa::DFA, nfa::thompson, util::start};

/// Past this many pairs of states, two patterns count as unrelated.
const MAX_STATES: usize = 5_000;
const MAX_BYTES: usize = 1 << 20;

const SPACES: &str = r"\t-\r \u{A0}\u{1680}\u{2000}-\u{200A}\u{2028}\u{2029}\u{202F}\u{205F}\u{3000}\u{FEFF}";

/// False wherever that cannot be shown, as for a look-ahead.
pub fn covers(wide: &str, narrow: &str) -> bool {
    wide == narrow || has_no_exception(wide, narrow).is_some()
}

/// Walks both automata in step, in search of a text that only `narrow` takes.
fn has_no_exception(wide: &str, narrow: &str) -> Option<()> {
    let (wide, narrow) = (automaton(wide)?, automaton(narrow)?);
    let (mut of_wide, mut of_narrow) = (wide.create_cache(), narrow.create_cache());
    let start = start::Config::new().anchored(Anchored::Yes);
    let first = (wide.start_state(&mut of_wide, &start).ok()?, narrow.start_state(&mut of_narrow, &start).ok()?);
    let (mut pending, mut seen) = (vec![first], HashSet::from([first]));
    while let Some((left, right)) = pending.pop() {
        let is_exception = narrow.next_eoi_state(&mut of_narrow, right).ok()?.is_match()
            && !wide.next_eoi_state(&mut of_wide, left).ok()?.is_match();
        if is_exception || seen.len() > MAX_STATES {
            return None;
        }
        for byte in 0..=u8::MAX {
            let next =
                (wide.next_state(&mut of_wide, left, byte).ok()?, narrow.next_state(&mut of_narrow, right, byte).ok()?);
            pending.extend((!next.1.is_dead() && seen.insert(next)).then_some(next));
        }
    }
    Some(())
}

fn automaton(pattern: &str) -> Option<DFA> {
    // A cache that was cleared would give the ids of its states to others.
    let config = DFA::config().match_kind(MatchKind::All).minimum_cache_clear_count(Some(0));
    let whole = format!("(?s:.)*(?:{})(?s:.)*$", translated(pattern)?);
    DFA::builder()
        .configure(config)
        .thompson(thompson::Config::new().nfa_size_limit(Some(MAX_BYTES)))
        .build(&whole)
        .ok()
}

/// A schema's patterns are ECMAScript's, in which `\d`, `\w`, `\s` and `.` take less than in Rust's.
fn translated(pattern: &str) -> Option<String> {
    let (mut rust, mut characters, mut is_in_class) = (String::new(), pattern.chars().peekable(), false);
    while let Some(character) = characters.next() {
        match (character, is_in_class) {
            ('\\', _) => {
                let letter = characters.next()?;
                let not = if letter.is_uppercase() { "^" } else { "" };
                rust += &match letter.to_ascii_lowercase() {
                    'd' => format!("[{not}0-9]"),
                    'w' => format!("[{not}0-9A-Za-z_]"),
                    's' => format!("[{not}{SPACES}]"),
                    'b' => return None,
                    _ => format!("\\{letter}"),
                };
            }
            ('.', false) => rust += r"[^\n\r\u{2028}\u{2029}]",
            ('[' | '&' | '~', true) => rust.extend(['\\', character]),
            // Rust reads `--` as a difference, and the `]` of `[]` and `[^]` as a member.
            ('-', true) if characters.peek() == Some(&'-') => return None,
            (']', true) if rust.ends_with('[') || rust.ends_with("[^") => return None,
            _ => {
                is_in_class = character == '[' || is_in_class && character != ']';
                rust.push(character);
            }
        }
    }
    Some(rust)
}
