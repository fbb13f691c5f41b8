//! The hardware's rules that the code alone can break.

mod messages;
mod operations;
mod regions;
mod restrictions;
mod rule;

use gen_device::Family;

pub use messages::validate_send;
pub use restrictions::WORDS_IN_SRC1;

use crate::{Decoded, Descriptor, DescriptorSource, Instruction, MathFunction, Opcode, Options};

/// A broken rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("rule {rule}: {requirement}")]
pub struct Violation {
    pub rule: u8,
    /// What the hardware demands.
    pub requirement: &'static str,
}

/// What the manuals forbid, and Beignet does all the same. Our compiler keeps to the manuals.
pub const BROKEN_BY_PEERS: [Violation; 3] =
    [regions::UNUSED_STRIDES, restrictions::UNEVEN_BROADCAST, restrictions::WIDENING_IN_PLACE];

#[derive(Default)]
struct Findings(Vec<Violation>);

impl Findings {
    fn require(&mut self, holds: bool, rule: u8, requirement: &'static str) {
        let violation = Violation { rule, requirement };
        if !holds && !self.0.contains(&violation) {
            self.0.push(violation);
        }
    }
}

/// Checks one instruction. A send whose descriptor is in a register needs [`validate_send`] too.
pub fn validate(family: &Family, instruction: &Instruction) -> Vec<Violation> {
    let mut findings = Findings::default();
    let instruction = &instruction.as_masked_move().map_or(*instruction, |(plain, _)| plain);
    operations::check_lanes(&mut findings, instruction);
    if family.has_software_scoreboard {
        operations::check_annotation(&mut findings, instruction);
    }
    if instruction.opcode.is_arithmetic() {
        regions::check(&mut findings, family, instruction);
        restrictions::check(&mut findings, family, instruction);
        operations::check_arithmetic(&mut findings, family, instruction);
    } else if instruction.opcode.is_send() {
        let supported = family.has_split_send || !instruction.opcode.is_split_send();
        findings.require(supported, rule::PAYLOAD_OVERLAP, "this GPU has no split send");
        if let (DescriptorSource::Immediate(descriptor), DescriptorSource::Immediate(extended)) =
            (instruction.descriptor, instruction.extended_descriptor)
        {
            match Descriptor::decode(descriptor, extended) {
                Ok(descriptor) => {
                    findings.0.extend(validate_send(family, instruction, &descriptor))
                }
                Err(_) => findings.require(
                    false,
                    rule::MESSAGE_FORM,
                    "the descriptor names a known message",
                ),
            }
        }
    } else {
        operations::check_control(&mut findings, family, instruction);
    }
    findings.0
}

/// Checks the rules about the instruction that directly follows `first` in the code.
pub fn validate_successor(
    family: &Family,
    first: &Instruction,
    next: &Instruction,
) -> Vec<Violation> {
    let mut findings = Findings::default();
    if family.alu.needs_gap_after_pow
        && matches!(first.function, Some(MathFunction::Pow | MathFunction::Fdiv))
    {
        let wide = next.opcode.is_arithmetic() && regions::writes_two_registers(next);
        findings.require(
            !wide,
            rule::AFTER_LONG_MATH,
            "no two-register destination directly follows pow or fdiv",
        );
    }
    if family.flow.needs_switch_after_call && first.opcode.is_call() {
        let switches = next.opcode.is_arithmetic() && next.has(Options::SWITCH);
        findings.require(
            switches,
            rule::AFTER_CALL,
            "an ALU instruction with Switch follows each call",
        );
    }
    findings.0
}

/// Checks a whole program, and gives each violation with its instruction.
pub fn validate_program<'a>(
    family: &Family,
    program: &'a [Decoded],
) -> Vec<(&'a Decoded, Violation)> {
    let mut violations = Vec::new();
    for (index, decoded) in program.iter().enumerate() {
        let instruction = &decoded.instruction;
        let mut findings = Findings(validate(family, instruction));
        if let Some(next) = program.get(index + 1) {
            findings.0.extend(validate_successor(family, instruction, &next.instruction));
        }
        let origin = if instruction.opcode == Opcode::Calla { 0 } else { decoded.offset };
        for distance in [instruction.jip, instruction.uip] {
            let target = origin.wrapping_add_signed(distance as isize);
            let lands = program.binary_search_by_key(&target, |other| other.offset).is_ok();
            findings.require(lands, rule::BRANCHES, "a jump lands on an instruction");
        }
        violations.extend(findings.0.into_iter().map(|violation| (decoded, violation)));
    }
    violations
}
