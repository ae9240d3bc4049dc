//! Arguments by which a caller chooses where a request goes. Such a request carries out whatever is put into its address.

use heck::ToSnakeCase;
use mcp_contract::{JsonObject, sample::scalar, schema::validator};
use serde_json::{Value, json};

const FORMATS: &[&str] = &["uri", "iri", "url", "hostname", "ipv"];
const NOUNS: &[&str] = &["url", "uri", "href", "link", "host", "hostname", "domain", "website"];

/// Whether a value with these keywords is a URL or a host, and can be any.
pub fn is_open(name: &str, description: &str, keywords: &JsonObject) -> bool {
    let text = |keyword: &str| keywords.get(keyword).and_then(|value| value.as_str());
    let is_text = |ty: &Value| ty == "string" || ty.as_array().is_some_and(|types| types.contains(&"string".into()));
    let (name, description) = (name.replace("URLs", "Urls").to_snake_case(), description.to_lowercase());
    let clause = description.split(['.', ',', '(']).next().unwrap_or_default();
    let is_address = match text("format") {
        Some(format) => FORMATS.iter().any(|it| format.contains(it)),
        None => {
            is_about(name.split('_'), NOUNS)
                || is_about(name.rsplit('_').take(1), NOUNS)
                || is_about(clause.split_whitespace(), &["url"])
        }
    };
    (is_address || text("pattern").is_some_and(|pattern| pattern.contains("://")))
        && keywords.get("type").is_none_or(is_text)
        && !(keywords.contains_key("enum") || keywords.contains_key("const"))
        && !text("pattern").is_some_and(fixes_the_host)
}

/// As "the URL to fetch" is about a URL, and "the URL slug" and "the name for a URL" are not.
fn is_about<'a>(words: impl Iterator<Item = &'a str>, nouns: &[&str]) -> bool {
    let subject = words.take_while(|word| !["to", "of", "for", "from", "that"].contains(word)).last();
    subject.is_some_and(|word| nouns.contains(&word.trim_end_matches(|it: char| it == 's' || it.is_ascii_digit())))
}

/// Takes an address that the pattern matches, and tries the usual ways to point it elsewhere.
fn fixes_the_host(pattern: &str) -> bool {
    let schema = json!({"type": "string", "pattern": pattern});
    let (sample, Ok(validator)) = (scalar(&schema, 0), validator(schema)) else { return false };
    let sample = sample.as_str().unwrap_or_default();
    let (scheme, rest) = sample.split_at(sample.find("://").map_or(0, |at| at + 3));
    let (host, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let site = host.rmatch_indices('.').nth(1).map_or(host, |(at, _)| &host[at + 1..]);
    let tricks = ["other.net", "other.com", "{}.other.net", "{}@other.net", "other.net/{}", "other.net#.{}"];
    let hosts = tricks.map(|trick| trick.replace("{}", host)).into_iter().chain([format!("other{site}")]);
    // An unescaped dot matches any character.
    let places = host.char_indices().rev().take(site.chars().count() + 1).filter(|(_, it)| *it != '-');
    let hosts = hosts.chain(places.map(|(at, it)| format!("{}-{}", &host[..at], &host[at + it.len_utf8()..])));
    let others = hosts.map(|host| format!("{scheme}{host}{path}"));
    !others.chain([format!("https://other.net/{sample}")]).any(|other| validator.is_valid(&other.into()))
}
