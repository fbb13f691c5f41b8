//! Where Gen9 keeps each field. Positions follow Mesa's `brw_inst.h` and `iga64 -Xprint-bits`.

use crate::{Options, Type};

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
/// The first lane, in fours.
pub const FIRST_LANE: Field = Field(13, 11);
pub const PREDICATE: Field = Field(19, 16);
pub const PREDICATE_INVERTED: Field = Field::bit(20);
pub const LANES: Field = Field(23, 21);
/// The condition, the math function or the shared function's id.
pub const FUNCTION: Field = Field(27, 24);
/// Branch control on branches, and accumulator write elsewhere.
pub const OPCODE_CONTROL: Field = Field::bit(28);
pub const COMPACTED: Field = Field::bit(29);
pub const FLAG: Field = Field(33, 32);

pub const OPTIONS: [(Options, Field); 7] = [
    (Options::NO_DEPENDENCY_CLEAR, Field::bit(9)),
    (Options::NO_DEPENDENCY_CHECK, Field::bit(10)),
    (Options::ATOMIC, Field::bit(14)),
    (Options::SWITCH, Field::bit(15)),
    (Options::BREAKPOINT, Field::bit(30)),
    (Options::SATURATE, Field::bit(31)),
    (Options::NO_MASK, Field::bit(34)),
];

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

pub const DST: PlaceFields = PlaceFields {
    file: Field(36, 35),
    ty: Field(40, 37),
    direct: Field(60, 48),
    is_indirect: Field::bit(63),
    address: Field(60, 57),
    indirect_offset: [Field(56, 48), Field::bit(47)],
    extension: Field(51, 48),
};
pub const DST_STRIDE: Field = Field(62, 61);

pub struct SourceFields {
    pub place: PlaceFields,
    pub abs: Field,
    pub negate: Field,
    pub horizontal: Field,
    pub width: Field,
    pub vertical: Field,
}

const fn source(file: u32, base: u32, offset_sign: u32) -> SourceFields {
    SourceFields {
        place: PlaceFields {
            file: Field(file + 1, file),
            ty: Field(file + 5, file + 2),
            direct: Field(base + 12, base),
            is_indirect: Field::bit(base + 15),
            address: Field(base + 12, base + 9),
            indirect_offset: [Field(base + 8, base), Field::bit(offset_sign)],
            extension: Field(base + 3, base),
        },
        abs: Field::bit(base + 13),
        negate: Field::bit(base + 14),
        horizontal: Field(base + 17, base + 16),
        width: Field(base + 20, base + 18),
        vertical: Field(base + 24, base + 21),
    }
}

pub const SOURCES: [SourceFields; 2] = [source(41, 64, 95), source(89, 96, 121)];
pub const VERTICAL_ROW_ADDRESSES: u32 = 15;
pub const NO_EXTENSION: u32 = 8;
pub const IMMEDIATE: Field = Field(127, 96);
pub const WIDE_IMMEDIATE: Field = Field(127, 64);
pub const JIP: Field = IMMEDIATE;
pub const UIP: Field = Field(95, 64);

/// Indexed by their codes, which differ from those of register types.
pub const IMMEDIATE_TYPES: [Type; 12] = {
    use Type::*;
    [Ud, D, Uw, W, Uv, Vf, V, F, Uq, Q, Df, Hf]
};

/// Sends.
pub mod send {
    use super::Field;

    pub const DESCRIPTOR: Field = Field(126, 96);
    pub const END_OF_THREAD: Field = Field::bit(127);
    /// The extended descriptor's high half, in a plain send.
    pub const EXTENDED_HIGH: [Field; 4] =
        [Field(67, 64), Field(83, 80), Field(88, 85), Field(94, 91)];
    pub const PAYLOAD: Field = Field(76, 69);
    pub const RESPONSE: Field = Field(60, 53);

    pub const SPLIT_HAS_RESPONSE: Field = Field::bit(35);
    pub const SPLIT_HAS_DATA: Field = Field::bit(36);
    pub const SPLIT_DATA: Field = Field(51, 44);
    pub const SPLIT_EXTENDED_IN_ADDRESS: Field = Field::bit(61);
    pub const SPLIT_DATA_LENGTH: Field = Field(67, 64);
    pub const SPLIT_DESCRIPTOR_IN_ADDRESS: Field = Field::bit(77);
    pub const SPLIT_EXTENDED_HIGH: Field = Field(95, 80);
    pub const SPLIT_EXTENDED_ADDRESS: Field = Field(82, 80);
}

/// The three-source form, which Gen9 has only in Align16.
pub mod ternary {
    use super::Field;
    use crate::Type;

    /// Indexed by their codes.
    pub const TYPES: [Type; 5] = [Type::F, Type::D, Type::Ud, Type::Df, Type::Hf];
    pub const SOURCE_TYPE: Field = Field(45, 43);
    pub const DST_TYPE: Field = Field(48, 46);
    /// Whether src1 and src2 are halves, when src0 is a half or a float.
    pub const IS_HALF: [Field; 2] = [Field::bit(36), Field::bit(35)];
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

    const fn source(index: u32) -> Source {
        let base = 64 + 21 * index;
        Source {
            replicate: Field::bit(base),
            swizzle: Field(base + 8, base + 1),
            offset: [Field::bit(base + 20), Field(base + 19, base + 9)],
            abs: Field::bit(37 + 2 * index),
            negate: Field::bit(38 + 2 * index),
        }
    }

    pub const SOURCES: [Source; 3] = [source(0), source(1), source(2)];

    /// How many lanes one set of [`CHANNELS`] covers: a double takes two channels.
    pub const fn lanes_per_row(ty: Type) -> usize {
        if ty.bytes() == 8 { 2 } else { 4 }
    }

    /// The [`CHANNELS`] that select one lane of a row.
    pub const fn channels_of(lane: usize, ty: Type) -> u32 {
        if ty.bytes() == 8 { 3 << (2 * lane) } else { 1 << lane }
    }
}
