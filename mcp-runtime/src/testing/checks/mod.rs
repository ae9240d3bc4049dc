//! What the contract tests check. The generator says which apply to which tool.

mod answers;
mod confirmation;
mod effects;
mod exposure;
mod identity;
mod routine;
mod tenants;
mod updates;
mod writes;

use futures_util::future::LocalBoxFuture;
use serde_json::Value;

use super::{
    Answer,
    verdict::{Stop, Verdict, require_outcome},
    world::{Case, World},
};

pub(super) struct Check {
    name: &'static str,
    pub promise: &'static str,
    pub cause: &'static str,
    pub run: fn(&Case) -> LocalBoxFuture<'_, Verdict>,
}

impl Check {
    pub fn is_about_tenants(&self) -> bool {
        tenants::CHECKS.iter().any(|check| check.name == self.name)
    }
}

/// The cause of a failure in what the runtime alone decides.
const RUNTIME: &str = "The contract in generated/ was edited, or mcp-runtime has a bug.";

/// Lists a module's checks, each as `function: promise, likely cause`.
macro_rules! checks {
    ($($check:ident: $promise:expr, $cause:expr;)*) => {
        pub(super) const CHECKS: &[super::Check] = &[$(super::Check {
            name: stringify!($check),
            promise: $promise,
            cause: $cause,
            run: |case| Box::pin($check(case)),
        }),*];
    };
}
use checks;

/// The check of a test's name; for `example_2_succeeds`, that is `example_succeeds` and the index 1.
pub(super) fn named(test: &str) -> Option<(&'static Check, usize)> {
    let number = test.split('_').find_map(|word| word.parse::<usize>().ok());
    let name = number.map_or(test.to_owned(), |number| test.replacen(&format!("_{number}"), "", 1));
    let of_calls = [answers::CHECKS, confirmation::CHECKS, effects::CHECKS, exposure::CHECKS, writes::CHECKS];
    let all = of_calls.into_iter().chain([identity::CHECKS, routine::CHECKS, tenants::CHECKS, updates::CHECKS]);
    Some((all.flatten().find(|check| check.name == name)?, number.unwrap_or(1).checked_sub(1)?))
}

/// Every string within `value`, with the key that it stands under.
fn strings(value: &Value) -> Vec<(&str, &str)> {
    let (mut found, mut pending) = (Vec::new(), vec![("", value)]);
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::String(text) => found.push((key, text.as_str())),
            Value::Array(items) => pending.extend(items.iter().rev().map(|item| (key, item))),
            Value::Object(fields) => pending.extend(fields.iter().rev().map(|(key, field)| (key.as_str(), field))),
            _ => {}
        }
    }
    found
}

/// Makes a call, which must be refused with `code` and have no effect.
async fn require_refused(world: &World, code: &str, call: impl Future<Output = Answer>) -> Verdict {
    let (before, answer) = (world.effects().await?, call.await);
    require_outcome(&answer, code)?;
    require_unchanged(&before, &world.effects().await?, "the refused call had an effect", &answer)
}

fn require_unchanged(before: &Value, after: &Value, what: &str, exchange: &Answer) -> Verdict {
    match difference(before, after, String::new()) {
        Some(difference) => Err(Stop::broken(format!("{what}: {difference}"), exchange)),
        None => Ok(()),
    }
}

fn difference(before: &Value, after: &Value, at: String) -> Option<String> {
    let only_in = |these: &'_ [Value], those: &'_ [Value]| these.iter().find(|item| !those.contains(item)).cloned();
    match (before, after) {
        _ if before == after => None,
        (Value::Object(old), Value::Object(new)) => {
            old.keys().chain(new.keys()).find_map(|key| difference(&before[key], &after[key], format!("{at}/{key}")))
        }
        (Value::Array(old), Value::Array(new)) => Some(match (only_in(old, new), only_in(new, old)) {
            (Some(old), Some(new)) => return difference(&old, &new, at),
            (None, Some(new)) => format!("{at} gained {new}"),
            (Some(old), None) => format!("{at} lost {old}"),
            (None, None) => format!("{at} went from {before} to {after}"),
        }),
        _ => Some(format!("{at} went from {before} to {after}")),
    }
}
