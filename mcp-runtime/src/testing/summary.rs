//! What is said once, after all the tests: the causes that several failures share, and what the fixture leaves untested.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Mutex,
};

use super::Answer;
use crate::base::lock;

#[derive(Default)]
pub(super) struct Summary {
    /// By cause, the tests that failed of it.
    failures: Mutex<BTreeMap<String, Vec<String>>>,
    notes: Mutex<BTreeSet<&'static str>>,
}

impl Summary {
    /// Returns the test that failed of the same cause before, if any did.
    pub fn blame(&self, cause: String, test: &str) -> Option<String> {
        let mut failures = lock(&self.failures);
        let tests = failures.entry(cause).or_default();
        tests.push(test.to_owned());
        (tests.len() > 1).then(|| tests[0].clone())
    }

    pub fn note(&self, note: &'static str) {
        lock(&self.notes).insert(note);
    }

    pub fn lines(&self) -> Vec<String> {
        let failures = lock(&self.failures);
        let mut shared: Vec<_> = failures.iter().filter(|(_, tests)| tests.len() > 1).collect();
        shared.sort_by_key(|(_, tests)| std::cmp::Reverse(tests.len()));
        let causes = shared.iter().map(|(cause, tests)| {
            format!("{} failures have one cause: {cause}\n  The details are under {}.", tests.len(), tests[0])
        });
        causes.chain(lock(&self.notes).iter().map(|note| format!("note: {note}"))).collect()
    }
}

/// Why a call that had to succeed did not, in words that are the same for every test that the same fault stops.
pub(super) fn cause_of(answer: &Answer, log: &str) -> String {
    let details = &answer["error"]["details"];
    let id = details["correlation_id"].as_str().map(|id| format!("{id}\" "));
    let logged = id.and_then(|id| log.lines().find_map(|line| Some(line.split_once(&id)?.1)));
    match (answer.outcome(), logged, details["permission"].as_str()) {
        ("not_implemented", ..) => "handlers are still stubs".to_owned(),
        (_, Some(logged), _) => format!("the server fails with {logged}"),
        (_, _, Some(permission)) => format!("`authorize` does not grant `{permission}` to the fixture's person"),
        (outcome, ..) => format!("the usual call of {} gets `{outcome}`", answer.subject()),
    }
}
