//! For tests: the generated contract tests with their [`Fixture`], a raw JSON-RPC [`Client`], and a
//! [`Clock`] that makes a server's answers repeatable.

mod agent;
mod answer;
mod architecture;
mod bounds;
mod checks;
mod client;
mod clock;
mod fixture;
mod freshness;
mod holdings;
mod log;
mod observed;
mod parts;
mod profile;
mod runner;
#[cfg(feature = "sqlite")]
pub mod sql;
mod summary;
mod verdict;
mod world;

pub use answer::Answer;
pub use architecture::check_handlers;
pub use client::{Client, Era, Profile};
pub use clock::Clock;
pub use fixture::{Fixture, Kit};
#[doc(hidden)]
pub use runner::{Suite, run, run_within_test};

/// What a fixture returns, so that it can use `?` on any error.
pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

/// Runs the tests in a generated `contract_tests` module on a fixture, as in `contract_tests!(shop::tools::contract_tests, fixture)`.
///
/// In a test file with `harness = false`, each is a test of its own. Anywhere else they all run within one `#[test]`.
#[macro_export]
macro_rules! contract_tests {
    ($module:path, $fixture:expr) => {
        const SUITE: $crate::testing::Suite = {
            use $module as suite;
            let (server, sums, package) = (suite::SERVER, suite::SPEC, env!("CARGO_MANIFEST_DIR"));
            $crate::testing::Suite { declared: suite::DECLARED, waived: suite::WAIVED, server, sums, package }
        };

        fn main() -> ::std::process::ExitCode {
            $crate::testing::run(SUITE, $fixture)
        }

        // Only libtest's own harness compiles this.
        #[test]
        fn contract_tests() -> ::std::process::ExitCode {
            let _ = main;
            $crate::testing::run_within_test(SUITE, $fixture)
        }
    };
}
