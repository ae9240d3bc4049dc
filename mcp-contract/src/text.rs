//! Characters that a reader would not see. Whatever is shown to a person passes through here.

/// Whether a reader would not see `character`, or would see other text moved or reordered by it.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{061C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' // direction
            | '\u{2028}' | '\u{2029}' // line breaks
            | '\u{00AD}' | '\u{034F}' | '\u{180E}' | '\u{200B}' | '\u{2060}'..='\u{206F}' | '\u{FEFF}' // no width
            | '\u{115F}' | '\u{1160}' | '\u{3164}' | '\u{FFA0}' // fillers
            | '\u{FFF9}'..='\u{FFFB}' | '\u{1D173}'..='\u{1D17A}' // annotations
            | '\u{E0000}'..='\u{E007F}') // tags
}

/// Whether `character` is a joiner or a variation selector that joins nothing after the characters `before` it.
///
/// Scripts and emoji need one or two after a character. A longer run is a hidden message, and one after ASCII, keycaps
/// aside, only disguises a word.
pub fn is_stray_joiner(before: &[char], character: char) -> bool {
    let is_joining = |it| matches!(it, '\u{200C}' | '\u{200D}' | '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}');
    is_joining(character)
        && match before {
            [] => true,
            [.., last] if last.is_ascii() => character != '\u{FE0F}' || !matches!(last, '0'..='9' | '#' | '*'),
            [.., earlier, last] => is_joining(*earlier) && is_joining(*last),
            [_] => false,
        }
}

/// One line, with hidden characters spelt out, as in `\n` and `\u{202e}`.
pub fn visible(text: &str) -> String {
    let mut shown = Vec::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) || is_stray_joiner(&shown, character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown.into_iter().collect()
}

/// As [`visible`], but each `\n` stays a line break.
pub fn visible_lines(text: &str) -> String {
    text.split('\n').map(visible).collect::<Vec<_>>().join("\n")
}

/// Whether `character` is of a script that is written without spaces between its words.
pub fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{0E00}'..='\u{0EFF}' // Thai and Lao
        | '\u{3005}' | '\u{3040}'..='\u{30FF}' | '\u{FF66}'..='\u{FF9F}' // kana
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}') // Han
}

/// Plain text that a host may render as Markdown. It escapes only what could hide text: links, images, HTML, entities and
/// code fences. So in a host that renders nothing, most text still reads as it is.
pub fn inert_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let rest = &text[at + character.len_utf8()..];
        let is_markup = match character {
            '\\' => rest.starts_with(|next: char| next.is_ascii_punctuation() || next == '\n'),
            ']' => rest.starts_with(['(', '[', ':']),
            '<' => rest.starts_with(|next: char| !next.is_whitespace()),
            '&' => rest.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || it == '#').starts_with(';'),
            '`' | '~' => rest.starts_with(character),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([character]));
    }
    escaped
}

/// At most `most` characters, and then an ellipsis if there were more.
pub fn cut(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
