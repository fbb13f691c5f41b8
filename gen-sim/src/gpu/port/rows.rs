//! The fastest way to memory, for sixteen lanes whose dwords are consecutive, or all the same.

use gen_isa::{Direction, REGISTER_BYTES, Space};

use super::Port;
use super::request::Request;
use super::window::OFFSETS;
use crate::base::Outcome;
use crate::base::memory::Span;
use crate::gpu::thread::{each_lane, equal_lanes, select};

const ROW_BYTES: usize = 16 * 4;
/// Groups mostly go through memory in order, and later ones will want what lies this far on.
const PREFETCH_DISTANCE: usize = 2048;

/// Where the first lane's dword would be, if those of `mask` are `step` bytes apart. `known` is the
/// offset of the first of them.
#[inline(always)]
fn row_start(offsets: [u32; 16], mask: u32, step: u32, known: u32) -> Option<usize> {
    let first = known.checked_sub(step * mask.trailing_zeros())?;
    let starts = each_lane(|lane| offsets[lane].wrapping_sub(step * lane as u32));
    (equal_lanes(starts, [first; 16]) & mask == mask && first.is_multiple_of(4))
        .then_some(first as usize)
}

#[inline(always)]
fn read_row(span: Span, start: usize) -> [u32; 16] {
    let mut row = [[0; 4]; 16];
    span.read(start, row.as_flattened_mut());
    each_lane(|lane| u32::from_le_bytes(row[lane]))
}

impl Port<'_> {
    /// For an untyped message with `count` channels. Returns `false`, with nothing done, if its lanes
    /// form no row.
    #[inline(always)]
    pub(super) fn try_rows(
        &mut self,
        request: &mut Request,
        direction: Direction,
        space: Space,
        count: usize,
    ) -> Outcome<bool> {
        let Request { send, mask, .. } = *request;
        let is_write = direction == Direction::Write;
        // The dwords of disabled lanes may be another host thread's to write.
        if is_write && (mask != 0xffff || count != 1) {
            return Ok(false);
        }
        let Some(span) = self.known_span(request, space) else { return Ok(false) };
        let registers = &mut request.thread.registers;
        let offsets = send.row(registers, send.body());
        let known = registers
            .dword(send.byte(send.body() * REGISTER_BYTES + 4 * mask.trailing_zeros() as usize));
        let (start, is_row) = match row_start(offsets, mask, 4, known) {
            Some(start) => (start, true),
            None if is_write => return Ok(false),
            None => match row_start(offsets, mask, 0, known) {
                Some(start) => (start, false),
                None => return Ok(false),
            },
        };
        let reach = 4 * count + if is_row { ROW_BYTES - 4 } else { 0 };
        if start + reach > span.len().min(u32::MAX as usize) {
            return Ok(false);
        }
        span.prefetch(start + PREFETCH_DISTANCE);
        registers.store(OFFSETS, offsets);
        self.account(request, direction, space, self.known_place(space), 4 * count)?;
        let data = request.data_start(space, 16);
        let registers = &mut request.thread.registers;
        if is_write {
            let mut row = [[0; 4]; 16];
            let values = send.row(registers, data / REGISTER_BYTES);
            row.iter_mut().zip(values).for_each(|(bytes, value)| *bytes = value.to_le_bytes());
            span.write(start, row.as_flattened());
        } else if let Some(response) = send.response {
            for channel in 0..count {
                let values = if is_row {
                    read_row(span, start + 4 * channel)
                } else {
                    let mut value = [0; 4];
                    span.read(start + 4 * channel, &mut value);
                    [u32::from_le_bytes(value); 16]
                };
                let target = response + channel * ROW_BYTES;
                let merged = if mask == 0xffff {
                    values
                } else {
                    select(mask, values, registers.dwords(target))
                };
                registers.store(target, merged);
            }
        }
        Ok(true)
    }
}
