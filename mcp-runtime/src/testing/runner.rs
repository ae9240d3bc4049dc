//! Runs the tests that a generated crate declares, as `cargo test` would.

use std::{path::Path, process::ExitCode, rc::Rc, sync::Arc};

use libtest_mimic::{Arguments, Completion, Trial};
use mcp_contract::text::visible;

use super::{
    Answer, Fixture, Kit, Result, architecture,
    checks::{self, Check},
    fixture::Parts,
    freshness,
    log::Log,
    summary::{self, Summary},
    verdict::{Stop, not_set_up},
    world::{Case, MakeFixture},
};

/// With this set, a test of tenants that the fixture cannot support fails, where it would be ignored.
const REQUIRE_TENANT_TESTS: &str = "MCP_REQUIRE_TENANT_TESTS";

/// A longer request or reply would bury the rest of a failure.
const SHOWN_LENGTH: usize = 3000;

/// What a generated crate says of its tests.
#[derive(Clone, Copy)]
pub struct Suite {
    /// The names of each tool's tests.
    pub declared: &'static [(&'static str, &'static [&'static str])],
    /// Each as `tool::test`, with its reason.
    pub waived: &'static [(&'static str, &'static str)],
    /// The server's name.
    pub server: &'static str,
    /// The text of its `spec.sums`.
    pub sums: &'static str,
    /// The folder of the package that runs them.
    pub package: &'static str,
}

/// The `main` of a test file.
pub fn run(suite: Suite, fixture: impl AsyncFn(&Kit) -> Result<Fixture> + Send + Sync + 'static) -> ExitCode {
    run_with(&Arguments::from_args(), suite, fixture)
}

/// The command line's filter has chosen this one `#[test]`, and would match none of those within it.
pub fn run_within_test(
    suite: Suite,
    fixture: impl AsyncFn(&Kit) -> Result<Fixture> + Send + Sync + 'static,
) -> ExitCode {
    let include_ignored = std::env::args().any(|argument| argument == "--include-ignored");
    run_with(
        &Arguments { include_ignored, filter: std::env::var("MCP_TEST").ok(), ..Arguments::default() },
        suite,
        fixture,
    )
}

fn run_with(
    arguments: &Arguments,
    suite: Suite,
    fixture: impl AsyncFn(&Kit) -> Result<Fixture> + Send + Sync + 'static,
) -> ExitCode {
    let (fixture, summary) = (Arc::new(fixture), Arc::<Summary>::default());
    let make: Arc<MakeFixture> = Arc::new(move |kit| {
        let fixture = fixture.clone();
        Box::pin(async move { fixture(&kit).await })
    });
    let (is_strict, package) = (arguments.include_ignored, Path::new(suite.package));
    let needs_tenants = std::env::var(REQUIRE_TENANT_TESTS).is_ok_and(|value| !["", "0"].contains(&value.as_str()));

    let mut trials = Vec::new();
    let mut add = |test: String, run: Box<Test>| {
        let (waiver, summary) = (suite.waived.iter().find(|(waived, _)| *waived == test), summary.clone());
        trials.push(Trial::ignorable_test(test.clone(), move || {
            if let Some((_, reason)) = waiver {
                return Ok(Completion::ignored_with(format!("waived: {}", visible(reason))));
            }
            match run() {
                Outcome::Passed => Ok(Completion::Completed),
                Outcome::Ignored(reason) if !is_strict => Ok(Completion::ignored_with(reason)),
                Outcome::Ignored(reason) => {
                    summary.blame(reason.clone(), &test);
                    Err(reason.into())
                }
                Outcome::Failed { text, cause } => match cause.and_then(|cause| summary.blame(cause, &test)) {
                    Some(first) => Err(format!("It has the same cause as {first}.").into()),
                    None => Err(text.into()),
                },
            }
        }));
    };
    let (fixture, Suite { server, sums, .. }) = (make.clone(), suite);
    let is_generated = move || alone(&*fixture, |parts| spec_is_generated(server, sums, package, parts));
    add("spec_is_generated".to_owned(), Box::new(is_generated));
    for (tool, name) in suite.declared.iter().flat_map(|&(tool, names)| names.iter().map(move |&name| (tool, name))) {
        let (fixture, summary) = (make.clone(), summary.clone());
        let run = move || {
            let Some((check, example)) = checks::named(name) else {
                return Outcome::failed("this test is from a newer mcp-codegen; upgrade mcp-runtime");
            };
            let case = Log::capture().map(|log| Case { tool, example, log, fixture, summary });
            match case.map_err(Into::into).and_then(|case| case.run(check)).unwrap_or_else(Outcome::failed) {
                Outcome::Ignored(reason) if needs_tenants && check.is_about_tenants() => {
                    Outcome::failed(format!("tenants are not tested, since {reason}"))
                }
                outcome => outcome,
            }
        };
        add(format!("{tool}::{name}"), Box::new(run));
    }
    add("handlers_are_thin".to_owned(), Box::new(move || alone(&*make, |parts| handlers_are_thin(package, parts))));

    let conclusion = libtest_mimic::run(arguments, trials);
    summary.lines().iter().for_each(|line| println!("{line}\n"));
    conclusion.exit_code()
}

type Test = dyn FnOnce() -> Outcome + Send;

enum Outcome {
    Passed,
    Ignored(String),
    /// `cause` is the same for all the tests that one fault stops.
    Failed {
        text: String,
        cause: Option<String>,
    },
}

impl Outcome {
    fn failed(reason: impl ToString) -> Self {
        Self::Failed { text: reason.to_string(), cause: Some(reason.to_string()) }
    }
}

impl Case {
    fn run(&self, check: &Check) -> Result<Outcome> {
        let verdict = block_on((check.run)(self))?;
        let log = self.log.text()?;
        Ok(match verdict {
            Ok(()) => Outcome::Passed,
            Err(Stop::Unsupported(reason)) => Outcome::Ignored(reason),
            Err(Stop::Broken { finding, cause, exchange, is_obstacle }) => Outcome::Failed {
                text: failure(check, &finding, cause, exchange.as_deref(), &log),
                cause: is_obstacle.then(|| exchange.map_or(finding, |answer| summary::cause_of(&answer, &log))),
            },
        })
    }
}

/// Runs a test that needs the fixture's settings, and no server.
fn alone(fixture: &MakeFixture, test: impl FnOnce(Parts) -> Result<Outcome>) -> Outcome {
    match Kit::new().and_then(|kit| block_on(async { fixture(Rc::new(kit)).await.map(|fixture| fixture.parts) })?) {
        Ok(parts) => test(parts).unwrap_or_else(Outcome::failed),
        Err(error) => Outcome::failed(not_set_up(error)),
    }
}

fn spec_is_generated(server: &str, sums: &str, package: &Path, parts: Parts) -> Result<Outcome> {
    let nearest = || package.ancestors().map(|folder| folder.join("specs")).collect();
    for folder in parts.specs.map_or_else(nearest, |folder| vec![package.join(folder)]) {
        let Some(changes) = freshness::changes(&folder, server, sums)? else { continue };
        if changes.is_empty() {
            return Ok(Outcome::Passed);
        }
        let changes = Vec::from_iter(changes).join(", ");
        return Err(format!("The spec has changed since generation, in {changes}. Run `mcp-codegen`.").into());
    }
    Ok(Outcome::Ignored(format!("no readable spec of `{server}` was found; name its folder with `specs_in`")))
}

fn handlers_are_thin(package: &Path, parts: Parts) -> Result<Outcome> {
    let folder = package.join(parts.handlers.unwrap_or("src".into()));
    Ok(match architecture::check_handlers(&folder, &parts.forbidden)? {
        0 => Outcome::Ignored("no file with #[mcp_tool] was found; name their folder with `handlers_in`".to_owned()),
        _ => Outcome::Passed,
    })
}

/// On this thread alone, so that all of the test's log is captured.
fn block_on<T>(work: impl Future<Output = T>) -> std::io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work))
}

fn failure(check: &Check, finding: &str, cause: Option<&str>, exchange: Option<&Answer>, log: &str) -> String {
    let exchange = exchange.map(|answer| format!("{answer:?}")).unwrap_or_default();
    let mut lines = vec![format!("promise: {}", check.promise), format!("broken:  {finding}")];
    lines.extend(exchange.lines().map(str::to_owned));
    let is_telling = |line: &&str| line.starts_with("ERROR") || line.contains("`authorize` grants");
    lines.extend(log.lines().filter(is_telling).take(3).map(|line| format!("log:     {line}")));
    lines.push(format!("likely:  {}", cause.unwrap_or(check.cause)));
    let shorten = |line: &String| match line.char_indices().nth(SHOWN_LENGTH) {
        Some((at, _)) => format!("{}…", &line[..at]),
        None => line.clone(),
    };
    lines.iter().map(shorten).collect::<Vec<_>>().join("\n")
}
