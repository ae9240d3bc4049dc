//! What `explain` prints: lints, rules of `diff`, and errors. The manual's pages of rules are its output.

use serde_json::{Value, json};

use crate::{
    Failure,
    compile::{model::Level, text},
    review::lint,
    rules::{changes, faults},
};

/// As JSON, and as Markdown.
pub fn explain(id: Option<&str>) -> Result<(Value, String), Failure> {
    let all = || {
        let (rules, errors) = (changes::ALL.iter().map(of_change), faults::ALL.iter().map(of_fault));
        json!({"rules": lint::rules().map(of_lint).collect::<Value>(), "diff_rules": rules.collect::<Value>(), "errors": errors.collect::<Value>()})
    };
    let render = |context| text::render(include_str!("explain.md.jinja"), context);
    let Some(id) = id else {
        let group = |(name, lists): &(&str, &[&[lint::Rule]])| json!({"name": name, "rules": lists.iter().copied().flatten().map(of_lint).collect::<Value>()});
        return Ok((
            all(),
            render(json!({"page": "lints", "groups": lint::GROUPS.iter().map(group).collect::<Value>()})),
        ));
    };
    if id == "diff" {
        return Ok((
            all(),
            render(json!({"page": "diff", "rules": changes::ALL.iter().map(of_change).collect::<Value>()})),
        ));
    }
    let lint = lint::rules().find(|rule| rule.id == id).map(|rule| ("lint", of_lint(rule)));
    let change = || changes::ALL.iter().find(|rule| rule.id == id).map(|rule| ("change", of_change(rule)));
    let fault = || faults::ALL.iter().find(|fault| fault.id == id).map(|fault| ("fault", of_fault(fault)));
    let Some((page, facts)) = lint.or_else(change).or_else(fault) else {
        let nearest =
            text::nearest(id, reasons().map(|(id, _)| id)).map(|nearest| format!("did you mean `{nearest}`?"));
        let remedy = nearest.unwrap_or("`explain` lists the lints, and `explain diff` the rules of `diff`".to_owned());
        return Err(Failure(format!("there is no rule `{id}`; {remedy}")));
    };
    Ok((facts.clone(), render(json!({"page": page, "rule": facts}))))
}

pub fn reason(id: &str) -> Option<&'static str> {
    reasons().find(|(known, _)| *known == id).map(|(_, reason)| reason)
}

fn reasons() -> impl Iterator<Item = (&'static str, &'static str)> {
    let (changes, faults) =
        (changes::ALL.iter().map(|it| (it.id, it.reason)), faults::ALL.iter().map(|it| (it.id, it.reason)));
    lint::rules().map(|it| (it.id, it.reason)).chain(changes).chain(faults)
}

fn of_lint(rule: &lint::Rule) -> Value {
    let level = rule.level.as_ref().map_or("off".to_owned(), Level::to_string);
    let lint::Rule { id, limit, reason, remedy, bad, good, .. } = rule;
    json!({"id": id, "level": level, "limit": limit, "reason": reason, "remedy": remedy, "bad": bad, "good": good})
}

fn of_change(rule: &changes::Explanation) -> Value {
    let [before, after] = rule.examples();
    json!({"id": rule.id, "severities": rule.severities, "reason": rule.reason, "before": before, "after": after})
}

fn of_fault(fault: &faults::Fault) -> Value {
    json!({"id": fault.id, "reason": fault.reason, "bad": fault.bad})
}
