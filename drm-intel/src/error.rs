//! Why a request of the GPU failed.

use nix::errno::Errno;
use std::io;

/// The request that imports a dma-buf.
pub(crate) const IMPORT_CALL: &str = "PRIME_FD_TO_HANDLE";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{call} failed: {source}")]
    System { call: &'static str, source: io::Error },
    #[error("the GPU has no room for {0} more bytes")]
    OutOfMemory(u64),
    #[error("the GPU was reset while it ran this context's work: {0}")]
    Reset(&'static str),
    #[error(
        "the kernel cancelled this context's work: the GPU was reset for another's, or a batch \
         outlasted i915's request timeout (20 s, the module parameter i915.request_timeout_ms)"
    )]
    Cancelled,
    #[error("the GPU cannot be given this work: {0}")]
    Packing(#[from] gen_commands::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Names the system call that an error came from, for `map_err`.
    pub(crate) fn from_call(call: &'static str) -> impl Fn(io::Error) -> Error {
        move |source| Error::System { call, source }
    }

    fn errno(&self) -> Option<Errno> {
        match self {
            Error::System { source, .. } => source.raw_os_error().map(Errno::from_raw),
            _ => None,
        }
    }

    /// A descriptor that was to be imported is closed, or is no dma-buf.
    pub fn is_bad_descriptor(&self) -> bool {
        matches!(self, Error::System { call: IMPORT_CALL, .. })
            && matches!(self.errno(), Some(Errno::EBADF | Errno::EINVAL))
    }

    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, Error::OutOfMemory(_))
            || matches!(self.errno(), Some(Errno::ENOMEM | Errno::ENOSPC | Errno::E2BIG))
    }
}
