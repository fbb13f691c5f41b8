//! Rules about regions that only some families have. Sources: Mesa's `brw_eu_validate.c`, and
//! `get_fpu_lowered_simd_width` in its `brw_fs.cpp`.

use gen_device::{Family, Regions};

use super::regions::{registers_spanned, subregister};
use super::{Findings, Violation, rule};
use crate::{Instruction, Opcode, Operand, Options, Place, REGISTER_BYTES, Region, Type};

/// A compiler cannot know which lanes will be enabled, so the validator always reports this. The
/// hardware goes wrong only when none of the first eight is.
pub const WORDS_IN_SRC1: Violation = Violation {
    rule: rule::TWO_REGISTER_DESTINATION,
    requirement: "packed words in src1 widen to two registers only if one of the first eight lanes is enabled",
};

pub const UNEVEN_BROADCAST: Violation = Violation {
    rule: rule::EVEN_SPLIT,
    requirement: "a scalar is moved evenly into two registers",
};

/// Gen7 reads such a source once, for both halves.
pub const WIDENING_IN_PLACE: Violation = Violation {
    rule: rule::OVERLAPPING_HALVES,
    requirement: "packed words do not widen over their own register",
};

pub fn check(findings: &mut Findings, family: &Family, instruction: &Instruction) {
    let regions = &family.regions;
    let is_ordinary = !instruction.opcode.is_three_source() && !instruction.is_macro();
    if is_ordinary && (regions.needs_even_split || instruction.opcode == Opcode::Math) {
        check_even_split(findings, regions, instruction);
    }
    if is_ordinary && regions.needs_spanning_sources {
        check_spanning_sources(findings, instruction);
    }
    if is_ordinary && regions.needs_aligned_qwords {
        check_qwords(findings, instruction);
    }
    if regions.has_fixed_mask_advance {
        check_mask_advance(findings, instruction);
    }
    if regions.counts_double_halves && instruction.has_type(Type::Df) {
        let fits = instruction.lanes <= 4 || instruction.has(Options::NO_MASK);
        findings.require(
            fits,
            rule::MASKED_DOUBLES,
            "a masked instruction on doubles has at most four lanes",
        );
    }
    if regions.runs_halves_in_turn {
        check_halves_in_turn(findings, regions, instruction);
    }
    for (index, source) in instruction.sources().iter().enumerate() {
        let allowed = regions.has_byte_src1 || index == 0 || source.ty.bytes() > 1;
        findings.require(allowed, rule::REMOVED_FORMS, "neither src1 nor src2 is a byte");
        if let (Place::Indirect { address, .. }, Region::ROW_ADDRESSES) =
            (source.place, source.region.vertical)
        {
            let end = u32::from(address + instruction.lanes / source.region.width);
            findings.require(
                end <= regions.address_subregisters,
                rule::INDIRECT_ADDRESS,
                "a0 has a word for each row",
            );
        }
    }
}

/// How many lanes of an operand lie before byte `boundary` of its first register.
fn lanes_before(operand: Operand, lanes: u8, boundary: usize) -> usize {
    let start = subregister(operand).unwrap_or(0);
    (0..lanes.into()).filter(|&lane| start + operand.lane_offset(lane) < boundary).count()
}

fn check_even_split(findings: &mut Findings, regions: &Regions, instruction: &Instruction) {
    let Instruction { dst, lanes, .. } = *instruction;
    let half = usize::from(lanes / 2);
    let has_wide_source =
        instruction.sources().iter().any(|&source| registers_spanned(source, lanes) == 2);
    let is_even = || lanes_before(dst, lanes, REGISTER_BYTES) == half;
    let is_broadcast =
        instruction.opcode == Opcode::Mov && instruction.src[0].region.stride(lanes) == Some(0);
    match registers_spanned(dst, lanes) {
        2 if is_broadcast => {
            findings.require(is_even(), UNEVEN_BROADCAST.rule, UNEVEN_BROADCAST.requirement)
        }
        2 => findings.require(is_even(), rule::EVEN_SPLIT, "a destination splits evenly over two registers"),
        1 if regions.needs_even_split && has_wide_source => findings.require(
            [0, half, lanes.into()].contains(&lanes_before(dst, lanes, REGISTER_BYTES / 2)),
            rule::EVEN_SPLIT,
            "with a two-register source, a destination lies in one half of its register, or evenly in both",
        ),
        _ => {}
    }
}

/// Whether packed words become packed dwords.
fn widens_words(source: Operand, instruction: &Instruction) -> bool {
    let Instruction { dst, lanes, .. } = *instruction;
    (source.ty.bytes(), source.region.stride(lanes)) == (2, Some(1))
        && (dst.ty.bytes(), dst.region.vertical) == (4, 1)
}

fn check_spanning_sources(findings: &mut Findings, instruction: &Instruction) {
    let Instruction { dst, lanes, .. } = *instruction;
    if registers_spanned(dst, lanes) != 2 {
        return;
    }
    let half = usize::from(lanes / 2);
    for (index, &source) in instruction.sources().iter().enumerate() {
        let stride = source.region.stride(lanes);
        match registers_spanned(source, lanes) {
            1 => {
                let widens = widens_words(source, instruction);
                let Violation { rule, requirement } = WORDS_IN_SRC1;
                findings.require(!widens || index == 0, rule, requirement);
                findings.require(
                    !widens || usize::from(source.region.width) <= half,
                    rule::TWO_REGISTER_DESTINATION,
                    "packed words widen to two registers from two rows",
                );
                findings.require(
                    stride == Some(0) || widens,
                    rule::TWO_REGISTER_DESTINATION,
                    "a two-register destination has two-register sources, but for scalars and packed words",
                );
            }
            2 => {
                let in_step =
                    instruction.source_count() == 1 || source.lane_offset(half) == REGISTER_BYTES;
                findings.require(
                    lanes_before(source, lanes, REGISTER_BYTES) == half && in_step,
                    rule::TWO_REGISTER_DESTINATION,
                    "each register of the destination comes from one register of a source, at one offset",
                );
            }
            _ => {}
        }
    }
}

fn check_mask_advance(findings: &mut Findings, instruction: &Instruction) {
    let Instruction { dst, lanes, .. } = *instruction;
    let advance = if instruction.execution_type() == Type::Df { 4 } else { 8 };
    let fits = lanes <= 16 && (registers_spanned(dst, lanes) < 2 || lanes == 2 * advance);
    findings.require(
        fits || instruction.has(Options::NO_MASK),
        rule::TWO_REGISTER_DESTINATION,
        "a masked instruction has eight lanes in each of two registers, or four doubles",
    );
    findings.require(
        lanes <= 16 || instruction.condition.is_none(),
        rule::TWO_REGISTER_DESTINATION,
        "a condition has at most 16 lanes",
    );
}

fn check_qwords(findings: &mut Findings, instruction: &Instruction) {
    let Instruction { dst, lanes, .. } = *instruction;
    let sources = instruction.sources();
    let operands = || sources.iter().chain([&dst]);
    if !instruction.multiplies_dwords() && operands().all(|operand| operand.ty.bytes() < 8) {
        return;
    }
    let hints =
        Options::NO_DEPENDENCY_CHECK | Options::NO_DEPENDENCY_CLEAR | Options::ACCUMULATOR_WRITE;
    findings.require(
        !operands().any(|operand| matches!(operand.place, Place::Indirect { .. } | Place::Arf(..)))
            && !instruction.options.intersects(hints)
            && !instruction.reads_accumulator(),
        rule::QWORD_REGIONS,
        "64-bit operations and dword multiplies use no indirection, architecture register or dependency hint",
    );
    let step = dst.lane_offset(1);
    for source in sources.iter().filter(|source| source.region.stride(lanes) != Some(0)) {
        let source_step =
            source.region.stride(lanes).map(|stride| usize::from(stride) * source.ty.bytes());
        findings.require(
            source_step == Some(step) && step % 8 == 0,
            rule::QWORD_REGIONS,
            "64-bit operations and dword multiplies have one stride, in whole qwords",
        );
        findings.require(
            dst.is_null() || subregister(*source) == subregister(dst),
            rule::QWORD_REGIONS,
            "64-bit operations and dword multiplies have one offset in their registers",
        );
    }
}

fn check_halves_in_turn(findings: &mut Findings, regions: &Regions, instruction: &Instruction) {
    let Instruction { dst, lanes, .. } = *instruction;
    let half = lanes / 2;
    let Some(written) = dst.grf_span(half).filter(|_| registers_spanned(dst, lanes) == 2) else {
        return;
    };
    for source in instruction.sources() {
        let read = source.from_lane(half.into()).grf_span(half).unwrap_or(0..0);
        let is_apart = read.start >= written.end || written.start >= read.end;
        if regions.needs_spanning_sources && widens_words(*source, instruction) {
            findings.require(is_apart, WIDENING_IN_PLACE.rule, WIDENING_IN_PLACE.requirement);
            continue;
        }
        findings.require(
            is_apart,
            rule::OVERLAPPING_HALVES,
            "the first half of an instruction does not overwrite a source of the second",
        );
    }
}
