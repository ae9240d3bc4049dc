use std::{fmt, str::FromStr};

use iso_currency::Currency;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::InvalidValue;

/// An exact amount of an ISO 4217 currency, written `120.00 EUR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Money {
    minor_units: i64,
    currency: &'static str,
    decimals: u16,
}

impl Money {
    /// `Money::new(12_000, "EUR")` is `120.00 EUR`.
    pub fn new(minor_units: i64, currency: &str) -> Result<Self, InvalidValue> {
        let known = Currency::from_code(&currency.to_ascii_uppercase());
        let (currency, decimals) = known
            .and_then(|currency| Some((currency.code(), currency.exponent()?)))
            .ok_or_else(|| InvalidValue("the currency must be an ISO 4217 code, such as EUR".to_owned()))?;
        Ok(Self { minor_units, currency, decimals })
    }

    /// The amount in cents, or whatever the currency's smallest unit is.
    pub fn minor_units(self) -> i64 {
        self.minor_units
    }

    /// The ISO 4217 code.
    pub fn currency(self) -> &'static str {
        self.currency
    }

    /// How many decimals the currency has.
    pub fn decimals(self) -> u32 {
        self.decimals.into()
    }

    fn too_precise(self) -> InvalidValue {
        InvalidValue(format!("{} has {} decimals, and nothing is rounded", self.currency, self.decimals))
    }
}

#[cfg(feature = "rust_decimal")]
impl Money {
    /// Fails if `amount` has more decimals than the currency, since nothing is rounded.
    pub fn from_decimal(amount: rust_decimal::Decimal, currency: &str) -> Result<Self, InvalidValue> {
        let (zero, amount) = (Self::new(0, currency)?, amount.normalize());
        let missing = zero.decimals().checked_sub(amount.scale()).ok_or_else(|| zero.too_precise())?;
        let minor_units = i64::try_from(amount.mantissa() * 10_i128.pow(missing)).map_err(|_| too_large())?;
        Ok(Self { minor_units, ..zero })
    }

    /// The amount, without its [`currency`](Self::currency).
    pub fn to_decimal(self) -> rust_decimal::Decimal {
        rust_decimal::Decimal::new(self.minor_units, self.decimals())
    }
}

fn too_large() -> InvalidValue {
    InvalidValue("the amount is too large".to_owned())
}

impl FromStr for Money {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let malformed = || {
            InvalidValue("write an amount and a currency, such as `120.00 EUR`, with no thousands separator".to_owned())
        };
        let (amount, currency) = text.trim().split_once(char::is_whitespace).ok_or_else(malformed)?;
        let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
        let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if !digits(whole.strip_prefix('-').unwrap_or(whole)) || (amount.contains('.') && !digits(fraction)) {
            return Err(malformed());
        }
        let zero = Self::new(0, currency.trim_start())?;
        let decimals = usize::from(zero.decimals);
        // Trailing zeros are refused too: `1.500 EUR` may mean fifteen hundred.
        if fraction.len() > decimals {
            return Err(zero.too_precise());
        }
        let minor_units = format!("{whole}{fraction:0<decimals$}").parse();
        Ok(Self { minor_units: minor_units.map_err(|_| too_large())?, ..zero })
    }
}

impl fmt::Display for Money {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (amount, unit) = (self.minor_units.unsigned_abs(), 10_u64.pow(self.decimals()));
        write!(formatter, "{}{}", if self.minor_units < 0 { "-" } else { "" }, amount / unit)?;
        if self.decimals > 0 {
            write!(formatter, ".{:01$}", amount % unit, usize::from(self.decimals))?;
        }
        write!(formatter, " {}", self.currency)
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
