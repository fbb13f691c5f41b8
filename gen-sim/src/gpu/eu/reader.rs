//! Decodes a block, checks its instructions, and chooses how each is executed.

use std::cell::OnceCell;

use gen_isa::{Arf, Decoded, Instruction, Opcode, Operand, Options, Place, Region, Type};

use super::block::{Action, Block, Exit, Step};
use super::gate::Gate;
use super::passages::Passages;
use super::vector::{Micro, translate};
use crate::base::waiver::break_rules;
use crate::base::watch::RegisterSet;
use crate::base::{Outcome, Rule, Violation, require};
use crate::gpu::port::Send;
use crate::gpu::source::locate;
use crate::gpu::thread::registers_named;
use crate::gpu::walker::Walker;

/// Instruction fetch runs this far ahead (Intel's `getPaddingForISAAllocation`).
const PREFETCH_BYTES: usize = 512;

/// The flag registers, as bits, that may still be pending after these instructions. A thread switch
/// settles them: Beignet leaves many unread, with only a comparison's Switch before the end.
fn unsettled_flags(instructions: &[Decoded]) -> u8 {
    instructions.iter().fold(0b11, |flags, Decoded { instruction, .. }| {
        match instruction.dst.place {
            _ if instruction.has(Options::SWITCH) => 0,
            _ if instruction.writes_flag() => flags | 1 << (instruction.flag as u8 / 2),
            Place::Arf(Arf::Flag0, _) => flags | 0b01,
            Place::Arf(Arf::Flag1, _) => flags | 0b10,
            _ => flags,
        }
    })
}

pub struct Reader<'a> {
    pub walker: &'a Walker<'a>,
}

impl Reader<'_> {
    fn bytes(&self, offset: usize, into: &mut [u8]) -> Outcome {
        let heap = self.walker.dispatch.heaps.instruction;
        require!(
            (offset as u64) < heap.bytes,
            Rule::StateLimits,
            "code lies past the instruction heap's size"
        );
        self.walker.memory.read(heap.base + offset as u64, into)
    }

    fn instruction(&self, offset: usize) -> Outcome<Decoded> {
        let mut bytes = [0; 16];
        self.bytes(offset, &mut bytes)?;
        let encoding = self.walker.settings.gpu().family.encoding;
        let decoded = gen_isa::decode(encoding, &bytes, 0).map_err(|error| {
            Violation::new(
                Rule::NotSimulated,
                format_args!("{} in {:#034x}", error.reason, error.bits),
            )
        })?;
        Ok(Decoded { offset, ..decoded })
    }

    fn after(&self, decoded: &Decoded) -> Option<Decoded> {
        self.instruction(decoded.offset + decoded.length).ok()
    }

    fn is_padded(&self, end: usize) -> bool {
        let base = self.walker.dispatch.heaps.instruction.base;
        self.walker.memory.is_mapped(base + end as u64, PREFETCH_BYTES)
    }

    pub fn still_holds(&self, block: &Block) -> bool {
        let mut code = vec![0; block.code.len()];
        !matches!(block.exit, Exit::Fault(_))
            && self.bytes(block.offset as usize, &mut code).is_ok()
            && code == block.code
            && self.is_padded(block.offset as usize + code.len())
    }

    /// The block at `offset`, which will have this `index` in its program.
    pub fn block(&self, offset: u32, index: usize) -> Block {
        let mut instructions = Vec::new();
        let mut steps = Vec::new();
        let mut micros = Vec::new();
        let mut end = offset as usize;
        let mut named = 0;
        let exit = loop {
            let decoded = match self.instruction(end) {
                Ok(decoded) => decoded,
                Err(violation) => {
                    break Exit::Fault(violation.at(locate(self.walker, end, &"no instruction")));
                }
            };
            let checked = self.check(&decoded);
            let (instruction, chosen_lanes) =
                decoded.instruction.as_masked_move().unwrap_or((decoded.instruction, u32::MAX));
            let decoded = Decoded { instruction, ..decoded };
            let decoded = if checked.is_ok() { self.as_executed(decoded) } else { decoded };
            let instruction = &decoded.instruction;
            let action =
                match checked.map(|own| own.unwrap_or_else(|| self.action(&decoded, named))) {
                    Ok(action) => action,
                    Err(violation) => {
                        break Exit::Fault(violation.at(locate(self.walker, end, instruction)));
                    }
                };
            instructions.push(decoded);
            named =
                if instruction.opcode.is_send() { 0 } else { named | registers_named(instruction) };
            end += decoded.length;
            if instruction.opcode.is_branch() {
                break Exit::Branch(Gate::new(instruction));
            } else if instruction.opcode == Opcode::Wait {
                break Exit::Wait;
            }
            let mut gate = Gate::new(instruction);
            gate.all &= chosen_lanes;
            let blank = Micro::declining(steps.len(), gate);
            let is_usual =
                matches!(action, Action::General) && !self.passes_signalling_nans(instruction);
            let translated = is_usual.then(|| translate(instruction, blank)).flatten();
            micros.extend(translated.unwrap_or_else(|| vec![blank]));
            let wide = if is_usual { OnceCell::new() } else { None.into() };
            steps.push(Step { gate, action, micros_end: micros.len(), wide });
            if instruction.has(Options::END_OF_THREAD) {
                break Exit::EndOfThread;
            }
        };
        let mut code = vec![0; end - offset as usize];
        let exit = self.bytes(offset as usize, &mut code).map_or_else(Exit::Fault, |()| exit);
        Block {
            offset,
            unsettled_flags: unsettled_flags(&instructions),
            instructions,
            steps,
            micros,
            exit,
            named_last: named,
            code,
            passages: Passages::default(),
            runs: 0,
            generation: 0,
            successors: [(offset, index); 2],
        }
    }

    /// Gives the action of an instruction that needs another check when it runs.
    fn check(&self, decoded: &Decoded) -> Outcome<Option<Action>> {
        let instruction = &decoded.instruction;
        require!(
            instruction.opcode != Opcode::Illegal,
            Rule::NotSimulated,
            "the thread ran into padding or data"
        );
        let family = self.walker.settings.gpu().family;
        let mut violations = gen_isa::validate(family, instruction);
        if let Some(next) = (instruction.opcode.is_call() || instruction.opcode == Opcode::Math)
            .then(|| self.after(decoded))
            .flatten()
        {
            violations.extend(gen_isa::validate_successor(family, instruction, &next.instruction));
        }
        violations.retain(|found| !gen_isa::BROKEN_BY_PEERS.contains(found));
        let depends_on_lanes =
            violations.extract_if(.., |found| *found == gen_isa::WORDS_IN_SRC1).count() > 0;
        break_rules(violations)?;
        require!(
            decoded.offset.is_multiple_of(8),
            Rule::Branches,
            "a jump lands on an instruction"
        );
        if instruction.opcode == Opcode::Else {
            let joins = instruction.has(Options::BRANCH_CONTROL);
            let distance = if joins { instruction.uip } else { instruction.jip };
            let target = self.instruction(decoded.offset.wrapping_add_signed(distance as isize))?;
            require!(
                target.instruction.opcode == Opcode::Endif,
                Rule::ElseTarget,
                "else leads to its endif"
            );
        }
        if instruction.opcode.is_branch() || instruction.has(Options::END_OF_THREAD) {
            let padded = self.is_padded(decoded.offset + decoded.length);
            require!(
                padded,
                Rule::Prefetch,
                "the {PREFETCH_BYTES} bytes after a kernel are prefetched, so must be mapped"
            );
        }
        Ok(depends_on_lanes.then_some(Action::NeedsLowLanes))
    }

    /// Gen7 multiplies by only the low word of a dword in src1.
    fn as_executed(&self, mut decoded: Decoded) -> Decoded {
        let truncates = self.walker.settings.gpu().family.alu.truncates_multiplier_implicitly;
        if truncates && decoded.instruction.multiplies_dwords() {
            let source = &mut decoded.instruction.src[1];
            let Region { vertical, width, horizontal } = source.region;
            *source = match source.place {
                Place::Immediate(bits) => Operand::immediate(bits, Type::Uw),
                _ => source.retyped(Type::Uw).with_region(Region::new(
                    vertical.saturating_mul(2),
                    width,
                    2 * horizontal,
                )),
            };
        }
        decoded
    }

    /// Only the general interpreter knows of that.
    fn passes_signalling_nans(&self, instruction: &Instruction) -> bool {
        self.walker.settings.gpu().family.alu.extremes_pass_signalling_nans
            && instruction.opcode == Opcode::Sel
            && instruction.condition.is_some()
            && instruction.execution_type().is_float()
    }

    /// `named` are the registers that the block has named since its last send.
    fn action(&self, decoded: &Decoded, named: RegisterSet) -> Action {
        let instruction = &decoded.instruction;
        if instruction.opcode.is_arithmetic() {
            Action::General
        } else if !instruction.opcode.is_send() {
            Action::Nothing
        } else if let Some(descriptor) = instruction.message() {
            Action::Send(Send::new(decoded, descriptor, named))
        } else {
            Action::IndirectSend(named)
        }
    }
}
