//! Counts and durations by tool and outcome, in this process.

use std::{borrow::Cow, collections::BTreeMap, fmt, sync::Mutex};

use crate::base::lock;

/// In seconds.
const BOUNDS: [f64; 10] = [0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 60.0];

/// Its `Display` is Prometheus's text format. Names and codes come from the spec, and need no escaping.
#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<String, BTreeMap<Cow<'static, str>, Histogram>>>);

#[derive(Default)]
struct Histogram {
    within: [u64; BOUNDS.len()],
    count: u64,
    seconds: f64,
}

impl Metrics {
    pub(super) fn record(&self, tool: &str, outcome: Cow<'static, str>, seconds: f64) {
        let mut tools = lock(&self.0);
        let histogram = tools.entry(tool.to_owned()).or_default().entry(outcome).or_default();
        for (calls, bound) in histogram.within.iter_mut().zip(BOUNDS) {
            *calls += u64::from(seconds <= bound);
        }
        histogram.count += 1;
        histogram.seconds += seconds;
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAME: &str = "mcp_call_duration_seconds";
        writeln!(out, "# HELP {NAME} Calls, by tool and by error code or `ok`.\n# TYPE {NAME} histogram")?;
        for (tool, outcomes) in &*lock(&self.0) {
            for (outcome, Histogram { within, count, seconds }) in outcomes {
                let labels = format!("tool=\"{tool}\",outcome=\"{outcome}\"");
                for (bound, calls) in BOUNDS.iter().zip(within) {
                    writeln!(out, "{NAME}_bucket{{{labels},le=\"{bound}\"}} {calls}")?;
                }
                writeln!(out, "{NAME}_bucket{{{labels},le=\"+Inf\"}} {count}")?;
                writeln!(out, "{NAME}_sum{{{labels}}} {seconds}\n{NAME}_count{{{labels}}} {count}")?;
            }
        }
        Ok(())
    }
}
