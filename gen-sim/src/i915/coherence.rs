//! Whether the GPU sees what the CPU wrote to an object, where the two share no cache (rule 49).
//!
//! Memory is one here, so a write that would stay in the CPU's cache is found by its effect: the
//! object has changed, and nothing has told Linux to flush it.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::base::memory::{PAGE_BYTES, Span};

pub struct Coherence {
    /// The GPU looks in the CPU's caches.
    pub is_snooped: bool,
    /// Linux flushes the CPU's caches before the next batch, as it does for a new object.
    pub will_be_flushed: bool,
    has_cached_mapping: bool,
    /// Any change may then have come through that one.
    has_uncached_mapping: bool,
    /// Of the contents that the GPU is known to see.
    checksum: Option<u64>,
}

fn checksum(span: Span) -> u64 {
    let mut hasher = FxHasher::default();
    let mut page = [0; PAGE_BYTES as usize];
    for offset in (0..span.len()).step_by(page.len()) {
        span.read(offset, &mut page);
        hasher.write(&page);
    }
    hasher.finish()
}

impl Coherence {
    pub fn new(is_snooped: bool) -> Self {
        Self {
            is_snooped,
            will_be_flushed: true,
            has_cached_mapping: false,
            has_uncached_mapping: false,
            checksum: None,
        }
    }

    fn is_at_risk(&self) -> bool {
        !self.is_snooped && self.has_cached_mapping && !self.has_uncached_mapping
    }

    pub fn note_mapping(&mut self, span: Span, is_cached: bool, is_idle: bool) {
        self.has_cached_mapping |= is_cached;
        self.has_uncached_mapping |= !is_cached;
        if is_idle && self.checksum.is_none() {
            self.settle(span);
        }
    }

    /// Takes the contents as they are for what the GPU sees.
    pub fn settle(&mut self, span: Span) {
        self.checksum = (self.is_at_risk() && !self.will_be_flushed).then(|| checksum(span));
    }

    /// Hands the object to a batch, and tells whether that would miss a write of the CPU.
    pub fn submit(&mut self, span: Span, is_idle: bool) -> bool {
        let is_flushed = std::mem::take(&mut self.will_be_flushed);
        let known = self.checksum.take().filter(|_| is_idle && !is_flushed && self.is_at_risk());
        known.is_some_and(|known| known != checksum(span))
    }
}
