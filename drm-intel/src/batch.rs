//! One batch's memory: its commands and the state that they point at, in a single buffer.

use crate::{Buffer, Device, MAX_SAMPLERS, PAGE_BYTES, Placement, Result, Sampler, state};
use std::ops::Range;
use std::sync::Arc;

/// Command prefetch reads up to a page past the end, so a page of this area stays unused.
const COMMAND_BYTES: usize = 32 << 10;
/// The GPU writes here: the completion mark, then timestamps.
const RESULT_BYTES: usize = 8 << 10;
const STATE_START: usize = COMMAND_BYTES + RESULT_BYTES;
/// Binding tables must lie within 64 KiB of the state's base, so they come first.
const TABLE_BYTES: usize = 32 << 10;
pub const STATE_BYTES: usize = 216 << 10;
const STATE_ALIGNMENT: usize = 64;

/// The most commands that surround a walker: state changes, timestamps and the batch's end.
const COMMAND_BYTES_PER_WALKER: usize = 512;
const SAMPLER_BYTES: usize = 16;
/// Local ids for 32 threads in three registers, samplers, and then the border colour, the
/// descriptor and the payload's padding.
const OTHER_STATE_PER_WALKER: usize =
    32 * 3 * 32 + MAX_SAMPLERS * SAMPLER_BYTES + 3 * STATE_ALIGNMENT;

/// The offset of the word that the batch's last command sets.
pub const MARK: usize = COMMAND_BYTES;

#[derive(Debug)]
pub struct Batch {
    pub buffer: Buffer,
    commands: Range<usize>,
    results: Range<usize>,
    tables: Range<usize>,
    state: Range<usize>,
}

impl Batch {
    pub fn new(device: &Arc<Device>) -> Result<Batch> {
        let mut buffer = Buffer::new(device, (STATE_START + STATE_BYTES) as u64, Placement::Data)?;
        buffer.bytes_mut()[MARK..][..8].fill(0);
        Ok(Batch {
            buffer,
            commands: 0..COMMAND_BYTES - PAGE_BYTES as usize,
            results: MARK + 8..STATE_START,
            tables: STATE_START..STATE_START + TABLE_BYTES,
            state: STATE_START + TABLE_BYTES..STATE_START + STATE_BYTES,
        })
    }

    /// Whether `walkers` launches fit between two timestamps.
    pub fn has_room(&self, walkers: usize, bindings: usize, cross_thread_bytes: usize) -> bool {
        let state = bindings * STATE_ALIGNMENT + cross_thread_bytes + OTHER_STATE_PER_WALKER;
        self.commands.len() >= (walkers + 1) * COMMAND_BYTES_PER_WALKER
            && self.results.len() >= 16
            && self.tables.len() >= walkers * (4 * bindings).next_multiple_of(STATE_ALIGNMENT)
            && self.state.len() >= walkers * state
    }

    pub fn command_bytes(&self) -> usize {
        self.commands.start
    }

    pub fn address_of(&self, offset: usize) -> u64 {
        self.buffer.gpu_address() + offset as u64
    }

    pub fn state_address(&self) -> u64 {
        self.address_of(STATE_START)
    }

    pub fn emit<const N: usize>(&mut self, command: [u32; N]) {
        let at = take(&mut self.commands, 4 * N);
        write_dwords(&mut self.buffer.bytes_mut()[at..], command);
    }

    /// Room for eight bytes that the GPU writes, as an offset in the buffer.
    pub fn result(&mut self) -> usize {
        take(&mut self.results, 8)
    }

    /// Room for state, and its offset from the state's base.
    pub fn state(&mut self, bytes: usize) -> (u32, &mut [u8]) {
        let bytes = bytes.next_multiple_of(STATE_ALIGNMENT);
        let at = take(&mut self.state, bytes);
        ((at - STATE_START) as u32, &mut self.buffer.bytes_mut()[at..at + bytes])
    }

    /// Adds one structure, and returns its offset from the state's base.
    pub fn push_state<const N: usize>(&mut self, dwords: [u32; N]) -> u32 {
        let (offset, room) = self.state(4 * N);
        write_dwords(room, dwords);
        offset
    }

    /// Returns the table's offset from the state's base.
    pub fn push_sampler_table(&mut self, samplers: &[Sampler]) -> u32 {
        if samplers.is_empty() {
            return 0;
        }
        let border_color = self.push_state(state::BORDER_COLOR);
        let (offset, table) = self.state(samplers.len() * SAMPLER_BYTES);
        for (entry, sampler) in table.chunks_mut(SAMPLER_BYTES).zip(samplers) {
            write_dwords(entry, state::sampler(sampler, border_color));
        }
        offset
    }

    /// Adds surfaces and a table of them, and returns the table's offset from the state's base.
    pub fn push_binding_table(
        &mut self,
        surfaces: impl ExactSizeIterator<Item = [u32; 16]>,
    ) -> u32 {
        let table = take(&mut self.tables, (4 * surfaces.len()).next_multiple_of(STATE_ALIGNMENT));
        for (index, surface) in surfaces.enumerate() {
            let offset = self.push_state(surface);
            write_dwords(&mut self.buffer.bytes_mut()[table + 4 * index..], [offset]);
        }
        (table - STATE_START) as u32
    }
}

fn take(area: &mut Range<usize>, bytes: usize) -> usize {
    assert!(area.len() >= bytes, "a launch outgrew the room that was checked for it");
    area.start += bytes;
    area.start - bytes
}

fn write_dwords<const N: usize>(target: &mut [u8], dwords: [u32; N]) {
    target[..4 * N].copy_from_slice(dwords.map(u32::to_le_bytes).as_flattened());
}
