//! Emits ALU instructions, in as many parts as the hardware needs.

use super::dragging::takes_no_guard;
use super::{Emitter, on_lanes};
use crate::machine::{Inst, Kind, Lanes};
use crate::native::errata;
use gen_device::Family;
use gen_isa::{Arf, Instruction, Opcode, Operand, Options, Place, REGISTER_BYTES, Region, Type};
use smallvec::SmallVec;

/// The dword integers that the accumulator holds.
const ACCUMULATOR_LANES: usize = 8;

/// The part of an operand's elements that starts `offset` bytes in, as a narrower type.
fn part_of(whole: Operand, offset: usize, ty: Type) -> Operand {
    match whole.place {
        Place::Immediate(bits) => {
            let unused = if whole.ty.is_signed_integer() { 64 - 8 * whole.ty.bytes() } else { 0 };
            Operand::immediate(((bits << unused) as i64 >> unused >> (8 * offset)) as u64, ty)
        }
        _ => whole.offset_by(offset).retyped(ty).strided((whole.lane_offset(1) / ty.bytes()) as u8),
    }
}

fn in_rows_of_eight(source: Operand) -> Operand {
    let is_one_row = source.region == Region::new(16, 16, 1);
    if is_one_row { source.with_region(Region::new(8, 8, 1)) } else { source }
}

impl Emitter<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Inst) {
        let predicate = inst.guard.as_ref().map(|guard| self.set_flag(guard, inst.lanes));
        let sources: SmallVec<[Operand; 3]> = inst.srcs.iter().map(|&s| self.physical(s)).collect();
        let dst = self.physical(inst.dsts[0]);
        let mut template = match inst.kind {
            Kind::MultiplyHigh => {
                return self.multiply_high(inst.lanes, dst, sources[0], sources[1]);
            }
            Kind::Math(function) => {
                Instruction { function: Some(function), ..Instruction::bare(Opcode::Math, 1) }
            }
            Kind::Saturating(opcode) => Instruction::bare(opcode, 1).saturated(),
            Kind::Conditional(Opcode::Cmp, condition) => Instruction::bare(Opcode::Cmp, 1)
                .with_condition(condition, self.spare_flag(inst.lanes)),
            Kind::Conditional(opcode, condition) => {
                Instruction { condition: Some(condition), ..Instruction::bare(opcode, 1) }
            }
            Kind::Alu(opcode) => Instruction::bare(opcode, 1),
            _ => unreachable!("{:?} is not arithmetic", inst.kind),
        };
        if let Some(predicate) = predicate {
            template = predicate.on(template);
        }
        if dst.ty.bytes() < 8 || self.family.has_int64 {
            return self.push_split(template, inst.lanes, dst, &sources);
        }
        // All that lowering leaves of 64-bit integers is moves.
        for offset in [0, 4] {
            let [to, from] = [dst, sources[0]].map(|whole| part_of(whole, offset, Type::Ud));
            self.push_split(template, inst.lanes, to, &[from]);
        }
    }

    /// `mul` leaves in the accumulator the product with `y`'s low word, and `mach` adds the rest.
    fn multiply_high(&mut self, lanes: Lanes, dst: Operand, x: Operand, y: Operand) {
        let is_implicit = self.family.alu.truncates_multiplier_implicitly;
        let low_word = if is_implicit { y } else { part_of(y, 0, Type::Uw) };
        let count = lanes.count.min(ACCUMULATOR_LANES as u8);
        for first in (0..usize::from(lanes.count)).step_by(ACCUMULATOR_LANES) {
            let [dst, x, y, low_word] = [dst, x, y, low_word].map(|whole| whole.from_lane(first));
            let part = Lanes { first: lanes.first + first as u8, ..lanes };
            let accumulator = Operand::arf(Arf::Acc0, 0, dst.ty);
            let partial = Instruction::new(Opcode::Mul, count, accumulator, &[x, low_word]);
            let high = Instruction::new(Opcode::Mach, count, dst, &[x, y]);
            for instruction in [partial, high.with_options(Options::ACCUMULATOR_WRITE)] {
                self.push(on_lanes(instruction, part));
            }
        }
    }

    pub(super) fn gather(&mut self, inst: &Inst) {
        let [source, offsets] = [0, 1].map(|index| self.physical(inst.srcs[index]));
        let start = Operand::uw(source.grf_span(1).map_or(0, |span| span.start as u16));
        let count = inst.lanes.count.min(self.family.regions.address_subregisters as u8);
        let addresses = Operand::arf(Arf::Address, 0, Type::Uw);
        let each = if count == 1 { Region::SCALAR } else { Region::strided(Region::ROW_ADDRESSES) };
        let gathered = Operand::indirect(0, 0, source.ty).with_region(each);
        for first in (0..inst.lanes.count).step_by(count.into()) {
            let lanes = Lanes { first: inst.lanes.first + first, ..inst.lanes };
            let [dst, offsets] =
                [self.physical(inst.dsts[0]), offsets].map(|whole| whole.from_lane(first.into()));
            let add = Instruction::new(Opcode::Add, count, addresses, &[offsets, start]);
            // Unmasked, since Gen11 needs valid addresses in inactive lanes too.
            self.out.push(add.no_mask());
            self.push(on_lanes(Instruction::mov(count, dst, gathered), lanes));
            if let Some(vreg) = inst.srcs[0].vreg {
                self.out.confine_gather(self.allocation.bytes_of(vreg));
            }
        }
    }

    /// Emits `template` with these operands, in parts as wide as the GPU's rules allow.
    pub(super) fn push_split(
        &mut self,
        template: Instruction,
        lanes: Lanes,
        dst: Operand,
        sources: &[Operand],
    ) {
        let family = self.family;
        let whole = Unsplit { template, lanes, dst, sources, family };
        let narrowest = if lanes.masked { 8 } else { 1 };
        let has_more_rules = family.regions.needs_even_split || family.regions.needs_aligned_qwords;
        let mut width = whole.widest_part();
        while has_more_rules
            && width > narrowest
            && !whole.parts(width).all(|part| errata::will_be_legal(part, family))
        {
            width /= 2;
        }
        if self.dragging.is_possible() && !lanes.masked && takes_no_guard(&template) {
            width = width.min(REGISTER_BYTES / dst.lane_offset(1).max(1));
        }
        whole.parts(width).for_each(|part| self.push(part));
    }
}

/// An instruction on all of its lanes, however many registers those take.
struct Unsplit<'a> {
    template: Instruction,
    lanes: Lanes,
    dst: Operand,
    sources: &'a [Operand],
    family: &'a Family,
}

impl Unsplit<'_> {
    /// An operand spans at most two registers. Integer division is SIMD8, and on most GPUs so is
    /// the conversion from half to float.
    fn widest_part(&self) -> usize {
        let Unsplit { template, lanes, dst, sources, .. } = *self;
        let steps = sources.iter().chain([&dst]).map(|operand| operand.lane_offset(1));
        let width = (2 * REGISTER_BYTES / steps.fold(1, usize::max)).min(lanes.count.into());
        let divides = template.function.is_some_and(|function| function.is_integer());
        let widens_halves = dst.ty == Type::F && sources.iter().any(|source| source.ty == Type::Hf);
        if divides || widens_halves && !self.family.alu.widens_sixteen_halves {
            width.min(8)
        } else {
            width
        }
    }

    fn parts(&self, width: usize) -> impl Iterator<Item = Instruction> {
        (0..self.lanes.count.into()).step_by(width).map(move |first| self.part(first, width))
    }

    fn part(&self, first: usize, width: usize) -> Instruction {
        let sources: SmallVec<[_; 3]> =
            self.sources.iter().map(|source| source.from_lane(first)).collect();
        let Instruction { lanes, dst, mut src, .. } = Instruction::new(
            self.template.opcode,
            width as u8,
            self.dst.from_lane(first),
            &sources,
        );
        if self.family.regions.needs_spanning_sources && width * dst.lane_offset(1) > REGISTER_BYTES
        {
            src = src.map(in_rows_of_eight);
        }
        let part = Instruction { lanes, dst, src, ..self.template };
        on_lanes(part, Lanes { first: self.lanes.first + first as u8, ..self.lanes })
    }
}
