//! The host's memory behind objects.

use std::ffi::c_void;
use std::num::NonZero;
use std::ptr::NonNull;

use nix::errno::Errno;
use nix::sys::mman::{self, MapFlags, MmapAdvise, MsFlags, ProtFlags};

use super::reply::Reply;
use crate::base::memory::Span;

/// Anonymous shared memory needs no descriptor, and lives as long as any mapping of it does.
pub struct Pages(Span);

impl Pages {
    pub fn new(bytes: usize) -> Reply<Self> {
        let length = NonZero::new(bytes).ok_or(Errno::EINVAL)?;
        let protection = ProtFlags::PROT_READ | ProtFlags::PROT_WRITE;
        let flags = MapFlags::MAP_SHARED | MapFlags::MAP_NORESERVE;
        // SAFETY: Linux chooses the address, so the mapping replaces nothing.
        let start = unsafe { mman::mmap_anonymous(None, length, protection, flags) }?;
        // SAFETY: the mapping stays until this is dropped, and is reached only through spans.
        Ok(Self(unsafe { Span::new(start.as_ptr().cast(), bytes) }))
    }

    pub fn span(&self) -> Span {
        self.0
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is its object's own, and batches keep the object alive.
        start_of(self.0).and_then(|start| unsafe { mman::munmap(start, self.0.len()) }).ok();
    }
}

pub fn start_of(span: Span) -> Reply<NonNull<c_void>> {
    NonNull::new(span.start().cast()).ok_or(Errno::EFAULT)
}

/// Whether the application still has memory there.
pub fn is_mapped(span: Span) -> bool {
    // SAFETY: an asynchronous msync only checks that the range is mapped.
    let check = |start| unsafe { mman::msync(start, span.len(), MsFlags::MS_ASYNC) };
    start_of(span).and_then(check).is_ok()
}

/// Faults the application's pages in for reading, and tells whether they are all there.
pub fn populate_readable(span: Span) -> bool {
    populate(span, MmapAdvise::MADV_POPULATE_READ)
}

/// The same for writing.
pub fn populate_writable(span: Span) -> bool {
    populate(span, MmapAdvise::MADV_POPULATE_WRITE)
}

fn populate(span: Span, advice: MmapAdvise) -> bool {
    let Ok(start) = start_of(span) else { return false };
    // SAFETY: both kinds of advice only fault pages in, which changes no contents.
    let succeeds = |bytes| unsafe { mman::madvise(start, bytes, advice) }.is_ok();
    // Hosts before Linux 5.14 refuse even an empty range.
    if succeeds(0) { succeeds(span.len()) } else { is_mapped(span) }
}
