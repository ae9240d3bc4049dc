//! The calls of a two-step tool that need nobody's yes.
//!
//! A rule looks at a call as `{arguments, preview, target}`, where `target` lists the records that the call acts on.

mod condition;

pub use condition::passes;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Money, amounts::spell, keys::keys};

/// A total of plain numbers is counted in millionths.
const SCALE: f64 = 1e6;

/// Conditions by JSON pointer into a call. All must hold.
pub type Conditions = IndexMap<String, Value>;

keys! {
    in "snake_case";

    pub struct Routine {
        /// Alternatives, of which a call must fit one. With none, every call fits.
        pub when: Vec<Conditions> = default,
        pub budget: Option<Budget> = default,
    }

    /// What one tenant's routine calls may add up to, in any span of this length.
    pub struct Budget {
        pub per_ms: i64,
        pub calls: Option<u32> = default,
        /// An amount or a number, by JSON pointer into a call.
        pub total: IndexMap<String, Value> = default,
    }
}

/// What one call takes of one limit of a budget.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cost {
    /// Only costs of one measure add up.
    pub measure: String,
    pub amount: i64,
    pub limit: i64,
    /// Why a call past the limit is not routine.
    pub excess: String,
}

impl Routine {
    /// What a call costs of the budget, or why it is not routine. The reason quotes the rule, and none of the call's values.
    pub fn assess(&self, call: &Value) -> Result<Vec<Cost>, String> {
        let misses: Option<Vec<_>> = self.when.iter().map(|conditions| miss(conditions, call)).collect();
        match misses.filter(|misses| !misses.is_empty()) {
            Some(misses) => Err(misses.join(", or else ")),
            None => self.budget.as_ref().map_or(Ok(Vec::new()), |budget| budget.costs(call)),
        }
    }

    /// In words, for a reviewer.
    pub fn lines(&self) -> Vec<String> {
        let alternatives = self.when.iter().zip(["when"].into_iter().chain(["or when"].into_iter().cycle()));
        let when = alternatives.map(|(conditions, lead)| {
            let each = conditions.iter().map(|(pointer, condition)| format!("{} is {condition}", name(pointer)));
            format!("{lead} {}", each.collect::<Vec<_>>().join(" and "))
        });
        let limits = self.budget.iter().flat_map(|budget| {
            let totals = budget.total.iter().map(|(pointer, limit)| format!("{} of {}", spell(limit), name(pointer)));
            let limits = budget.calls.iter().map(|calls| format!("{calls} calls")).chain(totals);
            limits.map(|limit| format!("up to {limit} in {}", budget.span()))
        });
        when.chain(limits).collect()
    }
}

impl Budget {
    fn costs(&self, call: &Value) -> Result<Vec<Cost>, String> {
        let calls = self.calls.map(|calls| {
            let excess = format!("the limit of {calls} routine calls in {} is reached", self.span());
            Ok(Cost { measure: "calls".to_owned(), amount: 1, limit: calls.into(), excess })
        });
        let totals = self.total.iter().map(|(pointer, written)| {
            let (name, total) = (name(pointer), spell(written));
            let uncounted = || format!("{name} cannot be counted towards a total of {total}");
            let (limit, unit) = units(written).ok_or_else(uncounted)?;
            // A negative amount has no place in a budget: it would either refill it or go unbounded.
            let counted = |value| units(value).filter(|(amount, own)| *amount >= 0 && *own == unit);
            let amount = values(call, pointer).try_fold(0_i64, |sum, value| sum.checked_add(counted(value)?.0));
            let excess = format!("{name} would take routine calls past their total of {total} in {}", self.span());
            Ok(Cost { measure: format!("{pointer} {unit}"), amount: amount.ok_or_else(uncounted)?, limit, excess })
        });
        calls.into_iter().chain(totals).collect()
    }

    fn span(&self) -> String {
        let whole = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m")].into_iter().find(|it| self.per_ms % it.0 == 0);
        let (length, unit) = whole.unwrap_or((1000, "s"));
        format!("{}{unit}", self.per_ms / length)
    }
}

/// An amount or a number as a whole count of its smallest unit, with its currency.
pub fn units(value: &Value) -> Option<(i64, &'static str)> {
    if let Some(text) = value.as_str() {
        return text.parse::<Money>().ok().map(|money| (money.minor_units(), money.currency()));
    }
    let scaled = value.as_f64().map(|number| number * SCALE).filter(|scaled| scaled.abs() < i64::MAX as f64)?;
    // Or a great many tiny numbers would add up to nothing.
    Some((if scaled == 0.0 { 0.0 } else { scaled.abs().round().max(1.0).copysign(scaled) } as i64, ""))
}

fn miss(conditions: &Conditions, call: &Value) -> Option<String> {
    conditions.iter().find_map(|(pointer, condition)| {
        let miss = values(call, pointer).find_map(|value| condition::check(condition, value).err())?;
        Some(format!("{} must {}", name(pointer), miss.demand))
    })
}

/// One value, or one for each record of the target.
fn values<'a>(call: &'a Value, pointer: &'a str) -> impl Iterator<Item = &'a Value> {
    let (wholes, pointer) = match pointer.strip_prefix("/target").zip(call["target"].as_array()) {
        Some((within, records)) => (&records[..], within),
        None => (std::slice::from_ref(call), pointer),
    };
    wholes.iter().map(move |whole| whole.pointer(pointer).unwrap_or_default())
}

/// As the spec writes it.
fn name(pointer: &str) -> String {
    let path = pointer.strip_prefix("/arguments").unwrap_or(pointer).trim_start_matches('/');
    format!("`{}`", path.replace('/', ".").replace("~1", "/").replace("~0", "~"))
}
