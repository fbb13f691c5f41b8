//! Checks that machine code is what the passes over it, and emission, take it to be.

use super::inst::{HALF, Inst, Kind, Ordering, Ref};
use super::program::Program;
use super::storage::VReg;
use crate::ir::{BlockId, Space, VerifyError};
use gen_binary::REGISTER_BYTES;
use gen_isa::{Descriptor, Instruction, Opcode, Operand, Place, Region};

type Check = Result<(), &'static str>;

macro_rules! require {
    ($holds:expr, $problem:literal) => {
        if !$holds {
            return Err($problem);
        }
    };
}

impl Program {
    pub fn verify(&self) -> Result<(), VerifyError> {
        for (id, block) in self.numbered_blocks() {
            let error = |text, problem| VerifyError { block: id, text, problem };
            let mut accumulator = Accumulator::Empty;
            for (index, inst) in block.iter().enumerate() {
                (self.check_position(inst, id, index))
                    .and_then(|()| self.check_inst(inst))
                    .and_then(|()| accumulator.follow(inst))
                    .map_err(|problem| error(inst.to_string(), problem))?;
            }
            let branches = block.last().is_some_and(|inst| inst.kind == Kind::Branch);
            let targets = self.flow.successors(id).len();
            if targets > 2 || branches != (targets == 2) {
                return Err(error("to".into(), "a branch, and nothing else, has two targets"));
            }
        }
        self.check_definitions()
    }

    /// Only the payload and a subroutine's arguments are there at the start.
    fn check_definitions(&self) -> Result<(), VerifyError> {
        let liveness = self.liveness();
        let mut at_start = liveness.live_in(BlockId::ENTRY).iter().map(|&number| VReg(number));
        at_start.find(|&vreg| self[vreg].fixed.is_none()).map_or(Ok(()), |vreg| {
            let problem = "a lane can read it before it is written";
            Err(VerifyError { block: BlockId::ENTRY, text: vreg.to_string(), problem })
        })
    }

    fn check_position(&self, inst: &Inst, block: BlockId, index: usize) -> Check {
        let is_last = index + 1 == self.blocks[block.index()].len();
        let in_last_block = block.index() + 1 == self.blocks.len();
        let is_in_place = match inst.kind {
            Kind::Branch => is_last,
            Kind::Enter => self.is_subroutine && block == BlockId::ENTRY,
            Kind::Return => self.is_subroutine && in_last_block,
            Kind::Barrier => !self.is_subroutine,
            Kind::AddInUpperHalf => self.halves == 1,
            _ => true,
        };
        require!(is_in_place, "it cannot stand here");
        Ok(())
    }

    fn check_inst(&self, inst: &Inst) -> Check {
        let count = u32::from(inst.lanes.count);
        let first = u32::from(inst.lanes.first);
        let are_in_thread = count <= self.simd && first + count <= self.simd * self.halves;
        require!(
            count.is_power_of_two() && first.is_multiple_of(count) && are_in_thread,
            "no such lanes"
        );
        require!(has_its_operands(inst), "wrong number of operands");
        inst.operands().try_for_each(|operand| self.check_operand(operand))?;
        require!(inst.srcs.iter().chain(inst.tested()).all(|src| !src.merges), "a source merges");
        inst.dsts.iter().try_for_each(|dst| self.check_destination(inst, dst))?;
        self.check_guard(inst)?;
        match inst.kind {
            Kind::Send(descriptor, ordering) => self.check_send(inst, descriptor, ordering),
            Kind::Spill(_) | Kind::Fill(_) => {
                let is_whole = |data| self.room(data).is_multiple_of(REGISTER_BYTES);
                require!(inst.operands().all(is_whole), "scratch space takes whole registers");
                Ok(())
            }
            _ if computes(inst) => {
                inst.operands().try_for_each(|operand| self.check_reach(operand, count))
            }
            _ => Ok(()),
        }
    }

    fn check_operand(&self, Ref { vreg, operand, .. }: &Ref) -> Check {
        let is_strided = operand.region == Region::strided(operand.region.vertical);
        require!(is_strided && operand.extension.is_none(), "a region is more than a stride");
        let is_known = match (vreg, operand.place) {
            (Some(vreg), Place::Grf(_)) => {
                self.storage.get(vreg.index()).is_some_and(|s| s.bytes > 0)
            }
            (None, Place::Grf(byte)) => u32::from(byte) < REGISTER_BYTES,
            (None, Place::Immediate(_)) => !operand.negate && !operand.abs,
            (None, _) => operand.is_accumulator(),
            (Some(_), _) => false,
        };
        require!(is_known, "an operand is no declared register, r0, accumulator or immediate");
        Ok(())
    }

    fn check_destination(&self, inst: &Inst, dst: &Ref) -> Check {
        let Operand { place, negate, abs, .. } = dst.operand;
        let step = dst.operand.lane_offset(1) as u32;
        let is_writable = dst.vreg.is_some() || dst.operand.is_accumulator();
        require!(is_writable && step > 0 && !negate && !abs, "a destination cannot be written");
        if let Some(vreg) = dst.vreg
            && let Place::Grf(offset) = place
            && self[vreg].per_lane
            && inst.lanes.masked
            && computes(inst)
        {
            let first_lane = u32::from(inst.lanes.first % HALF);
            let is_own =
                step * self.simd == self[vreg].bytes && u32::from(offset) / step == first_lane;
            require!(is_own, "a lane writes another's bytes");
        }
        Ok(())
    }

    fn check_guard(&self, inst: &Inst) -> Check {
        let Some(guard) = &inst.guard else {
            require!(inst.kind != Kind::Branch, "a branch has no guard");
            require!(inst.kind != Kind::Ballot, "a ballot has no guard");
            return Ok(());
        };
        // Any other instruction would leave a part of its destination, without merging.
        let takes_guard = match inst.kind {
            Kind::Branch | Kind::Send(..) | Kind::Alu(Opcode::Sel) => true,
            Kind::Ballot => !guard.inverted && guard.tests.len() as u32 == self.halves,
            _ => false,
        };
        require!(takes_guard && !guard.tests.is_empty(), "it cannot have this guard");
        let tests_both_halves = inst.kind == Kind::Branch && inst.lanes.masked && self.halves > 1;
        require!(!tests_both_halves || guard.tests.len().is_multiple_of(2), "a half lacks a test");
        let lanes = if inst.lanes.masked { self.simd } else { inst.lanes.count.into() };
        inst.tested().try_for_each(|operand| self.check_reach(operand, lanes))
    }

    fn check_reach(&self, operand: &Ref, lanes: u32) -> Check {
        let reach = operand.operand.lane_offset(lanes as usize - 1) + operand.operand.ty.bytes();
        let is_inside = operand.vreg.is_none() || reach as u32 <= self.room(operand);
        require!(is_inside, "an operand reaches past its register");
        Ok(())
    }

    fn check_send(&self, inst: &Inst, descriptor: Descriptor, ordering: Ordering) -> Check {
        let (first, second) = inst.srcs.split_at(match descriptor.split_payload {
            0 => inst.srcs.len(),
            _ => 1,
        });
        let parts = [
            (first, descriptor.payload),
            (second, descriptor.split_payload),
            (&inst.dsts, descriptor.response),
        ];
        for (operands, registers) in parts {
            let is_whole = |operand| self.room(operand).is_multiple_of(REGISTER_BYTES);
            require!(operands.iter().all(is_whole), "a message takes whole registers");
            let bytes: u32 = operands.iter().map(|operand| self.room(operand)).sum();
            let is_inside = u32::from(registers) * REGISTER_BYTES <= bytes;
            require!(is_inside, "a message reaches past its registers");
            let last_start = operands.last().map_or(0, |last| bytes - self.room(last));
            let is_reached = last_start == 0 || last_start < u32::from(registers) * REGISTER_BYTES;
            require!(is_reached, "a message ends before its last register");
        }
        if let Ordering::Reads(class) | Ordering::Writes(class) = ordering {
            require!(class < Space::ALIAS_CLASSES, "no such class of memory");
        }
        Ok(())
    }

    /// The bytes from an operand's start to the end of its virtual register.
    fn room(&self, operand: &Ref) -> u32 {
        match (operand.vreg, operand.operand.place) {
            (Some(vreg), Place::Grf(offset)) => self[vreg].bytes.saturating_sub(offset.into()),
            _ => 0,
        }
    }
}

/// Whether each lane works on its own element of each operand.
fn computes(inst: &Inst) -> bool {
    inst.is_arithmetic() || matches!(inst.kind, Kind::Gather | Kind::AddInUpperHalf)
}

fn has_its_operands(inst: &Inst) -> bool {
    let counts = (inst.dsts.len(), inst.srcs.len());
    match inst.kind {
        Kind::Alu(opcode) | Kind::Saturating(opcode) | Kind::Conditional(opcode, _) => {
            opcode.is_arithmetic() && counts == (1, Instruction::bare(opcode, 1).source_count())
        }
        Kind::Math(function) => counts == (1, function.source_count()),
        Kind::MultiplyHigh | Kind::Gather | Kind::AddInUpperHalf => counts == (1, 2),
        Kind::Fence(Some(_)) | Kind::Fill(_) | Kind::Ballot => counts == (1, 0),
        Kind::Spill(_) => counts == (0, 1),
        Kind::Fence(None) | Kind::Barrier | Kind::Branch => counts == (0, 0),
        Kind::Send(..) => !inst.srcs.is_empty(),
        Kind::Enter => !inst.dsts.is_empty() && inst.srcs.is_empty(),
        Kind::Return => inst.dsts.is_empty() && !inst.srcs.is_empty(),
        Kind::Call(_) => true,
    }
}

/// The accumulator passes one value to one reader in the same block.
#[derive(PartialEq, Eq)]
enum Accumulator {
    Empty,
    /// For this half of the thread.
    Full(u8),
}

impl Accumulator {
    fn follow(&mut self, inst: &Inst) -> Check {
        let is_among = |operands: &[Ref]| operands.iter().any(|r| r.operand.is_accumulator());
        if is_among(&inst.srcs) {
            let is_there = *self == Accumulator::Full(inst.lanes.half());
            require!(is_there, "the accumulator holds nothing for these lanes");
            *self = Accumulator::Empty;
        }
        if is_among(&inst.dsts) || matches!(inst.kind, Kind::MultiplyHigh | Kind::Call(_)) {
            require!(*self == Accumulator::Empty, "the accumulator is overwritten unread");
        }
        if is_among(&inst.dsts) {
            *self = Accumulator::Full(inst.lanes.half());
        }
        Ok(())
    }
}
