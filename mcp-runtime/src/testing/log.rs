//! What a server logs through `tracing` during one test.

use std::{
    io,
    sync::{Arc, Mutex},
};

use tracing::{level_filters::LevelFilter, subscriber::DefaultGuard};
use tracing_subscriber::layer::SubscriberExt;

use crate::base::lock;

#[derive(Clone, Default)]
pub(super) struct Log(Arc<Mutex<Vec<u8>>>);

impl Log {
    /// Takes all that this thread logs, as `--log trace` would, until the guard is dropped.
    pub fn capture(&self) -> DefaultGuard {
        let log = self.clone();
        let lines = tracing_subscriber::fmt::layer().without_time().with_writer(move || log.clone());
        let levels = crate::serve::logging::levels(LevelFilter::TRACE);
        tracing::subscriber::set_default(tracing_subscriber::registry().with(lines).with(levels))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&lock(&self.0)).into_owned()
    }
}

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
