//! Messages that move consecutive bytes for the whole thread.

use gen_isa::{Direction, REGISTER_BYTES, STATELESS_INDEX, Space};

use super::Port;
use super::access::Aim;
use super::locate::{Location, Target};
use super::request::Request;
use crate::base::{Outcome, Rule, require};

/// What a block's 32-bit offset counts.
#[derive(Clone, Copy)]
pub enum Unit {
    Bytes,
    /// Of 16 bytes.
    Owords,
}

impl Port<'_> {
    pub(super) fn block(
        &mut self,
        request: &mut Request,
        direction: Direction,
        space: Space,
        bytes: usize,
        unit: Unit,
    ) -> Outcome {
        let (scale, alignment) = match unit {
            Unit::Bytes => (1, 4),
            Unit::Owords => (16, 16),
        };
        let target = self.target(request, space)?;
        let registers = &request.thread.registers;
        let header = request.send.payload;
        let address = match target {
            Target::Anywhere => registers.element(header, 8),
            _ => registers.element(header + 8, 4) * scale,
        };
        require!(
            address.is_multiple_of(alignment),
            Rule::Alignment,
            "the block at {address:#x} is not {alignment}-byte aligned"
        );
        self.move_block(request, direction, target, address, bytes)
    }

    pub(super) fn scratch_block(
        &mut self,
        request: &mut Request,
        direction: Direction,
        offset: u16,
        registers: u8,
    ) -> Outcome {
        let offset = u64::from(offset) * REGISTER_BYTES as u64;
        let bytes = usize::from(registers) * REGISTER_BYTES;
        let target = self.target(request, Space::Surface(STATELESS_INDEX))?;
        let scratch = self.walker.dispatch.scratch;
        let size = scratch.map_or(0, |scratch| scratch.bytes_per_thread);
        require!(
            offset + bytes as u64 <= size,
            Rule::Scratch,
            "offset {offset} is outside the thread's {size} bytes of scratch"
        );
        let own = scratch.map(|scratch| scratch.offset_of(request.thread.id.slot));
        require!(
            matches!(target, Target::General { offset, .. } if Some(offset) == own),
            Rule::Scratch,
            "the header is not the thread's r0"
        );
        self.move_block(request, direction, target, offset, bytes)
    }

    /// A write obeys each dword's lane, and a read moves any 16 bytes with one enabled lane.
    fn move_block(
        &mut self,
        request: &mut Request,
        direction: Direction,
        target: Target,
        address: u64,
        bytes: usize,
    ) -> Outcome {
        let send = request.send;
        let mask = request.mask;
        let enabled = |dword: usize| {
            send.mask_period.is_none_or(|period| mask >> (dword % usize::from(period)) & 1 != 0)
        };
        let whole = (0..16).all(enabled)
            && !matches!(self.locate(request, target, address, bytes)?, Location::Outside);
        let step = if whole { bytes.min(REGISTER_BYTES) } else { 4 };
        let mut part = [0; REGISTER_BYTES];
        for offset in (0..bytes).step_by(step) {
            let address = address.wrapping_add(offset as u64);
            let location = self.locate(request, target, address, step)?;
            let aim = Aim { lane: None, address: target.address(address), location };
            if direction == Direction::Write && enabled(offset / 4) {
                part = request.thread.registers.bytes(send.byte(REGISTER_BYTES + offset));
                self.write(request, &aim, &part[..step])?;
            } else if direction == Direction::Read
                && (0..4).any(|dword| enabled(offset / 16 * 4 + dword))
            {
                self.read(request, &aim, &mut part[..step])?;
                if let Some(response) = send.response {
                    request.thread.registers.0[response + offset..][..step]
                        .copy_from_slice(&part[..step]);
                }
            }
        }
        Ok(())
    }
}
