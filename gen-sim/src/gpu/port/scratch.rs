//! Each thread's share of the scratch area.

use super::Port;
use crate::base::random::poison;
use crate::base::{Outcome, Rule, require};
use crate::gpu::dispatch::Scratch;
use crate::gpu::thread::Thread;

/// Of larger scratch spaces, only this much of the start is poisoned for each thread.
const POISONED_SCRATCH_BYTES: u64 = 32 << 10;

impl Port<'_> {
    /// An access to the scratch area stays in the thread's own share.
    pub(super) fn check_scratch(&self, thread: &mut Thread, offset: u64, bytes: usize) -> Outcome {
        let dispatch = self.walker.dispatch;
        let Some(scratch) = dispatch.scratch else { return Ok(()) };
        let own = scratch.offset_of(thread.id.slot);
        let area_end = scratch.offset_of(self.slot_count);
        let in_own = offset >= own && offset + bytes as u64 <= own + scratch.bytes_per_thread;
        require!(
            in_own || !(scratch.offset..area_end).contains(&offset),
            Rule::Scratch,
            "offset {} is outside the thread's {} bytes of scratch",
            offset as i64 - own as i64,
            scratch.bytes_per_thread
        );
        if in_own && !thread.has_used_scratch {
            self.prepare_scratch(thread, scratch)
        } else {
            Ok(())
        }
    }

    /// Poisons a new thread's scratch. Drivers leave old scratch state in place for kernels that
    /// use none, so this waits for the thread's first access.
    fn prepare_scratch(&self, thread: &mut Thread, scratch: Scratch) -> Outcome {
        let dispatch = self.walker.dispatch;
        let memory = self.walker.memory;
        let base = dispatch.heaps.general.base;
        let needed = scratch.offset_of(self.slot_count) - scratch.offset;
        let room = memory
            .find(base + scratch.offset)
            .map_or(0, |(index, offset)| memory.mappings()[index].span.len() - offset);
        require!(
            room as u64 >= needed,
            Rule::Scratch,
            "the scratch object has {room} of the {needed} bytes that all thread slots need"
        );
        let mut bytes = vec![0; scratch.bytes_per_thread.min(POISONED_SCRATCH_BYTES) as usize];
        poison(&mut bytes, self.walker.settings.seed ^ self.totals.messages);
        thread.has_used_scratch = true;
        memory.write(base + scratch.offset_of(thread.id.slot), &bytes)
    }
}
