//! The commands that run a server or speak to one.

mod call;
mod eval;
mod mock;
mod serve;
mod target;

pub use self::{
    call::{Call, List},
    eval::Eval,
    mock::Mock,
    serve::Serve,
};
use crate::Failure;

/// A failure is printed on one line, and the runtime gives each faulty variable a line of its own.
fn not_served(error: mcp_runtime::ServerError) -> Failure {
    Failure(error.to_string().replace("\n  ", "; "))
}
