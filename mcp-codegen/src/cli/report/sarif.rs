//! Findings as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::finding::{Finding, Level};
use crate::cli::explain;

/// `failure` says why the command could not run.
pub fn log(findings: &[Finding], failure: Option<&str>) -> Value {
    let ids: BTreeSet<_> = findings.iter().map(|finding| finding.rule).collect();
    let rule = |id: &str| json!({"id": id, "fullDescription": {"text": explain::reason(id).unwrap_or(id)}});
    let driver = json!({"name": "mcp-codegen", "version": env!("CARGO_PKG_VERSION"), "rules": ids.into_iter().map(rule).collect::<Value>()});
    let notices: Vec<_> = failure.iter().map(|reason| json!({"level": "error", "message": message(reason)})).collect();
    let run = json!({
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": failure.is_none(), "toolExecutionNotifications": notices}],
        "columnKind": "unicodeCodePoints",
        "results": findings.iter().map(result).collect::<Value>(),
    });
    json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
}

fn result(finding: &Finding) -> Value {
    let level = match finding.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "note",
    };
    let locations = finding.place.iter().map(|place| {
        let region = json!({"startLine": place.line, "startColumn": place.column});
        json!({"physicalLocation": {"artifactLocation": {"uri": place.uri()}, "region": region}})
    });
    json!({"ruleId": finding.rule, "level": level, "message": message(&finding.in_one_line()), "locations": locations.collect::<Value>()})
}

/// In SARIF, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = crate::compile::text::visible(text).replace('[', r"\[").replace(']', r"\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}
