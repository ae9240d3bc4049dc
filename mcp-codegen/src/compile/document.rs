//! Reads JSON, or YAML as any tool writes it.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor},
};
use serde_json::Value;
use serde_yaml::Value as Yaml;

use super::{text, yaml};

/// serde_json and serde_yaml both stop here.
const MAX_DEPTH: usize = 128;

pub fn document(text: &str) -> Result<Value, String> {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    // YAML refuses the surrogate pairs with which JSON escapes emoji.
    serde_json::from_str(text).or_else(|_| {
        // serde_yaml scans the whole text before it counts levels, in time that is quadratic in the depth.
        if yaml::nests_deeper(text, MAX_DEPTH) {
            return Err(format!("it nests more than {MAX_DEPTH} deep"));
        }
        let parsed = serde_yaml::from_str(text).map_err(|error| format!("it is neither JSON nor YAML: {error}"));
        // A line that is indented with a no-break space parses, as a key of the wrong mapping.
        let is_sound = parsed.as_ref().is_ok_and(|Wide(yaml)| !yaml.is_string() && !has_odd_key(yaml));
        let Wide(mut yaml) = slip(text).filter(|_| !is_sound).map_or(parsed, Err)?;
        yaml.apply_merge().map_err(|error| error.to_string())?;
        serde_json::to_value(yaml).map_err(|error| error.to_string())
    })
}

fn has_odd_key(yaml: &Yaml) -> bool {
    let is_odd =
        |key: &Yaml| key.as_str().is_some_and(|key| key.starts_with(['\u{A0}', '\u{3000}']) || key.starts_with("// "));
    yaml.as_mapping().is_some_and(|mapping| mapping.iter().any(|(key, value)| is_odd(key) || has_odd_key(value)))
}

/// What an editor, a web page or a chat has done to a text that does not parse.
fn slip(text: &str) -> Option<String> {
    let is_json = text
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with(['/', '*']))
        .is_some_and(|it| it.starts_with(['{', '[']));
    text.lines().zip(1..).find_map(|(line, number)| {
        let content = line.trim_start();
        let odd = line[..line.len() - content.len()].chars().find(|it| *it != ' ' && (*it != '\t' || !is_json));
        Some(match odd.filter(|_| !content.is_empty()) {
            Some('\t') => format!("line {number} is indented with a tab, and YAML indents with spaces only"),
            Some(space) => format!("line {number} is indented with {}; type ordinary spaces", text::lookalike(space)?),
            None if let Some(space) =
                line.split(':').skip(1).find_map(|rest| text::lookalike(rest.chars().next()?)) =>
            {
                format!("line {number} has {space} after a colon; type an ordinary space")
            }
            None if line.starts_with("```") => {
                format!("line {number} is a Markdown code fence; remove the fences around the document")
            }
            None if is_json && (content.starts_with("//") || content.starts_with("/*")) => {
                format!("line {number} is a comment, which JSON does not allow; remove it")
            }
            None => return None,
        })
    })
}

/// YAML in which a whole number past 64 bits is a float, as it is in JSON. serde_yaml's own value refuses one.
struct Wide(Yaml);

impl<'de> Deserialize<'de> for Wide {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(WideVisitor).map(Self)
    }
}

struct WideVisitor;

macro_rules! scalars {
    ($($method:ident($($name:ident: $ty:ty)?) => $yaml:expr;)*) => {
        $(fn $method<E>(self, $($name: $ty)?) -> Result<Yaml, E> { Ok($yaml) })*
    };
}

impl<'de> Visitor<'de> for WideVisitor {
    type Value = Yaml;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value that JSON can hold")
    }

    scalars! {
        visit_unit() => Yaml::Null;
        visit_none() => Yaml::Null;
        visit_bool(value: bool) => value.into();
        visit_i64(value: i64) => value.into();
        visit_u64(value: u64) => value.into();
        visit_i128(value: i128) => (value as f64).into();
        visit_u128(value: u128) => (value as f64).into();
        visit_f64(value: f64) => value.into();
        visit_str(text: &str) => text.into();
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).map(|item| item.map(|Wide(item)| item)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Yaml, A::Error> {
        let mut mapping = serde_yaml::Mapping::new();
        while let Some((Wide(key), Wide(value))) = entries.next_entry()? {
            if mapping.contains_key(&key) {
                return Err(A::Error::custom(format!("the key {} is there twice", serde_json::json!(key))));
            }
            mapping.insert(key, value);
        }
        Ok(mapping.into())
    }

    /// A tag, such as `!Sub`, is for another tool.
    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Yaml, A::Error> {
        tagged.variant::<IgnoredAny>()?.1.newtype_variant().map(|Wide(value)| value)
    }
}
