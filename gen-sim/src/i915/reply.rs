//! How a system call ends.

use std::io;

use nix::errno::Errno;

pub type Reply<T = ()> = Result<T, Errno>;

/// Fails as Linux does for an invalid argument.
pub fn valid(holds: bool) -> Reply {
    if holds { Ok(()) } else { Err(Errno::EINVAL) }
}

pub fn errno_of(error: io::Error) -> Errno {
    Errno::try_from(error).unwrap_or(Errno::EIO)
}
