//! What one branch demands and another does not. What cannot be shown to follow counts as demanded.

use mcp_contract::schema::{references, target};
use serde_json::{Value, json};

use super::{
    admitted::{Branch, CURRENCY, Kind, MARK, MAX_BYTES, MEDIA_TYPE},
    patterns,
};

/// What each of the two branches says of one keyword, such as "`maxLength` 200" and "no `maxLength`".
pub struct Demand {
    pub keyword: &'static str,
    pub own: String,
    pub other: String,
}

impl Demand {
    pub fn of(keyword: &'static str, branches: [&Branch<'_>; 2]) -> Self {
        let [own, other] = branches.map(|branch| match branch.all(keyword).next() {
            Some(Value::String(text)) => format!("`{keyword}` `{text}`"),
            Some(value) => format!("`{keyword}` {value}"),
            None => format!("no `{keyword}`"),
        });
        Self { keyword, own, other }
    }
}

pub fn beyond(branch: &Branch<'_>, other: &Branch<'_>) -> Vec<Demand> {
    let mut demands = Vec::new();
    let (bounds, exact): (&[_], &[_]) = match branch.kind {
        Kind::String if branch.mark() == Some("bytes") => (&[MAX_BYTES], &[MEDIA_TYPE]),
        Kind::String if branch.mark() == Some("money") => (&["minimum", "maximum"], &[CURRENCY]),
        Kind::String => (&["minLength", "maxLength"], &["pattern", "format"]),
        Kind::Integer | Kind::Number => (&["minimum", "maximum"], &["multipleOf"]),
        Kind::Array => (&["minItems", "maxItems"], &["uniqueItems"]),
        Kind::Object => (&["minProperties", "maxProperties"], &[]),
        Kind::Boolean | Kind::Null => (&[], &[]),
    };
    for &keyword in bounds {
        let (own, other) = (bound(branch, keyword), bound(other, keyword));
        if let Some(own) = own.filter(|own| other.as_ref().is_none_or(|other| own.is_tighter(other))) {
            let spelt = |bound: Bound| format!("`{}` {}", bound.keyword, bound.value);
            demands.push(Demand { keyword, own: spelt(own), other: other.map_or(format!("no `{keyword}`"), spelt) });
        }
    }
    for &keyword in exact {
        let follows = |own: &Value| match (keyword, own.as_f64()) {
            ("multipleOf", Some(step)) => {
                let whole = (other.kind == Kind::Integer).then_some(1.0);
                other.all(keyword).filter_map(Value::as_f64).chain(whole).any(|other| other % step == 0.0)
            }
            ("pattern", _) => other
                .all(keyword)
                .any(|other| own.as_str().zip(other.as_str()).is_some_and(|it| patterns::covers(it.0, it.1))),
            _ => *own == false || other.all(keyword).any(|other| other == own),
        };
        demands.extend(branch.all(keyword).find(|own| !follows(own)).map(|_| Demand::of(keyword, [branch, other])));
    }
    if let Some(mark) = branch.mark().filter(|mark| other.mark() != Some(mark)) {
        let other = other.mark().unwrap_or(other.kind.word()).to_owned();
        demands.push(Demand { keyword: MARK, own: mark.to_owned(), other });
    }
    demands
}

/// The keywords, of those that are compared only as text, by which `branch` may refuse what `other` admits.
pub fn unread(branch: &Branch<'_>, other: &Branch<'_>) -> Vec<&'static str> {
    // These let values past another keyword, so taking one away can refuse more.
    const TWO_WAY: [&str; 5] = ["patternProperties", "prefixItems", "items", "minContains", "if"];
    let (own, others) = (texts(branch), texts(other));
    let added = own.iter().filter(|text| !others.contains(text));
    let removed = others.iter().filter(|text| !own.contains(text) && TWO_WAY.contains(&text.0));
    let mut keywords: Vec<_> = added.chain(removed).map(|(keyword, _)| *keyword).collect();
    keywords.dedup();
    keywords
}

fn texts(branch: &Branch<'_>) -> Vec<(&'static str, Value)> {
    let of_kind = match branch.kind {
        Kind::Array => "enum const prefixItems contains minContains maxContains additionalItems unevaluatedItems",
        Kind::Object => {
            "enum const patternProperties propertyNames dependentRequired dependentSchemas dependencies unevaluatedProperties"
        }
        _ => "",
    };
    let keywords = ["not", "if", "then", "else", "$dynamicRef"].into_iter().chain(of_kind.split_whitespace());
    let written = keywords.flat_map(|keyword| branch.all(keyword).map(move |value| (keyword, value)));
    let tuples = branch.all("items").filter(|items| items.is_array()).map(|items| ("items", items));
    let with_references = |(keyword, value): (&'static str, &Value)| {
        let schema = json!({keyword: value});
        (keyword, json!([value, references([&schema], |reference| target(reference, branch.root))]))
    };
    written.chain(tuples).chain(branch.unresolved.iter().copied()).map(with_references).collect()
}

pub struct Bound {
    keyword: &'static str,
    value: Value,
    /// Greater is tighter, for an upper bound too.
    rank: (f64, bool),
    pub at: f64,
}

impl Bound {
    fn is_tighter(&self, other: &Self) -> bool {
        self.rank > other.rank
    }
}

/// The tightest, if any bounds anything. `minimum` and `maximum` stand for the exclusive ones too.
pub fn bound(branch: &Branch<'_>, keyword: &'static str) -> Option<Bound> {
    let sign = if keyword.starts_with("min") { 1.0 } else { -1.0 };
    let exclusive = match keyword {
        "minimum" => "exclusiveMinimum",
        "maximum" => "exclusiveMaximum",
        _ => "",
    };
    let mut bounds = Vec::new();
    for part in &branch.parts {
        // Draft 4 has a flag beside the bound.
        let flagged = part.get(exclusive).is_some_and(|flag| flag == true);
        for (source, is_exclusive) in [(keyword, flagged), (exclusive, true)] {
            let Some((value, at)) = part.get(source).and_then(|value| Some((value, value.as_f64()?))) else { continue };
            let rank = match (branch.kind, is_exclusive) {
                (Kind::Integer, true) => ((sign * at).floor() + 1.0, false),
                (Kind::Integer, false) => ((sign * at).ceil(), false),
                _ => (sign * at, is_exclusive),
            };
            let keyword = if is_exclusive { exclusive } else { keyword };
            bounds.push(Bound { keyword, value: value.clone(), rank, at });
        }
    }
    bounds.retain(|bound| !(exclusive.is_empty() && sign > 0.0 && bound.at == 0.0));
    bounds.into_iter().reduce(|tightest, bound| if bound.is_tighter(&tightest) { bound } else { tightest })
}
