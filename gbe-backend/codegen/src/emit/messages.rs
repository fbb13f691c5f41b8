//! Emits sends: memory, fences, barriers and the end of the thread.

use super::{Emitter, on_lanes};
use crate::error::Error;
use crate::machine::reserved::HEADER_REGISTER;
use crate::machine::{Inst, Kind, Ordering, Ref};
use gen_isa::{
    Descriptor, Instruction, Message, Opcode, Operand, REGISTER_BYTES, Type, UnfitMessage,
};

impl From<UnfitMessage> for Error {
    fn from(error: UnfitMessage) -> Error {
        Error::Internal(error.to_string())
    }
}

impl Emitter<'_> {
    pub(super) fn register_of(&self, operand: Ref) -> usize {
        self.physical(operand).grf_span(1).map_or(0, |span| span.start / REGISTER_BYTES)
    }

    pub(super) fn copy_register(&mut self, to: usize, from: usize) {
        let [to, from] = [to, from].map(|register| Operand::grf(register, 0, Type::Ud));
        self.out.push(Instruction::mov(8, to, from).no_mask());
    }

    pub(super) fn message(&mut self, inst: &Inst) -> Result<(), Error> {
        let response = inst.dsts.first().map(|&dst| self.register_of(dst));
        match inst.kind {
            Kind::Send(descriptor, ordering) => {
                self.send(inst, descriptor, response)?;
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
                    self.push(Instruction::send(message, 8, Some(reply), 0, None)?.no_mask());
                    self.await_reply(reply);
                }
            }
            Kind::Barrier => self.barrier()?,
            _ => unreachable!("{:?} is no message", inst.kind),
        }
        Ok(())
    }

    fn send(
        &mut self,
        inst: &Inst,
        descriptor: Descriptor,
        response: Option<usize>,
    ) -> Result<(), Error> {
        let address = self.register_of(inst.srcs[0]);
        let data = (descriptor.split_payload > 0).then(|| self.register_of(inst.srcs[1]));
        let mut send =
            Instruction::send_described(descriptor, inst.lanes.count, response, address, data)?;
        if let Some(guard) = &inst.guard {
            send = self.set_flag(guard, inst.lanes).on(send);
        }
        self.push(on_lanes(send, inst.lanes));
        Ok(())
    }

    /// Reading a register is what waits for it.
    fn await_reply(&mut self, register: usize) {
        let reply = Operand::grf(register, 0, Type::Ud);
        self.out.push(Instruction::mov(8, Operand::null(Type::Ud), reply).no_mask());
    }

    pub(super) fn barrier(&mut self) -> Result<(), Error> {
        let header = Operand::grf(HEADER_REGISTER, 0, Type::Ud);
        let id = [Operand::grf(0, 2, Type::Ud).scalar(), Operand::ud(self.family.barrier_id_mask)];
        self.out.push(Instruction::new(Opcode::And, 8, header, &id).no_mask());
        self.out
            .push(Instruction::send(Message::Barrier, 1, None, HEADER_REGISTER, None)?.no_mask());
        self.out.push(Instruction::wait());
        Ok(())
    }

    pub(super) fn end_thread(&mut self) -> Result<(), Error> {
        self.copy_register(HEADER_REGISTER, 0);
        self.out.push(Instruction::send(Message::EndOfThread, 8, None, HEADER_REGISTER, None)?);
        Ok(())
    }
}
