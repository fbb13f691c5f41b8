//! Assembles a message's payload and reply, and sends it for as many lanes at a time as it takes.

use super::Selector;
use super::operand::Spread::{self, Uniform, Varying};
use super::operand::{Slot, gen_type};
use crate::ir::Operand;
use crate::ir::Sign::Unsigned;
use crate::machine::{Inst, Kind, Lanes, Ordering, REGISTER_BYTES, Ref, Storage};
use gen_isa::{Descriptor, Message, Operand as GenOperand, Type as GenType};

/// The fewest lanes that a message can describe.
pub const NARROWEST_MESSAGE: u32 = 8;
/// The dword of a header that holds the pixel mask, which is combined with the lanes' own.
const MASK_DWORD: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Header {
    Absent,
    Present,
}

pub struct Request<'a> {
    /// For the thread's first lanes.
    pub message: Message,
    pub ordering: Ordering,
    /// The lanes of one message.
    pub width: u32,
    /// A uniform one is sent for one lane.
    pub spread: Spread,
    pub header: Header,
    /// The address or first coordinate, then the rest.
    pub args: &'a [Operand],
    pub replies: &'a [Ref],
    pub guard: Option<Operand>,
}

impl Selector<'_> {
    pub(super) fn send(&mut self, request: Request<'_>) {
        let Request { ordering, width, spread, header, .. } = request;
        let has_header = header == Header::Present;
        let args: Vec<Ref> = request.args.iter().map(|&arg| self.component(arg, spread)).collect();
        let guard = request.guard.map(|guard| self.guard(guard));
        let registers = |components: &[Ref]| {
            let bytes: usize =
                components.iter().map(|c| width as usize * c.operand.ty.bytes()).sum();
            (bytes as u32 / REGISTER_BYTES) as u8
        };
        let apart = if self.family.has_split_send { 1 } else { args.len() };
        let mut descriptor = Descriptor {
            message: request.message,
            header: has_header,
            payload: u8::from(has_header) + registers(&args[..apart]),
            split_payload: registers(&args[apart..]),
            response: registers(request.replies),
        };
        let end = self.lanes(spread).count;
        for first in (0..end).step_by(width as usize) {
            let lanes = match spread {
                Uniform => Lanes::SCALAR,
                Varying => Lanes { first, ..Lanes::masked(width) },
            };
            // Only a header has a pixel mask to choose from. Without one, IGC uses the low slots.
            if let Message::Typed { high_lanes, .. } = &mut descriptor.message {
                *high_lanes = has_header && first % 16 == 8;
            }
            let part = |whole: &Ref| whole.map(|operand| operand.from_lane(first.into()));
            let parts: Vec<Ref> = args.iter().map(part).collect();
            let mut srcs = self.payload(header, &parts[..apart], lanes);
            srcs.extend(self.payload(Header::Absent, &parts[apart..], lanes));
            let dsts: Vec<Ref> =
                request.replies.iter().map(|r| part(r).as_part(first.into())).collect();
            let is_staged = !self.are_all(lanes) && dsts.len() > 1;
            let places = if is_staged { self.staging(0, &dsts, width) } else { Vec::new() };
            let replies = if is_staged { &places[..1] } else { &dsts[..] };
            let send = Inst::new(Kind::Send(descriptor, ordering), lanes, replies, &srcs);
            self.push(Inst { guard: guard.clone(), ..send });
            for (place, component) in places.into_iter().zip(dsts) {
                self.push(Inst::mov(lanes, component, Ref { merges: false, ..place }));
            }
        }
    }

    /// Whether a message for these lanes takes each component whole.
    fn are_all(&self, lanes: Lanes) -> bool {
        !lanes.masked || u32::from(lanes.count) == self.program.simd
    }

    /// Registers that must lie side by side. Whole components stay where they are, for the
    /// allocator to tie, and parts of them are copied into one.
    fn payload(&mut self, header: Header, components: &[Ref], lanes: Lanes) -> Vec<Ref> {
        let has_header = header == Header::Present;
        if self.are_all(lanes) || usize::from(has_header) + components.len() < 2 {
            let header = has_header.then(|| {
                let header = Ref::whole(self.program.add_vreg(Storage::holding(REGISTER_BYTES)));
                self.write_header(header);
                header
            });
            return header.into_iter().chain(components.iter().copied()).collect();
        }
        let skipped = if has_header { REGISTER_BYTES } else { 0 };
        let places = self.staging(skipped, components, lanes.count.into());
        let start = Ref { operand: GenOperand::at(0, GenType::Ud), merges: false, ..places[0] };
        if has_header {
            self.write_header(start);
        }
        for (place, &component) in places.into_iter().zip(components) {
            self.push(Inst::mov(lanes, place, component));
        }
        vec![start]
    }

    /// No base address, and every pixel enabled (Mesa, `emit_surface_header`).
    fn write_header(&mut self, header: Ref) {
        self.push(Inst::mov(Lanes::unmasked(8), header, GenOperand::ud(0).into()));
        let mask = header.map(|operand| operand.offset_by(4 * MASK_DWORD)).merging();
        self.push(Inst::mov(Lanes::SCALAR, mask, GenOperand::ud(0xffff).into()));
    }

    /// Places in one new register, from byte `start`, for `width` lanes of each component.
    fn staging(&mut self, start: u32, components: &[Ref], width: u32) -> Vec<Ref> {
        let size = |component: &Ref| width * component.operand.ty.bytes() as u32;
        let total = start + components.iter().map(size).sum::<u32>();
        let staging = self.program.add_vreg(Storage::holding(total));
        let place = |next: &mut u32, component: &Ref| {
            let offset = std::mem::replace(next, *next + size(component));
            Some(
                Ref::new(staging, GenOperand::at(offset as usize, component.operand.ty))
                    .as_part(offset),
            )
        };
        components.iter().scan(start, place).collect()
    }

    pub(super) fn component_slot(&mut self, step: u32, spread: Spread) -> Slot {
        match spread {
            Uniform => Slot::new(self.program.add_vreg(scalar_component(step)), step, Uniform),
            Varying => self.temporary(step, Varying),
        }
    }

    /// `operand` in whole registers of its own, with a dword or an address for each lane.
    fn component(&mut self, operand: Operand, spread: Spread) -> Ref {
        let ty = self.function.type_of(operand).as_integer();
        let step = ty.bytes().max(4);
        let whole = GenType::unsigned(step as usize);
        let found = operand.as_value().map(|_| self.locate(operand));
        if let Some(slot @ Slot { vreg: Some(vreg), offset: 0, .. }) = found
            && slot.step == step
            && slot.spread == spread
            && self.program[vreg].fixed.is_none()
            && !self.program[vreg].spans_halves
            && self.program[vreg].per_lane == (spread == Varying)
        {
            // A scalar that is made for this message alone can be made in place.
            let is_made_here = self.nearby(operand).is_some_and(|inst| !inst.args.is_empty());
            let is_lone = self.program[vreg].bytes == step;
            if spread == Uniform && self.has_one_use(operand) && is_made_here && is_lone {
                self.program.storage[vreg.index()] = scalar_component(step);
            }
            // The next component starts where this register ends.
            let lanes = u32::from(self.lanes(spread).count).max(NARROWEST_MESSAGE);
            if self.program[vreg].bytes == step * lanes {
                return slot.write(whole);
            }
        }
        let slot = self.component_slot(step, spread);
        if ty.bytes() < 4 {
            let narrow = self.register_or_immediate(operand, gen_type(ty, Unsigned));
            self.mov(slot, slot.write(GenType::Ud), narrow);
        } else {
            self.copy(slot, operand);
        }
        slot.write(whole)
    }
}

fn scalar_component(step: u32) -> Storage {
    Storage::shared(step * NARROWEST_MESSAGE)
}
