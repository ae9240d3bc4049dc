//! A line that says what is going on. Only a terminal gets it.

use std::io::{IsTerminal, Write, stderr};

/// Its line is erased when it is dropped.
#[derive(Default)]
pub struct Progress(());

impl Progress {
    pub fn during<T>(doing: &str, work: impl FnOnce() -> T) -> T {
        let progress = Self::default();
        progress.show(doing);
        work()
    }

    #[cfg(feature = "serve")]
    pub fn bar(&self, done: usize, total: usize) {
        const WIDTH: usize = 30;
        redraw(&format!("[{:WIDTH$}] {done} of {total}", "#".repeat(WIDTH * done / total.max(1))));
    }

    pub fn show(&self, doing: &str) {
        redraw(&format!("{doing}…"));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        redraw("");
    }
}

fn redraw(line: &str) {
    if stderr().is_terminal() {
        write!(stderr(), "\r{:72}\r{line}", "").ok();
    }
}
