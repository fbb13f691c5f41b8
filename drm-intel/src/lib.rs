//! Compute work on Intel GPUs through the i915 kernel interface.
//!
//! [`discover`] finds [`Adapter`]s. Opening one gives a [`Device`]: a range of addresses
//! in which [`Buffer`]s live. An [`Engine`] records [`Launch`]es into batches and submits them.

mod address;
mod batch;
mod buffer;
mod cache;
mod commands;
mod device;
mod discovery;
mod dma_buf;
mod engine;
mod file;
mod heap;
mod image;
mod launch;
mod object;
mod packet;
mod pipeline;
mod placement;
mod residency;
mod sampled;
mod scratch;
mod slab;
mod state;
mod submission;
mod surface;
mod uapi;

pub use buffer::Buffer;
pub use device::Device;
pub use discovery::{Adapter, Node, Refusal, discover};
pub use dma_buf::DmaBuf;
pub use engine::Engine;
pub use image::{
    COLUMN_WIDTH, Channels, Encoding, Format, Image, Layout, Sampler, Shape, Tiling, Wrap,
};
pub use launch::{
    Binding, Footprint, KERNEL_ALIGNMENT, KERNEL_PADDING, Launch, MAX_BINDINGS, MAX_SAMPLERS,
};
pub use placement::{Area, Placement};
pub use scratch::Scratch;
pub use submission::{Submission, Timestamp};

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub const PAGE_BYTES: u64 = 4096;
/// The width of the GPU's timestamp counter.
pub const TIMESTAMP_BITS: u32 = 36;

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
}

impl Error {
    /// The error that the last system call of this thread left.
    fn last(call: &'static str) -> Error {
        Error::System { call, source: io::Error::last_os_error() }
    }

    /// A descriptor that was to be imported is closed, or is no dma-buf.
    pub fn is_bad_descriptor(&self) -> bool {
        matches!(self, Error::System { call: <uapi::PrimeImport as uapi::Request>::NAME, source }
            if matches!(source.raw_os_error(), Some(libc::EBADF | libc::EINVAL)))
    }

    pub fn is_out_of_memory(&self) -> bool {
        match self {
            Error::System { source, .. } => {
                matches!(source.raw_os_error(), Some(libc::ENOMEM | libc::ENOSPC | libc::E2BIG))
            }
            Error::OutOfMemory(_) => true,
            Error::Reset(_) | Error::Cancelled => false,
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
