//! A server that is a child process.

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::Duration,
};

use mcp_runtime::private::programs;
use serde_json::Value;

use super::{Channel, Deadline, excerpt, is_reply_to, message, response, too_long};
use crate::compile::source::MAX_FILE_BYTES;

const SAVING_TIME: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(20);
const LAST_WORDS_BYTES: usize = 300;

pub struct Process {
    child: Child,
    /// Through a thread, since a server that does not read would block a write past the deadline.
    requests: Option<Sender<String>>,
    lines: Receiver<Vec<u8>>,
    last_words: Arc<Mutex<Vec<u8>>>,
    deadline: Deadline,
    is_stopped: bool,
}

impl Process {
    pub fn start(program: &str, arguments: &[String], deadline: Deadline) -> Result<Self, String> {
        let mut command = programs::command(program, None);
        command.args(arguments);
        Self::of(command, deadline)
    }

    pub fn of(mut command: Command, deadline: Deadline) -> Result<Self, String> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn().map_err(|error| format!("it cannot be started: {error}"))?;
        let (Some(mut input), Some(output), Some(mut errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err("its pipes are not open".to_owned());
        };
        let ((requests, unsent), (read, lines)) = (mpsc::channel::<String>(), mpsc::sync_channel(1));
        thread::spawn(move || unsent.iter().try_for_each(|line| input.write_all(line.as_bytes())));
        let output = BufReader::new(output.take(2 * MAX_FILE_BYTES as u64));
        thread::spawn(move || output.split(b'\n').map_while(Result::ok).try_for_each(|line| read.send(line)));
        let last_words = Arc::new(Mutex::new(Vec::new()));
        let (kept, mut chunk) = (last_words.clone(), [0; 4096]);
        thread::spawn(move || {
            while let Ok(length @ 1..) = errors.read(&mut chunk) {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.extend(&chunk[..length]);
                *kept = kept[kept.len().saturating_sub(LAST_WORDS_BYTES)..].to_vec();
            }
        });
        Ok(Self { child, requests: Some(requests), lines, last_words, deadline, is_stopped: false })
    }

    fn send(&self, message: &Value) {
        self.requests.iter().for_each(|requests| _ = requests.send(format!("{message}\n")));
    }

    /// The end of its input asks it to stop. Then all that it has started is ended, such as a server behind `npx`.
    fn stop(&mut self) -> Option<ExitStatus> {
        self.requests = None;
        let ended = self.wait(SAVING_TIME);
        if !std::mem::replace(&mut self.is_stopped, true) {
            self.end_group();
            self.child.kill().and_then(|()| self.child.wait()).ok();
        }
        ended
    }

    fn wait(&mut self, most: Duration) -> Option<ExitStatus> {
        (0..most.div_duration_f32(PAUSE) as u32).find_map(|_| {
            thread::sleep(PAUSE);
            self.child.try_wait().ok().flatten()
        })
    }

    #[cfg(unix)]
    fn end_group(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        let group = Pid::from_child(&self.child);
        if kill_process_group(group, Signal::TERM).is_ok() {
            self.wait(SAVING_TIME);
            kill_process_group(group, Signal::KILL).ok();
        }
    }

    #[cfg(not(unix))]
    fn end_group(&mut self) {
        Command::new("taskkill").args(["/T", "/F", "/PID", &self.child.id().to_string()]).output().ok();
    }

    fn ended(&mut self) -> String {
        let status = self.stop().map(|status| format!(" ({status})")).unwrap_or_default();
        let said = excerpt(&String::from_utf8_lossy(&self.last_words.lock().unwrap_or_else(PoisonError::into_inner)));
        format!("it ended before it answered{status}{}{said}", if said.is_empty() { "" } else { "; it said: " })
    }
}

impl Channel for Process {
    fn deadline(&mut self) -> &mut Deadline {
        &mut self.deadline
    }

    fn exchange(&mut self, request: &Value) -> Result<Value, String> {
        self.send(request);
        while request.get("id").is_some() {
            let line = match self.lines.recv_timeout(self.deadline.left()) {
                Err(RecvTimeoutError::Disconnected) => return Err(self.ended()),
                Ok(line) if line.len() > MAX_FILE_BYTES => return Err(too_long()),
                Ok(line) if line.trim_ascii().is_empty() => continue,
                Ok(line) if !self.deadline.left().is_zero() => message(&String::from_utf8_lossy(&line))?,
                _ => return Err(self.deadline.missed()),
            };
            if is_reply_to(request, &line) {
                return Ok(line);
            }
            response(request, &line).inspect(|response| self.send(response));
        }
        Ok(Value::Null)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}
