//! What a call may carry, and what its answer shows.

mod arguments;
mod contract_tests;
mod fields;
mod fuzzed;
mod identity;
mod lean;
mod model;
mod odd_records;
mod own_types;
mod parts;
mod registration;
mod search;
mod sizes;
mod tasks;
mod values;
mod wire;
mod workflow;
