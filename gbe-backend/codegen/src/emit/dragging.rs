//! Guards NoMask instructions where a fused EU may drag a thread through blocks that all of its
//! lanes have passed by (Wa_1407528679; IGC, `SWWA.cpp`).
//!
//! IGC guards them all. Here those that only write what no waiting lane needs run as they are.

use super::Emitter;
use super::spans::Spans;
use crate::analysis::liveness::Liveness;
use crate::ir::BlockId;
use crate::machine::VReg;
use crate::machine::reserved::HEADER_REGISTER;
use crate::regalloc::{Allocation, Routine};
use gen_isa::{
    Flag, Instruction, Opcode, Operand, Options, Place, REGISTER_BYTES, REGISTER_COUNT, Type,
};
use std::ops::Range;

const FILE_BYTES: usize = REGISTER_COUNT * REGISTER_BYTES;

pub enum Dragging {
    Never,
    /// Through any block, with any register in use: a subroutine's callers are not known, and
    /// software masks put every block under a branch.
    Anywhere,
    Nested(Nested),
}

pub struct Nested {
    is_nested: Vec<bool>,
    liveness: Liveness,
    /// Those that have yet to start, the earliest last.
    spans: Vec<Range<BlockId>>,
    /// For each byte of the register file, the last block at which waiting lanes need it.
    needed_at: Vec<BlockId>,
    block: BlockId,
}

impl Dragging {
    pub fn on_fused_eus(routine: &Routine) -> Dragging {
        let Routine { function, allocation, masks, .. } = routine;
        if function.is_subroutine || masks.is_software() {
            return Dragging::Anywhere;
        }
        let spans = Spans::of(function);
        let is_nested = spans.nested_blocks(function);
        if !is_nested.contains(&true) {
            return Dragging::Never;
        }
        Dragging::Nested(Nested {
            is_nested,
            liveness: allocation.program.liveness(),
            spans: spans.all().iter().rev().cloned().collect(),
            needed_at: vec![BlockId::ENTRY; FILE_BYTES],
            block: BlockId::ENTRY,
        })
    }

    /// Blocks are entered in their order.
    pub fn enter(&mut self, block: BlockId, allocation: &Allocation) {
        let Dragging::Nested(nested) = self else { return };
        nested.block = block;
        while let Some(span) = nested.spans.pop_if(|span| span.start <= block) {
            for vreg in nested.liveness.live_in(span.end).iter().map(|&number| VReg(number)) {
                for last in &mut nested.needed_at[allocation.bytes_of(vreg)] {
                    *last = span.end.max(*last);
                }
            }
        }
    }

    pub fn is_possible(&self) -> bool {
        match self {
            Dragging::Never => false,
            Dragging::Anywhere => true,
            Dragging::Nested(nested) => nested.is_nested[nested.block.index()],
        }
    }

    /// Flags, the accumulator and the header hold nothing from one block to the next.
    fn is_harmed_by(&self, instruction: &Instruction) -> bool {
        if !(self.is_possible() && instruction.has(Options::NO_MASK)) {
            return false;
        }
        let is_indirect = |source: &Operand| matches!(source.place, Place::Indirect { .. });
        if instruction.opcode.is_send() || instruction.sources().iter().any(is_indirect) {
            return true;
        }
        let written = instruction.dst.grf_span(instruction.lanes);
        written.filter(|bytes| bytes.start < HEADER_REGISTER * REGISTER_BYTES).is_some_and(
            |bytes| {
                let Dragging::Nested(nested) = self else { return true };
                nested.needed_at[bytes].iter().any(|&last| last > nested.block)
            },
        )
    }
}

/// Whether its predicate or its flag has a job already, so that it works in the header's register.
pub fn takes_no_guard(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::Sel || instruction.writes_flag()
}

impl Emitter<'_> {
    /// Emits an instruction that does no harm in a thread without lanes.
    pub(super) fn push(&mut self, instruction: Instruction) {
        if !self.dragging.is_harmed_by(&instruction) {
            self.out.push(instruction);
        } else if takes_no_guard(&instruction) {
            let Instruction { dst, lanes, .. } = instruction;
            let aside = Operand { place: Operand::grf(HEADER_REGISTER, 0, dst.ty).place, ..dst };
            self.out.push(Instruction { dst: aside, ..instruction });
            let [to, from] = [dst, aside].map(|it| it.retyped(Type::unsigned(dst.ty.bytes())));
            let from = if lanes == 1 { from.scalar() } else { from };
            let own = instruction.predicate.map(|_| instruction.flag);
            let (flag, has_lanes) = self.test_for_lanes(own);
            self.out
                .push(Instruction::mov(lanes, to, from).no_mask().with_predicate(flag, has_lanes));
        } else if let Some(own) = instruction.predicate {
            let (flag, has_lanes) = self.test_for_lanes(Some(instruction.flag));
            let nobody = Operand::uw(if own.inverted { u16::MAX } else { 0 });
            let disable = Instruction::mov(1, instruction.flag.operand(), nobody).no_mask();
            self.out.push(disable.with_predicate(flag, !has_lanes));
            self.out.push(instruction);
        } else {
            let is_read = |flag: &Flag| instruction.src[0].place == flag.operand().place;
            let (flag, has_lanes) = self.test_for_lanes(Flag::ALL.iter().copied().find(is_read));
            self.out.push(instruction.at_lane(0).with_predicate(flag, has_lanes));
        }
    }
}
