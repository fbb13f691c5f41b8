//! GEM objects, and the requests that make and unmake them.

use super::placement::Placement;
use crate::error::Result;
use crate::kernel::uapi::{Caching, GemSetCaching};
use crate::kernel::{DrmFile, unmap};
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
    /// `GEM_MMAP` made the mapping, which ends with the object. Any other is its maker's to end.
    pub owns_mapping: bool,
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
    pub fn create(
        file: &DrmFile,
        size: u64,
        owner: Owner,
        caching: Option<Caching>,
    ) -> Result<Object> {
        let handle = file.create(size)?;
        let prepare = || {
            if let Some(caching) = caching {
                file.request(GemSetCaching { handle, caching })?;
            }
            file.map(handle, size)
        };
        let memory = prepare().inspect_err(|_| file.close(handle))?;
        MAPPED.fetch_add(1, Relaxed);
        Ok(Object { handle, size, address: 0, memory, owns_mapping: true, owner })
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
        if self.owns_mapping {
            // SAFETY: `DrmFile::map` made this mapping, and the last buffer in it has been dropped.
            unsafe { unmap(self.memory, self.size) };
        }
    }
}
