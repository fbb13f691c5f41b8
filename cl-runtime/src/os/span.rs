//! Bytes that the application or the GPU may touch too, and so are never held as a Rust slice.

use drm_intel::{Buffer, Device};
use std::ptr::{self, NonNull};
use std::sync::Arc;

/// A range of a GPU buffer, or of the process's memory. Every access is checked against it.
#[derive(Clone)]
pub struct Span {
    start: *mut u8,
    len: usize,
    _owner: Option<Arc<dyn Send + Sync>>,
}

// SAFETY: the memory belongs to no thread, and OpenCL's events order the accesses to it.
unsafe impl Send for Span {}
// SAFETY: the fields never change, and no reference to the bytes outlasts a call.
unsafe impl Sync for Span {}

impl Span {
    pub fn of(buffer: &Arc<Buffer>) -> Span {
        Span { start: buffer.as_ptr(), len: buffer.size() as usize, _owner: Some(buffer.clone()) }
    }

    pub fn owned(mut bytes: Vec<u8>) -> Span {
        Span { start: bytes.as_mut_ptr(), len: bytes.len(), _owner: Some(Arc::new(bytes)) }
    }

    /// Memory for the CPU alone, unless the process has none left.
    pub fn allocate(len: usize, alignment: usize) -> Option<Span> {
        let mut bytes = Vec::<u8>::new();
        bytes.try_reserve_exact(len.checked_add(alignment)?).ok()?;
        let start = bytes.as_mut_ptr().map_addr(|address| address.next_multiple_of(alignment));
        Some(Span { start, len, _owner: Some(Arc::new(bytes)) })
    }

    /// # Safety
    /// The `len` bytes at `start` must stay valid for whatever command or memory object the span
    /// is given to.
    pub unsafe fn application(start: *const libc::c_void, len: usize) -> Span {
        Span { start: start.cast_mut().cast(), len, _owner: None }
    }

    pub fn address(&self) -> usize {
        self.start as usize
    }

    pub fn len(&self) -> usize {
        self.len
    }

    fn at(&self, offset: usize, len: usize) -> *mut u8 {
        assert!(offset <= self.len && len <= self.len - offset, "an access left its span");
        self.start.wrapping_add(offset)
    }

    pub fn part(&self, offset: usize, len: usize) -> Span {
        Span { start: self.at(offset, len), len, ..self.clone() }
    }

    pub fn rest(&self, offset: usize) -> Span {
        self.part(offset, self.len.saturating_sub(offset))
    }

    /// The two may overlap.
    pub fn copy_from(&self, source: &Span) {
        self.copy_part(0, source, 0, source.len);
    }

    #[inline(always)]
    pub fn copy_part(&self, offset: usize, source: &Span, source_offset: usize, len: usize) {
        let from = source.at(source_offset, len);
        let to = self.at(offset, len);
        if from != to {
            // SAFETY: `at` has found both ranges within their spans, and `copy` allows overlap.
            unsafe { ptr::copy(from, to, len) };
        }
    }

    /// Repeats `pattern`, whose length divides the span's and is a power of two.
    pub fn fill(&self, pattern: &[u8]) {
        const BLOCK_BYTES: usize = 4096;
        let block = pattern.repeat(self.len.min(BLOCK_BYTES) / pattern.len());
        for offset in (0..self.len).step_by(BLOCK_BYTES) {
            let len = block.len().min(self.len - offset);
            // SAFETY: the range lies within the span, and `block` is ours.
            unsafe { ptr::copy_nonoverlapping(block.as_ptr(), self.at(offset, len), len) };
        }
    }

    pub fn to_vec(&self) -> Vec<u8> {
        // SAFETY: the span is valid, and the slice lasts only for the copy.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }.to_vec()
    }

    /// Lets the GPU use the application's bytes in place, if the kernel allows it.
    pub fn import(&self, device: &Arc<Device>) -> Option<Buffer> {
        // SAFETY: the span's memory outlives the memory object, which outlives the GPU's use.
        let imported =
            unsafe { Buffer::import(device, NonNull::new(self.start)?, self.len as u64) };
        imported.inspect_err(|error| tracing::info!("copying a host pointer: {error}")).ok()
    }
}
