//! Text with `{placeholders}`, in which `{{` and `}}` stand for braces.

#[derive(Clone, Copy, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    Placeholder(&'a str),
    /// A brace that is neither doubled nor part of a placeholder.
    Stray(&'a str),
}

pub fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, length) = match rest.find(['{', '}']) {
            None if rest.is_empty() => return None,
            None => (Piece::Text(rest), rest.len()),
            Some(0) if rest.starts_with("{{") || rest.starts_with("}}") => (Piece::Text(&rest[..1]), 2),
            Some(0) => match rest[1..].find(['{', '}']).map(|end| &rest[..end + 2]) {
                Some(whole) if whole.starts_with('{') && whole.ends_with('}') => {
                    (Piece::Placeholder(&whole[1..whole.len() - 1]), whole.len())
                }
                _ => (Piece::Stray(&rest[..1]), 1),
            },
            Some(at) => (Piece::Text(&rest[..at]), at),
        };
        rest = &rest[length..];
        Some(piece)
    })
}

pub fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    pieces(template).filter_map(|piece| if let Piece::Placeholder(name) = piece { Some(name) } else { None })
}

/// The placeholder that is the whole template, and so keeps the type of its value.
pub fn sole_placeholder(template: &str) -> Option<&str> {
    let name = template.strip_prefix('{')?.strip_suffix('}')?;
    (!name.contains(['{', '}'])).then_some(name)
}

/// `None` if `get` has nothing for a placeholder.
pub fn fill(template: &str, get: impl Fn(&str) -> Option<String>) -> Option<String> {
    let piece = |piece| match piece {
        Piece::Text(text) => Some(text.to_owned()),
        Piece::Placeholder(name) => get(name),
        Piece::Stray(_) => None,
    };
    pieces(template).map(piece).collect()
}
