//! What an answer leaves out or cuts, and why.
//!
//! Serde does not tell a value where it stands. So a value with a gap tags itself, and the tags are then turned into places.

#![allow(missing_docs, reason = "hidden from the documentation")]

use std::{collections::HashSet, sync::LazyLock};

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::Clock;

/// It is random and never leaves the process, so nothing from outside can carry it.
pub(super) static TAG: LazyLock<String> = LazyLock::new(|| Clock::default().id("gap"));

/// Beside a tag, the key of a value that cannot carry the tag itself.
pub(super) const WRAPPED: &str = "";

/// Past this many, the gaps at the same place of each item are told as one.
const MOST_LISTED: usize = 20;

#[derive(Clone)]
pub struct Gap {
    pub kind: GapKind,
    /// It quotes no value, which could be a third party's text.
    pub reason: String,
    /// For an item that is left out, the place of its list.
    pub place: Vec<Step>,
    /// The handle of the record that it is, or is within.
    pub record: Option<String>,
    pub text: Option<PartialText>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(not(feature = "forward"), allow(dead_code, reason = "some are only for forwarded results"))]
pub enum GapKind {
    /// It does not fit the spec.
    Misfit,
    /// A text is longer than the spec shows.
    Cut,
    /// A text held characters that could hide or fake an instruction.
    Cleaned,
    /// It could show what the spec does not.
    Hidden,
    /// It is one of the server's secrets.
    Secret,
    /// An upstream no longer has what it kept in memory.
    Lost,
}

#[derive(Clone, PartialEq)]
pub enum Step {
    Field(String),
    Item(usize),
}

/// A long text, and how far it has been shown.
#[derive(Clone)]
pub struct PartialText {
    pub whole: std::sync::Arc<str>,
    /// These count characters. The part that is shown now lies between the first two.
    pub skipped: usize,
    pub shown: usize,
    pub length: usize,
}

impl Gap {
    pub fn new(kind: GapKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), place: Vec::new(), record: None, text: None }
    }

    pub fn misfit(reason: impl Into<String>) -> Self {
        Self::new(GapKind::Misfit, reason)
    }

    pub fn secret() -> Self {
        Self::new(GapKind::Secret, format!("`{}` stands in place of a secret.", crate::base::secrets::MARK))
    }

    /// The same gap, for the item at `index` of a list.
    pub fn of_item(self, index: usize) -> Self {
        Self { reason: format!("Item {} is left out. {}", index + 1, self.reason), ..self }
    }

    /// As `items[2].price`. A key of a map can be anyone's text, so one that is no plain word is not repeated.
    pub fn path(&self, has_indexes: bool) -> String {
        let is_word =
            |name: &str| name.len() <= 64 && name.chars().all(|it| it.is_alphanumeric() || "_-$@".contains(it));
        let step = |step: &Step| match step {
            Step::Field(name) if is_word(name) => format!(".{name}"),
            Step::Field(_) => ".*".to_owned(),
            Step::Item(index) if has_indexes => format!("[{index}]"),
            Step::Item(_) => "[*]".to_owned(),
        };
        self.place.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
    }

    /// The value of `left_out`.
    pub fn list(gaps: &[Self]) -> Value {
        let (is_few, mut groups) = (gaps.len() <= MOST_LISTED, IndexMap::<_, Vec<_>>::new());
        for (index, gap) in gaps.iter().enumerate() {
            groups.entry((gap.path(is_few), gap.kind, is_few.then_some(index))).or_default().push(gap);
        }
        let entry = |((path, kind, _), group): ((String, GapKind, _), Vec<&Self>)| {
            let mut entry = json!({"path": path, "kind": kind, "reason": group[0].reason});
            let records: Vec<_> = group.iter().filter_map(|gap| gap.record.as_deref()).collect();
            if !records.is_empty() {
                entry["records"] = records.into();
            }
            if group.len() > 1 {
                entry["count"] = group.len().into();
            }
            entry
        };
        groups.into_iter().map(entry).collect()
    }
}

/// Takes the tags off a value, and with them each value that is nothing but a tag.
pub(super) struct Placer<'a> {
    pub unplaced: &'a [Gap],
    pub handles: HashSet<&'a str>,
    pub at: Vec<Step>,
    pub placed: Vec<Gap>,
}

impl Placer<'_> {
    /// False if the value is left out. `index` is the one that it had in its list.
    pub fn place(&mut self, value: &mut Value, record: Option<&str>, index: Option<usize>) -> bool {
        match value {
            Value::Object(fields) => {
                let tag = fields.shift_remove(&*TAG).and_then(|tag| self.unplaced.get(tag.as_u64()? as usize));
                if let Some(gap) = tag {
                    let record = gap.record.clone().or(record.map(str::to_owned));
                    let mut gap = Gap { place: self.at.clone(), record, ..gap.clone() };
                    if let Some(index) = index.filter(|_| fields.is_empty()) {
                        gap = gap.of_item(index);
                        gap.place.pop();
                    }
                    self.placed.push(gap);
                    let is_kept = !fields.is_empty();
                    if let Some(wrapped) = fields.shift_remove(WRAPPED) {
                        *value = wrapped;
                    }
                    return is_kept;
                }
                let own =
                    fields.values().next().and_then(Value::as_str).and_then(|first| self.handles.get(first)).copied();
                fields.retain(|name, field| self.enter(|| Step::Field(name.clone()), field, own.or(record), None));
            }
            Value::Array(items) => {
                let (mut indexes, mut kept) = (0.., 0);
                items.retain_mut(|item| {
                    let is_kept = self.enter(|| Step::Item(kept), item, record, indexes.next());
                    kept += usize::from(is_kept);
                    is_kept
                });
            }
            _ => {}
        }
        true
    }

    fn enter(
        &mut self,
        step: impl Fn() -> Step,
        value: &mut Value,
        record: Option<&str>,
        index: Option<usize>,
    ) -> bool {
        if !value.is_object() && !value.is_array() {
            return true;
        }
        self.at.push(step());
        let is_kept = self.place(value, record, index);
        self.at.pop();
        is_kept
    }
}
