//! The guards, and the only way to a handler: authenticate, authorise, count, validate, and then read, write or preview.

// From the lowest to the highest.
mod changes;
mod errors;
mod tools;

mod deps;
pub mod telemetry;

mod gate;

mod call;

mod read;
mod search;
mod unread;
mod write;

mod confirm;

mod dispatch;

mod parts;
mod tasks;

mod entry;

use call::Call;
#[cfg(feature = "accounts")]
pub use call::accounts::addressee;
#[cfg(feature = "testing")]
pub use call::result::UNPRESENTABLE;
pub use call::resumption::Resumption;
use changes::Changes;
#[cfg(feature = "webhook")]
pub use confirm::approver::link;
pub use confirm::{approval, approver::wait_for_decision, card, facts::may_approve, outline::Outline};
#[cfg(feature = "console")]
pub use confirm::{choice, facts::is_approved, review, viewer::Viewer};
use deps::Dependencies;
pub(crate) use deps::PageRequest;
pub use entry::{Engine, Outcome, Request, Settings};
pub use errors::{ErrorPolicy, Explainer};
#[cfg(feature = "http")]
pub use gate::ACCESS_PREFIX;
#[cfg(feature = "oauth")]
pub use gate::Delegation;
use gate::Gate;
pub use gate::{ANY_REQUEST, Access, Credential, DEFAULT_TENANT, Lease, Requester, TOKEN_PREFIX, UNKNOWN_TOOL};
pub use tools::{Registry, Runner, Tool, arguments::LEAVE_OUT};
use unread::Unread;
