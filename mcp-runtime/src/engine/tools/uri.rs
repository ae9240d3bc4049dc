//! Matches a URI to a resource's template. The generator has checked the template.

use percent_encoding::percent_decode_str;

use crate::JsonObject;

/// The value of each variable. `{name}` holds no `/`, and `{+name}` may. Each ends where the text
/// after it first shows, but the last reaches to the template's end.
pub fn variables(template: &str, uri: &str) -> Option<JsonObject> {
    let mut pieces = template.split('{').peekable();
    let (mut rest, mut found) = (uri.strip_prefix(pieces.next()?)?, JsonObject::new());
    while let Some(piece) = pieces.next() {
        let (name, literal) = piece.split_once('}')?;
        let (value, after) = match pieces.peek() {
            Some(_) => rest.split_once(literal)?,
            None => (rest.strip_suffix(literal)?, ""),
        };
        if value.is_empty() || (value.contains(['/', '?', '#']) && !name.starts_with('+')) {
            return None;
        }
        found.insert(name.trim_start_matches('+').to_owned(), percent_decode_str(value).decode_utf8().ok()?.into());
        rest = after;
    }
    rest.is_empty().then_some(found)
}
