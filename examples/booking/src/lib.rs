//! A field-service booking product. `services` is the product and knows nothing of MCP; `tools`
//! binds it to the tools of `specs/booking/`.

mod cli;
pub mod services;
mod tools;
mod tour;

pub use cli::main;
pub use tools::App;
