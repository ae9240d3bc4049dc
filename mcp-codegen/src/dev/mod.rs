//! Running servers: a spec with only bindings, a mock, a client for any server, and the evaluation of a model.

pub mod bound;
pub mod eval;
pub mod live;
pub mod mock;
