//! From the text of a spec to its model, in stages: `yaml`, `layers`, `spec`, then `resolve` and `check`. Nothing here does I/O.

pub mod addresses;
pub mod check;
pub mod credentials;
pub mod diagnostic;
pub mod document;
pub mod layers;
pub mod model;
pub mod names;
pub mod resolve;
pub mod source;
pub mod spec;
pub mod text;
pub mod yaml;
