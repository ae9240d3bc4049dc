//! The merge of one tool, whose keys depend on each other.

use serde_json::Value;

use super::{
    merge::{Merged, Merger, Part},
    renames::Renames,
};

impl Merger<'_> {
    pub fn tool(&mut self, at: &str, base: &Value, mine: &Value, theirs: &Value) -> Merged {
        let renames = Renames::of_arguments(base, mine);
        if let Some(message) = self.obstacle(base, mine, theirs, &renames) {
            return self.conflict(at, message, Some(base), Some(mine), Some(theirs));
        }
        let (as_imported, notes) = (renames.reversed().in_tool(mine), self.notes.len());
        let merged = self.merge(at, Part::Tool, Some(base), Some(&as_imported), Some(theirs));
        renames.in_notes(&format!("{at}.input"), &mut self.notes[notes..]);
        let renamed = |tool| if tool == as_imported { mine.clone() } else { renames.in_tool(&tool) };
        Merged { mine: merged.mine.map(renamed), ..merged }
    }

    /// Why a tool cannot follow the API one key at a time.
    fn obstacle(&self, base: &Value, mine: &Value, theirs: &Value, renames: &Renames) -> Option<String> {
        let [old, written, new] = [base, mine, theirs].map(|tool| &tool["http"]["response_type"]);
        // Its `output` is written for the old type, so the two can only change together.
        if old != new && written != new {
            let new = new.as_str().unwrap_or("JSON");
            return Some(format!("its `response_type` is now {new}, and its `output` must change with that"));
        }
        if let Some((name, renamed)) = renames.clash(base, theirs) {
            return Some(format!("the API has a new argument `{name}`, which is also your name for `{renamed}`"));
        }
        let (edited, other) = self.edits.bypass(base, mine, theirs)?;
        Some(format!(
            "you edited or removed `{edited}`, but the API now takes that value through the argument `{other}`"
        ))
    }
}
