//! Messages on untyped memory: scattered, atomic, block and scratch.

use gen_isa::{AtomicOp, Direction, REGISTER_BYTES, STATELESS_INDEX, Space};

use super::access::{LOCAL_OFFSET_MASK, Location, Target, local_span};
use super::{Port, Request};
use crate::base::memory::Span;
use crate::base::watch::Access;
use crate::base::{Outcome, Rule, lanes_of, require};
use crate::gpu::eu::{Registers, each_lane, select, temporary};

/// The part of a dword that a narrow read leaves undefined holds this.
const UNDEFINED_BYTE: u8 = 0xcd;

const OFFSETS: usize = temporary(0);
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

/// Where in the payload the data starts, in bytes.
#[inline(always)]
fn data_start(request: &Request, space: Space, lanes: u8) -> usize {
    request.send.body() * REGISTER_BYTES + usize::from(lanes * space.address_bytes())
}

/// Each lane's address, with the header's global offset, which counts in the same unit.
fn addresses(request: &Request, space: Space, lanes: u8, scale: Option<u64>) -> [u64; 16] {
    let (send, registers, size) =
        (request.send, &request.thread.registers, usize::from(space.address_bytes()));
    let global = send
        .header(registers)
        .filter(|_| scale.is_some() && size == 4)
        .map_or(0, |header| header[2]);
    let mut addresses = [0; 16];
    for (lane, address) in addresses.iter_mut().enumerate().take(lanes.into()) {
        let value = registers.element(send.byte(send.body() * REGISTER_BYTES + lane * size), size);
        *address = if size == 8 {
            value
        } else {
            u64::from(global.wrapping_add(value as u32)) * scale.unwrap_or(1)
        };
    }
    addresses
}

/// The new value of an atomic update of `bytes` bytes.
pub fn apply(op: AtomicOp, old: u64, [first, second]: [u64; 2], bytes: usize) -> u64 {
    let signed = |value: &u64| (value << (64 - 8 * bytes)) as i64;
    let float = |value: u64| f32::from_bits(value as u32);
    match op {
        AtomicOp::And => old & first,
        AtomicOp::Or => old | first,
        AtomicOp::Xor => old ^ first,
        AtomicOp::Exchange => first,
        AtomicOp::Increment => old.wrapping_add(1),
        AtomicOp::Decrement | AtomicOp::PreDecrement => old.wrapping_sub(1),
        AtomicOp::Add => old.wrapping_add(first),
        AtomicOp::Subtract => old.wrapping_sub(first),
        AtomicOp::ReverseSubtract => first.wrapping_sub(old),
        AtomicOp::SignedMax => std::cmp::max_by_key(old, first, signed),
        AtomicOp::SignedMin => std::cmp::min_by_key(old, first, signed),
        AtomicOp::UnsignedMax => old.max(first),
        AtomicOp::UnsignedMin => old.min(first),
        AtomicOp::CompareExchange if old == first => second,
        AtomicOp::FloatCompareExchange if float(old) == float(first) => second,
        AtomicOp::CompareExchange | AtomicOp::FloatCompareExchange => old,
        AtomicOp::FloatMax => float(old).max(float(first)).to_bits().into(),
        AtomicOp::FloatMin => float(old).min(float(first)).to_bits().into(),
    }
}

/// Memory that holds all that a message touches.
#[derive(Clone, Copy)]
pub struct Window {
    span: Span,
    /// The mapping, and where the span starts in it; `None` for local memory.
    mapping: Option<(usize, usize)>,
}

impl Port<'_> {
    /// The enabled lanes in the order in which they store. Which of two wins is undefined (rule
    /// 32).
    #[inline(always)]
    fn store_order(&self, request: &Request) -> impl Iterator<Item = usize> + Clone + use<> {
        let turn = (self.walker.settings.seed as u32).wrapping_add(request.thread.slot.into()) % 16;
        let rotated = (request.mask as u16).rotate_right(turn);
        lanes_of(rotated.into()).map(move |lane| (lane + turn as usize) % 16)
    }

    /// Finds the window, and puts each lane's offset in it at [`OFFSETS`].
    #[inline(always)]
    fn window(&mut self, request: &mut Request, space: Space) -> Outcome<Option<Window>> {
        let (send, memory) = (request.send, self.walker.memory);
        let known = if let Space::Surface(index) = space {
            self.windows.get(usize::from(index))
        } else {
            None
        };
        let window = match known {
            Some(&Some(window)) => Some(window),
            _ if matches!(space, Space::A64 { .. }) => {
                self.check_general_size()?;
                let registers = &mut request.thread.registers;
                let address = |lane: usize| {
                    registers.element(send.byte(send.body() * REGISTER_BYTES + 8 * lane), 8)
                };
                let first = address(request.mask.trailing_zeros() as usize);
                let (index, start) = self.mapping_at(first)?;
                let offset = |lane| {
                    address(lane).wrapping_sub(first - start as u64).min(u32::MAX.into()) as u32
                };
                registers.store::<16>(OFFSETS, each_lane(offset));
                return Ok(Some(Window {
                    span: memory.mappings()[index].span,
                    mapping: Some((index, 0)),
                }));
            }
            _ => self.surface_window(request, space)?,
        };
        send.copy_row(&mut request.thread.registers, send.body(), OFFSETS);
        Ok(window)
    }

    fn surface_window(&mut self, request: &mut Request, space: Space) -> Outcome<Option<Window>> {
        let memory = self.walker.memory;
        Ok(match (self.target(request, space)?, space) {
            (Target::Local, _) => Some(Window { span: local_span(request), mapping: None }),
            (Target::Buffer { address, bytes, .. }, Space::Surface(surface)) => {
                let window = memory.find(address).filter(|_| address.is_multiple_of(4)).map(
                    |(index, start)| {
                        let span =
                            memory.mappings()[index].span.part(start, bytes as usize / 4 * 4);
                        Window { span, mapping: Some((index, start)) }
                    },
                );
                self.windows.resize(self.windows.len().max(usize::from(surface) + 1), None);
                self.windows[usize::from(surface)] = window;
                window
            }
            _ => None,
        })
    }

    /// If each lane's `bytes` are aligned and in one object, observes the access and returns the
    /// span that the offsets at [`OFFSETS`] count in.
    #[inline(always)]
    fn reach(
        &mut self,
        request: &mut Request,
        direction: Direction,
        space: Space,
        bytes: usize,
        alignment: u32,
    ) -> Outcome<Option<Span>> {
        let Some(Window { span, mapping }) = self.window(request, space)? else { return Ok(None) };
        // Disabled lanes get a harmless offset.
        let (mask, registers) = (request.mask, &mut request.thread.registers);
        let significant = if mapping.is_some() { u32::MAX } else { LOCAL_OFFSET_MASK };
        let (raw, kept): ([u32; 16], [u32; 16]) =
            (registers.dwords(OFFSETS), select(mask, [significant; 16], [0; 16]));
        registers.store::<16>(OFFSETS, each_lane(|lane| raw[lane] & kept[lane]));
        let Some(last) = span.len().checked_sub(bytes) else { return Ok(None) };
        let last = last.min(u32::MAX as usize - 1) as u32;
        let offsets: [u32; 16] = registers.dwords(OFFSETS);
        let mut refused = 0;
        for offset in offsets {
            refused |= u32::from(offset > last) | offset & (alignment - 1);
        }
        if refused != 0 {
            return Ok(None);
        }
        self.totals.bytes += u64::from(mask.count_ones()) * bytes as u64;
        let access = if direction == Direction::Read { Access::Read } else { Access::Write };
        let is_watched = match mapping {
            Some(_) => access == Access::Write,
            None => request.shared.local_writes.is_watched(),
        };
        if is_watched || self.watches_reads() {
            self.observe_lanes(request, mapping, bytes, access)?;
        }
        Ok(Some(span))
    }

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
        let (send, mask) = (request.send, request.mask);
        if mask == 0 || !(channels + 1).is_power_of_two() {
            return Ok(false);
        }
        let (count, row_bytes) = (channels.count_ones() as usize, 4 * usize::from(lanes));
        let Some(span) = self.reach(request, direction, space, 4 * count, 4)? else {
            return Ok(false);
        };
        let order = (direction == Direction::Write).then(|| self.store_order(request));
        let (data, registers) = (data_start(request, space, lanes), &mut request.thread.registers);
        for channel in 0..count {
            let offset = |registers: &Registers, lane: usize| {
                registers.dword(OFFSETS + 4 * lane) as usize + 4 * channel
            };
            if let Some(order) = &order {
                send.copy_row(registers, (data + channel * row_bytes) / REGISTER_BYTES, VALUES);
                for lane in order.clone() {
                    span.write(offset(registers, lane), &registers.bytes::<4>(VALUES + 4 * lane));
                }
            } else if let Some(response) = send.response.map(|first| first + channel * row_bytes) {
                // SAFETY: `reach` has compared every offset with the span's length.
                let read = |registers: &Registers, lane| unsafe {
                    span.dword_unchecked(offset(registers, lane))
                };
                if mask == 0xffff {
                    registers.store::<16>(response, each_lane(|lane| read(registers, lane)));
                } else {
                    lanes_of(mask).for_each(|lane| {
                        registers.store(response + 4 * lane, [read(registers, lane % 16)])
                    });
                }
            }
        }
        Ok(true)
    }

    /// Lanes that continue or repeat each other's bytes are observed as one access.
    #[inline(never)]
    fn observe_lanes(
        &mut self,
        request: &mut Request,
        mapping: Option<(usize, usize)>,
        bytes: usize,
        access: Access,
    ) -> Outcome {
        let (offsets, mask) = (request.thread.registers.dwords::<16>(OFFSETS), request.mask);
        let mut observe = |start: usize, end: usize| match mapping {
            Some((index, base)) => {
                self.observe(request, index, base + start, end - start, access, None)
            }
            None => self.observe_local(request, start, end - start, access),
        };
        // Most messages step evenly through one run of bytes.
        let (first, step) = (offsets[0], offsets[1].wrapping_sub(offsets[0]));
        let even: [u32; 16] = each_lane(|lane| first.wrapping_add(step.wrapping_mul(lane as u32)));
        if step as usize <= bytes && offsets == even && offsets[15] >= first && mask == 0xffff {
            return observe(first as usize, offsets[15] as usize + bytes);
        }
        let mut starts = lanes_of(mask).map(|lane| offsets[lane % 16] as usize).peekable();
        while let Some(start) = starts.next() {
            let mut end = start + bytes;
            while let Some(next) = starts.next_if(|next| (start..=end).contains(next)) {
                end = end.max(next + bytes);
            }
            observe(start, end)?;
        }
        Ok(())
    }

    /// As [`Self::try_untyped`], for bytes and qwords. The timing model wants each lane apart.
    fn try_scattered(
        &mut self,
        request: &mut Request,
        direction: Direction,
        space: Space,
        &Layout { lanes, elements, bytes, alignment, scale }: &Layout,
    ) -> Outcome<bool> {
        let (send, mask) = (request.send, request.mask);
        let is_plain =
            scale == 1 && !send.descriptor.header && elements & elements.wrapping_add(1) == 0;
        if mask == 0 || !is_plain || self.traffic.is_some() {
            return Ok(false);
        }
        let count = elements.count_ones() as usize;
        let reached = self.reach(request, direction, space, count * bytes, alignment as u32)?;
        let Some(span) = reached else { return Ok(false) };
        let (data, size) = (data_start(request, space, lanes), bytes.max(4));
        let (order, registers) = (self.store_order(request), &mut request.thread.registers);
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
        request.limit(lanes, None);
        if self.try_scattered(request, direction, space, &layout)? {
            return Ok(());
        }
        let (send, target) = (request.send, self.target(request, space)?);
        let is_untyped = matches!(send.descriptor.message, gen_isa::Message::Untyped { .. });
        let addresses = addresses(request, space, lanes, (!is_untyped).then_some(scale));
        let (data, size) = (data_start(request, space, lanes), bytes.max(4));
        for lane in self.store_order(request) {
            for (row, element) in lanes_of(elements.into()).enumerate() {
                let address = addresses[lane].wrapping_add((element * bytes) as u64);
                let location = self.locate(request, target, address, bytes)?;
                check_alignment(location, address, alignment)?;
                let place = (row * usize::from(lanes) + lane) * size;
                if direction == Direction::Write {
                    let value: [u8; 8] = request.thread.registers.bytes(send.byte(data + place));
                    self.write(request, location, &value[..bytes])?;
                } else {
                    let mut value = [UNDEFINED_BYTE; 8];
                    self.read(request, location, &mut value[..bytes])?;
                    request.reply(place, size, u64::from_le_bytes(value));
                }
            }
        }
        Ok(())
    }

    pub(super) fn atomic(
        &mut self,
        request: &mut Request,
        op: AtomicOp,
        space: Space,
        lanes: u8,
        bytes: usize,
    ) -> Outcome {
        request.limit(lanes, Some(0));
        let (target, addresses) =
            (self.target(request, space)?, addresses(request, space, lanes, None));
        let mut locations = [Location::Outside; 16];
        for lane in lanes_of(request.mask) {
            locations[lane] = self.locate(request, target, addresses[lane], bytes)?;
            check_alignment(locations[lane], addresses[lane], bytes as u64)?;
        }
        self.update_lanes(
            request,
            op,
            &locations[..lanes.into()],
            data_start(request, space, lanes),
            bytes,
        )
    }

    /// Applies `op` at each enabled lane's location, with operands from byte `data` of the payload.
    pub(super) fn update_lanes(
        &mut self,
        request: &mut Request,
        op: AtomicOp,
        locations: &[Location],
        data: usize,
        bytes: usize,
    ) -> Outcome {
        let mut replies = [0; 16];
        for lane in self.store_order(request) {
            let operands = [0, 1].map(|row| match row < usize::from(op.operand_count()) {
                true => request.thread.registers.element(
                    request.send.byte(data + (row * locations.len() + lane) * bytes),
                    bytes,
                ),
                false => 0,
            });
            let old = self
                .update(request, locations[lane], bytes, |old| apply(op, old, operands, bytes))?;
            replies[lane] = old.wrapping_sub((op == AtomicOp::PreDecrement).into());
        }
        lanes_of(request.mask).for_each(|lane| request.reply(lane * bytes, bytes, replies[lane]));
        Ok(())
    }

    pub(super) fn block(
        &mut self,
        request: &mut Request,
        direction: Direction,
        space: Space,
        bytes: usize,
        aligned: bool,
    ) -> Outcome {
        let (target, registers, header) =
            (self.target(request, space)?, &request.thread.registers, request.send.payload);
        let address = match target {
            Target::Anywhere => registers.element(header, 8),
            _ => registers.element(header + 8, 4) * if aligned { 16 } else { 1 },
        };
        let alignment = if aligned { 16 } else { 4 };
        require!(
            address.is_multiple_of(alignment),
            Rule::Alignment,
            "the block at {address:#x} is not {alignment}-byte aligned"
        );
        self.move_block(request, direction, target, address, bytes)
    }

    pub(super) fn scratch(
        &mut self,
        request: &mut Request,
        direction: Direction,
        offset: u16,
        registers: u8,
    ) -> Outcome {
        let (offset, bytes) =
            (u64::from(offset) * REGISTER_BYTES as u64, usize::from(registers) * REGISTER_BYTES);
        let target = self.target(request, Space::Surface(STATELESS_INDEX))?;
        let scratch = self.walker.dispatch.scratch;
        let size = scratch.map_or(0, |scratch| scratch.bytes_per_thread);
        require!(
            offset + bytes as u64 <= size,
            Rule::Scratch,
            "offset {offset} is outside the thread's {size} bytes of scratch"
        );
        let own = scratch.map(|scratch| scratch.offset_of(request.thread.slot));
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
        let (send, mask) = (request.send, request.mask);
        let enabled = |dword: usize| {
            send.mask_period.is_none_or(|period| mask >> (dword % usize::from(period)) & 1 != 0)
        };
        let whole = (0..16).all(enabled)
            && !matches!(self.locate(request, target, address, bytes)?, Location::Outside);
        let step = if whole { bytes.min(REGISTER_BYTES) } else { 4 };
        let mut part = [0; REGISTER_BYTES];
        for offset in (0..bytes).step_by(step) {
            let location =
                self.locate(request, target, address.wrapping_add(offset as u64), step)?;
            if direction == Direction::Write && enabled(offset / 4) {
                part = request.thread.registers.bytes(send.byte(REGISTER_BYTES + offset));
                self.write(request, location, &part[..step])?;
            } else if direction == Direction::Read
                && (0..4).any(|dword| enabled(offset / 16 * 4 + dword))
            {
                self.read(request, location, &mut part[..step])?;
                if let Some(response) = send.response {
                    request.thread.registers.0[response + offset..][..step]
                        .copy_from_slice(&part[..step]);
                }
            }
        }
        Ok(())
    }
}

fn check_alignment(location: Location, address: u64, alignment: u64) -> Outcome {
    let address = match location {
        Location::Outside => return Ok(()),
        Location::Local(_) => address,
        Location::Global(global, _) => address | global,
    };
    require!(
        address.is_multiple_of(alignment),
        Rule::Alignment,
        "an access is not {alignment}-byte aligned"
    );
    Ok(())
}

impl Request<'_> {
    /// Writes an element of the response, if there is one.
    pub(super) fn reply(&mut self, offset: usize, bytes: usize, value: u64) {
        let room = usize::from(self.send.descriptor.response) * REGISTER_BYTES;
        if let Some(response) = self.send.response.filter(|_| offset < room) {
            self.thread.registers.set_element(response + offset, bytes, value);
        }
    }
}
