//! Where each generation keeps each field. Positions follow Mesa's `brw_inst.h` and `iga64 -Xprint-bits`.

use gen_device::Encoding;

use crate::{Opcode, Options, Region, Type};

/// Bits `.0` down to `.1`.
#[derive(Clone, Copy)]
pub struct Field(pub u32, pub u32);

impl Field {
    pub const fn bit(position: u32) -> Self {
        Self(position, position)
    }

    pub const fn width(self) -> u32 {
        self.0 - self.1 + 1
    }

    const fn mask(self) -> u128 {
        (1 << self.width()) - 1
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Bits(pub u128);

impl Bits {
    pub fn get(self, field: Field) -> u32 {
        (self.0 >> field.1 & field.mask()) as u32
    }

    pub fn is_set(self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// Stores the low bits of `value`.
    pub fn set(&mut self, field: Field, value: impl Into<u128>) {
        self.0 = self.0 & !(field.mask() << field.1) | (value.into() & field.mask()) << field.1;
    }

    /// Joins fields into one number, the first field lowest.
    pub fn gather(self, fields: &[Field]) -> u64 {
        fields.iter().rev().fold(0, |high, &field| high << field.width() | self.get(field) as u64)
    }

    pub fn scatter(&mut self, fields: &[Field], mut value: u64) {
        for &field in fields {
            self.set(field, value);
            value >>= field.width();
        }
    }
}

pub const OPCODE: Field = Field(6, 0);
pub const ALIGN16: Field = Field::bit(8);
pub const PREDICATE: Field = Field(19, 16);
pub const PREDICATE_INVERTED: Field = Field::bit(20);
pub const LANES: Field = Field(23, 21);
/// The condition, the math function or the shared function's id.
pub const FUNCTION: Field = Field(27, 24);
/// Branch control on branches, and accumulator write elsewhere.
pub const OPCODE_CONTROL: Field = Field::bit(28);
pub const COMPACTED: Field = Field::bit(29);

/// The fields and codes that differ between generations.
pub struct Layout {
    pub encoding: Encoding,
    /// The first lane, in fours.
    pub first_lane: [Field; 2],
    flag: Field,
    ternary_flag: Field,
    pub options: [(Options, Field); 7],
    pub dst: PlaceFields,
    pub sources: [SourceFields; 2],
    /// Indexed by their codes, like the next.
    pub register_types: &'static [Type],
    pub immediate_types: &'static [Type],
    /// Of a call's src0, which it does not read.
    pub call_region: Region,
    /// `None` where three-source instructions use Align1.
    pub align16: Option<ternary::Layout>,
}

const fn options(no_mask: u32, no_dependency_clear: u32) -> [(Options, Field); 7] {
    [
        (Options::NO_DEPENDENCY_CLEAR, Field::bit(no_dependency_clear)),
        (Options::NO_DEPENDENCY_CHECK, Field::bit(no_dependency_clear + 1)),
        (Options::ATOMIC, Field::bit(14)),
        (Options::SWITCH, Field::bit(15)),
        (Options::BREAKPOINT, Field::bit(30)),
        (Options::SATURATE, Field::bit(31)),
        (Options::NO_MASK, Field::bit(no_mask)),
    ]
}

pub const LINK_REGION: Region = Region::new(2, 2, 1);

const GEN7: Layout = {
    use Type::*;
    Layout {
        encoding: Encoding::Gen7,
        first_lane: [Field::bit(47), Field(13, 12)],
        flag: Field(90, 89),
        ternary_flag: Field(34, 33),
        options: options(9, 10),
        dst: place(32, 48, None),
        sources: [source(37, 64, None), source(42, 96, None)],
        register_types: &[Ud, D, Uw, W, Ub, B, Df, F],
        immediate_types: &[Ud, D, Uw, W, Uv, Vf, V, F],
        call_region: LINK_REGION,
        align16: Some(ternary::GEN7),
    }
};

const GEN9: Layout = {
    use Type::*;
    Layout {
        encoding: Encoding::Gen9,
        first_lane: [Field::bit(11), Field(13, 12)],
        flag: Field(33, 32),
        ternary_flag: Field(33, 32),
        options: options(34, 9),
        dst: place(35, 48, Some(47)),
        sources: [source(41, 64, Some(95)), source(89, 96, Some(121))],
        register_types: &[Ud, D, Uw, W, Ub, B, Df, F, Uq, Q, Hf],
        immediate_types: &[Ud, D, Uw, W, Uv, Vf, V, F, Uq, Q, Df, Hf],
        call_region: LINK_REGION,
        align16: Some(ternary::GEN8),
    }
};

const GEN11: Layout = {
    use Type::*;
    Layout {
        encoding: Encoding::Gen11,
        register_types: &[Ud, D, Uw, W, Ub, B, Uq, Q, Hf, F, Df],
        immediate_types: &[Ud, D, Uw, W, Uv, V, Uq, Q, Hf, F, Df, Vf],
        call_region: Region::new(2, 4, 1),
        align16: None,
        ..GEN9
    }
};

impl Layout {
    pub const fn of(encoding: Encoding) -> &'static Self {
        match encoding {
            Encoding::Gen7 => &GEN7,
            Encoding::Gen75 => &Self { encoding: Encoding::Gen75, ..GEN7 },
            Encoding::Gen8 => {
                &Self { encoding: Encoding::Gen8, call_region: Region::SCALAR, ..GEN9 }
            }
            Encoding::Gen9 => &GEN9,
            Encoding::Gen11 => &GEN11,
        }
    }

    /// Whether it is Gen7's or Gen7.5's.
    pub fn is_early(&self) -> bool {
        self.encoding < Encoding::Gen8
    }

    pub fn flag(&self, opcode: Opcode) -> Field {
        if opcode.is_three_source() { self.ternary_flag } else { self.flag }
    }

    /// Whether the opcode's number means this opcode.
    pub fn has(&self, opcode: Opcode) -> bool {
        match opcode {
            Opcode::F32to16 | Opcode::F16to32 => self.is_early(),
            Opcode::Dim => self.encoding == Encoding::Gen75,
            Opcode::Calla => self.encoding >= Encoding::Gen75,
            Opcode::Goto | Opcode::Join | Opcode::Csel | Opcode::Smov => !self.is_early(),
            Opcode::Madm => matches!(self.encoding, Encoding::Gen8 | Encoding::Gen9),
            Opcode::Sends | Opcode::Sendsc => self.encoding >= Encoding::Gen9,
            Opcode::Rol | Opcode::Ror => self.encoding >= Encoding::Gen11,
            _ => true,
        }
    }

    /// Whether a branch has 16 bits for each distance, which count 8 bytes. Otherwise it has 32,
    /// which count bytes.
    pub fn has_short_jumps(&self, opcode: Opcode) -> bool {
        let is_structured = opcode != Opcode::Jmpi && !opcode.is_call();
        self.encoding == Encoding::Gen7 || self.is_early() && is_structured
    }
}

pub const FILE_ARCHITECTURE: u32 = 0;
pub const FILE_GENERAL: u32 = 1;
pub const FILE_IMMEDIATE: u32 = 3;

/// The fields that name a register, in the one- and two-source form.
pub struct PlaceFields {
    pub file: Field,
    pub ty: Field,
    /// The register's number above its five bits of byte offset.
    pub direct: Field,
    pub is_indirect: Field,
    pub address: Field,
    pub indirect_offset: [Field; 2],
    /// In a macro, this replaces the low bits of the byte offset.
    pub extension: Field,
}

/// From Gen8 on, types and addresses have four bits, and an offset's sign lies apart.
const fn place(file: u32, base: u32, offset_sign: Option<u32>) -> PlaceFields {
    let (extra, sign) = match offset_sign {
        Some(sign) => (1, sign),
        None => (0, base + 9),
    };
    PlaceFields {
        file: Field(file + 1, file),
        ty: Field(file + 4 + extra, file + 2),
        direct: Field(base + 12, base),
        is_indirect: Field::bit(base + 15),
        address: Field(base + 12, base + 10 - extra),
        indirect_offset: [Field(base + 8, base), Field::bit(sign)],
        extension: Field(base + 3, base),
    }
}

pub const DST_STRIDE: Field = Field(62, 61);

pub struct SourceFields {
    pub place: PlaceFields,
    pub abs: Field,
    pub negate: Field,
    pub horizontal: Field,
    pub width: Field,
    pub vertical: Field,
}

const fn source(file: u32, base: u32, offset_sign: Option<u32>) -> SourceFields {
    SourceFields {
        place: place(file, base, offset_sign),
        abs: Field::bit(base + 13),
        negate: Field::bit(base + 14),
        horizontal: Field(base + 17, base + 16),
        width: Field(base + 20, base + 18),
        vertical: Field(base + 24, base + 21),
    }
}

pub const VERTICAL_ROW_ADDRESSES: u32 = 15;
pub const NO_EXTENSION: u32 = 8;
pub const IMMEDIATE: Field = Field(127, 96);
pub const WIDE_IMMEDIATE: Field = Field(127, 64);
pub const JIP: Field = IMMEDIATE;
pub const UIP: Field = Field(95, 64);
pub const SHORT_JIP: Field = Field(111, 96);
pub const SHORT_UIP: Field = Field(127, 112);
pub const SHORT_JUMP_BYTES: i32 = 8;

/// Sends.
pub mod send {
    use super::Field;

    pub const DESCRIPTOR: Field = Field(126, 96);
    /// A part of the descriptor.
    pub const PAYLOAD_LENGTH: Field = Field(124, 121);
    pub const END_OF_THREAD: Field = Field::bit(127);
    /// The extended descriptor's high half, in a plain send.
    pub const EXTENDED_HIGH: [Field; 4] =
        [Field(67, 64), Field(83, 80), Field(88, 85), Field(94, 91)];
    pub const PAYLOAD: Field = Field(76, 69);
    pub const RESPONSE: Field = Field(60, 53);

    pub const SPLIT_HAS_DATA: Field = Field::bit(36);
    pub const SPLIT_DATA: Field = Field(51, 44);
    pub const SPLIT_EXTENDED_IN_ADDRESS: Field = Field::bit(61);
    pub const SPLIT_DATA_LENGTH: Field = Field(67, 64);
    pub const SPLIT_DESCRIPTOR_IN_ADDRESS: Field = Field::bit(77);
    pub const SPLIT_EXTENDED_HIGH: Field = Field(95, 80);
    pub const SPLIT_EXTENDED_ADDRESS: Field = Field(82, 80);
}

/// The three-source form in Align16.
pub mod ternary {
    use super::Field;
    use crate::Type;

    pub struct Layout {
        /// Indexed by their codes.
        pub types: &'static [Type],
        pub source_type: Field,
        pub dst_type: Field,
        /// Whether src1 and src2 are halves, when src0 is a half or a float.
        pub is_half: &'static [Field],
        pub sources: [Source; 3],
    }

    pub const GEN7: Layout = Layout {
        types: &[Type::F, Type::D, Type::Ud, Type::Df],
        source_type: Field(43, 42),
        dst_type: Field(45, 44),
        is_half: &[],
        sources: [source(0, 36), source(1, 36), source(2, 36)],
    };

    pub const GEN8: Layout = Layout {
        types: &[Type::F, Type::D, Type::Ud, Type::Df, Type::Hf],
        source_type: Field(45, 43),
        dst_type: Field(48, 46),
        is_half: &[Field::bit(36), Field::bit(35)],
        sources: [source(0, 37), source(1, 37), source(2, 37)],
    };

    /// Which of each four channels are written; in a macro, the extension.
    pub const CHANNELS: Field = Field(52, 49);
    /// The destination's offset in the register file, in dwords.
    pub const DST: Field = Field(63, 53);

    pub const SWIZZLE_XYZW: u32 = 0xe4;
    /// These repeat the first or the second double of each 16 bytes.
    pub const SWIZZLE_DOUBLE: [u32; 2] = [0x44, 0xee];

    pub struct Source {
        pub replicate: Field,
        pub swizzle: Field,
        /// The offset in the register file, in words.
        pub offset: [Field; 2],
        pub abs: Field,
        pub negate: Field,
    }

    const fn source(index: u32, modifiers: u32) -> Source {
        let base = 64 + 21 * index;
        Source {
            replicate: Field::bit(base),
            swizzle: Field(base + 8, base + 1),
            offset: [Field::bit(base + 20), Field(base + 19, base + 9)],
            abs: Field::bit(modifiers + 2 * index),
            negate: Field::bit(modifiers + 1 + 2 * index),
        }
    }

    /// How many lanes one set of [`CHANNELS`] covers: a double takes two channels.
    pub const fn lanes_per_row(ty: Type) -> usize {
        if ty.bytes() == 8 { 2 } else { 4 }
    }

    /// The [`CHANNELS`] that select one lane of a row.
    pub const fn channels_of(lane: usize, ty: Type) -> u32 {
        if ty.bytes() == 8 { 3 << (2 * lane) } else { 1 << lane }
    }
}
