//! Makes a request until the kernel has answered it.

use super::uapi::{Plain, Request};
use crate::error::{Error, Result};
use std::io::{self, ErrorKind};
use std::os::fd::BorrowedFd;

/// Repeats a call that a signal interrupts (`EINTR`), or that the kernel asks for again (`EAGAIN`).
pub fn retry<T>(name: &'static str, mut call: impl FnMut() -> io::Result<T>) -> Result<T> {
    loop {
        match call() {
            Err(error)
                if [ErrorKind::Interrupted, ErrorKind::WouldBlock].contains(&error.kind()) => {}
            outcome => return outcome.map_err(Error::from_call(name)),
        }
    }
}

/// Returns the argument as the kernel left it.
pub fn request<R: Plain>(file: BorrowedFd, argument: R) -> Result<R> {
    // SAFETY: a plain request holds no address that the kernel follows.
    unsafe { request_unchecked(file, argument) }
}

/// [`request`] for an argument that points at other memory.
///
/// # Safety
/// Every address in `argument` must be valid for what the request does with it.
pub unsafe fn request_unchecked<R: Request>(file: BorrowedFd, mut argument: R) -> Result<R> {
    // SAFETY: the caller vouches for the addresses, which a failed attempt leaves as they were.
    retry(R::NAME, || Ok(unsafe { argument.send(file) }?))?;
    Ok(argument)
}
