//! From text to the terms that are indexed and looked up.

use rust_stemmers::{Algorithm, Stemmer};

use crate::text::is_unspaced;

/// English words that hold a sentence together, and say nothing of its subject.
const FUNCTION_WORDS: &str = "a about after again all also am an and any are as at be because been before being both but \
    by can could d did do does doing during each few for from had has have having he her here him his how i if in into is it \
    its just ll m may me might more most must my myself no nor not of on once only or other our ours over own please re s \
    same shall she should so some such t than that the their them then there these they this those through to too under \
    until us ve very was we were what when where which while who whom why will with would you your yours";

/// Text without spaces, such as Japanese, gives each pair of neighbouring characters, and each Han character alone.
pub fn terms(text: &str) -> Vec<String> {
    let (stemmer, mut terms) = (Stemmer::create(Algorithm::English), Vec::new());
    let characters: Vec<_> = text.chars().map(narrow).collect();
    let is_word = |character: char| character.is_alphanumeric() || is_unspaced(character);
    for run in characters.chunk_by(|a, b| is_word(*a) && is_word(*b) && is_unspaced(*a) == is_unspaced(*b)) {
        if is_unspaced(run[0]) {
            let alone = run.chunks(1).filter(|one| one[0] >= '\u{3400}' || run.len() == 1);
            terms.extend(run.windows(2).chain(alone).map(String::from_iter));
        } else if is_word(run[0]) {
            let parts = parts(run);
            // `GitHub` must meet `github` as well as `git hub`.
            let whole = (parts.len() > 1).then_some(run);
            let words = parts.into_iter().chain(whole).map(|word| String::from_iter(singular(word)).to_lowercase());
            let words = words.filter(|word| !FUNCTION_WORDS.split(' ').any(|it| it == word));
            terms.extend(words.map(|word| stemmer.stem(&word).into_owned()));
        }
    }
    terms
}

/// Full-width Latin letters and digits are the usual ones.
fn narrow(character: char) -> char {
    match character {
        '\u{FF01}'..='\u{FF5E}' => char::from_u32(u32::from(character) - 0xFEE0).unwrap_or(character),
        _ => character,
    }
}

/// The stemmer leaves the plural of an abbreviation, such as `PDFs`, as it is.
fn singular(word: &[char]) -> &[char] {
    word.strip_suffix(&['s']).filter(|stem| stem.len() > 1 && stem.iter().all(|it| it.is_uppercase())).unwrap_or(word)
}

/// The words of `listPDFFiles`.
fn parts(word: &[char]) -> Vec<&[char]> {
    let is_plural = |at: usize| word[at + 1..] == ['s'];
    let begins = |at: &usize| {
        word[*at].is_uppercase()
            && (!word[at - 1].is_uppercase()
                || word.get(at + 1).is_some_and(|next| next.is_lowercase()) && !is_plural(*at))
    };
    let bounds: Vec<_> = [0].into_iter().chain((1..word.len()).filter(begins)).chain([word.len()]).collect();
    bounds.windows(2).map(|bounds| &word[bounds[0]..bounds[1]]).collect()
}
