//! One batch's memory: its commands and the state that they point at, in a single buffer.

use super::control::{self, DRAIN, INVALIDATE_DATA, STALL};
use super::{sampler, surface};
use crate::error::Result;
use crate::image::Sampler;
use crate::kernel::PAGE_BYTES;
use crate::launch::{Binding, Footprint, Launch, MAX_SAMPLERS};
use crate::memory::{Buffer, Device, NOT_NULL, Placement};
use gen_commands::pipeline::{PipeControl, PostSync};
use gen_commands::state::{BindingEntry, SamplerState};
use gen_commands::streamer::{BatchEnd, LoadRegisterImmediate, Noop, RegisterWrite};
use gen_commands::{Packet, Register, Repeating, Structure};
use gen_device::Family;
use std::ops::Range;
use std::sync::Arc;

/// Command prefetch reads up to a page past the end, so a page of this area stays unused.
const COMMAND_BYTES: usize = 32 << 10;
/// The GPU writes here: the completion mark, then timestamps.
const RESULTS_BYTES: usize = 8 << 10;
const RESULT_BYTES: usize = size_of::<u64>();
const STATE_START: usize = COMMAND_BYTES + RESULTS_BYTES;
/// Binding tables must lie within 64 KiB of the state's base, so they come first.
const TABLE_BYTES: usize = 32 << 10;
/// The border colour comes next: zero in every format, and aligned to 512 bytes for Haswell's
/// integer ones.
const BORDER_COLOR: Range<usize> = STATE_START + TABLE_BYTES..STATE_START + TABLE_BYTES + 128;
pub const STATE_BYTES: usize = 216 << 10;
/// No surface state or descriptor is larger than this.
const STATE_ALIGNMENT: usize = 64;

/// The most commands that surround a walker: state changes, timestamps and the batch's end.
const COMMAND_BYTES_PER_WALKER: usize = 1024;
/// Timestamps for profiling, and for pacing.
const RESULT_BYTES_PER_WALKER: usize = 4 * RESULT_BYTES;

/// The offset of the word that the batch's last command sets.
pub const MARK: usize = COMMAND_BYTES;

/// Where a walker's payload lies among the batch's state.
#[derive(Clone, Copy)]
pub struct Payload {
    pub offset: u32,
    pub bytes: u32,
}

#[derive(Debug)]
pub struct Batch {
    pub buffer: Buffer,
    family: &'static Family,
    /// What is still free of each area.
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
        buffer.bytes_mut()[MARK..][..RESULT_BYTES].fill(0);
        buffer.bytes_mut()[BORDER_COLOR].fill(0);
        Ok(Batch {
            buffer,
            family: device.adapter().gpu.family,
            commands: 0..COMMAND_BYTES - PAGE_BYTES as usize,
            results: MARK + RESULT_BYTES..STATE_START,
            tables: STATE_START..BORDER_COLOR.start,
            state: BORDER_COLOR.end..STATE_START + STATE_BYTES,
            addresses: Vec::new(),
            is_relocated: !device.adapter().pins_objects,
        })
    }

    pub(super) fn family(&self) -> &'static Family {
        self.family
    }

    pub fn has_room(&self, launch: Footprint) -> bool {
        let encoding = self.family.encoding;
        let walkers = 1 + launch.further_walkers;
        let entries = launch.bindings * BindingEntry::bytes(encoding);
        let surfaces = launch.bindings * STATE_ALIGNMENT;
        // Samplers, the descriptor and the payload's padding.
        let other_state = MAX_SAMPLERS * SamplerState::bytes(encoding) + 2 * STATE_ALIGNMENT;
        self.commands.len() >= walkers * COMMAND_BYTES_PER_WALKER
            && self.results.len() >= RESULT_BYTES_PER_WALKER
            && self.tables.len() >= entries + walkers * STATE_ALIGNMENT
            && self.state.len() >= surfaces + launch.payload_bytes + walkers * other_state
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

    pub(super) fn state_address(&self) -> u64 {
        self.address_of(STATE_START)
    }

    #[inline]
    fn store_dwords(&mut self, at: usize, dwords: &[u32]) {
        let (places, _) = self.buffer.bytes_mut()[at..][..size_of_val(dwords)].as_chunks_mut();
        for (place, dword) in places.iter_mut().zip(dwords) {
            *place = dword.to_le_bytes();
        }
    }

    fn store(&mut self, at: usize, packet: &Packet) {
        self.store_dwords(at, packet);
        if self.is_relocated {
            let place = |dword| (at + dword * size_of::<u32>()) as u32;
            self.addresses.extend(packet.addresses().map(|dword| (place(dword), packet[dword])));
        }
    }

    fn push_packet(&mut self, command: &Packet) {
        let at = take(&mut self.commands, size_of_val::<[u32]>(command));
        self.store(at, command);
    }

    /// Inlined, so that the fields which a caller leaves constant cost nothing.
    #[inline(always)]
    pub(super) fn push(&mut self, command: impl Structure) -> Result<()> {
        self.push_packet(&command.pack(self.family.encoding)?);
        Ok(())
    }

    pub(super) fn push_with<C: Repeating>(&mut self, command: C, items: &[C::Item]) -> Result<()> {
        self.push_packet(&command.pack_with(self.family.encoding, items)?);
        Ok(())
    }

    pub(super) fn load_register(&mut self, register: u32, value: u32) -> Result<()> {
        self.push_with(LoadRegisterImmediate {}, &[RegisterWrite { register, value }])
    }

    pub(super) fn set_register<R: Register + Structure>(&mut self, fields: R) -> Result<()> {
        self.load_register(R::OFFSET, fields.pack(self.family.encoding)?[0])
    }

    pub(super) fn control(&mut self, control: PipeControl) -> Result<()> {
        self.push(control::completed(self.family, control))
    }

    /// Waits for earlier walkers, and has later ones see what they wrote.
    pub fn drain_and_invalidate(&mut self) -> Result<()> {
        // An invalidation takes effect before the same command's stall, so it goes apart.
        self.control(DRAIN)?;
        self.control(INVALIDATE_DATA)
    }

    /// Has the GPU write 1, or the time, to a result.
    fn write(&mut self, control: PipeControl, post_sync: PostSync, result: usize) -> Result<()> {
        if self.family.flushes.needs_stall_before_write {
            self.control(STALL)?;
        }
        let address = self.address_of(result);
        self.control(PipeControl { post_sync, address, value: 1, ..control })
    }

    /// Has the GPU write the time at which all earlier walkers have ended. Returns that result's
    /// offset in the buffer.
    pub fn timestamp(&mut self) -> Result<usize> {
        let result = take(&mut self.results, RESULT_BYTES);
        self.write(STALL, PostSync::TIMESTAMP, result)?;
        Ok(result)
    }

    /// Waits for all walkers, sets the [`MARK`], and ends the commands.
    pub fn end(&mut self) -> Result<()> {
        self.control(DRAIN)?;
        self.write(DRAIN, PostSync::VALUE, MARK)?;
        self.push(BatchEnd {})?;
        // The kernel takes only whole qwords.
        if !self.command_bytes().is_multiple_of(size_of::<u64>()) {
            self.push(Noop {})?;
        }
        Ok(())
    }

    /// Room for state, as an offset in the buffer.
    fn take_state(&mut self, bytes: usize) -> usize {
        take(&mut self.state, bytes.next_multiple_of(STATE_ALIGNMENT))
    }

    /// Adds one structure, and returns its offset from the state's base.
    #[inline(always)]
    pub(super) fn push_state(&mut self, state: impl Structure) -> Result<u32> {
        let packet = state.pack(self.family.encoding)?;
        let at = self.take_state(size_of_val::<[u32]>(&packet));
        self.store(at, &packet);
        Ok(from_base(at))
    }

    /// Returns the table's offset from the state's base.
    pub(super) fn push_sampler_table(&mut self, samplers: &[Sampler]) -> Result<u32> {
        if samplers.is_empty() {
            return Ok(0);
        }
        let encoding = self.family.encoding;
        let stride = SamplerState::bytes(encoding);
        let table = self.take_state(samplers.len() * stride);
        for (index, sampler) in samplers.iter().enumerate() {
            let state = sampler::state(self.family, sampler, from_base(BORDER_COLOR.start));
            self.store(table + index * stride, &state.pack(encoding)?);
        }
        Ok(from_base(table))
    }

    /// Adds surfaces and a table of them, and returns the table's offset from the state's base.
    pub(super) fn push_binding_table(&mut self, bindings: &[Binding]) -> Result<u32> {
        let encoding = self.family.encoding;
        let stride = BindingEntry::bytes(encoding);
        let bytes = (bindings.len() * stride).next_multiple_of(STATE_ALIGNMENT);
        let table = take(&mut self.tables, bytes);
        for (index, binding) in bindings.iter().enumerate() {
            let surface = self.push_state(surface::state(self.family, binding))?;
            self.store_dwords(table + index * stride, &BindingEntry { surface }.pack(encoding)?);
        }
        Ok(from_base(table))
    }

    /// Either way, a thread finds its local ids first and then the cross-thread block.
    pub(super) fn push_payload(&mut self, launch: &Launch, local_ids: &[u8]) -> Payload {
        let shared = launch.cross_thread;
        let start = self.state.start;
        if self.family.commands.has_indirect_payload {
            let at = self.take_state(shared.len() + local_ids.len());
            self.copy(at, [shared, local_ids]);
            self.relocate_pointers(at, launch);
        } else {
            // Haswell could share the block, but would deliver it before the ids.
            let own_bytes = launch.local_id_bytes() as usize;
            let stride = own_bytes + shared.len();
            self.take_state(launch.threads_per_group() as usize * stride);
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
            let place = at + offset as usize;
            self.store_dwords(place, &[address as u32, NOT_NULL]);
            self.addresses.push((place as u32, address as u32));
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
