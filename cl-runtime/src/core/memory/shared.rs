//! Buffers whose GPU address is their CPU address: shared virtual memory, and Intel's unified
//! shared memory. The GPU has no memory of its own, so the kinds differ only in name.

use super::unset::mark_unset;
use crate::core::device::gpu::Gpu;
use crate::core::lock;
use crate::os::span::Span;
use drm_intel::Buffer;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// Whose an allocation of unified shared memory is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnifiedKind {
    Host,
    Device,
    Shared,
}

/// What the application said of an allocation of unified shared memory.
#[derive(Clone, Copy)]
pub struct Unified {
    pub kind: UnifiedKind,
    pub flags: u64,
    pub names_device: bool,
}

#[derive(Clone)]
pub struct Allocation {
    pub buffer: Arc<Buffer>,
    /// What was asked for, which may be less than the buffer has.
    pub size: usize,
    /// `None` for shared virtual memory.
    pub unified: Option<Unified>,
}

impl Allocation {
    pub fn address(&self) -> usize {
        self.buffer.gpu_address() as usize
    }
}

/// A context's allocations by address.
#[derive(Default)]
pub struct SharedMemory(Mutex<BTreeMap<usize, Allocation>>);

impl SharedMemory {
    /// Takes a new allocation.
    pub fn add(&self, gpu: &Gpu, allocation: Allocation) {
        mark_unset(gpu, &Span::of(&allocation.buffer));
        lock(&self.0).insert(allocation.address(), allocation);
    }

    /// The memory lasts until the commands and buffer objects that use it have gone.
    pub fn free(&self, address: usize) -> Option<Allocation> {
        lock(&self.0).remove(&address)
    }

    /// The allocation that holds all `len` bytes at `address`. With no bytes, that may be its end.
    pub fn find(&self, address: usize, len: usize) -> Option<Allocation> {
        let allocations = lock(&self.0);
        let (start, allocation) = allocations.range(..=address).next_back()?;
        ((address - start).checked_add(len)? <= allocation.size).then(|| allocation.clone())
    }

    /// Whether `len` bytes at `address` start within an allocation and run past its end.
    pub fn is_overrun(&self, address: usize, len: usize) -> bool {
        self.find(address, 1).is_some_and(|it| len > it.address() + it.size - address)
    }

    /// The buffers of all unified shared memory of these kinds.
    pub fn of_kinds(&self, kinds: &[UnifiedKind]) -> Vec<Arc<Buffer>> {
        if kinds.is_empty() {
            return Vec::new();
        }
        let is_wanted = |it: &&Allocation| it.unified.is_some_and(|it| kinds.contains(&it.kind));
        lock(&self.0).values().filter(is_wanted).map(|it| it.buffer.clone()).collect()
    }
}
