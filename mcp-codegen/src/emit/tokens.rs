//! What a tool costs in a model's context. An estimate: every model has a tokenizer of its own.

use serde::Serialize;
use serde_json::Value;

pub const TOKENIZER: &str = "o200k_base";

/// The tokenizer's time is quadratic in the length of an unbroken word.
const CHUNK_BYTES: usize = 4096;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Cost {
    /// Of what every client shows its model: the entry without `outputSchema`.
    pub input: usize,
    pub whole: usize,
}

impl Cost {
    /// Of one entry of `tools/list`. A resource or prompt has none, and costs nothing until it is used.
    pub fn of(entry: &Value) -> Self {
        if entry.is_null() {
            return Self::default();
        }
        let fields = entry.as_object().into_iter().flatten();
        let shown = fields.filter(|(key, _)| !["outputSchema", "icons"].contains(&key.as_str()));
        let input = count(&shown.map(|(key, value)| (key, value.clone())).collect::<Value>().to_string());
        let output = entry.get("outputSchema").map_or(0, |schema| count(&format!(",\"outputSchema\":{schema}")));
        Self { input, whole: input + output }
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |sum, cost| Self { input: sum.input + cost.input, whole: sum.whole + cost.whole })
    }
}

/// Begins to load the tokenizer on another core. That takes as long as reading a thousand tools.
pub fn prepare() {
    std::thread::Builder::new().spawn(tiktoken_rs::o200k_base_singleton).ok();
}

fn count(mut text: &str) -> usize {
    let mut tokens = 0;
    while !text.is_empty() {
        let (chunk, rest) = text.split_at(text.floor_char_boundary(CHUNK_BYTES));
        tokens += tiktoken_rs::o200k_base_singleton().encode_ordinary(chunk).len();
        text = rest;
    }
    tokens
}
