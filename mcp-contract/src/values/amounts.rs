//! The amounts that a `money` argument takes.

use std::cmp::Ordering;

use serde_json::Value;

use super::Money;
use crate::keys::keys;

keys! {
    in "snake_case";

    /// A bound is an amount, or a number that holds in any currency.
    #[derive(Default)]
    pub struct Amounts {
        pub currency: Option<String> = default,
        /// Zero if it is absent.
        pub minimum: Option<Value> = default,
        pub maximum: Option<Value> = default,
    }
}

impl Amounts {
    /// On failure, what to send instead.
    pub fn check(&self, money: Money) -> Result<(), String> {
        let is_past = |bound: &Value, side| compare(money, bound).is_none_or(|order| order == side);
        match (&self.currency, &self.minimum, &self.maximum) {
            (Some(currency), ..) if currency != money.currency() => Err(format!("the currency must be {currency}")),
            (_, None, _) if money.minor_units() < 0 => Err("the amount cannot be negative".to_owned()),
            (_, Some(least), _) if is_past(least, Ordering::Less) => Err(format!("the least is {}", spell(least))),
            (.., Some(most)) if is_past(most, Ordering::Greater) => Err(format!("the most is {}", spell(most))),
            _ => Ok(()),
        }
    }

    /// An amount near `units` whole units. It fits if any does.
    pub fn near(&self, units: usize) -> Money {
        let currency = self.currency.as_deref().unwrap_or("EUR");
        let usual = amount(&units.into(), currency).expect("the generator has checked the currency");
        let bound = |bound: &Option<Value>, side| {
            bound.as_ref().filter(|it| compare(usual, it) == Some(side)).and_then(|it| amount(it, currency))
        };
        bound(&self.minimum, Ordering::Less).or(bound(&self.maximum, Ordering::Greater)).unwrap_or(usual)
    }
}

/// A bound as an amount. A number is taken to be in `currency`.
pub fn amount(bound: &Value, currency: &str) -> Option<Money> {
    bound.as_str().map_or_else(|| format!("{bound} {currency}").parse(), str::parse).ok()
}

/// `None` if the bound is in another currency.
pub fn compare(money: Money, bound: &Value) -> Option<Ordering> {
    match bound.as_str() {
        Some(text) => {
            let bound = text.parse::<Money>().ok().filter(|bound| bound.currency() == money.currency())?;
            Some(money.minor_units().cmp(&bound.minor_units()))
        }
        None => in_units(money).partial_cmp(&bound.as_f64()?),
    }
}

pub fn in_units(money: Money) -> f64 {
    money.minor_units() as f64 / 10_f64.powi(money.decimals() as i32)
}

/// A text without its quotes, and any other value as JSON.
pub fn spell(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
