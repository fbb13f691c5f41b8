//! Collects what kernels print.

use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};

fn send_output_to(file: BorrowedFd) -> io::Result<()> {
    // SAFETY: both descriptors are open, and the second stays so.
    match unsafe { libc::dup2(file.as_raw_fd(), libc::STDOUT_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// The result of `run`, which must not panic, and what reached standard output meanwhile. Other
/// callers and the test harness wait.
pub fn printed_by<T>(run: impl FnOnce() -> T) -> io::Result<(T, String)> {
    let mut output = io::stdout().lock();
    output.flush()?;
    let (mut file, original) = (tempfile::tempfile()?, output.as_fd().try_clone_to_owned()?);
    send_output_to(file.as_fd())?;
    let result = run();
    send_output_to(original.as_fd())?;
    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    Ok((result, text))
}
