//! What the `mcp-codegen` of the same version shares with the runtime. No part of the public API.

pub use crate::{
    scalars::{number, sample},
    schema::{MAX_INTEGER, validator},
};
