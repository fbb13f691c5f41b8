//! The first dword of a command, which says what it is and how long.

/// A header's length leaves out this many dwords.
const LENGTH_BIAS: usize = 2;

/// The bits of a header that identify a command.
#[derive(Clone, Copy, Debug)]
pub struct Opcode {
    bits: u32,
    /// Which bits those are.
    identifying: u32,
    /// The bits that hold the length. A command of one dword has none.
    length: u32,
}

impl Opcode {
    /// A command of the streamer itself (MI). Those below 0x10 have one dword.
    pub const fn streamer(opcode: u32) -> Opcode {
        let length = if opcode < 0x10 { 0 } else { 0xff };
        Opcode { bits: opcode << 23, identifying: 0xff80_0000, length }
    }

    /// A command of the render engine. Those of subtype 1 have one dword.
    pub const fn render(subtype: u32, opcode: u32, subopcode: u32) -> Opcode {
        let bits = 3 << 29 | subtype << 27 | opcode << 24 | subopcode << 16;
        Opcode { bits, identifying: 0xffff_0000, length: if subtype == 1 { 0 } else { 0xff } }
    }

    /// For a length of more than the usual eight bits.
    pub const fn with_length_bits(self, bits: u32) -> Opcode {
        Opcode { length: (1 << bits) - 1, ..self }
    }

    /// Stands for all the commands that differ from this one only below a bit.
    pub const fn and_all_below(self, bit: u32) -> Opcode {
        Opcode { identifying: u32::MAX << bit, ..self }
    }

    pub const fn matches(self, header: u32) -> bool {
        header & self.identifying == self.bits
    }

    /// Whether a header can say that its command has this many dwords.
    #[inline(always)]
    pub const fn admits(self, dwords: usize) -> bool {
        if self.length == 0 { dwords == 1 } else { dwords >= LENGTH_BIAS }
    }

    /// The header of a command of this many dwords, without its fields.
    #[inline(always)]
    pub const fn header(self, dwords: usize) -> u32 {
        if self.length == 0 { self.bits } else { self.bits | (dwords - LENGTH_BIAS) as u32 }
    }

    /// The dwords that a header says its command has.
    pub const fn dwords(self, header: u32) -> usize {
        if self.length == 0 { 1 } else { (header & self.length) as usize + LENGTH_BIAS }
    }

    /// The bits of a header that fields must leave alone.
    #[cfg(test)]
    pub const fn occupied(self) -> u32 {
        self.identifying | self.length
    }
}
