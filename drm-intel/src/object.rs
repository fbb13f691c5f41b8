//! GEM objects, and the requests that make and unmake them.

use crate::file::DrmFile;
use crate::{Placement, Result, uapi};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The objects that all devices have mapped.
static MAPPED: AtomicUsize = AtomicUsize::new(0);

/// Whose memory an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    /// That of one buffer.
    Device(Placement),
    /// That of many small ones.
    Slab(Placement),
    Application,
    /// That of a dma-buf.
    Exporter,
}

/// A GEM object with its GPU address and its CPU mapping.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Object {
    pub handle: u32,
    pub size: u64,
    pub address: u64,
    pub memory: NonNull<u8>,
    pub owner: Owner,
}

// SAFETY: the mapping belongs to the process, not to a thread.
unsafe impl Send for Object {}
// SAFETY: sharing an `Object` shares only the pointer's value.
unsafe impl Sync for Object {}

impl Owner {
    pub fn placement(self) -> Option<Placement> {
        match self {
            Owner::Device(placement) | Owner::Slab(placement) => Some(placement),
            Owner::Application | Owner::Exporter => None,
        }
    }
}

impl Object {
    /// A mapped object that has no address yet. `caching` replaces the kernel's choice.
    pub fn create(file: &DrmFile, size: u64, owner: Owner, caching: Option<u32>) -> Result<Object> {
        let handle = file.request(uapi::GemCreate { size, ..Default::default() })?.handle;
        let caching = caching.map(|caching| file.request(uapi::GemSetCaching { handle, caching }));
        let memory = caching.transpose().and_then(|_| file.map(handle, size));
        let memory = memory.inspect_err(|_| file.close(handle))?;
        MAPPED.fetch_add(1, Relaxed);
        Ok(Object { handle, size, address: 0, memory, owner })
    }

    pub fn count() -> usize {
        MAPPED.load(Relaxed)
    }

    /// Nothing may use the object any more.
    pub fn destroy(self, file: &DrmFile) {
        file.close(self.handle);
        if self.owner.placement().is_some() {
            MAPPED.fetch_sub(1, Relaxed);
        }
        if self.owner != Owner::Application {
            // SAFETY: the device made this mapping, and its last user has let go of it.
            unsafe { libc::munmap(self.memory.as_ptr().cast(), self.size as usize) };
        }
    }
}
