//! Collects what kernels print.

use nix::unistd::dup2_stdout;
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;

/// The result of `run`, which must not panic, and what reached standard output meanwhile. Other
/// callers and the test harness wait.
pub fn printed_by<T>(run: impl FnOnce() -> T) -> io::Result<(T, String)> {
    let mut output = io::stdout().lock();
    output.flush()?;
    let mut file = tempfile::tempfile()?;
    let original = output.as_fd().try_clone_to_owned()?;
    dup2_stdout(&file)?;
    let result = run();
    dup2_stdout(&original)?;
    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    Ok((result, text))
}
