//! What a server for a team keeps: its members, the secrets of their sign-ins, and their accounts at upstreams.

#[cfg_attr(
    not(feature = "accounts"),
    allow(dead_code, reason = "the gate reads them, and only that feature writes them")
)]
pub mod accounts;
pub mod members;
#[cfg_attr(
    not(feature = "sign-in"),
    allow(dead_code, reason = "the gate reads them, and only that feature writes them")
)]
pub mod tickets;
