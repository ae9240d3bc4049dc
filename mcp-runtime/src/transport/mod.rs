//! Carries messages between clients and the protocol, within the server's capacity.

mod capacity;
#[cfg(feature = "http")]
pub mod http;
mod lines;
mod message;
mod stdio;

pub use capacity::Capacity;
pub(crate) use capacity::Slot;
pub(crate) use lines::serve as serve_lines;
pub(crate) use stdio::claim as claim_stdio;

use crate::ServerError;

/// Ends at SIGTERM or Ctrl-C, neither of which ends the process from here on.
pub(crate) fn termination() -> Result<impl Future<Output = ()>, ServerError> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let listen = |kind| signal(kind).map_err(|error| ServerError(format!("cannot listen for signals: {error}")));
        let (mut terminate, mut interrupt) = (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
        Ok(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        })
    }
    #[cfg(not(unix))]
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
