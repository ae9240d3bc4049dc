//! A waiver names a test that the tool has, and says why.

use crate::compile::{
    diagnostic::Diagnostics,
    model::{Server, contract_tests},
};

pub fn check(server: &Server, diagnostics: &mut Diagnostics) {
    for tool in server.tools.values().filter(|tool| !tool.waived.is_empty()) {
        let tests = contract_tests(server, tool, server.needs_ledger());
        for (test, reason) in &tool.waived {
            if !tests.contains(test) {
                let message = format!("`{}` has no contract test `{test}`", tool.name);
                diagnostics.error("unknown-name", test.span, message).suggest(test, &tests);
            } else if reason.trim().is_empty() {
                diagnostics.error("bad-value", test.span, format!("say why `{test}` is waived"));
            }
        }
    }
}
