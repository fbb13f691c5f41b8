//! The fields of the three-source form in Align16. Positions follow Mesa's `brw_inst.h`.

use super::bits::Field;
use crate::Type;

pub struct Layout {
    /// Indexed by their codes.
    pub types: &'static [Type],
    pub source_type: Field,
    pub dst_type: Field,
    /// Whether src1 and src2 are halves, when src0 is a half or a float.
    pub is_half: &'static [Field],
    /// The hardware ignores `is_half` when src0 is a half, and reads three halves.
    pub half_src0_types_all: bool,
    pub sources: [Source; 3],
}

pub const GEN7: Layout = Layout {
    types: &[Type::F, Type::D, Type::Ud, Type::Df],
    source_type: Field(43, 42),
    dst_type: Field(45, 44),
    is_half: &[],
    half_src0_types_all: false,
    sources: [source(0, 36), source(1, 36), source(2, 36)],
};

pub const GEN8: Layout = Layout {
    types: &[Type::F, Type::D, Type::Ud, Type::Df, Type::Hf],
    source_type: Field(45, 43),
    dst_type: Field(48, 46),
    is_half: &[Field::bit(36), Field::bit(35)],
    half_src0_types_all: true,
    sources: [source(0, 37), source(1, 37), source(2, 37)],
};

pub const GEN9: Layout = Layout { half_src0_types_all: false, ..GEN8 };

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
