//! Where a field lies, and how its value becomes bits.
//!
//! As in the manuals, a position is a dword with a highest and a lowest bit. Bits from 32 on lie in
//! the next dword.

#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub dword: usize,
    low: u32,
    /// The bits that hold the value.
    pub bits: u64,
    /// Bits that must be zero. Unpacking takes them as part of the value, so that the simulator
    /// sees what a driver has put there.
    pub reserved: u64,
    /// Bits that packing always sets, so that the hardware heeds the field.
    pub enables: u64,
    /// The value is stored less this, and then without this many low bits.
    bias: u64,
    dropped: u32,
    pub is_address: bool,
}

/// A field that an encoding lacks. It takes only zero, and unpacks as zero.
pub const ABSENT: Position = Position {
    dword: 0,
    low: 0,
    bits: 0,
    reserved: 0,
    enables: 0,
    bias: 0,
    dropped: 0,
    is_address: false,
};

const fn span(high: u32, low: u32) -> u64 {
    u64::MAX >> (63 - high) & u64::MAX << low
}

pub const fn bits(dword: usize, high: u32, low: u32) -> Position {
    Position { dword, low, bits: span(high, low), ..ABSENT }
}

pub const fn bit(dword: usize, bit: u32) -> Position {
    bits(dword, bit, bit)
}

pub const fn dword(dword: usize) -> Position {
    bits(dword, 31, 0)
}

/// An aligned number that is not shifted: its bits below `low` are zero, and are not stored.
pub const fn offset(dword: usize, high: u32, low: u32) -> Position {
    Position { dropped: low, ..bits(dword, high, low) }
}

/// An [`offset`] that points into a buffer, and so may need relocation.
pub const fn address(dword: usize, high: u32, low: u32) -> Position {
    Position { is_address: true, ..offset(dword, high, low) }
}

/// A field that an encoding lacks, at the place where others have it. It takes only zero.
pub const fn reserved(dword: usize, high: u32, low: u32) -> Position {
    Position { dword, low, reserved: span(high, low), ..ABSENT }
}

impl Position {
    /// The bits hold the value less one.
    pub const fn less_one(self) -> Position {
        Position { bias: 1, ..self }
    }

    /// The bits count units of this size, a power of two.
    pub const fn in_units_of(self, unit: u32) -> Position {
        Position { dropped: unit.ilog2(), ..self }
    }

    /// The hardware changes each bit only if the one this far above it is set.
    pub const fn masked(self, distance: u32) -> Position {
        Position { enables: self.bits << distance, ..self }
    }

    /// The bits that a value would run into if it were too large or misaligned.
    pub const fn with_reserved(self, high: u32, low: u32) -> Position {
        Position { reserved: span(high, low), ..self }
    }

    /// Whether unpacking looks at any bits.
    pub const fn is_read(self) -> bool {
        self.bits | self.reserved != 0
    }

    #[inline(always)]
    pub const fn holds(self, value: u64) -> bool {
        value.wrapping_sub(self.bias) & !(self.bits >> self.low << self.dropped) == 0
    }

    /// The bits for a value that it [`holds`](Position::holds).
    #[inline(always)]
    pub const fn encode(self, value: u64) -> u64 {
        value.wrapping_sub(self.bias) >> self.dropped << self.low | self.enables
    }

    #[inline(always)]
    pub fn decode(self, dwords: &[u32]) -> u64 {
        let at = |index: usize| u64::from(dwords.get(index).copied().unwrap_or(0));
        let stored = (at(self.dword + 1) << 32 | at(self.dword)) & (self.bits | self.reserved);
        // One shift, so that the reserved bits below an offset survive.
        let value = match self.dropped.checked_sub(self.low) {
            Some(distance) => stored << distance,
            None => stored >> (self.low - self.dropped),
        };
        value + self.bias
    }
}
