//! The bytes that walkers with no stall between them have touched.

use rustc_hash::FxHashMap;

use crate::base::memory::LINE_BYTES;
use crate::base::watch::AccessKind;

/// Stands for several thread slots.
const SHARED: u16 = u16::MAX;

/// The bytes of a line that were touched, by [`AccessKind`], and the slot that touched each dword.
#[derive(Clone, Copy, Default)]
struct Touch {
    bytes: [u64; 3],
    slots: [u16; 16],
}

impl Touch {
    fn new(address: u64, bytes: usize, kind: AccessKind, slot: u16) -> Self {
        let mut touch = Self { bytes: [0; 3], slots: [slot; 16] };
        touch.bytes[kind as usize] = u64::MAX >> (64 - bytes) << (address % LINE_BYTES);
        touch
    }

    fn races(&self, other: &Self) -> bool {
        let [read, write, atomic] = self.bytes;
        let [other_read, other_write, other_atomic] = other.bytes;
        let conflicts = write & (other_read | other_write | other_atomic)
            | read & (other_write | other_atomic)
            | atomic & (other_read | other_write);
        conflicts != 0 && dwords_of(conflicts).any(|dword| self.slots[dword] != other.slots[dword])
    }

    fn add(&mut self, other: &Self) {
        let any = |touch: &Self| touch.bytes[0] | touch.bytes[1] | touch.bytes[2];
        for dword in dwords_of(any(other)) {
            let is_first = any(self) >> (4 * dword) & 0xf == 0;
            let slot = other.slots[dword];
            self.slots[dword] = if is_first || self.slots[dword] == slot { slot } else { SHARED };
        }
        self.bytes = std::array::from_fn(|kind| self.bytes[kind] | other.bytes[kind]);
    }
}

fn dwords_of(bytes: u64) -> impl Iterator<Item = usize> {
    let range =
        bytes.trailing_zeros() as usize / 4..(64 - bytes.leading_zeros() as usize).div_ceil(4);
    range.filter(move |dword| bytes >> (4 * dword) & 0xf != 0)
}

/// Exactly which bytes walkers touched. A slot holds one thread at a time, so one slot's accesses
/// never race: private memory depends on that.
#[derive(Default)]
pub struct Footprint(FxHashMap<u64, Touch>);

impl Footprint {
    /// Adds `bytes` at `address`, all within one line.
    pub fn record(&mut self, address: u64, bytes: usize, kind: AccessKind, slot: u16) {
        self.0
            .entry(address / LINE_BYTES)
            .or_default()
            .add(&Touch::new(address, bytes, kind, slot));
    }

    /// Adds all of `other`.
    pub fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(line, touch)| self.0.entry(line).or_default().add(&touch));
    }

    /// Whether an access within one line races with those recorded.
    pub fn races(&self, address: u64, bytes: usize, kind: AccessKind, slot: u16) -> bool {
        let known = self.0.get(&(address / LINE_BYTES));
        known.is_some_and(|known| known.races(&Touch::new(address, bytes, kind, slot)))
    }
}
