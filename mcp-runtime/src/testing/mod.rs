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
    (suite: $module:path, $fixture:expr) => {
        use $module as __suite;
        $crate::contract_tests!(@main __suite::DECLARED, __suite::WAIVED, Some((__suite::SERVER, __suite::SPEC)), $fixture);
    };
    (@main $declared:expr, $waived:expr, $spec:expr, $fixture:expr) => {
        fn main() -> ::std::process::ExitCode {
            let package = env!("CARGO_MANIFEST_DIR");
            $crate::testing::run($crate::testing::Suite { declared: $declared, waived: $waived, spec: $spec, package }, $fixture)
        }

        // Only libtest's own harness compiles this, and that one would run none of the tests.
        #[test]
        fn contract_tests() {
            let _ = main;
            panic!("add to Cargo.toml:\n[[test]]\nname = \"{}\"\nharness = false", env!("CARGO_CRATE_NAME"));
        }
    };
    // What the first release generated.
    ($declared:expr, $fixture:expr) => {
        $crate::contract_tests!(@main $declared, &[], None, $fixture);
    };
}
