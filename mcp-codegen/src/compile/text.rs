//! Keeps a spec's text plain wherever it is written.

pub use mcp_contract::text::{is_hidden, is_unspaced, visible};
use minijinja::{Environment, UndefinedBehavior, syntax::SyntaxConfig, value::Serde};

/// Fills in one of our own templates. The context holds text that is escaped already.
pub fn render(template: &str, context: serde_json::Value) -> String {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    let rendered = SyntaxConfig::builder().trim_blocks(true).build().and_then(|syntax| {
        environment.set_syntax(syntax);
        environment.render_str(template, Serde(context))
    });
    rendered.expect("the template is fixed, and so are the keys of its context")
}

/// The words of `text`, escaped so that Markdown reads each as text wherever in a line it stands.
/// A simple code span stays one.
pub fn markdown_words(text: &str) -> impl Iterator<Item = String> {
    text.split_whitespace().map(|word| {
        let word = visible(word);
        match word.split('`').collect::<Vec<_>>()[..] {
            [before, code, after] if !code.is_empty() && !code.contains(['|', '\\']) => {
                format!("{}`{code}`{}", escape(before), escape(after))
            }
            _ => escape(&word),
        }
    })
}

/// One line of Markdown.
pub fn markdown(text: &str) -> String {
    markdown_words(text).collect::<Vec<_>>().join(" ")
}

fn escape(word: &str) -> String {
    let characters: Vec<char> = word.chars().collect();
    let mut escaped = String::new();
    for (index, &character) in characters.iter().enumerate() {
        let (before, after) = (&characters[..index], characters.get(index + 1));
        let is_markup = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '~' | '&' | '$' => true,
            '_' => !(before.last().is_some_and(|c| c.is_alphanumeric()) && after.is_some_and(|c| c.is_alphanumeric())),
            '#' | '>' => index == 0,
            '-' | '+' | '=' => index == 0 && after.is_none_or(|&after| after == character),
            '.' | ')' => after.is_none() && index > 0 && before.iter().all(char::is_ascii_digit),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([character]));
    }
    escaped
}

/// The name of a character that is easily typed for one of YAML's signs, and that YAML reads as text.
pub fn lookalike(character: char) -> Option<String> {
    let name = match character {
        '\u{3000}' => "a full-width space",
        '\u{A0}' | '\u{202F}' => "a no-break space",
        '\u{2000}'..='\u{200A}' => "a typographic space",
        '、' => "the ideographic comma `、`",
        '，' => "the full-width comma `，`",
        '：' => "the full-width colon `：`",
        _ => return None,
    };
    Some(format!("{name} (U+{:04X})", u32::from(character)))
}

/// One word of a shell's command line.
pub fn shell(word: &str) -> String {
    let is_plain = word.chars().all(|character| character.is_ascii_alphanumeric() || "-_./:@".contains(character));
    if is_plain { word.to_owned() } else { format!("'{}'", visible(word).replace('\'', r"'\''")) }
}

/// `` `a`, `b` ``
pub fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl std::fmt::Display]) -> String {
    const SHOWN: usize = 5;
    let more = names.len().checked_sub(SHOWN).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    quoted(names.iter().take(SHOWN)) + &more.unwrap_or_default()
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn nearest<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| name.chars().take(100).collect::<String>().to_lowercase().replace(['_', '-'], "");
    let written = plain(written);
    let scored = known.map(|name| (strsim::jaro_winkler(&written, &plain(name)), name));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
