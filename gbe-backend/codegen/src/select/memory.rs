//! Selects messages. An access whose operands are all uniform is sent for one lane.

use super::Selector;
use super::operand::Spread::{Uniform, Varying};
use super::operand::{Slot, gen_type};
use super::send::{Header, NARROWEST_MESSAGE, Request};
use crate::error::Error;
use crate::ir::Sign::Unsigned;
use crate::ir::{self, Access, AtomicOp, Op, Operand, Space, Surface, Value};
use crate::machine::{Inst, Kind, Lanes, Ordering, REGISTER_BYTES, Ref, Storage};
use gen_binary::Code;
use gen_isa::{Direction, Message, Type as GenType};

/// Higher binding-table indices are reserved, for local memory among others.
pub const MAX_SURFACES: u32 = 240;
/// The fence bit that flushes written data from L3, as IGC sets it for images.
const FLUSH_FOR_SAMPLER: u8 = 0x10;
const FLUSH_L1: u8 = 0x01;

impl Selector<'_> {
    pub(super) fn select_memory(&mut self, inst: &ir::Inst) -> Result<(), Error> {
        match inst.op {
            Op::Load(access) => self.transfer(inst, access, Direction::Read)?,
            Op::Store(access) => self.transfer(inst, access, Direction::Write)?,
            Op::Atomic(op, space) => self.atomic(inst, op, space)?,
            Op::Fence { global } | Op::Barrier { global } => {
                if global {
                    self.fence_global_memory();
                } else {
                    self.await_reply(None);
                }
                self.fence_local_memory();
                if matches!(inst.op, Op::Barrier { .. }) {
                    self.push(Inst::new(Kind::Barrier, Lanes::SCALAR, &[], &[]));
                    self.code.uses_barrier = true;
                }
                if global && self.flushes_sampler() {
                    self.await_reply(Some(Message::SamplerFlush));
                }
            }
            _ => unreachable!("`{}` is no message", inst.op),
        }
        Ok(())
    }

    fn fence_global_memory(&mut self) {
        let for_sampler = if self.flushes_sampler() { FLUSH_FOR_SAMPLER } else { 0 };
        let flushes = for_sampler | if self.family.messages.has_data_l1 { FLUSH_L1 } else { 0 };
        self.await_reply(Some(Message::Fence { commit: true, flushes }));
        if self.habits.writes_images && self.family.messages.needs_render_cache_fence {
            self.await_reply(Some(Message::RenderFence));
        }
    }

    /// Local memory that lies in L3 keeps a thread's accesses in order by itself: IGC sends no
    /// fence for it either.
    fn fence_local_memory(&mut self) {
        if self.habits.uses_local_memory && self.family.messages.has_local_fence {
            self.await_reply(Some(Message::LocalFence));
        }
    }

    /// The sampler's cache does not see writes. Where it cannot be flushed, the front end has
    /// refused the fences that would need that.
    fn flushes_sampler(&self) -> bool {
        self.habits.rereads_images && self.family.sampling.has_flush_message
    }

    /// Without a message, it only keeps the scheduler from moving accesses past it.
    fn await_reply(&mut self, message: Option<Message>) {
        let reply =
            message.map(|_| Ref::whole(self.program.add_vreg(Storage::holding(REGISTER_BYTES))));
        self.push(Inst::new(Kind::Fence(message), Lanes::SCALAR, reply.as_slice(), &[]));
    }

    pub(super) fn message_space(&mut self, space: Space) -> Result<gen_isa::Space, Error> {
        Ok(match space {
            Space::Surface(surface) => gen_isa::Space::Surface(binding(self.code, surface)?),
            Space::Flat => gen_isa::Space::GLOBAL,
            Space::Stateless => gen_isa::Space::Surface(binding(self.code, Surface::AddressSpace)?),
            Space::Local => gen_isa::Space::LOCAL,
            Space::Private => unreachable!("private memory is interleaved before selection"),
        })
    }

    fn transfer(
        &mut self,
        inst: &ir::Inst,
        access: Access,
        direction: Direction,
    ) -> Result<(), Error> {
        let results = || inst.results.iter().map(|&result| Operand::from(result));
        let spread = self.spread_of(inst.operands().chain(results()));
        let mut data = results().chain(inst.args[1..].iter().copied());
        let bytes = data.next().map_or(0, |first| self.function.type_of(first).bytes() as u8);
        let space = self.message_space(access.space)?;
        let is_narrow = spread == Uniform
            || access.space == Space::Flat && !self.family.messages.has_simd16_a64;
        let width = if is_narrow { NARROWEST_MESSAGE } else { self.program.simd } as u8;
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

        let replies: Vec<Slot> =
            inst.results.iter().map(|_| self.component_slot(4, spread)).collect();
        self.send(Request {
            message,
            ordering,
            width: width.into(),
            spread,
            header: Header::Absent,
            args: &inst.args,
            replies: &replies.iter().map(|reply| reply.write(GenType::Ud)).collect::<Vec<_>>(),
            guard: inst.guard,
        });
        for (&result, reply) in inst.results.iter().zip(replies) {
            self.receive(result, reply);
        }
        Ok(())
    }

    /// Leaves a value in its reply, unless it lives long and is much smaller than that.
    fn receive(&mut self, result: Value, reply: Slot) {
        let ty = self.function.type_of(result);
        if self.lives_long[result.index()] && (reply.is_uniform() || ty.slot_bytes() < reply.step) {
            let slot = self.slot(result);
            self.copy_slot(slot, reply, ty);
        } else {
            self.slots[result.index()] = Some(reply);
        }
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
        let replies = self.whole_slots(&inst.results[..usize::from(returns)]);
        self.send(Request {
            message,
            ordering: Ordering::Writes(space.alias_class()),
            width,
            spread: Varying,
            header: Header::Absent,
            args: &inst.args,
            replies: &replies,
            guard: inst.guard,
        });
        Ok(())
    }

    /// For a reply to fill.
    pub(super) fn whole_slots(&mut self, results: &[Value]) -> Vec<Ref> {
        let raw = |value| gen_type(self.function.type_of(value).as_integer(), Unsigned);
        let types: Vec<GenType> = results.iter().map(|&result| raw(result)).collect();
        results.iter().zip(types).map(|(&result, ty)| self.slot(result).write(ty)).collect()
    }
}

pub fn binding(code: &mut Code, surface: Surface) -> Result<u8, Error> {
    table_index(&mut code.surfaces, surface, "buffers and images", MAX_SURFACES)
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
