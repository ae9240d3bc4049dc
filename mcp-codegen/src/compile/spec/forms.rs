//! An enum's values, bounds and lengths of time, which can be written in more than one form.

use std::time::Duration;

use serde_json::Value;

use super::read::{Read, mismatch};
use crate::compile::{diagnostic::Diagnostics, yaml::Node};

const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
const LONGEST_WAIT: Duration = Duration::from_secs(30 * 24 * 3600);

/// One value of an `enum`.
#[derive(Clone)]
pub struct Choice {
    pub text: String,
    /// The number or boolean that it is, if JSON would spell it the same way.
    pub plain: Option<Value>,
}

#[derive(Clone)]
pub struct Timeout(pub Duration);

/// How long a person is waited for.
#[derive(Clone)]
pub struct Wait(pub Duration);

#[derive(Clone)]
pub struct Slashes(pub mcp_contract::Slashes);

/// A number, or an amount of money in its normal form.
#[derive(Clone)]
pub struct Bound(pub Value);

impl Read for Slashes {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match Value::read(node, diagnostics)? {
            Value::Bool(false) => Some(Self(mcp_contract::Slashes::Refused)),
            Value::Bool(true) => Some(Self(mcp_contract::Slashes::Kept)),
            word if word == "encoded" => Some(Self(mcp_contract::Slashes::Encoded)),
            _ => mismatch(node, "`true`, `false` or `encoded`", diagnostics),
        }
    }
}

impl Read for Bound {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match Value::read(node, diagnostics)? {
            number @ Value::Number(_) => Some(Self(number)),
            Value::String(text) if text.contains(' ') => match text.parse::<mcp_contract::Money>() {
                Ok(money) => Some(Self(money.to_string().into())),
                Err(reason) => {
                    diagnostics.error("bad-value", node.span, reason.to_string());
                    None
                }
            },
            _ => mismatch(node, "a number", diagnostics),
        }
    }
}

impl Read for Choice {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        if node.is_null() {
            let help = "write `nullable: true` beside `enum`, or quote it if the word is meant";
            diagnostics.error("wrong-type", node.span, "null is not a value of an enum").help(help);
            return None;
        }
        let (text, value) = (String::read(node, diagnostics)?, Value::read(node, diagnostics)?);
        let spelling = value.to_string();
        Some(Self { plain: (!value.is_string() && spelling == text).then_some(value), text })
    }
}

impl Read for Wait {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        let span = String::read(node, diagnostics)?.parse::<jiff::Span>().ok();
        let wait =
            span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok());
        let wait = wait.filter(|wait| (Duration::from_secs(60)..=LONGEST_WAIT).contains(wait));
        wait.map(Self).or_else(|| mismatch(node, "a time from `1m` to `30d`, such as `2h`", diagnostics))
    }
}

impl Read for Timeout {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        let text = String::read(node, diagnostics)?;
        let seconds = text.parse().ok().or_else(|| Some(text.parse::<jiff::SignedDuration>().ok()?.as_secs_f64()));
        let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let timeout = timeout.filter(|timeout| (Duration::from_millis(1)..=LONGEST_TIMEOUT).contains(timeout));
        timeout.map(Self).or_else(|| mismatch(node, "a time from `1ms` to `24h`, such as `30s`", diagnostics))
    }
}
