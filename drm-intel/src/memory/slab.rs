//! Packs small buffers into shared objects, because Linux allows a process only 65,530 mappings.

use super::address::{End, Zone};
use crate::kernel::PAGE_BYTES;
use rustc_hash::FxHashMap;

pub(crate) const SLAB_BYTES: u64 = 8 << 20;
pub(crate) const MAX_CHUNK_BYTES: u64 = 1 << 20;
/// Two cache lines, and the alignment of OpenCL's largest type.
const SMALL_ALIGNMENT: u64 = 128;
/// The slabs lie this far apart in one imagined range, so that no gap spans two of them.
const STRIDE: u64 = 2 * SLAB_BYTES;

/// What a chunk's start and length are multiples of.
pub(crate) fn alignment(size: u64) -> u64 {
    if size < PAGE_BYTES { SMALL_ALIGNMENT } else { PAGE_BYTES }
}

/// A small buffer has a margin, so that a kernel that runs a little past its end harms no other.
fn chunk_bytes(size: u64) -> u64 {
    size.next_multiple_of(alignment(size)) + if size < PAGE_BYTES { SMALL_ALIGNMENT } else { 0 }
}

/// Slabs whose chunks have one [`alignment`].
#[derive(Debug)]
pub(crate) struct Slabs<T> {
    gaps: Zone,
    /// By handle, each with the number of its chunks that are in use.
    slabs: FxHashMap<u32, (T, usize)>,
}

impl<T> Default for Slabs<T> {
    fn default() -> Slabs<T> {
        Slabs { gaps: Zone::new(0..0), slabs: FxHashMap::default() }
    }
}

impl<T: Copy> Slabs<T> {
    pub fn add(&mut self, handle: u32, slab: T) {
        self.slabs.insert(handle, (slab, 0));
        self.gaps.free(u64::from(handle) * STRIDE, SLAB_BYTES);
    }

    /// A slab with room for `size` bytes, and their offset in it.
    pub fn take(&mut self, size: u64) -> Option<(T, u64)> {
        let place = self.gaps.allocate(chunk_bytes(size), End::Bottom)?;
        let (slab, chunks) = self.slabs.get_mut(&((place / STRIDE) as u32))?;
        *chunks += 1;
        Some((*slab, place % STRIDE))
    }

    /// Takes a chunk back, and gives up its slab if that was the last.
    pub fn put(&mut self, handle: u32, start: u64, size: u64) -> Option<T> {
        let base = u64::from(handle) * STRIDE;
        self.gaps.free(base + start, chunk_bytes(size));
        let (_, chunks) = self.slabs.get_mut(&handle)?;
        *chunks -= 1;
        if *chunks != 0 {
            return None;
        }
        self.gaps.remove(base, SLAB_BYTES);
        self.slabs.remove(&handle).map(|(slab, _)| slab)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_chunks_keep_a_margin_and_their_places_are_used_again() {
        let mut slabs = Slabs::default();
        assert_eq!(slabs.take(1), None);
        slabs.add(7, 'a');
        assert_eq!([1, 128, 129, 1].map(|size| slabs.take(size).unwrap().1), [0, 256, 512, 896]);
        assert_eq!(slabs.put(7, 256, 128), None);
        assert_eq!(slabs.take(64), Some(('a', 256)));
    }

    #[test]
    fn a_slab_is_given_up_with_its_last_chunk() {
        let mut slabs = Slabs::default();
        slabs.add(1, 'a');
        slabs.add(2, 'b');
        let chunks = Vec::from_iter(std::iter::from_fn(|| slabs.take(MAX_CHUNK_BYTES)));
        assert_eq!(chunks.len(), 16);
        let of_a = chunks.iter().filter(|(slab, _)| *slab == 'a');
        let freed = Vec::from_iter(of_a.map(|&(_, start)| slabs.put(1, start, MAX_CHUNK_BYTES)));
        assert_eq!(freed, [&[None; 7][..], &[Some('a')]].concat());
        assert_eq!(slabs.take(PAGE_BYTES), None);
    }
}
