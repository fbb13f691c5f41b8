//! Messages that read or write untyped memory at an address for each lane.

use gen_isa::{Direction, Message, REGISTER_BYTES, Space};

use super::Port;
use super::access::Aim;
use super::request::Request;
use super::window::OFFSETS;
use crate::base::watch::Interests;
use crate::base::{Outcome, lanes_of};
use crate::gpu::thread::temporary;

/// The part of a dword that a narrow read leaves undefined holds this.
const UNDEFINED_BYTE: u8 = 0xcd;

const VALUES: usize = temporary(1);

/// What each lane of a scattered message moves.
pub struct Layout {
    lanes: u8,
    /// Which consecutive elements, as bits.
    elements: u8,
    bytes: usize,
    alignment: u64,
    /// How many bytes the address counts in.
    scale: u64,
}

impl Layout {
    pub fn untyped(lanes: u8, channels: u8) -> Self {
        Self { lanes, elements: channels, bytes: 4, alignment: 4, scale: 1 }
    }

    pub fn bytes(lanes: u8, bytes: u8) -> Self {
        Self { lanes, elements: 1, bytes: bytes.into(), alignment: 1, scale: 1 }
    }

    pub fn elements(space: Space, lanes: u8, bytes: u8, count: u8) -> Self {
        let scale = if space.address_bytes() == 8 { 1 } else { 4 };
        Self {
            lanes,
            elements: u8::MAX >> (8 - count),
            bytes: bytes.into(),
            alignment: bytes.into(),
            scale,
        }
    }
}

impl Port<'_> {
    /// The usual untyped message, whose lanes are all aligned and in one object. Returns `false`,
    /// with nothing done, for any other.
    #[inline(always)]
    pub(super) fn try_untyped(
        &mut self,
        request: &mut Request,
        direction: Direction,
        space: Space,
        lanes: u8,
        channels: u8,
    ) -> Outcome<bool> {
        let send = request.send;
        let mask = request.mask;
        if mask == 0 || !(channels + 1).is_power_of_two() {
            return Ok(false);
        }
        let count = channels.count_ones() as usize;
        let row_bytes = 4 * usize::from(lanes);
        if lanes == 16 && self.try_rows(request, direction, space, count)? {
            return Ok(true);
        }
        let Some(span) = self.reach(request, direction, space, 4 * count, 4)? else {
            return Ok(false);
        };
        let data = request.data_start(space, lanes);
        let order =
            (direction == Direction::Write).then(|| request.store_order(self.walker.settings.seed));
        let registers = &mut request.thread.registers;
        for channel in 0..count {
            let place = |offset: u32| offset as usize + 4 * channel;
            if let Some(order) = &order {
                let values = send.row(registers, (data + channel * row_bytes) / REGISTER_BYTES);
                registers.store(VALUES, values);
                for lane in order.clone() {
                    let offset = registers.dword(OFFSETS + 4 * lane);
                    span.write(place(offset), &registers.bytes::<4>(VALUES + 4 * lane));
                }
            } else if let Some(response) = send.response.map(|first| first + channel * row_bytes) {
                // SAFETY: `reach` has compared every lane's offset with the span's length.
                let read = |offset| unsafe { span.dword_unchecked(place(offset)) };
                if mask == 0xffff {
                    registers.map_dwords::<16>(OFFSETS, response, read);
                } else {
                    for lane in lanes_of(mask) {
                        registers.map_dwords::<1>(
                            OFFSETS + 4 * (lane % 16),
                            response + 4 * lane,
                            read,
                        );
                    }
                }
            }
        }
        Ok(true)
    }

    /// As [`Self::try_untyped`], for bytes and qwords.
    fn try_scattered(
        &mut self,
        request: &mut Request,
        direction: Direction,
        space: Space,
        &Layout { lanes, elements, bytes, alignment, scale }: &Layout,
    ) -> Outcome<bool> {
        let send = request.send;
        let mask = request.mask;
        let is_plain =
            scale == 1 && !send.site.descriptor.header && elements & elements.wrapping_add(1) == 0;
        if mask == 0 || !is_plain || request.is_watched_for(Interests::SCATTERED_LANES) {
            return Ok(false);
        }
        let count = elements.count_ones() as usize;
        let reached = self.reach(request, direction, space, count * bytes, alignment as u32)?;
        let Some(span) = reached else { return Ok(false) };
        let data = request.data_start(space, lanes);
        let size = bytes.max(4);
        let order = request.store_order(self.walker.settings.seed);
        let registers = &mut request.thread.registers;
        let offsets: [u32; 16] = registers.dwords(OFFSETS);
        macro_rules! transfer {
            ($bytes:literal) => {
                for lane in order {
                    for element in 0..count {
                        let offset = offsets[lane] as usize + element * $bytes;
                        let place = (element * usize::from(lanes) + lane) * size;
                        if direction == Direction::Write {
                            span.write(offset, &registers.bytes::<$bytes>(send.byte(data + place)));
                        } else if let Some(response) = send.response {
                            let mut value = [UNDEFINED_BYTE; 8];
                            span.read(offset, &mut value[..$bytes]);
                            registers.set_element(
                                response + place,
                                size,
                                u64::from_le_bytes(value),
                            );
                        }
                    }
                }
            };
        }
        match bytes {
            1 => transfer!(1),
            2 => transfer!(2),
            4 => transfer!(4),
            _ => transfer!(8),
        }
        Ok(true)
    }

    pub(super) fn scattered(
        &mut self,
        request: &mut Request,
        direction: Direction,
        space: Space,
        layout: Layout,
    ) -> Outcome {
        let Layout { lanes, elements, bytes, alignment, scale } = layout;
        request.limit(lanes);
        if self.try_scattered(request, direction, space, &layout)? {
            return Ok(());
        }
        let send = request.send;
        let target = self.target(request, space)?;
        let is_untyped = matches!(send.site.descriptor.message, Message::Untyped { .. });
        let addresses = request.addresses(space, lanes, (!is_untyped).then_some(scale));
        let data = request.data_start(space, lanes);
        let size = bytes.max(4);
        for lane in request.store_order(self.walker.settings.seed) {
            for (row, element) in lanes_of(elements.into()).enumerate() {
                let address = addresses[lane].wrapping_add((element * bytes) as u64);
                let location = self.locate(request, target, address, bytes)?;
                location.check_alignment(address, alignment)?;
                let aim =
                    Aim { lane: Some(lane as u8), address: target.address(address), location };
                let place = (row * usize::from(lanes) + lane) * size;
                if direction == Direction::Write {
                    let value: [u8; 8] = request.thread.registers.bytes(send.byte(data + place));
                    self.write(request, &aim, &value[..bytes])?;
                } else {
                    let mut value = [UNDEFINED_BYTE; 8];
                    self.read(request, &aim, &mut value[..bytes])?;
                    request.reply(place, size, u64::from_le_bytes(value));
                }
            }
        }
        Ok(())
    }
}
