//! An upstream that is a child process. It ends when its session or this process does: first its input is closed, as the
//! protocol asks, and only if it is still there some seconds later is it sent a signal.

use std::{
    io::{self, BufRead, BufReader, Read},
    process::Stdio,
    time::Duration,
};

use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio_util::task::TaskTracker;

use crate::base::{programs, stderr};

const LONGEST_LINE: u64 = 1 << 20;

/// A little more than the watcher takes to end a child that will not go.
const LONGEST_EXIT: Duration = Duration::from_secs(8);

/// Dropping it ends the child, whose input must be dropped with it.
pub struct Process {
    child: Option<Child>,
    _watcher: Option<Child>,
    /// Waits for the child to exit.
    exits: TaskTracker,
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some((mut child, runtime)) = self.child.take().zip(tokio::runtime::Handle::try_current().ok()) {
            self.exits.spawn_on(async move { tokio::time::timeout(LONGEST_EXIT, child.wait()).await }, &runtime);
        }
    }
}

/// The child has these `variables`, and the few that any program needs. What it logs goes where our own log does.
pub fn start(
    command: &[String],
    variables: &[(String, String)],
    exits: TaskTracker,
) -> io::Result<(Process, ChildStdout, ChildStdin)> {
    let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let path = variables.iter().find(|(name, _)| name == "PATH").map(|(_, path)| path.as_str());
    let (mut command, (log, logging)) = (Command::from(programs::command(program, path)), io::pipe()?);
    command.args(arguments).env_clear().envs(std::env::vars_os().filter(|(name, _)| programs::is_inherited(name)));
    command.envs(variables.iter().cloned()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(logging);
    std::thread::Builder::new().spawn(move || relay(log))?;
    let watcher = watch(&mut command);
    let mut child = command.kill_on_drop(watcher.is_none()).spawn()?;
    let (output, input) = child.stdout.take().zip(child.stdin.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((Process { child: Some(child), _watcher: watcher, exits }, output, input))
}

/// Line by line, so that secrets are hidden.
fn relay(log: io::PipeReader) {
    let (mut log, mut line) = (BufReader::new(log), Vec::new());
    while log.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        stderr::say(String::from_utf8_lossy(&std::mem::take(&mut line)).trim_end_matches('\n'));
    }
}

/// Starts a shell that waits for its input to close, and then ends the process group that it shares with `command`. That
/// also reaches a server behind `npx`, and works even when this process is killed outright.
#[cfg(unix)]
fn watch(command: &mut Command) -> Option<Child> {
    const SCRIPT: &str = "trap '' TERM; read -r _; sleep 5; kill -TERM 0; sleep 2; kill -KILL 0";
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT]).env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let watcher = shell.process_group(0).spawn().ok()?;
    command.process_group(watcher.id()?.try_into().ok()?);
    Some(watcher)
}

#[cfg(not(unix))]
fn watch(_: &mut Command) -> Option<Child> {
    None
}
