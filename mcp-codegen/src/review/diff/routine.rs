//! Whether more calls now run with nobody's yes. What cannot be shown to be narrower counts as wider.

use std::cmp::Ordering;

use mcp_contract::{
    Money, amounts,
    routine::{Budget, Conditions, Routine, passes},
};
use serde_json::Value;

use super::{
    change::{Changes, risky_if},
    schemas::{compare as schemas, compare::Side, notes::Source, patterns},
    surface,
};
use crate::{
    compile::model::{Server, Severity, Tool, schema::Use},
    rules::changes::Rule,
};

pub fn compare(old: &Tool, new: &Tool, changes: &mut Changes<'_>) {
    let rules = [old, new].map(|tool| tool.routine.as_deref());
    // Where either side asks nobody at all, the change of `approval` says it.
    if rules[0] == rules[1] || !(old.needs_person() && new.needs_person()) {
        return;
    }
    let is_wider = match rules {
        [Some(old), Some(new)] => !covers(old, new),
        [old, _] => old.is_none(),
    };
    let (rule, which) =
        if is_wider { (Rule::RoutineWidened, "may let more") } else { (Rule::RoutineNarrowed, "lets no more") };
    let change = changes.add(risky_if(is_wider), rule, format!("its `routine` changed, and {which} calls run unasked"));
    change.at(new.routine.as_ref().map(|routine| routine.span));
    [change.before, change.after] = rules.map(|rule| Some(rule?.lines().join("\n")));
}

/// A condition on a record or a preview that only rules values out also lets through whatever that field has gained.
pub fn compare_subjects(sides: [(&Server, &Tool); 2], changes: &mut Changes<'_>) {
    let Some(routine) = &sides[1].1.routine else { return };
    for (pointer, _) in routine.when.iter().flatten().filter(|(_, condition)| listed(condition).is_none()) {
        let [_, root, name, ..] = pointer.split('/').collect::<Vec<_>>()[..] else { continue };
        let schemas = sides.map(|(server, tool)| {
            let fields = match root {
                "target" => server.entities[tool.subject.entity()?].fields.as_deref()?,
                "preview" => server.underlying(tool.preview.as_ref()?).fields(),
                _ => return None,
            };
            Some(surface::marked(server, &fields.iter().find(|field| *field.name == name)?.ty, Use::Output))
        });
        if let [Some(old), Some(new)] = &schemas
            && schemas::compare(old, new, Side::Output, Source::Spec).iter().any(|it| it.what.breaks(Side::Output))
        {
            let message =
                format!("`{root}.{name}` has new values, and its `routine` may let calls on those run unasked");
            changes.add(Severity::Risky, Rule::RoutineWidened, message).at(Some(routine.span));
        }
    }
}

/// The only values that can meet a condition, if it lists them.
fn listed(condition: &Value) -> Option<&[Value]> {
    condition.get("const").map(std::slice::from_ref).or(condition["enum"].as_array().map(Vec::as_slice))
}

fn covers(wide: &Routine, narrow: &Routine) -> bool {
    let is_covered = |own: &Conditions| {
        let follows = |(pointer, wide)| own.get(pointer).is_some_and(|narrow| implies(narrow, wide));
        wide.when.iter().any(|conditions| conditions.iter().all(follows))
    };
    let fits = wide.when.is_empty() || !narrow.when.is_empty() && narrow.when.iter().all(is_covered);
    fits && wide.budget.as_ref().is_none_or(|wide| narrow.budget.as_ref().is_some_and(|it| is_within(it, wide)))
}

fn is_within(narrow: &Budget, wide: &Budget) -> bool {
    let is_kept =
        |(pointer, most)| narrow.total.get(pointer).and_then(|it| order(it, most)).is_some_and(Ordering::is_le);
    narrow.per_ms >= wide.per_ms
        && wide.calls.is_none_or(|most| narrow.calls.is_some_and(|calls| calls <= most))
        && wide.total.iter().all(is_kept)
}

fn implies(narrow: &Value, wide: &Value) -> bool {
    let takes_nothing = |it: &Value| it["optional"] == true || it.get("const").is_some_and(Value::is_null);
    let follows = |(keyword, theirs): (&String, &Value)| {
        if keyword != "optional"
            && let Some(values) = listed(narrow)
        {
            return values.iter().all(|value| !passes(narrow, value) || passes(wide, value));
        }
        let Some(own) = narrow.get(keyword) else { return keyword == "optional" };
        match (keyword.as_str(), own.as_array().zip(theirs.as_array())) {
            _ if own == theirs => true,
            ("enum" | "domains" | "sites", Some((own, theirs))) => own.iter().all(|it| theirs.contains(it)),
            ("items", _) => implies(own, theirs),
            ("pattern", _) => theirs.as_str().zip(own.as_str()).is_some_and(|it| patterns::covers(it.0, it.1)),
            ("minimum" | "exclusiveMinimum" | "minLength" | "minItems", _) => {
                order(own, theirs).is_some_and(Ordering::is_ge)
            }
            ("maximum" | "exclusiveMaximum" | "maxLength" | "maxItems", _) => {
                order(own, theirs).is_some_and(Ordering::is_le)
            }
            _ => false,
        }
    };
    (takes_nothing(wide) || !takes_nothing(narrow)) && wide.as_object().is_some_and(|wide| wide.iter().all(follows))
}

/// A number holds in any currency, so it is never within an amount.
fn order(own: &Value, theirs: &Value) -> Option<Ordering> {
    match own.as_str() {
        Some(amount) => amounts::compare(amount.parse::<Money>().ok()?, theirs),
        None => own.as_f64()?.partial_cmp(&theirs.as_f64()?),
    }
}
