//! How a check ends.

use mcp_contract::sample::Unsampled;

use super::{Answer, Result};

/// Why a test did not pass.
pub(super) enum Stop {
    /// `cause` replaces the check's usual one.
    Broken {
        finding: String,
        cause: Option<&'static str>,
        exchange: Option<Box<Answer>>,
        /// Whether it is no finding of this test's own: the fixture failed, or a call that had to succeed.
        is_obstacle: bool,
    },
    Unsupported(String),
}

pub(super) type Verdict<T = ()> = Result<T, Stop>;

impl Stop {
    pub fn broken(finding: impl Into<String>, exchange: &Answer) -> Self {
        Self::Broken {
            finding: finding.into(),
            cause: None,
            exchange: Some(Box::new(exchange.clone())),
            is_obstacle: false,
        }
    }

    pub fn lacks(part: impl std::fmt::Display) -> Self {
        Self::Unsupported(format!("the fixture has no {part}"))
    }

    pub fn unsampled(reason: Unsampled) -> Self {
        match reason {
            Unsampled::NoRecords(entity) => Self::lacks(format_args!("`records::<{entity}>`")),
            Unsampled::TooLarge => {
                Self::Unsupported("no arguments could be made up; give the tool `examples`".to_owned())
            }
        }
    }

    pub fn because(self, likely: &'static str) -> Self {
        match self {
            Self::Broken { finding, exchange, is_obstacle, .. } => {
                Self::Broken { finding, cause: Some(likely), exchange, is_obstacle }
            }
            unsupported => unsupported,
        }
    }
}

impl<E: std::fmt::Display> From<E> for Stop {
    fn from(error: E) -> Self {
        let cause = Some("A fault in the fixture, or in what it calls.");
        Self::Broken { finding: not_set_up(error), cause, exchange: None, is_obstacle: true }
    }
}

pub(super) fn require(holds: bool, finding: impl Into<String>, exchange: &Answer) -> Verdict {
    if holds { Ok(()) } else { Err(Stop::broken(finding, exchange)) }
}

pub(super) fn require_outcome(answer: &Answer, expected: &str) -> Verdict {
    if answer.outcome() == expected {
        return Ok(());
    }
    let finding = format!("expected `{expected}`, got `{}`", answer.outcome());
    let is_obstacle = expected == "ok" || ["internal", "not_implemented"].contains(&answer.outcome());
    Err(Stop::Broken { finding, cause: None, exchange: Some(Box::new(answer.clone())), is_obstacle })
}

pub(super) fn not_set_up(error: impl std::fmt::Display) -> String {
    format!("the test could not be set up: {error}")
}
