//! Carries the log to stderr on a thread of its own, so that a full or unread stderr holds up no call.
//!
//! tracing-appender does much the same, but it prints when it cannot flush at the end, and that would block too.

use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc::{self, Receiver, SyncSender},
    },
    time::{Duration, Instant},
};

use crate::base::secrets;

/// Further lines are dropped, and counted.
const LINES: usize = 4096;
/// Waking this thread costs more than making a line, so a busy server's lines gather for a moment, and are written together.
const GATHERING: Duration = Duration::from_millis(5);
const BATCH: usize = 256;
const LAST_LINES: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Queue {
    lines: SyncSender<Vec<u8>>,
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    unwritten: AtomicU64,
    dropped: AtomicU64,
}

/// Waits a moment for the last lines when it is dropped.
pub struct Flush(Arc<Counts>);

impl Queue {
    pub fn start() -> (Self, Flush) {
        let ((lines, unwritten), counts) = (mpsc::sync_channel(LINES), Arc::<Counts>::default());
        let own = counts.clone();
        std::thread::spawn(move || drain(&unwritten, &own));
        (Self { lines, counts: counts.clone() }, Flush(counts))
    }
}

fn drain(lines: &Receiver<Vec<u8>>, counts: &Counts) {
    for first in lines {
        let waiting: Vec<_> = [first].into_iter().chain(lines.try_iter().take(BATCH)).collect();
        let text: String = waiting.iter().map(|line| secrets::hide_in_log(&String::from_utf8_lossy(line))).collect();
        io::stderr().write_all(text.as_bytes()).ok();
        let written = waiting.len() as u64;
        if counts.unwritten.load(Ordering::SeqCst) == written
            && let dropped @ 1.. = counts.dropped.swap(0, Ordering::SeqCst)
        {
            tracing::warn!(dropped, "lines of the log were dropped, since stderr was not being read");
        }
        counts.unwritten.fetch_sub(written, Ordering::SeqCst);
        if waiting.len() <= BATCH {
            std::thread::sleep(GATHERING);
        }
    }
}

/// tracing writes each line whole.
impl Write for Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.counts.unwritten.fetch_add(1, Ordering::SeqCst);
        if self.lines.try_send(line.to_vec()).is_err() {
            self.counts.dropped.fetch_add(1, Ordering::SeqCst);
            self.counts.unwritten.fetch_sub(1, Ordering::SeqCst);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Flush {
    fn drop(&mut self) {
        let began = Instant::now();
        while self.0.unwritten.load(Ordering::SeqCst) > 0 && began.elapsed() < LAST_LINES {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
