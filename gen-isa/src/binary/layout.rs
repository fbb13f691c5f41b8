//! Where each generation keeps each field. Positions follow Mesa's `brw_inst.h` and `iga64 -Xprint-bits`.

use gen_device::Encoding;

use super::bits::{Bits, Field};
use super::opcodes::{self, Opcodes};
use super::short_forms::{self, ShortForm};
use super::ternary;
use super::{Outcome, align1};
use crate::Type::*;
use crate::{Opcode, Options, Region, Type};

/// All that the encoder and the decoder know of one generation.
pub struct Layout {
    pub opcodes: Opcodes,
    pub opcode: Field,
    pub compacted: Field,
    pub is_align16: Option<Field>,
    pub annotation: Option<Field>,
    pub lanes: Field,
    /// The first lane, in fours.
    pub first_lane: [Field; 2],
    pub predicate: Field,
    pub predicate_inverted: Field,
    flag: Field,
    ternary_flag: Field,
    /// The condition, the math function or the shared function's id.
    pub function: Field,
    /// Branch control on branches, and accumulator write elsewhere.
    pub opcode_control: Field,
    pub options: &'static [(Options, Field)],

    pub dst: PlaceFields,
    pub dst_stride: Field,
    pub sources: [SourceFields; 2],
    pub immediate: Field,
    pub wide_immediate: Option<Field>,
    /// Indexed by their codes, like the next. A vector's type fills a gap.
    pub register_types: &'static [Type],
    pub immediate_types: &'static [Type],
    /// On a logic instruction, a source's negation bit stands for the bitwise complement.
    pub negation_inverts: bool,
    /// Execution sizes and regions of doubles count 32-bit halves.
    pub counts_double_halves: bool,
    pub three_sources: ThreeSources,

    /// Sends and branches have [forms of their own](super::typeless), in place of the next two.
    pub has_typeless_operands: bool,
    pub branches: BranchFields,
    pub sends: SendFields,
    short_form: ShortForm,
    ternary_short_form: Option<ShortForm>,
}

pub enum ThreeSources {
    Align16(ternary::Layout),
    Align1(align1::Layout),
}

pub struct BranchFields {
    /// The distances of `jmpi` and the calls.
    plain: Distances,
    /// Those of the branches that move lanes.
    structured: Distances,
    /// `else` has a UIP, and branches have the control bit that chooses it.
    pub has_control: bool,
    /// Whether a structured branch has null dwords for its destination and src0.
    pub has_null_operands: bool,
    /// Of a call's src0, which it does not read.
    pub call_region: Region,
}

/// How a branch holds its JIP and UIP.
#[derive(Clone, Copy)]
pub enum Distances {
    /// They count [`SHORT_JUMP_BYTES`].
    Short { jip: Field, uip: Field },
    /// They count bytes.
    Long { jip: Field, uip: Field },
}

pub struct SendFields {
    pub descriptor: Field,
    /// A part of the descriptor.
    pub payload_length: Field,
    pub end_of_thread: Field,
    /// The extended descriptor's high half in a plain send, if there is room for it.
    pub extended_high: &'static [Field],
    pub payload: Field,
    pub response: Field,
    pub split: SplitSendFields,
}

pub struct SplitSendFields {
    pub has_data: Field,
    pub data: Field,
    pub data_length: Field,
    pub descriptor_in_address: Field,
    pub extended_in_address: Field,
    pub extended_high: Field,
    pub extended_address: Field,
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
const SHORT: Distances = Distances::Short { jip: Field(111, 96), uip: Field(127, 112) };
const LONG: Distances = Distances::Long { jip: Field(127, 96), uip: Field(95, 64) };

const GEN7: Layout = Layout {
    opcodes: opcodes::GEN7,
    opcode: Field(6, 0),
    compacted: Field::bit(29),
    is_align16: Some(Field::bit(8)),
    annotation: None,
    lanes: Field(23, 21),
    first_lane: [Field::bit(47), Field(13, 12)],
    predicate: Field(19, 16),
    predicate_inverted: Field::bit(20),
    flag: Field(90, 89),
    ternary_flag: Field(34, 33),
    function: Field(27, 24),
    opcode_control: Field::bit(28),
    options: &options(9, 10),
    dst: place(32, 48, None),
    dst_stride: Field(62, 61),
    sources: [source(37, 64, None), source(42, 96, None)],
    immediate: Field(127, 96),
    wide_immediate: Some(Field(127, 64)),
    register_types: &[Ud, D, Uw, W, Ub, B, Df, F],
    immediate_types: &[Ud, D, Uw, W, Uv, Vf, V, F],
    negation_inverts: false,
    counts_double_halves: true,
    three_sources: ThreeSources::Align16(ternary::GEN7),
    has_typeless_operands: false,
    branches: BranchFields {
        plain: SHORT,
        structured: SHORT,
        has_control: false,
        has_null_operands: true,
        call_region: LINK_REGION,
    },
    sends: SendFields {
        descriptor: Field(126, 96),
        payload_length: Field(124, 121),
        end_of_thread: Field::bit(127),
        extended_high: &[],
        payload: Field(76, 69),
        response: Field(60, 53),
        split: SplitSendFields {
            has_data: Field::bit(36),
            data: Field(51, 44),
            data_length: Field(67, 64),
            descriptor_in_address: Field::bit(77),
            extended_in_address: Field::bit(61),
            extended_high: Field(95, 80),
            extended_address: Field(82, 80),
        },
    },
    short_form: short_forms::GEN7,
    ternary_short_form: None,
};

const GEN75: Layout = Layout {
    opcodes: opcodes::GEN75,
    counts_double_halves: false,
    branches: BranchFields { plain: LONG, ..GEN7.branches },
    ..GEN7
};

const GEN8: Layout = Layout {
    opcodes: opcodes::GEN8,
    first_lane: [Field::bit(11), Field(13, 12)],
    flag: Field(33, 32),
    ternary_flag: Field(33, 32),
    options: &options(34, 9),
    dst: place(35, 48, Some(47)),
    sources: [source(41, 64, Some(95)), source(89, 96, Some(121))],
    register_types: &[Ud, D, Uw, W, Ub, B, Df, F, Uq, Q, Hf],
    immediate_types: &[Ud, D, Uw, W, Uv, Vf, V, F, Uq, Q, Df, Hf],
    negation_inverts: true,
    three_sources: ThreeSources::Align16(ternary::GEN8),
    branches: BranchFields {
        plain: LONG,
        structured: LONG,
        has_control: true,
        has_null_operands: false,
        call_region: Region::SCALAR,
    },
    short_form: short_forms::GEN8,
    ternary_short_form: Some(short_forms::GEN8_TERNARY),
    ..GEN75
};

const GEN9: Layout = Layout {
    opcodes: opcodes::GEN9,
    three_sources: ThreeSources::Align16(ternary::GEN9),
    branches: BranchFields { call_region: LINK_REGION, ..GEN8.branches },
    sends: SendFields {
        extended_high: &[Field(67, 64), Field(83, 80), Field(88, 85), Field(94, 91)],
        ..GEN8.sends
    },
    ..GEN8
};

const GEN11: Layout = Layout {
    opcodes: opcodes::GEN11,
    register_types: &[Ud, D, Uw, W, Ub, B, Uq, Q, Hf, F, Df],
    immediate_types: &[Ud, D, Uw, W, Uv, V, Uq, Q, Hf, F, Df, Vf],
    three_sources: ThreeSources::Align1(align1::GEN11),
    branches: BranchFields { call_region: Region::new(2, 4, 1), ..GEN9.branches },
    short_form: short_forms::GEN11,
    ternary_short_form: None,
    ..GEN9
};

const GEN12: Layout = Layout {
    opcodes: opcodes::GEN12,
    is_align16: None,
    annotation: Some(Field(15, 8)),
    lanes: Field(18, 16),
    first_lane: [Field::bit(19), Field(21, 20)],
    predicate: Field(27, 24),
    predicate_inverted: Field::bit(28),
    flag: Field(23, 22),
    ternary_flag: Field(23, 22),
    function: Field(95, 92),
    opcode_control: Field::bit(33),
    options: &[
        (Options::BREAKPOINT, Field::bit(30)),
        (Options::NO_MASK, Field::bit(31)),
        (Options::ATOMIC, Field::bit(32)),
        (Options::SATURATE, Field::bit(34)),
    ],
    dst: PlaceFields { is_indirect: Field::bit(35), ..gen12_place(48, 36, None) },
    dst_stride: Field(49, 48),
    sources: [gen12_source(64, 40, 46, 44), gen12_source(96, 88, 47, 120)],
    wide_immediate: None,
    register_types: &[Ub, Uw, Ud, Uq, B, W, D, Q, Vf, Hf, F, Df],
    immediate_types: &[Uv, Uw, Ud, Uq, V, W, D, Q, Vf, Hf, F, Df],
    three_sources: ThreeSources::Align1(align1::GEN12),
    has_typeless_operands: true,
    short_form: short_forms::GEN12,
    ternary_short_form: Some(short_forms::GEN12_TERNARY),
    ..GEN11
};

impl Layout {
    pub const fn of(encoding: Encoding) -> &'static Self {
        match encoding {
            Encoding::Gen7 => &GEN7,
            Encoding::Gen75 => &GEN75,
            Encoding::Gen8 => &GEN8,
            Encoding::Gen9 => &GEN9,
            Encoding::Gen11 => &GEN11,
            Encoding::Gen12 => &GEN12,
        }
    }

    pub fn has_align16(&self) -> bool {
        matches!(self.three_sources, ThreeSources::Align16(_))
    }

    pub fn is_align16(&self, bits: Bits) -> bool {
        self.is_align16.is_some_and(|field| bits.is_set(field))
    }

    pub fn set_align16(&self, bits: &mut Bits) -> Outcome {
        bits.set(self.is_align16.ok_or("this GPU has no Align16")?, true)
    }

    pub fn wide_immediate(&self) -> Outcome<Field> {
        self.wide_immediate.ok_or("this GPU has no 64-bit immediates")
    }

    /// Whether [`typeless`](super::typeless) has the opcode's operands.
    pub fn is_typeless(&self, opcode: Opcode) -> bool {
        self.has_typeless_operands && !opcode.is_arithmetic()
    }

    pub fn has(&self, opcode: Opcode) -> bool {
        self.opcodes.number(opcode).is_some()
    }

    pub fn flag(&self, opcode: Opcode) -> Field {
        if opcode.is_three_source() { self.ternary_flag } else { self.flag }
    }

    pub fn distances(&self, opcode: Opcode) -> Distances {
        let is_plain = opcode == Opcode::Jmpi || opcode.is_call();
        if is_plain { self.branches.plain } else { self.branches.structured }
    }

    pub fn has_short_jmpi(&self) -> bool {
        matches!(self.branches.plain, Distances::Short { .. })
    }

    /// Branches never are, so that one pass settles every offset. Intel's decoder knows no short
    /// `math` on Gen12.
    pub fn may_compact(&self, opcode: Opcode) -> bool {
        match opcode {
            Opcode::Math => !self.has_typeless_operands,
            _ => opcode.is_arithmetic() || opcode == Opcode::Sync,
        }
    }

    pub fn short_form(&self, opcode: Opcode) -> Option<&ShortForm> {
        if opcode.is_three_source() {
            self.ternary_short_form.as_ref()
        } else {
            Some(&self.short_form)
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum File {
    Architecture = 0,
    General = 1,
    Immediate = 3,
}

/// The fields that name a register, in the one- and two-source form.
pub struct PlaceFields {
    pub file: Field,
    /// Where `file` has one bit, which an indirect operand's offset overlaps.
    pub is_immediate: Option<Field>,
    pub ty: Field,
    /// The register's number above its five bits of byte offset.
    pub direct: Field,
    pub is_indirect: Field,
    pub address: Field,
    pub indirect_offset: [Field; 2],
    /// In a macro, this replaces the low bits of the byte offset.
    pub extension: Field,
}

impl PlaceFields {
    pub fn file(&self, bits: Bits) -> Option<File> {
        if self.is_immediate.is_some_and(|field| bits.is_set(field)) {
            Some(File::Immediate)
        } else if self.file.width() == 1 && bits.is_set(self.is_indirect) {
            Some(File::General)
        } else {
            let files = [File::Architecture, File::General, File::Immediate];
            files.into_iter().find(|&file| file as u32 == bits.get(self.file))
        }
    }

    pub fn set_file(&self, bits: &mut Bits, file: File) -> Outcome {
        match self.is_immediate {
            Some(field) if file == File::Immediate => bits.set(field, true),
            _ => bits.set(self.file, file as u32),
        }
    }
}

/// From Gen8 on, types and addresses have four bits, and an offset's sign lies apart.
const fn place(file: u32, base: u32, offset_sign: Option<u32>) -> PlaceFields {
    let (extra, sign) = match offset_sign {
        Some(sign) => (1, sign),
        None => (0, base + 9),
    };
    PlaceFields {
        file: Field(file + 1, file),
        is_immediate: None,
        ty: Field(file + 4 + extra, file + 2),
        direct: Field(base + 12, base),
        is_indirect: Field::bit(base + 15),
        address: Field(base + 12, base + 10 - extra),
        indirect_offset: [Field(base + 8, base), Field::bit(sign)],
        extension: Field(base + 3, base),
    }
}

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

/// It has no macros, and so no use for `extension`.
const fn gen12_place(base: u32, ty: u32, is_immediate: Option<Field>) -> PlaceFields {
    PlaceFields {
        file: Field::bit(base + 2),
        is_immediate,
        ty: Field(ty + 3, ty),
        direct: Field(base + 15, base + 3),
        is_indirect: Field::bit(base + 16),
        address: Field(base + 15, base + 12),
        indirect_offset: [Field(base + 10, base + 2), Field::bit(base + 11)],
        extension: Field(base + 6, base + 3),
    }
}

const fn gen12_source(base: u32, ty: u32, is_immediate: u32, abs: u32) -> SourceFields {
    SourceFields {
        place: gen12_place(base, ty, Some(Field::bit(is_immediate))),
        abs: Field::bit(abs),
        negate: Field::bit(abs + 1),
        horizontal: Field(base + 1, base),
        width: Field(base + 19, base + 17),
        vertical: Field(base + 23, base + 20),
    }
}

pub const VERTICAL_ROW_ADDRESSES: u32 = 15;
pub const NO_EXTENSION: u32 = 8;
pub const SHORT_JUMP_BYTES: i32 = 8;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layouts_agree_with_the_capabilities() {
        for family in gen_device::FAMILIES {
            let layout = Layout::of(family.encoding);
            let reach = match layout.distances(Opcode::If) {
                Distances::Short { jip, .. } => (SHORT_JUMP_BYTES as u32) << (jip.width() - 1),
                Distances::Long { jip, .. } => 1 << (jip.width() - 1),
            };
            assert_eq!(reach, family.flow.branch_reach_bytes, "{}", family.name);
            let pairs = [
                (layout.has_short_jmpi(), family.flow.has_short_jmpi),
                (layout.has(Opcode::Goto), family.flow.has_goto),
                (layout.has(Opcode::Sends) || layout.has_typeless_operands, family.has_split_send),
                (layout.annotation.is_some(), family.has_software_scoreboard),
                (layout.has(Opcode::Dp4a), family.alu.has_dp4a),
                (layout.has(Opcode::Dim), family.alu.has_dim),
                (layout.has(Opcode::Madm), family.alu.has_ieee_macros),
                (layout.has(Opcode::Rol), family.alu.has_rotate),
                (layout.negation_inverts, family.alu.logic_negation_inverts),
                (layout.counts_double_halves, family.regions.counts_double_halves),
                (layout.has_align16(), family.regions.has_align16),
            ];
            assert_eq!(pairs.map(|pair| pair.0), pairs.map(|pair| pair.1), "{}", family.name);
        }
    }
}
