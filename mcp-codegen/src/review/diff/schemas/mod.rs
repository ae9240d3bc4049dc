//! Compares two JSON Schemas by the values that they admit.

pub mod admitted;
pub mod compare;
pub mod constraints;
pub mod fields;
pub mod notes;
pub mod outline;
pub mod patterns;
pub mod witness;
