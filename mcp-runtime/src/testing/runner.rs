//! Runs the tests that a generated crate declares, as `cargo test` would.

use std::{path::Path, process::ExitCode, rc::Rc, sync::Arc};

use futures_util::future::LocalBoxFuture;
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use mcp_contract::sample::Unsampled;

use super::{
    Answer, Fixture, Kit, Result, architecture,
    checks::{self, Check},
    log::Log,
};

/// A longer request or reply would bury the rest of a failure.
const SHOWN_LENGTH: usize = 3000;

/// Why a test did not pass.
pub(super) enum Stop {
    /// `cause` replaces the check's usual one.
    Broken {
        finding: String,
        cause: Option<&'static str>,
        exchange: Option<Box<Answer>>,
    },
    Unsupported(String),
}

pub(super) type Verdict<T = ()> = Result<T, Stop>;

/// One test.
pub(super) struct Case {
    pub tool: &'static str,
    /// The number in the test's name, from 0.
    pub example: usize,
    pub log: Log,
    pub fixture: Box<MakeFixture>,
}

type MakeFixture = dyn Fn(Rc<Kit>) -> LocalBoxFuture<'static, Result<Fixture>>;

/// The `main` of a test file.
pub fn run(
    declared: &'static [(&'static str, &'static [&'static str])],
    package: &'static str,
    fixture: impl AsyncFn(&Kit) -> Result<Fixture> + Send + Sync + 'static,
) -> ExitCode {
    let (fixture, arguments) = (Arc::new(fixture), Arguments::from_args());
    let is_strict = arguments.include_ignored;
    let unsupported =
        move |reason: &str| if is_strict { Err(reason.into()) } else { Ok(Completion::ignored_with(reason)) };
    let mut trials = Vec::new();
    for (tool, name) in declared.iter().flat_map(|&(tool, names)| names.iter().map(move |&name| (tool, name))) {
        let fixture = fixture.clone();
        trials.push(Trial::ignorable_test(format!("{tool}::{name}"), move || {
            let (check, example) =
                checks::named(name).ok_or("this test is from a newer mcp-codegen; upgrade mcp-runtime")?;
            let make = move |kit: Rc<Kit>| {
                let fixture = fixture.clone();
                Box::pin(async move { fixture(&kit).await }) as _
            };
            let case = Case { tool, example, log: Log::capture()?, fixture: Box::new(make) };
            match block_on((check.run)(&case))? {
                Ok(()) => Ok(Completion::Completed),
                Err(Stop::Unsupported(reason)) => unsupported(&reason),
                Err(Stop::Broken { finding, cause, exchange }) => {
                    Err(failure(check, &finding, cause, exchange, &case.log.text()?))
                }
            }
        }));
    }
    trials.push(Trial::ignorable_test("handlers_are_thin", move || {
        let kit = Kit::new()?;
        let parts = block_on(async { fixture(&kit).await.map(|fixture| fixture.parts) })??;
        let folder = Path::new(package).join(parts.handlers.unwrap_or("src".into()));
        match architecture::check_handlers(&folder, &parts.forbidden)? {
            0 => unsupported("no file with #[mcp_tool] was found; name their folder with `handlers_in`"),
            _ => Ok(Completion::Completed),
        }
    }));
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// On this thread alone, so that all of the test's log is captured.
fn block_on<T>(work: impl Future<Output = T>) -> std::io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work))
}

fn failure(check: &Check, finding: &str, cause: Option<&str>, exchange: Option<Box<Answer>>, log: &str) -> Failed {
    let exchange = exchange.map(|answer| format!("{answer:?}")).unwrap_or_default();
    let mut lines = vec![format!("promise: {}", check.promise), format!("broken:  {finding}")];
    lines.extend(exchange.lines().map(str::to_owned));
    lines.extend(log.lines().filter(|line| line.starts_with("ERROR")).take(3).map(|line| format!("log:     {line}")));
    lines.push(format!("likely:  {}", cause.unwrap_or(check.cause)));
    let shorten = |line: &String| match line.char_indices().nth(SHOWN_LENGTH) {
        Some((at, _)) => format!("{}…", &line[..at]),
        None => line.clone(),
    };
    lines.iter().map(shorten).collect::<Vec<_>>().join("\n").into()
}

impl Stop {
    pub fn broken(finding: impl Into<String>, exchange: &Answer) -> Self {
        Self::Broken { finding: finding.into(), cause: None, exchange: Some(Box::new(exchange.clone())) }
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
            Self::Broken { finding, exchange, .. } => Self::Broken { finding, cause: Some(likely), exchange },
            unsupported => unsupported,
        }
    }
}

impl<E: std::fmt::Display> From<E> for Stop {
    fn from(error: E) -> Self {
        let cause = Some("A fault in the fixture, or in what it calls.");
        Self::Broken { finding: format!("the test could not be set up: {error}"), cause, exchange: None }
    }
}

pub(super) fn require(holds: bool, finding: impl Into<String>, exchange: &Answer) -> Verdict {
    if holds { Ok(()) } else { Err(Stop::broken(finding, exchange)) }
}

pub(super) fn require_outcome(answer: &Answer, expected: &str) -> Verdict {
    require(answer.outcome() == expected, format!("expected `{expected}`, got `{}`", answer.outcome()), answer)
}
