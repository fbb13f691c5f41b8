//! Which bytes hold values that were never set, and where those came from.

use gen_binary::probes::{FIRST_FREE_ORIGIN, UNSET_PATTERN};

use crate::base::memory::Span;

/// The mark of a byte that nothing has written. Another is that of an origin, or 0 if it is set.
pub const NEVER_SET: u16 = u16::MAX;
const READS_KEPT: usize = (NEVER_SET - FIRST_FREE_ORIGIN) as usize;

/// A mark for each byte of local or private memory. Those past its end are set.
#[derive(Default)]
pub struct Marks(Vec<u16>);

impl Marks {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    pub fn fill(&mut self, offset: usize, bytes: usize, mark: u16) {
        if self.0.len() < offset + bytes {
            self.0.resize(offset + bytes, 0);
        }
        self.0[offset..offset + bytes].fill(mark);
    }

    #[inline(always)]
    pub fn at(&self, offset: usize) -> u16 {
        self.0.get(offset).copied().unwrap_or(0)
    }

    /// A number counts as set if any byte of it is, since programs mask the others off.
    #[inline(always)]
    pub fn of_number(&self, offset: usize, bytes: usize) -> u16 {
        let first = self.at(offset);
        if first != 0 && (1..bytes).all(|byte| self.at(offset + byte) != 0) { first } else { 0 }
    }
}

/// Whether a number in a buffer still holds what the driver filled it with. Less than a dword would
/// match by chance, so its neighbours must too.
#[inline(always)]
pub fn holds_pattern(buffer: Span, offset: usize, bytes: usize) -> bool {
    let matches = |dword: usize| {
        let mut found = [0; 4];
        buffer.read(4 * dword, &mut found);
        u32::from_le_bytes(found) == UNSET_PATTERN
    };
    let dwords = buffer.len() / 4;
    let first = offset / 4;
    if first >= dwords || !matches(first) {
        return false;
    }
    let margin = usize::from(bytes < 4);
    (first.saturating_sub(margin)..dwords.min((offset + bytes).div_ceil(4) + margin)).all(matches)
}

/// Whether these bytes may all be the pattern's, moved from any place.
pub fn may_be_pattern(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| UNSET_PATTERN.to_le_bytes().contains(byte))
}

/// A read of memory that was never set.
#[derive(Clone, Copy)]
pub struct UnsetRead {
    pub site: usize,
    pub object: usize,
    pub offset: usize,
}

/// The most recent of them, each with an origin's number.
#[derive(Default)]
pub struct UnsetReads {
    reads: Vec<UnsetRead>,
    next: usize,
}

impl UnsetReads {
    pub fn add(&mut self, read: UnsetRead) -> u16 {
        let place = self.next;
        self.next = (place + 1) % READS_KEPT;
        match self.reads.get_mut(place) {
            Some(old) => *old = read,
            None => self.reads.push(read),
        }
        FIRST_FREE_ORIGIN + place as u16
    }

    pub fn get(&self, origin: u16) -> Option<UnsetRead> {
        self.reads.get(usize::from(origin.checked_sub(FIRST_FREE_ORIGIN)?)).copied()
    }
}
