//! Tools that an API or another MCP server serves.

mod bindings;
mod bindings_failures;
mod bindings_imported;
mod bindings_sign_in;
mod forwarding;
