//! Pairs each allocated instruction with its original, to say which values it reads and writes at
//! which places.

use super::fault::{Fault, Holding, Problem, SCRATCH_START};
use super::values::Values;
use crate::ir::BlockId;
use crate::machine::reserved::HEADER_REGISTER;
use crate::machine::{Inst, Kind, Program, REGISTER_BYTES, Ref, VReg};
use crate::regalloc::allocation::Allocation;
use crate::regalloc::calls::Window;
use gen_isa::{Opcode, Operand, Place};
use smallvec::SmallVec;
use std::ops::Range;

/// The bytes that a write changes.
#[derive(Clone)]
pub struct Target {
    pub span: Range<u32>,
    /// The half of the thread whose lanes divide the span among them, if only the running ones
    /// write. Otherwise any byte may change.
    pub masked_by: Option<u8>,
}

pub struct Write {
    pub target: Target,
    /// Nothing, for what a subroutine leaves behind.
    pub value: Option<VReg>,
}

pub enum Effect {
    Move { to: Target, from: u32 },
    Compute { writes: SmallVec<[Write; 1]>, reads: SmallVec<[Holding; 3]> },
}

pub struct Translator<'a> {
    pub values: &'a Values<'a>,
    pub allocation: &'a Allocation,
    pub windows: &'a [Window],
}

macro_rules! require {
    ($holds:expr, $problem:literal) => {
        if !$holds {
            return Err(Problem::Malformed($problem));
        }
    };
}

pub fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}

fn bytes_of(registers: &Range<u32>) -> Range<u32> {
    registers.start * REGISTER_BYTES..registers.end * REGISTER_BYTES
}

impl<'a> Translator<'a> {
    /// Gives the effects of a block's allocated instructions, the last first.
    pub fn block(&self, id: BlockId, originals: &[Inst]) -> Result<Vec<(&'a Inst, Effect)>, Fault> {
        let mut originals = originals.iter().rev();
        let mut effects = Vec::new();
        for inst in self.allocation.program.blocks[id.index()].iter().rev() {
            let effect = if inst.is_added {
                self.added(inst)
            } else {
                let is_kept = |original: &&Inst| {
                    !self.may_vanish(original) || original.writes().eq(inst.writes())
                };
                let original = originals.find(is_kept);
                (original.ok_or(Problem::Malformed("it was not there before allocation")))
                    .and_then(|original| self.kept(inst, original))
            };
            let effect = effect.and_then(|effect| self.check_bounds(&effect).map(|()| effect));
            effects.push((inst, effect.map_err(|problem| Fault::at(id, inst, problem))?));
        }
        match originals.find(|original| !self.may_vanish(original)) {
            Some(lost) => Err(Fault::at(id, lost, Problem::Malformed("allocation has lost it"))),
            None => Ok(effects),
        }
    }

    /// Arguments are simply there at the start, and constants can be made elsewhere.
    fn may_vanish(&self, original: &Inst) -> bool {
        original.kind == Kind::Enter || original.writes().any(|vreg| self.values.is_constant(vreg))
    }

    /// The bytes of a register of the allocated program.
    fn span(&self, vreg: VReg) -> Range<u32> {
        let place = self.allocation.places[vreg.index()];
        place..place + self.allocation.program[vreg].bytes
    }

    fn target(&self, inst: &Inst, vreg: VReg) -> Target {
        let is_masked = inst.lanes.masked && self.allocation.program[vreg].per_lane;
        Target { span: self.span(vreg), masked_by: is_masked.then_some(inst.lanes.half()) }
    }

    /// The first byte that an operand in a register names.
    fn first_byte(&self, operand: Ref) -> Result<u32, Problem> {
        match (operand.vreg, operand.operand.place) {
            (Some(vreg), Place::Grf(offset)) => Ok(self.span(vreg).start + u32::from(offset)),
            _ => Err(Problem::Malformed("an operand is not in a register")),
        }
    }

    fn added(&self, inst: &Inst) -> Result<Effect, Problem> {
        let program = &self.allocation.program;
        let slot = |offset: u32| SCRATCH_START + offset * REGISTER_BYTES;
        let data = inst.operands().find_map(|operand| operand.vreg);
        match (inst.kind, data) {
            (Kind::Spill(offset), Some(data)) => {
                let span = slot(offset)..slot(offset) + program[data].bytes;
                let from = self.first_byte(inst.srcs[0])?;
                Ok(Effect::Move { to: Target { span, masked_by: None }, from })
            }
            (Kind::Fill(offset), Some(data)) => {
                let to = Target { span: self.span(data), masked_by: None };
                Ok(Effect::Move { to, from: slot(offset) })
            }
            (_, Some(data)) if inst.loads_constant() => {
                let value = self.values.made_by(program, inst);
                let write = Write { target: self.target(inst, data), value };
                Ok(Effect::Compute { writes: [write].into(), reads: SmallVec::new() })
            }
            (Kind::Alu(Opcode::Mov), _) => self.copy(inst),
            _ => Err(Problem::Malformed("the allocator adds only moves and constants")),
        }
    }

    fn copy(&self, inst: &Inst) -> Result<Effect, Problem> {
        let ty = inst.dsts[0].operand.ty;
        let packed = Operand::at(0, ty);
        let is_packed = |side: &Ref| Operand { place: packed.place, ..side.operand } == packed;
        let count = u32::from(inst.lanes.count);
        let covers_lanes = !inst.lanes.masked || count == self.allocation.program.simd;
        let is_exact = !ty.is_float() && inst.operands().all(is_packed) && covers_lanes;
        require!(is_exact, "it is no exact copy");
        let bytes = count * ty.bytes() as u32;
        let to = self.first_byte(inst.dsts[0])?;
        let from = self.first_byte(inst.srcs[0])?;
        require!(to == from || to.abs_diff(from) >= bytes, "its two sides overlap");
        let masked_by = inst.lanes.masked.then_some(inst.lanes.half());
        Ok(Effect::Move { to: Target { span: to..to + bytes, masked_by }, from })
    }

    fn kept(&self, inst: &Inst, original: &Inst) -> Result<Effect, Problem> {
        let is_alike = inst.kind == original.kind && inst.lanes == original.lanes;
        require!(is_alike, "it differs from the instruction before allocation");
        match (inst.kind, &self.allocation.window) {
            (Kind::Call(callee), _) => {
                self.call(inst, original, &self.windows[usize::from(callee)])
            }
            (Kind::Return, Some(window)) => {
                let places =
                    [self.first_byte(inst.srcs[0])?].into_iter().chain(window.result_places());
                Ok(Effect::Compute {
                    writes: SmallVec::new(),
                    reads: self.at(&original.srcs, places),
                })
            }
            _ => self.ordinary(inst, original),
        }
    }

    /// The values of `operands`, at a place each.
    fn at(&self, operands: &[Ref], places: impl Iterator<Item = u32>) -> SmallVec<[Holding; 3]> {
        let values = operands.iter().filter_map(|operand| operand.vreg);
        let holding = |(vreg, place)| Holding { place, value: self.values.held_by(vreg) };
        values.zip(places).map(holding).collect()
    }

    /// The callee's own check holds it to the same window.
    fn call(&self, inst: &Inst, original: &Inst, window: &Window) -> Result<Effect, Problem> {
        let link = inst.dsts.first().map(|&link| self.first_byte(link)).transpose()?;
        require!(link == Some(window.link_byte()), "the return address is not in its place");
        let arguments = window.argument_places().count();
        let results = self.at(&original.dsts, window.result_places());
        let fits = original.srcs.len() == arguments && original.dsts.len() == results.len();
        require!(fits, "it does not fit its callee");
        let unmasked = |span, value| Write { target: Target { span, masked_by: None }, value };
        let mut writes: SmallVec<[Write; 1]> = (results.into_iter())
            .map(|result| unmasked(self.values.span(result), Some(result.value)))
            .collect();
        writes.push(unmasked(bytes_of(&window.registers), None));
        writes.push(unmasked(SCRATCH_START..SCRATCH_START + window.scratch_bytes, None));
        Ok(Effect::Compute { writes, reads: self.at(&original.srcs, window.argument_places()) })
    }

    fn ordinary(&self, inst: &Inst, original: &Inst) -> Result<Effect, Problem> {
        require!(self.has_same_operands(inst, original), "its operands have changed");
        self.check_neighbours(inst)?;
        let mut writes: SmallVec<[Write; 1]> = SmallVec::new();
        let mut reads = SmallVec::new();
        for (index, (own, before)) in inst.operands().zip(original.operands()).enumerate() {
            let Some((vreg, was)) = own.vreg.zip(before.vreg) else { continue };
            let value = self.values.held_by(was);
            let span = self.span(vreg);
            let is_written = index < inst.dsts.len();
            let align = self.values.program[was].align;
            require!(span.start.is_multiple_of(align), "an operand is misaligned");
            // It may be emitted in parts, of which the first writes before the last reads.
            let is_in_place =
                |write: &Write| write.target.span == span && write.value == Some(value);
            let clashes = |write: &Write| {
                overlap(&write.target.span, &span) && (is_written || !is_in_place(write))
            };
            require!(!writes.iter().any(clashes), "a destination overlaps another operand");
            if is_written {
                writes.push(Write { target: self.target(inst, vreg), value: Some(value) });
            }
            if !is_written || before.merges {
                reads.push(Holding { place: span.start, value });
            }
        }
        Ok(Effect::Compute { writes, reads })
    }

    /// But for which registers they are in.
    fn has_same_operands(&self, inst: &Inst, original: &Inst) -> bool {
        let shape = |program: &Program, operand: &Ref| {
            (
                operand.operand,
                operand.vreg.map(|vreg| (program[vreg].bytes, program[vreg].per_lane)),
            )
        };
        let own = inst.operands().map(|operand| shape(&self.allocation.program, operand));
        let before = original.operands().map(|operand| shape(self.values.program, operand));
        let logic = |inst: &Inst| {
            let guard = inst.guard.as_ref()?;
            let conditions: SmallVec<[_; 4]> = guard.tests.iter().map(|t| t.condition).collect();
            Some((guard.any, guard.inverted, conditions))
        };
        inst.dsts.len() == original.dsts.len() && own.eq(before) && logic(inst) == logic(original)
    }

    /// A send names only the first register of each payload and of its reply.
    fn check_neighbours(&self, inst: &Inst) -> Result<(), Problem> {
        let Kind::Send(descriptor, _) = inst.kind else { return Ok(()) };
        let last_payload = &inst.srcs[usize::from(descriptor.split_payload > 0)..];
        for pair in last_payload.windows(2).chain(inst.dsts.windows(2)) {
            let end = pair[0].vreg.map(|vreg| self.span(vreg).end);
            require!(end == Some(self.first_byte(pair[1])?), "its registers are not side by side");
        }
        Ok(())
    }

    fn check_bounds(&self, effect: &Effect) -> Result<(), Problem> {
        let Allocation { window, scratch_bytes, .. } = self.allocation;
        let whole_file = 1..HEADER_REGISTER as u32;
        let registers = bytes_of(window.as_ref().map_or(&whole_file, |window| &window.registers));
        let scratch_bytes = window.as_ref().map_or(*scratch_bytes, |window| window.scratch_bytes);
        let areas = [registers, SCRATCH_START..SCRATCH_START + scratch_bytes];
        let is_allowed = |Target { span, .. }: &Target| {
            areas.iter().any(|area| area.start <= span.start && span.end <= area.end)
        };
        let is_inside = match effect {
            Effect::Move { to, .. } => is_allowed(to),
            Effect::Compute { writes, .. } => writes.iter().all(|write| is_allowed(&write.target)),
        };
        require!(is_inside, "it writes outside the function's registers and scratch space");
        Ok(())
    }
}
