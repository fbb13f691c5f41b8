//! Virtual registers.

use gen_binary::REGISTER_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(pub u32);

impl VReg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a virtual register asks of its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Storage {
    pub bytes: u32,
    pub align: u32,
    /// Each lane has its own bytes, and writes leave inactive lanes alone.
    pub per_lane: bool,
    /// Both halves of a SIMD32 thread use it, and the upper one's elements follow the lower one's.
    pub spans_halves: bool,
    /// The byte at which the thread's payload, or the calling convention, wants it.
    pub fixed: Option<u32>,
    /// It is fixed by the calling convention, lives only around a call, and is never spilled.
    pub pinned: bool,
}

impl Storage {
    /// Bytes that no lane owns.
    pub fn shared(bytes: u32) -> Storage {
        let align = bytes.min(REGISTER_BYTES);
        Storage { bytes, align, per_lane: false, spans_halves: false, fixed: None, pinned: false }
    }

    /// Bytes that the lanes divide among them.
    pub fn per_lane(bytes: u32) -> Storage {
        Storage { per_lane: true, ..Storage::shared(bytes) }
    }

    /// Bytes that no lane owns, and that widening leaves in one piece.
    pub fn spanning(bytes: u32) -> Storage {
        Storage { spans_halves: true, ..Storage::shared(bytes) }
    }

    /// Whole registers that no lane owns, as many as a scratch message can move.
    pub fn holding(bytes: u32) -> Storage {
        Storage::shared(bytes.max(REGISTER_BYTES).next_power_of_two())
    }
}
