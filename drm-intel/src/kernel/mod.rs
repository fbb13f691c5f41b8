//! The system calls on render nodes, dma-bufs and sync files.
//!
//! Every one goes through libc, where a preloaded library can answer it.

// Layer: the layouts of requests.
pub(crate) mod uapi;

// Layer: making a request.
mod call;

// Layer: the files that take requests.
mod dma_buf;
mod file;
mod sync_file;

// Layer: tests.
#[cfg(test)]
mod tests;

pub use dma_buf::DmaBuf;
pub(crate) use file::{DrmFile, unmap};
pub use sync_file::SyncFile;

pub const PAGE_BYTES: u64 = 4096;
