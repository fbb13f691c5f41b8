//! Selects messages. An access whose operands are all uniform is sent for one lane.

use super::Selector;
use super::operand::{Slot, gen_type};
use crate::Error;
use crate::ir::{self, Access, AtomicOp, Op, Operand, Space, Surface, Value};
use crate::machine::{Inst, Kind, Lanes, Ordering, REGISTER_BYTES, Ref, Storage};
use gen_isa::{Descriptor, Direction, Message, Operand as GenOperand, Type as GenType};

/// Higher binding-table indices are reserved, for local memory among others.
const MAX_SURFACES: u32 = 240;
/// The fence bit that flushes written data from L3, as IGC sets it for images.
const FLUSH_FOR_SAMPLER: u8 = 0x10;
/// The fewest lanes that a message can describe.
pub const NARROWEST_MESSAGE: u32 = 8;

impl Selector<'_> {
    pub(super) fn select_memory(&mut self, inst: &ir::Inst) -> Result<(), Error> {
        match inst.op {
            Op::Load(access) => self.transfer(inst, access, Direction::Read)?,
            Op::Store(access) => self.transfer(inst, access, Direction::Write)?,
            Op::Atomic(op, space) => self.atomic(inst, op, space)?,
            Op::Fence { global } => {
                self.fence(global);
                self.forget_texels(global);
            }
            Op::Barrier { global } => {
                self.fence(global);
                self.push(Inst::new(Kind::Barrier, Lanes::SCALAR, &[], &[]));
                self.forget_texels(global);
                self.code.uses_barrier = true;
            }
            _ => unreachable!("`{}` is no message", inst.op),
        }
        Ok(())
    }

    /// A thread's local accesses stay in order by themselves: IGC sends no fence for them either.
    fn fence(&mut self, global: bool) {
        let flushes = if self.rereads_images { FLUSH_FOR_SAMPLER } else { 0 };
        self.await_reply(global.then_some(Message::Fence { commit: true, flushes }));
    }

    /// The sampler's cache does not see writes.
    fn forget_texels(&mut self, global: bool) {
        if global && self.rereads_images {
            self.await_reply(Some(Message::SamplerFlush));
        }
    }

    fn await_reply(&mut self, message: Option<Message>) {
        let reply =
            message.map(|_| Ref::whole(self.program.add_vreg(Storage::holding(REGISTER_BYTES))));
        self.push(Inst::new(Kind::Fence(message), Lanes::SCALAR, reply.as_slice(), &[]));
    }

    fn message_space(&mut self, space: Space) -> Result<gen_isa::Space, Error> {
        Ok(match space {
            Space::Surface(surface) => gen_isa::Space::Surface(self.binding(surface)?),
            Space::Flat => gen_isa::Space::GLOBAL,
            Space::Local => gen_isa::Space::LOCAL,
            Space::Private => unreachable!("private memory is interleaved before selection"),
        })
    }

    pub(super) fn binding(&mut self, surface: Surface) -> Result<u8, Error> {
        table_index(&mut self.code.surfaces, surface, "buffers and images", MAX_SURFACES)
    }

    fn transfer(
        &mut self,
        inst: &ir::Inst,
        access: Access,
        direction: Direction,
    ) -> Result<(), Error> {
        let results = || inst.results.iter().map(|&result| Operand::from(result));
        let lanes = self.lanes_for(inst.operands().chain(results()));
        let mut data = results().chain(inst.args[1..].iter().copied());
        let bytes = data.next().map_or(0, |first| self.function.type_of(first).bytes() as u8);
        let space = self.message_space(access.space)?;
        let width = lanes.count.max(NARROWEST_MESSAGE as u8);
        let message = if bytes == 4 && access.align >= 4 {
            Message::Untyped { direction, space, lanes: width, channels: (2 << data.count()) - 1 }
        } else {
            Message::ByteScattered { direction, space, lanes: width, bytes }
        };
        let ordering = match direction {
            Direction::Read if access.invariant && !access.volatile => Ordering::Free,
            Direction::Read if !access.volatile => Ordering::Reads(access.space.alias_class()),
            _ => Ordering::Writes(access.space.alias_class()),
        };

        let uniform = !lanes.masked;
        let sources: Vec<Ref> = inst.args.iter().map(|&arg| self.component(arg, uniform)).collect();
        let replies: Vec<Slot> =
            inst.results.iter().map(|_| self.component_slot(4, uniform)).collect();
        let dsts: Vec<Ref> = replies.iter().map(|reply| reply.write(GenType::Ud)).collect();
        let guard = inst.guard.map(|guard| self.guard(guard));
        self.push(Inst {
            guard,
            ..Inst::new(
                Kind::Send(Descriptor::new(message, sources.len() > 1), ordering),
                lanes,
                &dsts,
                &sources,
            )
        });
        for (&result, reply) in inst.results.iter().zip(replies) {
            self.receive(result, reply);
        }
        Ok(())
    }

    /// Leaves a value in its reply, unless it lives long and is much smaller than that.
    fn receive(&mut self, result: Value, reply: Slot) {
        let ty = self.function.type_of(result);
        if self.lives_long[result.index()] && (reply.uniform || ty.slot_bytes() < reply.step) {
            let slot = self.slot(result);
            self.copy_slot(slot, reply, ty);
        } else {
            self.slots[result.index()] = Some(reply);
        }
    }

    fn component_slot(&mut self, step: u32, uniform: bool) -> Slot {
        if !uniform {
            return self.temporary(step, false);
        }
        Slot::new(self.program.add_vreg(scalar_component(step)), step, true)
    }

    /// `operand` in whole registers of its own, with a dword or an address for each lane.
    pub(super) fn component(&mut self, operand: Operand, uniform: bool) -> Ref {
        let ty = self.function.type_of(operand).as_integer();
        let step = ty.bytes().max(4);
        let whole = GenType::integer(step as usize, false);
        let found = operand.as_value().map(|_| self.locate(operand));
        if let Some(slot @ Slot { vreg: Some(vreg), offset: 0, .. }) = found
            && (slot.step, slot.uniform, self.program[vreg].fixed) == (step, uniform, None)
        {
            // A scalar that is made for this message alone can be made in place.
            if uniform && self.has_one_use(operand) && self.nearby(operand).is_some() {
                self.program.storage[vreg.index()] = scalar_component(step);
            }
            if self.program[vreg].bytes >= step * NARROWEST_MESSAGE {
                return slot.write(whole);
            }
        }
        let slot = self.component_slot(step, uniform);
        if ty.bytes() < 4 {
            let narrow = self.register_or_immediate(operand, gen_type(ty, false));
            self.mov(slot, slot.write(GenType::Ud), narrow);
        } else {
            self.copy(slot, operand);
        }
        slot.write(whole)
    }

    fn atomic(&mut self, inst: &ir::Inst, op: AtomicOp, space: Space) -> Result<(), Error> {
        let width = if space == Space::Flat { NARROWEST_MESSAGE } else { self.program.simd };
        let result = inst.results[0];
        let returns = self.use_counts[result.index()] > 0;
        let message = Message::Atomic {
            op: atomic_op(op),
            space: self.message_space(space)?,
            lanes: width as u8,
            bytes: self.function.type_of(result).bytes() as u8,
            returns,
        };
        let descriptor = Descriptor::new(message, inst.args.len() > 1);
        let kind = Kind::Send(descriptor, Ordering::Writes(space.alias_class()));
        self.send_in_parts(inst, &inst.results[..usize::from(returns)], width, kind);
        Ok(())
    }

    /// Sends `inst`'s arguments for `width` lanes at a time.
    pub(super) fn send_in_parts(
        &mut self,
        inst: &ir::Inst,
        results: &[Value],
        width: u32,
        kind: Kind,
    ) {
        let args: Vec<Ref> = inst.args.iter().map(|&arg| self.component(arg, false)).collect();
        let whole = |value| gen_type(self.function.type_of(value).as_integer(), false);
        let types: Vec<GenType> = results.iter().map(|&result| whole(result)).collect();
        let results: Vec<Ref> =
            results.iter().zip(types).map(|(&r, ty)| self.slot(r).write(ty)).collect();
        let guard = inst.guard.map(|guard| self.guard(guard));
        for first in (0..self.program.simd).step_by(width as usize) {
            let lanes = Lanes { first: first as u8, ..Lanes::masked(width) };
            let part = |whole: &Ref| whole.map(|operand| operand.from_lane(first as usize));
            let mut srcs: Vec<Ref> = args.iter().map(part).collect();
            let mut dsts: Vec<Ref> = results.iter().map(|r| part(r).merging(first > 0)).collect();
            let data = srcs.split_off(1);
            let places = self.side_by_side(&data, width);
            srcs.extend(places.first().map_or(data.clone(), |&start| vec![start]));
            for (place, component) in places.into_iter().zip(data) {
                self.push(Inst::mov(lanes, place, component));
            }
            let places = self.side_by_side(&dsts, width);
            let replies = places.first().map_or(dsts.clone(), |&start| vec![start]);
            self.push(Inst { guard: guard.clone(), ..Inst::new(kind, lanes, &replies, &srcs) });
            for (place, component) in places.into_iter().zip(dsts.drain(..)) {
                self.push(Inst::mov(lanes, component, place));
            }
        }
    }

    /// Places in one new register for `width` lanes of each component, unless the components can
    /// stay where they are.
    fn side_by_side(&mut self, components: &[Ref], width: u32) -> Vec<Ref> {
        if width == self.program.simd || components.len() < 2 {
            return Vec::new();
        }
        let ty = components[0].operand.ty;
        let bytes = width as usize * ty.bytes();
        let staging = self.program.add_vreg(Storage::holding((bytes * components.len()) as u32));
        let place = |index| Ref::new(staging, GenOperand::at(index * bytes, ty)).merging(index > 0);
        (0..components.len()).map(place).collect()
    }
}

/// The place of `entry` in `table`, to which it is added if it is new.
pub fn table_index<T: PartialEq>(
    table: &mut Vec<T>,
    entry: T,
    what: &'static str,
    limit: u32,
) -> Result<u8, Error> {
    let index = table.iter().position(|known| *known == entry).unwrap_or(table.len());
    table.extend((index == table.len()).then_some(entry));
    if index < limit as usize { Ok(index as u8) } else { Err(Error::limit(what, limit + 1, limit)) }
}

fn scalar_component(step: u32) -> Storage {
    Storage::new(step * NARROWEST_MESSAGE, false)
}

fn atomic_op(op: AtomicOp) -> gen_isa::AtomicOp {
    use gen_isa::AtomicOp as Gen;
    match op {
        AtomicOp::Add => Gen::Add,
        AtomicOp::Sub => Gen::Subtract,
        AtomicOp::Increment => Gen::Increment,
        AtomicOp::Decrement => Gen::Decrement,
        AtomicOp::Exchange => Gen::Exchange,
        AtomicOp::CompareExchange => Gen::CompareExchange,
        AtomicOp::MinS => Gen::SignedMin,
        AtomicOp::MinU => Gen::UnsignedMin,
        AtomicOp::MaxS => Gen::SignedMax,
        AtomicOp::MaxU => Gen::UnsignedMax,
        AtomicOp::And => Gen::And,
        AtomicOp::Or => Gen::Or,
        AtomicOp::Xor => Gen::Xor,
    }
}
