//! An API's descriptions are written for a web page. A model pays for each word of them in every conversation.

use mcp_contract::text::{is_hidden, is_stray_joiner};

use crate::import::Purpose;

/// The most characters that are kept for a tool, an argument and a field of a result.
const TOOL: usize = 700;
const ARGUMENT: usize = 300;
const RESULT: usize = 80;

const TAGS: &[&str] = &["a", "b", "br", "code", "div", "em", "i", "li", "ol", "p", "pre", "span", "strong", "ul"];

pub fn of_tool(text: &str, purpose: Purpose) -> String {
    shortened(text, TOOL, purpose).unwrap_or_else(|| cut(text, TOOL))
}

/// With a full stop, since the generator may add sentences of its own.
pub fn sentence(text: &str) -> String {
    format!("{text}{}", if text.ends_with(|last: char| last.is_ascii_alphanumeric()) { "." } else { "" })
}

pub fn of_argument(text: &str, purpose: Purpose) -> String {
    shortened(text, ARGUMENT, purpose).unwrap_or_else(|| cut(text, ARGUMENT))
}

/// Empty if even its first sentence is long. The value is there to speak for itself.
pub fn of_result(text: &str, purpose: Purpose) -> String {
    shortened(text, RESULT, purpose).unwrap_or_default()
}

/// The whole sentences that fit.
fn shortened(text: &str, limit: usize, purpose: Purpose) -> Option<String> {
    if purpose == Purpose::Comparison {
        return Some(text.trim().to_owned());
    }
    let text = plain(text);
    let Some((end, _)) = text.char_indices().nth(limit) else { return Some(text) };
    let is_end = |(at, _): &(usize, &str)| {
        text[at + 2..].starts_with(|next: char| !next.is_lowercase())
            && !["e.g", "i.e"].iter().any(|it| text[..*at].ends_with(it))
    };
    let latin = text[..end].rmatch_indices(". ").find(is_end).map(|(at, _)| at + 1);
    latin.max(text[..end].rfind('。').map(|at| at + '。'.len_utf8())).map(|end| text[..end].to_owned())
}

fn cut(text: &str, limit: usize) -> String {
    plain(text).chars().take(limit).chain(['…']).collect()
}

/// One paragraph, without hidden characters, HTML's tags and the addresses of Markdown's links.
fn plain(text: &str) -> String {
    let mut pieces = text.split('<');
    let untagged = pieces.next().unwrap_or_default().to_owned() + &pieces.map(without_tag).collect::<String>();
    let mut pieces = untagged.split("](");
    let mut unlinked = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        // A link's text is short, and the bound keeps the search linear.
        let start = unlinked.char_indices().rev().take(200).find(|(_, it)| *it == '[').map(|(at, _)| at);
        match start.zip(piece.split_once(')')) {
            Some((start, (_, after))) => {
                unlinked.remove(start);
                unlinked += after;
            }
            None => unlinked.extend(["](", piece]),
        }
    }
    without_hidden(&unlinked).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Documentation tools leave zero-width spaces behind, and `check` refuses every character that a reviewer cannot see.
pub fn without_hidden(text: &str) -> String {
    let mut kept = Vec::new();
    for character in text.chars() {
        if character.is_whitespace() || !is_hidden(character) && !is_stray_joiner(&kept, character) {
            kept.push(character);
        }
    }
    kept.into_iter().collect()
}

/// `piece` is what follows a `<`.
fn without_tag(piece: &str) -> String {
    let Some((tag, after)) = piece.split_once('>') else { return format!("<{piece}") };
    match tag.trim_matches('/').split(' ').next().unwrap_or_default() {
        "p" | "br" | "li" | "div" => format!(" {after}"),
        name if TAGS.contains(&name) => after.to_owned(),
        _ => format!("<{piece}"),
    }
}
