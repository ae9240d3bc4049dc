//! What every format of a report shows.

use serde_json::Value;

use crate::compile::source::Place;

/// A diagnostic or a change, for the formats that show them alike.
pub struct Finding {
    pub heading: &'static str,
    pub level: Level,
    pub rule: &'static str,
    /// The tool or the line that it is about.
    pub subject: String,
    pub place: Option<Place>,
    pub message: String,
    /// The tools that it reaches, if there are several.
    pub reaches: Vec<String>,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Arguments that no longer work.
    pub call: Option<Value>,
}

impl Finding {
    /// What it has beside its message, each with a label.
    pub fn details(&self) -> impl Iterator<Item = (&str, String)> {
        let details = [
            ("before", self.before.clone()),
            (if self.before.is_some() { "after" } else { "new" }, self.after.clone()),
            ("reaches", Some(self.reaches.join(", ")).filter(|tools| !tools.is_empty())),
            ("now fails", self.call.as_ref().map(Value::to_string)),
        ];
        details.into_iter().filter_map(|(label, text)| Some((label, text?)))
    }

    pub fn in_one_line(&self) -> String {
        self.details().fold(format!("{}: {}", self.subject, self.message), |line, (label, text)| {
            format!("{line}; {label}: {text}")
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Error,
    Warning,
    Note,
}
