//! Judges a model: `lint` by itself, and `diff` beside an earlier one.

pub mod diff;
pub mod lint;
