//! Selects messages. An access whose operands are all uniform is sent for one lane.

use super::Selector;
use super::operand::{Slot, gen_type};
use crate::Error;
use crate::ir::{self, Access, AtomicOp, Op, Operand, Space, Type, Value};
use crate::machine::{Inst, Kind, Lanes, Ordering, REGISTER_BYTES, Ref, Storage};
use gen_isa::{Direction, Message, Type as GenType};

/// Higher binding-table indices are reserved, for local memory among others.
const MAX_SURFACES: u32 = 240;
/// The fewest lanes that a message can describe.
const NARROWEST_MESSAGE: u32 = 8;

impl Selector<'_> {
    pub(super) fn select_memory(&mut self, inst: &ir::Inst) -> Result<(), Error> {
        match inst.op {
            Op::Load(access) => self.transfer(inst, access, Direction::Read)?,
            Op::Store(access) => self.transfer(inst, access, Direction::Write)?,
            Op::Atomic(op, space) => self.atomic(inst, op, space)?,
            Op::Fence { global } => self.fence(global),
            Op::Barrier { global } => {
                self.fence(global);
                self.push(Inst::new(Kind::Barrier, Lanes::SCALAR, &[], &[]));
                self.code.uses_barrier = true;
            }
            _ => unreachable!("`{}` is no message", inst.op),
        }
        Ok(())
    }

    /// A thread's local accesses stay in order by themselves: IGC sends no fence for them either.
    fn fence(&mut self, global: bool) {
        let reply = global.then(|| Ref::whole(self.program.add_vreg(Storage::registers(1))));
        self.push(Inst::new(Kind::Fence, Lanes::SCALAR, reply.as_slice(), &[]));
    }

    fn message_space(&mut self, space: Space) -> Result<gen_isa::Space, Error> {
        let surface = match space {
            Space::Surface(surface) => surface,
            Space::Flat => return Ok(gen_isa::Space::GLOBAL),
            Space::Local => return Ok(gen_isa::Space::LOCAL),
            Space::Private => unreachable!("private memory is interleaved before selection"),
        };
        let surfaces = &mut self.code.surfaces;
        let index = surfaces.iter().position(|&known| known == surface).unwrap_or_else(|| {
            surfaces.push(surface);
            surfaces.len() - 1
        });
        match index as u32 {
            0..MAX_SURFACES => Ok(gen_isa::Space::Surface(index as u8)),
            index => Err(Error::limit("buffers", index + 1, MAX_SURFACES)),
        }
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
            ..Inst::new(Kind::Send(message, ordering), lanes, &dsts, &sources)
        });
        for (&result, reply) in inst.results.iter().zip(replies) {
            self.receive(result, reply);
        }
        Ok(())
    }

    /// Leaves a value in its reply, unless it lives long and is much smaller than that.
    fn receive(&mut self, result: Value, reply: Slot) {
        let ty = self.function.type_of(result);
        if self.escapes[result.index()] && (reply.uniform || ty.slot_bytes() < reply.step) {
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
    fn component(&mut self, operand: Operand, uniform: bool) -> Ref {
        let ty = self.function.type_of(operand).as_integer();
        let step = ty.bytes().max(4);
        let found = operand.as_value().map(|_| self.locate(operand));
        if let Some(slot @ Slot { vreg: Some(vreg), offset: 0, .. }) = found
            && (slot.step, slot.uniform, self.program[vreg].fixed) == (step, uniform, None)
        {
            // A scalar that is made for this message alone can be made in place.
            if uniform && self.has_one_use(operand) && self.nearby(operand).is_some() {
                self.program.storage[vreg.index()] = scalar_component(step);
            }
            if self.program[vreg].bytes >= step * NARROWEST_MESSAGE {
                return Ref::whole(vreg);
            }
        }
        let slot = self.component_slot(step, uniform);
        if ty.bytes() < 4 {
            let narrow = self.register_or_immediate(operand, gen_type(ty, false));
            self.mov(slot, slot.write(GenType::Ud), narrow);
        } else {
            self.copy(slot, operand);
        }
        slot.write(gen_type(if step == 8 { Type::I64 } else { Type::I32 }, false))
    }

    fn atomic(&mut self, inst: &ir::Inst, op: AtomicOp, space: Space) -> Result<(), Error> {
        let simd = self.program.simd;
        let width = if space == Space::Flat { NARROWEST_MESSAGE } else { simd };
        let result = inst.results[0];
        let returns = self.use_counts[result.index()] > 0;
        let message = Message::Atomic {
            op: atomic_op(op),
            space: self.message_space(space)?,
            lanes: width as u8,
            bytes: 4,
            returns,
        };
        let kind = Kind::Send(message, Ordering::Writes(space.alias_class()));
        let components: Vec<Ref> =
            inst.args.iter().map(|&arg| self.component(arg, false)).collect();
        let guard = inst.guard.map(|guard| self.guard(guard));
        for first in (0..simd).step_by(width as usize) {
            let lanes = Lanes { first: first as u8, ..Lanes::masked(width) };
            let part = |whole: Ref, step: u32| whole.map(|o| o.offset_by((first * step) as usize));
            let mut sources = vec![part(components[0], space.address_type().bytes())];
            sources.extend(components[1..].iter().map(|&data| part(data, 4)));
            if width < simd && op == AtomicOp::CompareExchange {
                let pair = Ref::whole(self.program.add_vreg(Storage::registers(2)));
                for (index, data) in sources.drain(1..).enumerate() {
                    let dst = pair.map(|o| o.offset_by(index * REGISTER_BYTES as usize));
                    self.push(Inst::mov(lanes, dst.merging(index > 0), data));
                }
                sources.push(pair);
            }
            let dst =
                returns.then(|| part(self.slot(result).write(GenType::Ud), 4).merging(first > 0));
            self.push(Inst {
                guard: guard.clone(),
                ..Inst::new(kind, lanes, dst.as_slice(), &sources)
            });
        }
        Ok(())
    }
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
