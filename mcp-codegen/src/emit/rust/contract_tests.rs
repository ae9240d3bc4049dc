//! Declares the contract tests of each tool.

use std::fmt::Write;

use crate::compile::model::{Server, contract_tests};

const MACRO: &str = "\
/// Makes a test file, with `harness = false`, run the contract tests on the given fixture.
#[macro_export]
macro_rules! contract_tests {
    ($fixture:expr) => {
        ::mcp_runtime::contract_tests!($crate::contract_tests, $fixture);
    };
}

";

/// Written out, not formatted, so that each test has a line of its own in a diff.
pub fn file(server: &Server) -> String {
    let (mut tools, has_ledger) = (String::new(), server.needs_ledger());
    for tool in server.tools.values() {
        let tests: String =
            contract_tests(server, tool, has_ledger).iter().map(|test| format!("        {test:?},\n")).collect();
        write!(tools, "    ({:?}, &[\n{tests}    ]),\n", tool.name.as_str()).ok();
    }
    let waivers = server.tools.values().flat_map(|tool| tool.waived.iter().map(move |waiver| (&tool.name, waiver)));
    let waived: String =
        waivers.map(|(tool, (test, reason))| format!("\n    (\"{tool}::{test}\", {reason:?}),")).collect();
    let (name, end) = (server.name.as_str(), if waived.is_empty() { "" } else { "\n" });
    // An exported macro would land at the root of the product's crate.
    let shortcut = if server.module.is_some() { "" } else { MACRO };
    format!(
        "\
// {}
#![cfg_attr(rustfmt, rustfmt::skip)]

{shortcut}pub const SERVER: &str = {name:?};

pub const SPEC: &str = include_str!(\"spec.sums\");

pub const WAIVED: &[(&str, &str)] = &[{waived}{end}];

pub const DECLARED: &[(&str, &[&str])] = &[
{tools}];
",
        crate::emit::NOTICE
    )
}
