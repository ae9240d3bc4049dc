//! The rules of `diff`, and the errors that a spec can have. Each stands with its reason and an example, from which `explain`
//! and the manual are made. A lint's stand beside its check, in `lint`.

pub mod changes;
pub mod faults;
