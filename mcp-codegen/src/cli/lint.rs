//! `lint` and `explain`.

use serde_json::{Value, json};

use super::{Folders, Report};
use crate::{
    Failure,
    lint::{self, Rule},
    model::Level,
    text::{self, count},
};

pub fn lint(folders: &Folders) -> Result<Report, Failure> {
    let report = Report::from(crate::lint(&folders.specs)?);
    let summary = match (report.errors(), report.warnings()) {
        (0, 0) => "no findings".to_owned(),
        (errors, warnings) => {
            format!("{}, {}; `mcp-codegen explain RULE` says why", count(errors, "error"), count(warnings, "warning"))
        }
    };
    Ok(report.line(summary))
}

pub fn explain(id: Option<&str>) -> Result<Report, Failure> {
    let Some(id) = id else {
        let group = |(name, lists): &(&str, &[&[Rule]])| json!({"name": name, "rules": lists.iter().copied().flatten().map(facts).collect::<Value>()});
        let page = render(json!({"groups": lint::GROUPS.iter().map(group).collect::<Value>()}));
        return Ok(Report::document(json!({"rules": lint::rules().map(facts).collect::<Value>()}), page));
    };
    let rule = lint::rules().find(|rule| rule.id == id).ok_or_else(|| {
        let nearest = text::nearest(id, lint::rules().map(|rule| rule.id));
        let remedy =
            nearest.map_or("`explain` alone lists them".to_owned(), |nearest| format!("did you mean `{nearest}`?"));
        Failure(format!("there is no lint `{id}`; {remedy}"))
    })?;
    Ok(Report::document(facts(rule), render(json!({"groups": [], "rule": facts(rule)}))))
}

fn facts(rule: &Rule) -> Value {
    let level = rule.level.as_ref().map_or("off".to_owned(), Level::to_string);
    let Rule { id, limit, reason, remedy, bad, good, .. } = rule;
    json!({"id": id, "level": level, "limit": limit, "reason": reason, "remedy": remedy, "bad": bad, "good": good})
}

fn render(context: Value) -> String {
    text::render(include_str!("explain.md.jinja"), context)
}
