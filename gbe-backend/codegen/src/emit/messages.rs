//! Emits sends: memory, scratch, fences, barriers and the end of the thread.

use super::{Emitter, SpillRoom, on_lanes};
use crate::machine::reserved::HEADER_REGISTER;
use crate::machine::{Habits, Inst, Kind, Ordering, Ref};
use gen_isa::{
    Arf, Direction, Instruction, Message, Opcode, Operand, Options, REGISTER_BYTES,
    STATELESS_NON_COHERENT_INDEX, Space, Type,
};

/// The registers that a scratch message's own offset field can reach.
const NEAR_SCRATCH_REGISTERS: u32 = 1 << 12;
const MAX_BLOCK_REGISTERS: u32 = 4;

impl Emitter<'_> {
    fn register_of(&self, operand: Ref) -> usize {
        self.physical(operand).grf_span(1).map_or(0, |span| span.start / REGISTER_BYTES)
    }

    pub(super) fn message(&mut self, inst: &Inst) {
        let response = inst.dsts.first().map(|&dst| self.register_of(dst));
        match inst.kind {
            Kind::Send(descriptor, ordering) => {
                let address = self.register_of(inst.srcs[0]);
                let data = (descriptor.split_payload > 0).then(|| self.register_of(inst.srcs[1]));
                let mut send = Instruction::send_described(
                    descriptor,
                    inst.lanes.count,
                    response,
                    address,
                    data,
                );
                if let Some(guard) = &inst.guard {
                    send = self.set_flag(guard, inst.lanes).on(send);
                }
                self.push(on_lanes(send, inst.lanes));
                // Nothing orders the sampler against the data port, so a later write could
                // overtake this read (`hasReadWriteImage` in IGC's `EmitVISAPass.cpp`).
                if matches!(descriptor.message, Message::Sample { .. })
                    && ordering != Ordering::Free
                    && let Some(first) = response
                {
                    self.await_reply(first + usize::from(descriptor.response) - 1);
                }
            }
            Kind::Fence(message) => {
                if let Some((message, reply)) = message.zip(response) {
                    self.send_fence(message, reply);
                    self.await_reply(reply);
                }
            }
            Kind::Barrier => self.barrier(),
            Kind::Spill(offset) => self.scratch(Direction::Write, offset, inst.srcs[0]),
            Kind::Fill(offset) => self.scratch(Direction::Read, offset, inst.dsts[0]),
            _ => unreachable!("{:?} is no message", inst.kind),
        }
    }

    fn send_fence(&mut self, message: Message, reply: usize) {
        self.push(Instruction::send(message, 8, Some(reply), 0, None).no_mask());
    }

    /// Reading a register is what waits for it.
    fn await_reply(&mut self, register: usize) {
        let reply = Operand::grf(register, 0, Type::Ud);
        self.push(Instruction::mov(8, Operand::null(Type::Ud), reply).no_mask());
    }

    pub(super) fn barrier(&mut self) {
        let header = Operand::grf(HEADER_REGISTER, 0, Type::Ud);
        let id = [Operand::grf(0, 2, Type::Ud).scalar(), Operand::ud(self.family.barrier_id_mask)];
        self.push(Instruction::new(Opcode::And, 8, header, &id).no_mask());
        if self.family.needs_notification_reset {
            let reset =
                Instruction::mov(1, Operand::arf(Arf::Notification, 0, Type::Ud), Operand::ud(0));
            self.push(reset.no_mask().with_options(Options::SWITCH));
        }
        self.push(Instruction::send(Message::Barrier, 1, None, HEADER_REGISTER, None).no_mask());
        self.push(Instruction::wait());
    }

    fn scratch(&mut self, direction: Direction, offset: u32, data: Ref) {
        let bytes = data.vreg.map_or(0, |vreg| self.allocation.program[vreg].bytes);
        let registers = bytes / REGISTER_BYTES as u32;
        for done in (0..registers).step_by(MAX_BLOCK_REGISTERS as usize) {
            let first = self.register_of(data) + done as usize;
            self.scratch_block(direction, offset + done, first, registers.min(MAX_BLOCK_REGISTERS));
        }
    }

    fn scratch_block(&mut self, direction: Direction, offset: u32, first: usize, registers: u32) {
        // Without split sends, the header borrows the register before the data.
        let borrows = direction == Direction::Write && !self.family.has_split_send;
        let is_near = offset + registers <= NEAR_SCRATCH_REGISTERS && self.spill_room.is_none();
        let header = match (borrows, is_near) {
            (true, _) => first - 1,
            (false, true) => 0,
            (false, false) => HEADER_REGISTER,
        };
        if borrows {
            self.copy_register(HEADER_REGISTER, header);
        }
        if header != 0 {
            self.copy_register(header, 0);
        }
        let message = if is_near {
            Message::Scratch { direction, offset: offset as u16, registers: registers as u8 }
        } else {
            let space = self.address_block(Operand::grf(header, 2, Type::Ud), offset);
            let bytes = registers as u16 * REGISTER_BYTES as u16;
            Message::Block { direction, space, bytes, aligned: true }
        };
        let (lanes, data) = (if registers == 1 { 8 } else { 16 }, Some(first));
        let send = match direction {
            Direction::Read => Instruction::send(message, lanes, data, header, None),
            Direction::Write => {
                Instruction::send(message, lanes, None, header, data.filter(|_| !borrows))
            }
        };
        self.push(send.no_mask());
        if borrows {
            self.copy_register(header, HEADER_REGISTER);
        }
    }

    /// Sets a header's `field` to the place of a spilled register, in 16-byte units.
    fn address_block(&mut self, field: Operand, offset: u32) -> Space {
        let Some(SpillRoom { surface, thread_bytes, start }) = self.spill_room else {
            // The header's copy of r0 holds the thread's scratch base.
            self.push(Instruction::mov(1, field, Operand::ud(2 * offset)).no_mask());
            return Space::Surface(STATELESS_NON_COHERENT_INDEX);
        };
        let units = thread_bytes / 16;
        let shift = if units > u16::MAX.into() { units.trailing_zeros() } else { 0 };
        let steps = [
            (Opcode::And, Operand::grf(0, 5, Type::Ud), Operand::ud(self.family.thread_slot_mask)),
            (Opcode::Mul, field, Operand::uw((units >> shift) as u16)),
            (Opcode::Shl, field, Operand::ud(shift)),
            (Opcode::Add, field, Operand::ud(start / 16 + 2 * offset)),
        ];
        for (opcode, source, constant) in
            steps.into_iter().filter(|s| shift > 0 || s.0 != Opcode::Shl)
        {
            self.push(Instruction::new(opcode, 1, field, &[source.scalar(), constant]).no_mask());
        }
        Space::Surface(surface)
    }

    fn copy_register(&mut self, to: usize, from: usize) {
        let [to, from] = [to, from].map(|register| Operand::grf(register, 0, Type::Ud));
        self.push(Instruction::mov(8, to, from).no_mask());
    }

    pub(super) fn end_thread(&mut self, habits: Habits) {
        if self.family.messages.needs_fence_before_eot {
            // The next write of the reply's register waits for it.
            self.send_fence(Message::Fence { commit: true, flushes: 0 }, HEADER_REGISTER);
            if habits.uses_local_memory {
                self.send_fence(Message::LocalFence, HEADER_REGISTER);
            }
        }
        if self.family.needs_flag_read_before_eot {
            for flag in self.flags.maybe_unread() {
                self.push(Instruction::mov(1, Operand::null(Type::Uw), flag.operand()).no_mask());
            }
        }
        self.copy_register(HEADER_REGISTER, 0);
        self.push(Instruction::end_of_thread(HEADER_REGISTER));
    }
}
