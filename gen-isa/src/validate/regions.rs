//! Rules about the registers that operands cover. Source: Mesa's `brw_eu_validate.c`.

use gen_device::Family;

use super::{Findings, Violation, rule};
use crate::{
    Instruction, Opcode, Operand, Options, Place, REGISTER_BYTES, REGISTER_COUNT, Region, Type,
};

/// These fields place no element.
pub const UNUSED_STRIDES: Violation = Violation {
    rule: rule::REGIONS,
    requirement: "a scalar has zero strides, and a single row a vertical stride of width times horizontal stride",
};

pub fn check(findings: &mut Findings, family: &Family, instruction: &Instruction) {
    for &operand in instruction.sources().iter().chain([&instruction.dst]) {
        check_extent(findings, operand, instruction.lanes);
    }
    if instruction.opcode.is_three_source() {
        if family.regions.has_align16 {
            check_align16(findings, family, instruction);
        }
    } else if !instruction.is_macro() {
        for &source in instruction.sources().iter().filter(|source| !source.is_immediate()) {
            check_source(findings, source, instruction.lanes);
        }
        check_destination(findings, instruction);
        check_halves(findings, family, instruction);
    }
}

/// The operand's byte offset in its register, where the instruction gives it.
pub fn subregister(operand: Operand) -> Option<usize> {
    match operand.place {
        Place::Grf(offset) => Some(usize::from(offset) % REGISTER_BYTES),
        Place::Arf(_, offset) => Some(offset.into()),
        _ => None,
    }
}

pub fn registers_spanned(operand: Operand, lanes: u8) -> usize {
    operand
        .grf_span(lanes)
        .map_or(0, |span| span.end.div_ceil(REGISTER_BYTES) - span.start / REGISTER_BYTES)
}

/// The accumulators count too (IGC, `crossGRF`).
pub fn writes_two_registers(instruction: &Instruction) -> bool {
    let Instruction { dst, lanes, .. } = *instruction;
    let end = dst.lane_offset(usize::from(lanes) - 1) + dst.ty.bytes();
    !dst.is_null() && subregister(dst).unwrap_or(0) + end > REGISTER_BYTES
}

fn check_extent(findings: &mut Findings, operand: Operand, lanes: u8) {
    findings.require(
        registers_spanned(operand, lanes) <= 2,
        rule::OPERAND_SPAN,
        "an operand covers at most two registers",
    );
    if let Some(span) = operand.grf_span(lanes) {
        findings.require(
            span.end <= REGISTER_COUNT * REGISTER_BYTES,
            rule::OPERAND_SPAN,
            "an operand ends by r127",
        );
        findings.require(
            span.start % operand.ty.bytes() == 0,
            rule::OPERAND_SPAN,
            "an operand is aligned to its type",
        );
    }
}

fn check_source(findings: &mut Findings, source: Operand, lanes: u8) {
    let Region { vertical, width, horizontal } = source.region;
    let Violation { rule, requirement } = UNUSED_STRIDES;
    findings.require(
        lanes > 1 || (vertical, width) == (0, 1) || vertical == Region::ROW_ADDRESSES,
        rule,
        requirement,
    );
    findings.require(
        width <= lanes || lanes == 1,
        rule::REGIONS,
        "a region is no wider than the execution size",
    );
    findings.require(
        width > 1 || horizontal == 0,
        rule::REGIONS,
        "width 1 needs horizontal stride 0",
    );
    if vertical == Region::ROW_ADDRESSES {
        return;
    }
    findings.require(
        vertical != 0 || horizontal != 0 || width == 1,
        rule::REGIONS,
        "two zero strides need width 1",
    );
    findings.require(
        lanes != width || horizontal == 0 || vertical == width * horizontal,
        rule,
        requirement,
    );
    if let Some(start) = subregister(source) {
        let register = |lane| (start + source.lane_offset(lane)) / REGISTER_BYTES;
        let width = usize::from(width.min(lanes));
        let rows_fit = (0..usize::from(lanes))
            .step_by(width)
            .all(|row| register(row) == register(row + width - 1));
        findings.require(
            rows_fit,
            rule::OPERAND_SPAN,
            "a row of a source stays within one register",
        );
    }
}

fn is_raw_move(instruction: &Instruction) -> bool {
    let source = instruction.src[0];
    instruction.opcode == Opcode::Mov
        && !instruction.has(Options::SATURATE)
        && !(source.negate || source.abs || source.ty.is_vector())
        && source.ty.bytes() == instruction.dst.ty.bytes()
}

fn check_destination(findings: &mut Findings, instruction: &Instruction) {
    let Instruction { dst, lanes, .. } = *instruction;
    let step = dst.lane_offset(1);
    let start = subregister(dst).unwrap_or(0);
    findings.require(step != 0 || dst.is_null(), rule::REGIONS, "a destination's stride is not 0");
    if let Some(vector) = instruction.sources().iter().find(|source| source.ty.is_vector()) {
        findings.require(
            start.is_multiple_of(16),
            rule::IMMEDIATES,
            "a vector immediate needs a 16-byte-aligned destination",
        );
        findings.require(
            step == vector.ty.bytes() || step == 4,
            rule::IMMEDIATES,
            "a vector immediate needs a destination stride of a word or a dword",
        );
    }
    if lanes == 1 {
        return;
    }
    let execution = instruction.execution_type().bytes();
    let mixed_float = instruction.has_type(Type::F) && instruction.has_type(Type::Hf);
    if dst.ty.bytes() == 1 && is_raw_move(instruction) {
        return;
    }
    findings.require(step != 1, rule::NARROW_DESTINATION, "only a raw mov writes packed bytes");
    if execution > dst.ty.bytes() && !mixed_float {
        findings.require(
            step >= execution,
            rule::NARROW_DESTINATION,
            "a narrow destination has at least the execution type's stride",
        );
        let aligned = start % execution <= usize::from(dst.ty.bytes() == 1);
        findings.require(
            aligned,
            rule::NARROW_DESTINATION,
            "a narrow destination has the execution type's alignment",
        );
    }
}

fn check_halves(findings: &mut Findings, family: &Family, instruction: &Instruction) {
    let Instruction { dst, lanes, .. } = *instruction;
    if lanes == 1 || !instruction.has_type(Type::Hf) {
        return;
    }
    let step = dst.lane_offset(1);
    let start = subregister(dst).unwrap_or(0);
    if !dst.ty.is_float() || instruction.sources().iter().any(|source| !source.ty.is_float()) {
        let holds = instruction.opcode == Opcode::Cmp || step == 4 && start.is_multiple_of(4);
        findings.require(
            holds,
            rule::CONVERSIONS,
            "conversions between integer and half need a dword-strided destination",
        );
    } else if instruction.has_type(Type::F) {
        let packed_halves = dst.ty == Type::Hf && step == 2;
        let only_widens = instruction.opcode == Opcode::Mov && family.alu.widens_sixteen_halves;
        findings.require(
            lanes <= 8
                || !(packed_halves || dst.ty == Type::F && !only_widens)
                || !family.alu.has_mixed_float,
            rule::CONVERSIONS,
            "mixed half and float is SIMD8 with a float or packed-half destination",
        );
        let may_be_packed = family.alu.has_mixed_float && start.is_multiple_of(16);
        findings.require(
            dst.ty != Type::Hf || step == 4 || packed_halves && may_be_packed,
            rule::CONVERSIONS,
            "a half made from a float is dword-strided, or in mixed mode packed and 16-byte aligned",
        );
    }
}

fn check_align16(findings: &mut Findings, family: &Family, instruction: &Instruction) {
    let Instruction { dst, lanes, .. } = *instruction;
    let fits = family.alu.has_simd16_three_source || registers_spanned(dst, lanes) <= 1;
    findings.require(fits, rule::THREE_SOURCES, "a three-source instruction writes one register");
    for source in instruction.src {
        let Place::Grf(start) = source.place else {
            return findings.require(
                false,
                rule::THREE_SOURCES,
                "three-source instructions read general registers only",
            );
        };
        let fits = match source.region.stride(lanes) {
            Some(0) if source.ty == Type::Hf => family.alu.has_mixed_float || start % 4 == 0,
            Some(0) => source.ty != Type::Df || lanes <= 2,
            Some(1) => start % 16 == 0,
            _ => false,
        };
        findings.require(
            fits,
            rule::THREE_SOURCES,
            "a source is packed and 16-byte aligned, or a scalar that can be broadcast",
        );
    }
    let start = subregister(dst).unwrap_or(0);
    // A scalar is encoded as one channel of an aligned row, and uses that channel's masks.
    let uses_masks = !instruction.has(Options::NO_MASK)
        || instruction.predicate.is_some()
        || instruction.writes_flag();
    let slack = if lanes == 1 && !uses_masks { 4 * dst.ty.bytes() } else { 1 };
    findings.require(
        matches!(dst.place, Place::Grf(_)) && dst.region.vertical == 1 && start % 16 < slack,
        rule::THREE_SOURCES,
        "a three-source destination is a packed general register, 16-byte aligned",
    );
}
