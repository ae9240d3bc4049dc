//! From text to a tree in which every key and value knows its place. The only module that reads a
//! spec's YAML.

mod lookalikes;
mod tree;

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::Number;
use serde_saphyr::{
    Budget, DuplicateKeyPolicy, Location, Options, Spanned,
    budget::{BudgetBreach, EnforcingPolicy, check_yaml_budget},
};

use super::{
    diagnostic::Diagnostics,
    source::{At, FileId, Source, Span},
};

const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 1_000_000;

/// Aliases cost a few bytes each, so they may add far less than a file may hold.
const MAX_ALIASED_NODES: usize = 250_000;

pub type Node = At<Yaml>;

#[derive(Clone, Debug)]
pub enum Yaml {
    /// `text` is as typed, for a place that wants text: `+1` is not `1`, nor `1.10` `1.1`.
    Scalar {
        value: Scalar,
        text: String,
    },
    List(Vec<Node>),
    Map(Vec<(At<String>, Node)>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Scalar {
    Null,
    Boolean(bool),
    Number(Number),
    Text,
}

impl Yaml {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Scalar { value: Scalar::Null, .. })
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Scalar { value: Scalar::Null, .. } => "no value".to_owned(),
            Self::Scalar { text, .. } => format!("`{}`", text.chars().take(40).collect::<String>()),
            Self::List(_) => "a list".to_owned(),
            Self::Map(_) => "a mapping".to_owned(),
        }
    }
}

/// The documents of a file.
pub fn parse(file: FileId, source: &Source, diagnostics: &mut Diagnostics) -> Vec<Node> {
    if has_too_many_values(&source.text) {
        too_large("it has too many values", file.span(0..0), diagnostics);
        return Vec::new();
    }
    let mut tree = Tree { file, text: &source.text, diagnostics };
    match serde_saphyr::from_str_multiple_with_options::<Spanned<Raw>, Vec<_>>(&source.text, options()) {
        Ok(documents) => {
            let documents: Vec<_> = documents.into_iter().map(|raw| tree.node(raw)).filter(|n| !n.is_null()).collect();
            if documents.is_empty() {
                let help = "a spec begins with `spec: 1` and `server: {name: NAME}`; remove the file if it is unused";
                diagnostics.error("empty-file", file.span(0..0), "the file is empty").help(help);
            }
            documents
        }
        Err(error) => {
            let span = error.location().map_or(file.span(0..0), |location| place(file, source, location));
            report(&error, span, source, diagnostics);
            Vec::new()
        }
    }
}

/// Counting is several times quicker than building the tree. A file with few separators needs no count.
fn has_too_many_values(text: &str) -> bool {
    let separators = text.bytes().filter(|byte| b",:-[{?\n".contains(byte)).count();
    let counted = || check_yaml_budget(text, budget(), EnforcingPolicy::AllContent);
    2 * separators > MAX_NODES
        && counted().is_ok_and(|report| {
            matches!(report.breached, Some(BudgetBreach::Nodes { .. } | BudgetBreach::Events { .. }))
        })
}

/// Whether a document that is not a spec nests deeper than `limit`. It stops reading as soon as that shows.
pub fn nests_deeper(text: &str, limit: usize) -> bool {
    let mut budget = budget();
    budget.max_depth = limit;
    [budget.max_nodes, budget.max_events, budget.max_aliases, budget.max_anchors, budget.max_merge_keys] =
        [usize::MAX; 5];
    match check_yaml_budget(text, budget, EnforcingPolicy::AllContent) {
        Ok(report) => matches!(report.breached, Some(BudgetBreach::Depth { .. })),
        Err(error) => error.to_string().contains("limit exceeded"),
    }
}

fn budget() -> Budget {
    let mut budget = Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.max_nodes = MAX_NODES;
    budget.max_events = 2 * MAX_NODES;
    budget.max_aliases = MAX_ALIASED_NODES;
    budget.max_merge_keys = MAX_ALIASED_NODES;
    budget.max_total_scalar_bytes = 2 * super::source::MAX_FILE_BYTES;
    // One shared field under every tool of a server is ordinary use.
    budget.enforce_alias_anchor_ratio = false;
    budget
}

fn options() -> Options {
    let mut options = Options::default();
    options.budget = Some(budget());
    options.alias_limits.max_total_replayed_events = MAX_ALIASED_NODES;
    // Reported later, with both places.
    options.duplicate_keys = DuplicateKeyPolicy::PassThrough;
    options.strict_booleans = true;
    options.reject_unsupported_tags = true;
    options.leading_zero_numbers_as_strings = true;
    options.allow_numeric_underscores = false;
    options.with_snippet = false;
    options
}

/// The scanner's errors come with a line and a column, but no offset.
fn place(file: FileId, source: &Source, location: Location) -> Span {
    let mut lines = source.text.split_inclusive('\n');
    let start: usize = lines.by_ref().take((location.line() as usize).saturating_sub(1)).map(str::len).sum();
    let before = lines.next().unwrap_or_default().chars().take((location.column() as usize).saturating_sub(1));
    let at = start + before.map(char::len_utf8).sum::<usize>();
    file.span(at..at)
}

fn report(error: &serde_saphyr::Error, span: Span, source: &Source, diagnostics: &mut Diagnostics) {
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    let line = source.line(span.range().start).1;
    let text = &source.text[line.clone()];
    let indent = &text[..text.len() - text.trim_start().len()];
    if error.budget_breach().is_some() || cause.contains("limit exceeded") {
        too_large(cause, span, diagnostics);
    } else if let Some(tab) = indent.find('\t') {
        let span = span.file.span(line.start + tab..line.start + tab + 1);
        diagnostics.error("syntax", span, "this line is indented with a tab").help("YAML indents with spaces only");
    } else if let Some((at, character)) = lookalikes::near(&source.text[..line.end]) {
        lookalikes::mistyped(character, span.file.span(at..at + character.len_utf8()), diagnostics);
    } else {
        let help =
            "check the indentation, and quote text that holds `: ` or ` #`, or begins with `{`, `[`, `*` or `` ` ``";
        diagnostics.error("syntax", span, format!("this is not valid YAML: {cause}")).help(help);
    }
}

fn too_large(cause: &str, span: Span, diagnostics: &mut Diagnostics) {
    diagnostics.error("too-large", span, format!("the file is past a limit: {cause}")).help(format!(
        "a file nests at most {MAX_DEPTH} deep and holds {MAX_NODES} values, {MAX_ALIASED_NODES} of them through aliases"
    ));
}

struct Tree<'a> {
    file: FileId,
    text: &'a str,
    diagnostics: &'a mut Diagnostics,
}

impl Tree<'_> {
    fn span(&self, location: Location) -> Span {
        let start = (location.span().byte_offset().unwrap_or_default() as usize).min(self.text.len());
        self.file.span(start..start + location.span().byte_len().unwrap_or_default() as usize)
    }

    fn node(&mut self, raw: Spanned<Raw>) -> Node {
        let span = self.span(raw.defined);
        let typed = self.text.get(span.range()).unwrap_or_default();
        span.on(match raw.value {
            Raw::Typed(value) => Yaml::Scalar { value, text: typed.to_owned() },
            Raw::Text(text) => Yaml::Scalar { value: Scalar::Text, text },
            Raw::List(items) => Yaml::List(items.into_iter().map(|item| self.node(item)).collect()),
            Raw::Map(entries) => Yaml::Map(self.entries(entries)),
        })
    }

    fn entries(&mut self, raw: Vec<(Spanned<Raw>, Spanned<Raw>)>) -> Vec<(At<String>, Node)> {
        let mut entries = Vec::with_capacity(raw.len());
        for (key, value) in raw {
            let (key, mut value) = (self.node(key), self.node(value));
            let Yaml::Scalar { text, .. } = key.value else {
                let help = "quote text that begins with `{` or `[`";
                self.diagnostics.error("syntax", key.span, "a key must be plain text").help(help);
                continue;
            };
            lookalikes::check(self.text, &text, key.span, &value, self.diagnostics);
            // A block has no one token to point at, so its faults point at its name.
            if value.is_null() || !matches!(value.value, Yaml::Scalar { .. }) {
                value.span = key.span;
            }
            entries.push((key.span.on(text), value));
        }
        let mut seen = std::collections::HashMap::new();
        for (key, _) in &entries {
            if let Some(first) = seen.insert(key.as_str(), key.span) {
                self.diagnostics.duplicate(key, first);
            }
        }
        entries
    }
}

enum Raw {
    Typed(Scalar),
    Text(String),
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<Raw>, Spanned<Raw>)>),
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

macro_rules! scalars {
    ($($method:ident($($name:ident: $ty:ty)?) => $raw:expr;)*) => {
        $(fn $method<E>(self, $($name: $ty)?) -> Result<Raw, E> { Ok($raw) })*
    };
}

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value that JSON can hold")
    }

    scalars! {
        visit_unit() => Raw::Typed(Scalar::Null);
        visit_none() => Raw::Typed(Scalar::Null);
        visit_bool(value: bool) => Raw::Typed(Scalar::Boolean(value));
        visit_i64(value: i64) => Raw::Typed(Scalar::Number(value.into()));
        visit_u64(value: u64) => Raw::Typed(Scalar::Number(value.into()));
        visit_f64(value: f64) => Raw::Typed(Number::from_f64(value).map_or(Scalar::Text, Scalar::Number));
        visit_str(text: &str) => Raw::Text(text.to_owned());
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Raw::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Raw::Map)
    }
}
