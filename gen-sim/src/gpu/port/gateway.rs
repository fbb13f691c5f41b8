//! The message gateway, where a group's threads signal its barrier.

use super::Port;
use super::request::Request;
use crate::base::{Outcome, Rule, require};

impl Port<'_> {
    pub(super) fn signal_barrier(&self, request: &mut Request) -> Outcome {
        let Request { thread, around, send, .. } = request;
        let shared = &mut *around.shared;
        require!(
            self.walker.dispatch.has_barrier,
            Rule::Barriers,
            "the interface descriptor does not enable the barrier"
        );
        let id = thread.registers.dword(send.payload + 8) & self.family.barrier_id_mask;
        require!(
            id == shared.barrier << 24,
            Rule::Barriers,
            "the message names barrier {id:#x}, and r0.2 names {:#x}",
            shared.barrier << 24
        );
        let is_first = shared.arrived & 1 << thread.id.index == 0 && thread.notifications == 0;
        require!(is_first, Rule::Barriers, "the thread signals the barrier twice without waiting");
        shared.arrived |= 1 << thread.id.index;
        Ok(())
    }
}
