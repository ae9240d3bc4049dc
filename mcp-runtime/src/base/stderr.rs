//! What must reach someone even in a program that has no `tracing` subscriber, or whose filter leaves this crate out.

use std::{
    io::Write,
    sync::atomic::{AtomicBool, Ordering},
};

static HAS_OWN_LOG: AtomicBool = AtomicBool::new(false);

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic if stderr is full or closed.
pub fn say(line: &str) {
    std::io::stderr().write_all((super::secrets::hide_in_log(line) + "\n").as_bytes()).ok();
}

/// From now on the log is the runtime's own, so what it leaves out is what the operator chose to.
pub fn leave_to_log() {
    HAS_OWN_LOG.store(true, Ordering::Relaxed);
}

/// Whether an event that no subscriber took should go to stderr.
pub fn is_fallback() -> bool {
    !HAS_OWN_LOG.load(Ordering::Relaxed)
}

/// A warning in the program's log, or else on stderr.
pub fn warn(message: &str) {
    if tracing::enabled!(tracing::Level::WARN) {
        tracing::warn!("{message}");
    } else if is_fallback() {
        say(&format!("warning: {message}"));
    }
}
