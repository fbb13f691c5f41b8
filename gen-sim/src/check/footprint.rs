//! The bytes that walkers with no stall between them have touched.

use rustc_hash::FxHashMap;

use crate::base::memory::{LINE_BYTES, Memory};
use crate::base::watch::AccessKind;
use crate::base::{Outcome, Rule, require};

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

    /// Two writes are left to [`Footprint::add_walker`], which knows their values.
    fn races(&self, other: &Self) -> bool {
        let [read, write, atomic] = self.bytes;
        let [other_read, other_write, other_atomic] = other.bytes;
        let conflicts = write & (other_read | other_atomic)
            | read & (other_write | other_atomic)
            | atomic & (other_read | other_write);
        self.has_other_slot(other, conflicts)
    }

    /// Whether more than one slot touched any of these bytes.
    fn has_other_slot(&self, other: &Self, bytes: u64) -> bool {
        let differs =
            |dword: usize| self.slots[dword] != other.slots[dword] || self.slots[dword] == SHARED;
        bytes != 0 && dwords_of(bytes).any(differs)
    }

    fn written(&self) -> u64 {
        self.bytes[AccessKind::Write as usize]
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
pub struct Footprint {
    lines: FxHashMap<u64, Touch>,
    /// What the walkers that have ended left in the lines that they wrote.
    values: FxHashMap<u64, [u8; LINE_BYTES as usize]>,
}

impl Footprint {
    /// Adds `bytes` at `address`, all within one line.
    pub fn record(&mut self, address: u64, bytes: usize, kind: AccessKind, slot: u16) {
        self.lines
            .entry(address / LINE_BYTES)
            .or_default()
            .add(&Touch::new(address, bytes, kind, slot));
    }

    /// Adds what other groups of the same walker have touched.
    pub fn absorb(&mut self, other: Self) {
        for (line, touch) in other.lines {
            self.lines.entry(line).or_default().add(&touch);
        }
    }

    /// Adds a walker that has just ended. It may have written what an earlier one did only if both
    /// left the same value, which then stands in whatever order they run.
    pub fn add_walker(&mut self, walker: Self, memory: &Memory) -> Outcome {
        for (&line, touch) in walker.lines.iter().filter(|(_, touch)| touch.written() != 0) {
            let mut values = [0; LINE_BYTES as usize];
            memory.read(line * LINE_BYTES, &mut values)?;
            let Some(before) = self.values.insert(line, values) else { continue };
            let changed = (0..values.len()).filter(|&byte| before[byte] != values[byte]);
            let earlier = &self.lines[&line];
            let contested =
                changed.fold(0, |all, byte| all | 1 << byte) & earlier.written() & touch.written();
            require!(
                !earlier.has_other_slot(touch, contested),
                Rule::WalkerOrder,
                "an earlier walker writes another value to {:#x}, and no CS stall lies between the two",
                line * LINE_BYTES + u64::from(contested.trailing_zeros())
            );
        }
        self.absorb(walker);
        Ok(())
    }

    /// Whether an access within one line races with those recorded.
    pub fn races(&self, address: u64, bytes: usize, kind: AccessKind, slot: u16) -> bool {
        let known = self.lines.get(&(address / LINE_BYTES));
        known.is_some_and(|known| known.races(&Touch::new(address, bytes, kind, slot)))
    }
}
