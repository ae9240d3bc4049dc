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
pub use runner::{Suite, run};

/// What a fixture returns, so that it can use `?` on any error.
pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

/// What a generated crate's `contract_tests!` expands to.
#[doc(hidden)]
#[macro_export]
macro_rules! contract_tests {
    ($module:path, $fixture:expr) => {
        fn main() -> ::std::process::ExitCode {
            use $module as suite;
            let (server, sums, package) = (suite::SERVER, suite::SPEC, env!("CARGO_MANIFEST_DIR"));
            let suite =
                $crate::testing::Suite { declared: suite::DECLARED, waived: suite::WAIVED, server, sums, package };
            $crate::testing::run(suite, $fixture)
        }

        // Only libtest's own harness compiles this, and that one would run none of the tests.
        #[test]
        fn contract_tests() {
            let _ = main;
            panic!("add to Cargo.toml:\n[[test]]\nname = \"{}\"\nharness = false", env!("CARGO_CRATE_NAME"));
        }
    };
}
