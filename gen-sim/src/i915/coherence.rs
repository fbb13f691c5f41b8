//! Whether the GPU sees what the CPU wrote to an object, where the two share no cache.
//!
//! Memory is one here, so a write that would stay in the CPU's cache is found by its effect: the
//! object has changed, and nothing has told Linux to flush it.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::base::memory::{PAGE_BYTES, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CpuMapping {
    Cached,
    Uncached,
}

/// Whether a batch that has not completed uses the object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Idle,
    Busy,
}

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

impl Default for Coherence {
    fn default() -> Self {
        Self {
            is_snooped: false,
            will_be_flushed: true,
            has_cached_mapping: false,
            has_uncached_mapping: false,
            checksum: None,
        }
    }
}

impl Coherence {
    fn is_at_risk(&self) -> bool {
        !self.is_snooped && self.has_cached_mapping && !self.has_uncached_mapping
    }

    pub fn note_mapping(&mut self, span: Span, mapping: CpuMapping, activity: Activity) {
        self.has_cached_mapping |= mapping == CpuMapping::Cached;
        self.has_uncached_mapping |= mapping == CpuMapping::Uncached;
        if activity == Activity::Idle && self.checksum.is_none() {
            self.settle(span);
        }
    }

    /// Takes the contents as they are for what the GPU sees.
    pub fn settle(&mut self, span: Span) {
        self.checksum = (self.is_at_risk() && !self.will_be_flushed).then(|| checksum(span));
    }

    /// Hands the object to a batch, and tells whether that would miss a write of the CPU.
    pub fn submit(&mut self, span: Span, activity: Activity) -> bool {
        let is_idle = activity == Activity::Idle;
        let is_flushed = std::mem::take(&mut self.will_be_flushed);
        let known = self.checksum.take().filter(|_| is_idle && !is_flushed && self.is_at_risk());
        known.is_some_and(|known| known != checksum(span))
    }
}
