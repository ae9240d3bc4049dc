//! Findings, each with a place and a remedy.

use std::collections::BTreeMap;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use mcp_contract::Word;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    source::{At, Place, Sources, Span},
    text,
};

/// A longer list of choices would bury the message.
const CHOICES_LISTED: usize = 24;

/// Finding the nearest name compares every known one, so doing that for each of many errors would take quadratic time.
const ERRORS_WITH_SUGGESTIONS: usize = 100;

/// A longer line is not quoted, since it could hold thousands of errors.
const LONGEST_QUOTED_LINE: usize = 1000;

/// More findings of one kind would bury the others, as after the import of an API that describes nothing.
const MOST_QUOTED_ALIKE: usize = 10;

#[derive(Default)]
pub struct Diagnostics {
    all: Vec<Diagnostic>,
    errors: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub span: Span,
    pub rule: &'static str,
    severity: Severity,
    pub message: String,
    pub help: Option<String>,
    /// Whether so many errors came before it that it suggests nothing.
    is_late: bool,
    also: Option<(Span, &'static str)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

impl Diagnostics {
    pub fn error(&mut self, rule: &'static str, span: Span, message: impl AsRef<str>) -> &mut Diagnostic {
        self.push(Severity::Error, rule, span, message.as_ref())
    }

    pub fn warning(&mut self, rule: &'static str, span: Span, message: impl AsRef<str>) -> &mut Diagnostic {
        self.push(Severity::Warning, rule, span, message.as_ref())
    }

    pub fn push(&mut self, severity: Severity, rule: &'static str, span: Span, message: &str) -> &mut Diagnostic {
        self.errors += usize::from(severity == Severity::Error);
        let (mut message, is_late) = (text::visible(message), self.errors > ERRORS_WITH_SUGGESTIONS);
        // These quote a word that was not understood, in which a reader would not notice such a character.
        if ["unknown-name", "unknown-key", "wrong-type", "bad-name"].contains(&rule) {
            let lookalike = message.chars().find_map(text::lookalike);
            message.extend(lookalike.map(|name| format!("; it holds {name}, which YAML reads as text")));
        }
        self.all.push_mut(Diagnostic { span, rule, severity, message, help: None, is_late, also: None })
    }

    /// `name` is no `kind`; suggests the nearest of those that are.
    pub fn unknown(&mut self, kind: &str, name: &At<String>, known: impl IntoIterator<Item = impl AsRef<str>>) {
        self.error("unknown-name", name.span, format!("unknown {kind} `{name}`")).suggest(name, known);
    }

    /// The variant that `word` spells, or else `None` and an error.
    pub fn word<W: Word>(&mut self, word: &At<String>) -> Option<W> {
        W::named(word).ok_or_else(|| self.unknown(W::WHAT, word, W::ALL.iter().map(|(known, _)| known))).ok()
    }

    pub fn duplicate(&mut self, name: &At<String>, first: Span) {
        self.error("duplicate-key", name.span, format!("`{name}` is defined twice"))
            .also(first, "first defined here")
            .help("remove or rename one of them");
    }

    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Runs a stage, and keeps its result only if it found no error.
    pub fn stage<T>(&mut self, run: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.errors;
        run(self).filter(|_| self.errors == before)
    }

    /// In file order. A fault under a YAML anchor is found at every use, and told once.
    pub fn sorted(mut self) -> Vec<Diagnostic> {
        self.all.sort();
        // Of two that differ only in that one came too late for its help, the one with help stays.
        self.all.dedup_by(|next, kept| {
            let is_same = next == kept || (kept.is_late && kept.identity() == next.identity());
            if is_same {
                std::mem::swap(next, kept);
            }
            is_same
        });
        self.all
    }
}

impl Diagnostic {
    pub fn help(&mut self, help: impl AsRef<str>) -> &mut Self {
        self.help = Some(help.as_ref().lines().map(text::visible).collect::<Vec<_>>().join("\n"));
        self
    }

    pub fn also(&mut self, span: Span, label: &'static str) -> &mut Self {
        self.also = Some((span, label));
        self
    }

    pub fn suggest(&mut self, written: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        if self.is_late {
            return self;
        }
        let known: Vec<_> = known.into_iter().collect();
        let known: Vec<_> = known.iter().map(AsRef::as_ref).collect();
        match text::nearest(written, known.iter().copied()) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None if known.is_empty() => self.help("the spec declares none"),
            None if known.len() <= CHOICES_LISTED => self.help(format!("expected one of {}", text::quoted(known))),
            None => self.help(format!("expected one of {}, …", text::quoted(&known[..CHOICES_LISTED]))),
        }
    }

    fn identity(&self) -> (Span, &str, &str) {
        (self.span, self.rule, &self.message)
    }

    fn kind(&self) -> (&str, Severity, Option<&str>) {
        (self.rule, self.severity, self.help.as_deref())
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// With colour codes, which the output stream strips unless it is a terminal.
    pub fn to_text(&self, sources: &Sources) -> String {
        let excerpt = |span: Span, kind: AnnotationKind, label: Option<&'static str>| {
            let source = sources.get(span.file);
            let (number, line) = source.line(span.range().start);
            if line.len() > LONGEST_QUOTED_LINE {
                return Element::from(Origin::path(&source.path).line(number).char_column(sources.place(span).column));
            }
            let text = &source.text[line.clone()];
            let [start, end] =
                [span.range().start, span.range().end].map(|at| text.floor_char_boundary(at - line.start));
            Snippet::source(text)
                .path(&source.path)
                .line_start(number)
                .annotation(kind.span(start..end).label(label))
                .into()
        };
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let report = level
            .primary_title(&self.message)
            .id(self.rule)
            .element(excerpt(self.span, AnnotationKind::Primary, None))
            .elements(self.also.map(|(span, label)| excerpt(span, AnnotationKind::Context, Some(label))))
            .elements(self.help.as_ref().map(|help| Level::HELP.message(help)));
        Renderer::styled().render(&[report])
    }

    fn to_line(&self, sources: &Sources) -> String {
        let place = |span| {
            let Place { file, line, column } = sources.place(span);
            format!("{}:{line}:{column}", text::visible(&file))
        };
        let also = self.also.map(|(span, label)| format!(" ({label}: {})", place(span))).unwrap_or_default();
        format!("{}: {}{also}", place(self.span), self.message)
    }

    pub fn to_json(&self, sources: &Sources) -> Value {
        let Self { rule, severity, message, .. } = self;
        let Place { file, line, column } = sources.place(self.span);
        let mut json = json!({"rule": rule, "severity": severity, "file": file, "line": line, "column": column, "message": message});
        if let Some(help) = &self.help {
            json["help"] = help.as_str().into();
        }
        if let Some((span, message)) = self.also {
            let Place { file, line, column } = sources.place(span);
            json["related"] = json!({"file": file, "line": line, "column": column, "message": message});
        }
        json
    }
}

/// Of many findings with one rule and one remedy, the first is quoted, and the others get a line each at the end.
pub fn all_to_text(all: &[Diagnostic], sources: &Sources) -> String {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    all.iter().for_each(|found| kinds.entry(found.kind()).or_default().push(found));
    kinds.retain(|_, alike| alike.len() > MOST_QUOTED_ALIKE);
    let quoted = all.iter().filter(|found| kinds.get(&found.kind()).is_none_or(|alike| alike[0] == *found));
    let listed = kinds.iter().map(|((rule, ..), alike)| {
        let lines = alike[1..].iter().map(|found| format!("\n  {}", found.to_line(sources)));
        format!("{} more of `{rule}`, like the one above:{}", alike.len() - 1, String::from_iter(lines))
    });
    quoted.map(|found| found.to_text(sources)).chain(listed).map(|text| text + "\n\n").collect()
}
