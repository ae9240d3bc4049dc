//! Keeps stdout for the protocol.

use std::io;

use tokio::io::AsyncWrite;

/// Returns the real stdout, and points the process's own at stderr, so that a stray `println!` or a
/// child process cannot corrupt the stream.
#[cfg(unix)]
pub(crate) fn claim_stdout() -> io::Result<impl AsyncWrite + Send + Unpin + 'static> {
    use std::os::fd::AsFd;

    let protocol = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok(tokio::fs::File::from_std(protocol.into()))
}

#[cfg(not(unix))]
pub(crate) fn claim_stdout() -> io::Result<impl AsyncWrite + Send + Unpin + 'static> {
    Ok(tokio::io::stdout())
}
