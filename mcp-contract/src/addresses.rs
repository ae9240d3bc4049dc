//! Where an argument can send data: the domain of an email address, the site of a URL, and links in a text.
//!
//! A parser that reads an odd address one way is fooled if the service reads it another way. So these patterns match only
//! the plainest form, which every parser reads alike.

use crate::text::is_hidden;

/// Whether `name` is a host in lower case, such as `ours.com`, `*.ours.com` or `localhost:8080`.
pub fn is_host(name: &str) -> bool {
    let (host, port) = name.split_once(':').unwrap_or((name, "0"));
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-')
    };
    host.strip_prefix("*.").unwrap_or(host).split('.').all(is_label)
        && port.bytes().all(|it| it.is_ascii_digit())
        && port.parse::<u16>().is_ok()
}

/// Matches one email address at any of the domains.
pub fn email_pattern<'a>(domains: impl IntoIterator<Item = &'a str>) -> String {
    format!("^[A-Za-z0-9._+'-]+@({})$", any_of(domains))
}

/// Matches one URL at any of the sites. It has no character that would end it in HTML or Markdown, and let another begin.
pub fn url_pattern<'a>(sites: impl IntoIterator<Item = &'a str>, needs_scheme: bool) -> String {
    format!(r#"^(https?://){}({})([/?#][^\s\\<>\[\]"`]*)?$"#, if needs_scheme { "" } else { "?" }, any_of(sites))
}

fn any_of<'a>(hosts: impl IntoIterator<Item = &'a str>) -> String {
    let hosts = hosts.into_iter().map(|host| host.replace('.', r"\.").replace(r"*\.", r"([a-z0-9-]+\.)+"));
    hosts.collect::<Vec<_>>().join("|")
}

/// Whether a chat, a mail program or a reader might take any part of `text` for a link. A file's name counts too, since
/// nothing tells `notes.zip` from a site.
pub fn has_link(text: &str) -> bool {
    const MARKUP: [&str; 10] = ["//", r"\\", "http:", "https:", "](", "]:", "href", "src=", "&#", "%2e"];
    let is_seen = |it: &char| it.is_whitespace() || !(is_hidden(*it) || crate::text::is_stray_joiner(&[], *it));
    let text: String = text.chars().filter(is_seen).flat_map(char::to_lowercase).collect();
    let characters: Vec<_> = text.chars().collect();
    let is_name = |it: &[char]| match it[1] {
        '.' | '．' | '․' | '﹒' => it[2..].iter().all(|it| it.is_alphabetic()),
        // Browsers take these for a dot, but they also end a sentence with no space after it.
        '。' | '｡' => it[2..].iter().all(|it| it.is_alphabetic() && !crate::text::is_unspaced(*it)),
        _ => false,
    };
    let mut numbers = text.split(|it: char| !it.is_ascii_digit() && it != '.');
    // After a `<`, these make an attribute, an autolink or a style sheet's address.
    let may_lead_away = |rest: &str| rest.contains(['=', ':', '@']);
    let is_entity = |rest: &str| rest.trim_start_matches(|it: char| it.is_ascii_alphanumeric()).starts_with(';');
    MARKUP.iter().any(|sign| text.contains(sign))
        || text.split('&').skip(1).any(is_entity)
        || text.split_once('<').is_some_and(|(_, rest)| may_lead_away(rest))
        || characters.windows(4).any(|it| !it[0].is_whitespace() && it[0] != '.' && is_name(it))
        || numbers.any(|run| run.split('.').filter(|part| !part.is_empty()).count() > 3)
}
