//! What a server logs through `tracing` during one test.

use std::{io, sync::Arc};

use tempfile::NamedTempFile;
use tracing::{level_filters::LevelFilter, subscriber::DefaultGuard};
use tracing_subscriber::{layer::SubscriberExt, util::SubscriberInitExt};

pub(super) struct Log {
    file: Arc<NamedTempFile>,
    _capturing: DefaultGuard,
}

impl Log {
    /// Takes all that this thread logs, as `--log trace` would, until it is dropped.
    pub fn capture() -> io::Result<Self> {
        let (file, levels) = (Arc::new(NamedTempFile::new()?), crate::serve::logging::levels(LevelFilter::TRACE));
        let lines = tracing_subscriber::fmt::layer().without_time().with_writer(file.clone());
        Ok(Self { file, _capturing: tracing_subscriber::registry().with(lines).with(levels).set_default() })
    }

    pub fn text(&self) -> io::Result<String> {
        std::fs::read_to_string(self.file.path())
    }
}
