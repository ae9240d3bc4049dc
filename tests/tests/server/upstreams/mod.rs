//! Tools that an API or another MCP server serves.

mod accounts;
mod bindings;
mod bindings_failures;
mod bindings_imported;
mod bindings_sign_in;
mod callers;
mod declared_values;
mod forwarded_results;
mod forwarding;
mod long_texts;
mod outcomes;
mod requests;
mod results;
mod secrets;
mod summaries;
mod true_successes;
