//! What a run of cases comes to.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Outcome, chat::Usage};
use crate::compile::text::{self, count};

#[derive(Serialize)]
pub struct Score {
    pub passed: usize,
    pub run: usize,
    /// Those for which no calls were left.
    pub not_run: usize,
    pub accuracy: f64,
    /// Wilson's, at 95%.
    pub interval: [f64; 2],
    confusions: Vec<Confusion>,
    malformed: usize,
    usage: Usage,
    cases: Vec<Outcome>,
}

#[derive(Serialize)]
struct Confusion {
    expected: String,
    called: String,
    count: usize,
}

impl Score {
    pub fn of(cases: Vec<Outcome>, total: usize, usage: Usage) -> Self {
        let (passed, run) = (cases.iter().filter(|case| case.fault.is_none()).count(), cases.len());
        let mut pairs = BTreeMap::<_, usize>::new();
        cases.iter().filter_map(|case| case.confusion.clone()).for_each(|pair| *pairs.entry(pair).or_default() += 1);
        let mut confusions: Vec<_> =
            pairs.into_iter().map(|((expected, called), count)| Confusion { expected, called, count }).collect();
        confusions.sort_by_key(|confusion| std::cmp::Reverse(confusion.count));
        let (accuracy, malformed) = (passed as f64 / run.max(1) as f64, cases.iter().map(|case| case.malformed).sum());
        Self {
            passed,
            run,
            not_run: total - run,
            accuracy,
            interval: wilson(passed as f64, run as f64),
            confusions,
            malformed,
            usage,
            cases,
        }
    }

    fn summary(&self) -> Vec<String> {
        let [accuracy, low, high] =
            [self.accuracy, self.interval[0], self.interval[1]].map(|share| format!("{:.0}%", 100.0 * share));
        let Usage { calls, prompt_tokens, completion_tokens } = self.usage;
        let mut lines = vec![
            format!(
                "Passed {} of {}: {accuracy}, and with 95% confidence from {low} to {high}.",
                self.passed, self.run
            ),
            format!(
                "{} to the model took {prompt_tokens} tokens in and {completion_tokens} out.",
                count(calls, "call")
            ),
        ];
        lines.extend((self.malformed > 0).then(|| format!("Malformed tool calls: {}.", self.malformed)));
        lines.extend(
            (self.not_run > 0)
                .then(|| format!("Not run, since --max-calls was reached: {}.", count(self.not_run, "case"))),
        );
        lines
    }

    /// Each has a heading and its lines.
    fn sections(&self) -> impl Iterator<Item = (&str, Vec<String>)> {
        let failed =
            self.cases.iter().filter_map(|case| Some(format!("\"{}\": {}", case.request, case.fault.as_ref()?)));
        let confused = self
            .confusions
            .iter()
            .map(|it| format!("`{}` in place of `{}`, {}", it.called, it.expected, count(it.count, "time")));
        [("Failed", failed.collect::<Vec<_>>()), ("Confused", confused.collect())]
            .into_iter()
            .filter(|(_, lines)| !lines.is_empty())
    }

    pub fn lines(&self) -> Vec<String> {
        let section = |(heading, lines): (&str, Vec<String>)| {
            [format!("{heading}:")].into_iter().chain(lines.into_iter().map(|line| format!("  {line}")))
        };
        self.sections().flat_map(section).chain(self.summary()).collect()
    }

    pub fn markdown(&self) -> String {
        let items =
            |lines: Vec<String>| lines.iter().map(|line| format!("- {}\n", text::markdown(line))).collect::<String>();
        let sections: String =
            self.sections().map(|(heading, lines)| format!("\n#### {heading}\n\n{}", items(lines))).collect();
        format!("### Eval\n\n{}\n{sections}", self.summary().join(" "))
    }
}

fn wilson(passed: f64, run: f64) -> [f64; 2] {
    const Z: f64 = 1.96;
    let spread = Z * (passed * (run - passed) / run.max(1.0) + Z * Z / 4.0).sqrt();
    [-spread, spread].map(|spread| ((passed + Z * Z / 2.0 + spread) / (run + Z * Z)).clamp(0.0, 1.0))
}
