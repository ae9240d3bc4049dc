//! The process's own stdin and stdout.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite};

type Input = Box<dyn AsyncRead + Send + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Points the process's own stdout at stderr, so that a stray `println!` or a child process cannot
/// corrupt the stream.
///
/// Pipes, and the sockets that Node gives its children, are polled. Anything else costs a trip to
/// another thread for each read and write.
#[cfg(unix)]
pub(crate) fn claim() -> io::Result<(Input, Output)> {
    use std::{
        fs::File,
        os::{
            fd::{AsFd, OwnedFd},
            unix::fs::FileTypeExt,
        },
    };

    use tokio::net::{UnixStream, unix::pipe};

    let socket = |file: File| {
        let socket = std::os::unix::net::UnixStream::from(OwnedFd::from(file));
        socket.set_nonblocking(true).and_then(|()| UnixStream::from_std(socket))
    };
    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdout(io::stderr())?;
    let input: Input = match input.metadata()?.file_type() {
        kind if kind.is_fifo() => Box::new(pipe::Receiver::from_file(input)?),
        kind if kind.is_socket() => Box::new(socket(input)?),
        // Tokio's own stdin would keep its runtime from ending until a terminal sent a line.
        _ => {
            let (reader, mut writer) = io::pipe()?;
            std::thread::spawn(move || io::copy(&mut &input, &mut writer));
            Box::new(pipe::Receiver::from_owned_fd(reader.into())?)
        }
    };
    let output: Output = match output.metadata()?.file_type() {
        kind if kind.is_fifo() => Box::new(pipe::Sender::from_file(output)?),
        kind if kind.is_socket() => Box::new(socket(output)?),
        _ => Box::new(tokio::fs::File::from_std(output)),
    };
    Ok((input, output))
}

#[cfg(not(unix))]
pub(crate) fn claim() -> io::Result<(Input, Output)> {
    Ok((Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout())))
}
