//! Keeps released objects for reuse: a new one costs three system calls and a fault per page.

use crate::kernel::PAGE_BYTES;
use std::collections::VecDeque;

const MAX_BYTES: u64 = 128 << 20;
const MAX_OBJECTS: usize = 256;
const MAX_OBJECT_BYTES: u64 = MAX_BYTES / 2;

/// The size to allocate for a request: whole pages, and one of eight steps between powers of two,
/// so that similar requests share objects.
pub(crate) fn size_class(size: u64) -> u64 {
    let step = if size > MAX_OBJECT_BYTES { 0 } else { size.next_power_of_two() / 16 };
    size.max(1).next_multiple_of(step.max(PAGE_BYTES))
}

/// Objects and their sizes, oldest first.
#[derive(Debug)]
pub(crate) struct Cache<T> {
    objects: VecDeque<(u64, T)>,
    bytes: u64,
}

impl<T> Cache<T> {
    pub fn new() -> Cache<T> {
        Cache { objects: VecDeque::new(), bytes: 0 }
    }

    pub fn take(&mut self, size: u64, fits: impl Fn(&T) -> bool) -> Option<T> {
        let newest = self.objects.iter().rposition(|(cached, it)| *cached == size && fits(it))?;
        self.remove(newest)
    }

    /// Adds an object, and gives `evict` whatever no longer fits.
    pub fn put(&mut self, size: u64, object: T, mut evict: impl FnMut(T)) {
        if size > MAX_OBJECT_BYTES {
            return evict(object);
        }
        self.objects.push_back((size, object));
        self.bytes += size;
        while self.bytes > MAX_BYTES || self.objects.len() > MAX_OBJECTS {
            evict(self.take_oldest().expect("an empty cache is within its limits"));
        }
    }

    pub fn take_oldest(&mut self) -> Option<T> {
        self.remove(0)
    }

    fn remove(&mut self, index: usize) -> Option<T> {
        let (size, object) = self.objects.remove(index)?;
        self.bytes -= size;
        Some(object)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_waste_at_most_an_eighth() {
        for size in (0..34).flat_map(|bits| [1 << bits, (1 << bits) + 1, 3 << bits]) {
            let class = size_class(size);
            assert!(class >= size && class.is_multiple_of(PAGE_BYTES));
            assert!(class - size <= (size / 8).max(PAGE_BYTES), "{size} became {class}");
        }
    }

    #[test]
    fn the_oldest_objects_make_room() {
        let mut cache = Cache::new();
        let mut evicted = Vec::new();
        for name in ["a", "b", "c"] {
            cache.put(MAX_OBJECT_BYTES, name, |name| evicted.push(name));
        }
        cache.put(MAX_BYTES, "huge", |name| evicted.push(name));
        assert_eq!(evicted, ["a", "huge"]);
        assert_eq!(cache.take(PAGE_BYTES, |_| true), None);
        assert_eq!(cache.take(MAX_OBJECT_BYTES, |_| true), Some("c"));
        assert_eq!(cache.take(MAX_OBJECT_BYTES, |&name| name != "b"), None);
    }
}
