//! The guarantees, as a raw JSON-RPC client meets them. Each refusal stands beside a call that succeeds.

mod approvals;
mod approvers;
mod arguments;
mod asking;
mod audit;
mod bindings;
mod bindings_failures;
mod bindings_imported;
mod bindings_sign_in;
mod browser;
mod claims;
mod confirm;
mod console;
mod contract_tests;
mod crashes;
mod database;
#[cfg(target_os = "linux")]
mod deployment;
mod embedding;
mod failures;
mod fields;
mod forwarding;
#[path = "../fuzz/mod.rs"]
mod fuzz;
mod fuzzed;
mod healing;
mod hog;
mod hosts;
mod http;
mod identity;
mod instances;
mod lean;
mod limits;
mod model;
mod oauth;
mod operations;
#[cfg(target_os = "linux")]
mod outages;
mod own_types;
mod parts;
mod person;
mod process;
mod protocol;
mod providers;
mod races;
mod receiver;
mod registration;
mod releases;
#[cfg(target_os = "linux")]
mod scale;
mod scripted;
mod search;
mod shares;
#[cfg(unix)]
mod shutdown;
mod sizes;
mod support;
mod tasks;
mod telemetry;
mod transactions;
mod values;
mod web;
mod wire;
mod workflow;
mod writes;
