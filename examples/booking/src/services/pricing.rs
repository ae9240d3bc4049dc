/// An amount in a currency's smallest unit.
#[derive(Clone)]
pub struct Price {
    pub minor_units: i64,
    pub currency: String,
}

pub struct Quote {
    pub net: Price,
    pub tax: Price,
    pub total: Price,
}

const CALL_OUT_CENTS: i64 = 2500;
const CENTS_A_MINUTE: i64 = 120;
const URGENT_PERCENT: i64 = 50;
const TAX_PERCENT: i64 = 19;

pub fn quote(minutes: i64, urgent: bool) -> Quote {
    let percent = |cents: i64, rate: i64| (cents * rate + 50) / 100;
    let euros = |minor_units| Price { minor_units, currency: "EUR".to_owned() };
    let plain = CALL_OUT_CENTS + minutes * CENTS_A_MINUTE;
    let net = plain + if urgent { percent(plain, URGENT_PERCENT) } else { 0 };
    let tax = percent(net, TAX_PERCENT);
    Quote { net: euros(net), tax: euros(tax), total: euros(net + tax) }
}
