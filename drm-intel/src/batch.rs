//! One batch's memory: its commands and the state that they point at, in a single buffer.

use crate::buffer::NOT_NULL;
use crate::commands::{Payload, PipeControl};
use crate::packet::Packet;
use crate::{
    Binding, Buffer, Device, Footprint, Launch, MAX_SAMPLERS, PAGE_BYTES, Placement, Result,
    Sampler, state, surface,
};
use gen_device::Family;
use std::ops::Range;
use std::sync::Arc;

/// Command prefetch reads up to a page past the end, so a page of this area stays unused.
const COMMAND_BYTES: usize = 32 << 10;
/// The GPU writes here: the completion mark, then timestamps.
const RESULT_BYTES: usize = 8 << 10;
const STATE_START: usize = COMMAND_BYTES + RESULT_BYTES;
/// Binding tables must lie within 64 KiB of the state's base, so they come first.
const TABLE_BYTES: usize = 32 << 10;
/// The border colour comes next: zero in every format, and aligned to 512 bytes for Haswell's
/// integer ones.
const BORDER_COLOR: Range<usize> = STATE_START + TABLE_BYTES..STATE_START + TABLE_BYTES + 128;
pub const STATE_BYTES: usize = 216 << 10;
const STATE_ALIGNMENT: usize = 64;

/// The most commands that surround a walker: state changes, timestamps and the batch's end.
const COMMAND_BYTES_PER_WALKER: usize = 1024;
/// Timestamps for profiling, and for pacing.
const RESULT_BYTES_PER_WALKER: usize = 4 * 8;
const SAMPLER_BYTES: usize = 16;
/// Samplers, the descriptor and the payload's padding.
const OTHER_STATE_PER_WALKER: usize = MAX_SAMPLERS * SAMPLER_BYTES + 2 * STATE_ALIGNMENT;

/// The offset of the word that the batch's last command sets.
pub const MARK: usize = COMMAND_BYTES;

#[derive(Debug)]
pub struct Batch {
    pub buffer: Buffer,
    family: &'static Family,
    commands: Range<usize>,
    results: Range<usize>,
    tables: Range<usize>,
    state: Range<usize>,
    /// The dwords to relocate: each one's offset, and the address in it.
    addresses: Vec<(u32, u32)>,
    is_relocated: bool,
}

impl Batch {
    pub fn new(device: &Arc<Device>) -> Result<Batch> {
        let mut buffer =
            Buffer::new(device, (STATE_START + STATE_BYTES) as u64, Placement::Working)?;
        buffer.bytes_mut()[MARK..][..8].fill(0);
        buffer.bytes_mut()[BORDER_COLOR].fill(0);
        Ok(Batch {
            buffer,
            family: device.adapter().gpu.family,
            commands: 0..COMMAND_BYTES - PAGE_BYTES as usize,
            results: MARK + 8..STATE_START,
            tables: STATE_START..BORDER_COLOR.start,
            state: BORDER_COLOR.end..STATE_START + STATE_BYTES,
            addresses: Vec::new(),
            is_relocated: !device.adapter().pins_objects,
        })
    }

    pub fn has_room(&self, launch: Footprint) -> bool {
        let surfaces = launch.bindings * STATE_ALIGNMENT;
        let walkers = 1 + launch.further_walkers;
        self.commands.len() >= walkers * COMMAND_BYTES_PER_WALKER
            && self.results.len() >= RESULT_BYTES_PER_WALKER
            && self.tables.len() >= 4 * launch.bindings + walkers * STATE_ALIGNMENT
            && self.state.len()
                >= surfaces + launch.payload_bytes + walkers * OTHER_STATE_PER_WALKER
    }

    pub fn command_bytes(&self) -> usize {
        self.commands.start
    }

    pub fn addresses(&self) -> &[(u32, u32)] {
        &self.addresses
    }

    fn address_of(&self, offset: usize) -> u64 {
        self.buffer.gpu_address() + offset as u64
    }

    pub fn state_address(&self) -> u64 {
        self.address_of(STATE_START)
    }

    fn store(&mut self, at: usize, packet: &Packet) {
        let (places, _) = self.buffer.bytes_mut()[at..][..4 * packet.len()].as_chunks_mut();
        places
            .iter_mut()
            .zip(packet.iter())
            .for_each(|(place, dword)| *place = dword.to_le_bytes());
        if self.is_relocated {
            let addresses = packet.addresses().map(|byte| ((at + byte) as u32, packet[byte / 4]));
            self.addresses.extend(addresses);
        }
    }

    pub fn push(&mut self, command: Packet) {
        let at = take(&mut self.commands, 4 * command.len());
        self.store(at, &command);
    }

    pub fn emit<const N: usize>(&mut self, command: [u32; N]) {
        self.push(Packet::new(command));
    }

    pub fn control(&mut self, flags: PipeControl) {
        self.push(flags.encode(self.family, None));
    }

    /// Has the GPU write 1, or the time, to a result.
    pub fn write(&mut self, flags: PipeControl, result: usize) {
        if self.family.flushes.needs_stall_before_write {
            self.control(PipeControl::STALL);
        }
        self.push(flags.encode(self.family, Some((self.address_of(result), 1))));
    }

    /// Room for eight bytes that the GPU writes, as an offset in the buffer.
    pub fn result(&mut self) -> usize {
        take(&mut self.results, 8)
    }

    /// Room for state, as an offset in the buffer.
    fn state(&mut self, bytes: usize) -> usize {
        take(&mut self.state, bytes.next_multiple_of(STATE_ALIGNMENT))
    }

    /// Adds one structure, and returns its offset from the state's base.
    pub fn push_state(&mut self, state: Packet) -> u32 {
        let at = self.state(4 * state.len());
        self.store(at, &state);
        from_base(at)
    }

    /// Returns the table's offset from the state's base.
    pub fn push_sampler_table(&mut self, samplers: &[Sampler]) -> u32 {
        if samplers.is_empty() {
            return 0;
        }
        let table = self.state(samplers.len() * SAMPLER_BYTES);
        for (index, sampler) in samplers.iter().enumerate() {
            let entry = state::sampler(self.family, sampler, from_base(BORDER_COLOR.start));
            self.store(table + index * SAMPLER_BYTES, &entry);
        }
        from_base(table)
    }

    /// Adds surfaces and a table of them, and returns the table's offset from the state's base.
    pub fn push_binding_table(&mut self, bindings: &[Binding]) -> u32 {
        let table = take(&mut self.tables, (4 * bindings.len()).next_multiple_of(STATE_ALIGNMENT));
        for (index, binding) in bindings.iter().enumerate() {
            let offset = self.push_state(surface::encode(self.family, binding));
            self.store(table + 4 * index, &Packet::new([offset]));
        }
        from_base(table)
    }

    /// Either way, a thread finds its local ids first and then the cross-thread block.
    pub fn push_payload(&mut self, launch: &Launch, local_ids: &[u8]) -> Payload {
        let shared = launch.cross_thread;
        let start = self.state.start;
        if self.family.commands.has_indirect_payload {
            let at = self.state(shared.len() + local_ids.len());
            self.copy(at, [shared, local_ids]);
            self.relocate_pointers(at, launch);
        } else {
            // Haswell could share the block, but would deliver it before the ids.
            let own_bytes = launch.local_id_bytes() as usize;
            let stride = own_bytes + shared.len();
            self.state(launch.threads_per_group() as usize * stride);
            for (thread, own) in local_ids.chunks(own_bytes).enumerate() {
                let at = start + thread * stride;
                self.copy(at, [own, shared]);
                self.relocate_pointers(at + own_bytes, launch);
            }
        }
        Payload { offset: from_base(start), bytes: (self.state.start - start) as u32 }
    }

    /// `at` is a copy of the cross-thread block. From Gen8 on, the kernel writes both dwords.
    fn relocate_pointers(&mut self, at: usize, launch: &Launch) {
        let pointers = if self.is_relocated { launch.pointers } else { &[] };
        for &(offset, address) in pointers.iter().filter(|(_, address)| *address != 0) {
            let pointer = Packet::new([address as u32, NOT_NULL]).with_address(0);
            self.store(at + offset as usize, &pointer);
        }
    }

    fn copy(&mut self, at: usize, [first, second]: [&[u8]; 2]) {
        let (place, rest) = self.buffer.bytes_mut()[at..].split_at_mut(first.len());
        place.copy_from_slice(first);
        rest[..second.len()].copy_from_slice(second);
    }
}

fn from_base(offset: usize) -> u32 {
    (offset - STATE_START) as u32
}

fn take(area: &mut Range<usize>, bytes: usize) -> usize {
    assert!(area.len() >= bytes, "a launch outgrew the room that was checked for it");
    area.start += bytes;
    area.start - bytes
}
