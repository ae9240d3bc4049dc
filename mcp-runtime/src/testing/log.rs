//! What a server logs through `tracing` during one test.

use std::{
    io,
    sync::{Arc, Mutex, PoisonError},
};

use tracing::{level_filters::LevelFilter, subscriber::DefaultGuard};
use tracing_subscriber::layer::SubscriberExt;

#[derive(Clone, Default)]
pub(super) struct Log(Arc<Mutex<Vec<u8>>>);

impl Log {
    /// Takes all that this thread logs, as `--log trace` would, until the guard is dropped.
    pub fn capture(&self) -> DefaultGuard {
        let log = self.clone();
        let lines = tracing_subscriber::fmt::layer().without_time().with_writer(move || log.clone());
        let levels = crate::telemetry::levels(LevelFilter::TRACE);
        tracing::subscriber::set_default(tracing_subscriber::registry().with(lines).with(levels))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0.lock().unwrap_or_else(PoisonError::into_inner)).into_owned()
    }
}

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
