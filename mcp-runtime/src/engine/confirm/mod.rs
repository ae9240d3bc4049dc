//! Two-step tools: a preview, the yes that it needs, and the confirmation that runs it.

pub mod approval;
pub mod approver;
pub mod card;
pub mod choice;
pub mod facts;
pub mod history;
pub mod outline;
pub mod preview;
mod question;
pub mod redeem;
#[cfg(feature = "console")]
pub mod review;
mod routine;
mod staleness;
#[cfg(feature = "console")]
pub mod viewer;
