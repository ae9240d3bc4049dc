//! What the `mcp-codegen` of the same version shares with the runtime. No part of the public API.

mod mock;

pub use mock::{Case, Mock, Script};

pub use crate::{
    operator::Serve,
    scalars::{number, sample},
    schema::{MAX_INTEGER, validator},
};

/// Where this crate was built from.
pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
