//! The fast way to memory, for a message whose lanes all lie in one object.

use gen_isa::{Direction, REGISTER_BYTES, Space};

use super::Port;
use super::locate::{LOCAL_OFFSET_MASK, Target};
use super::request::Request;
use crate::base::Outcome;
use crate::base::memory::{Span, unmapped};
use crate::base::watch::{AccessKind, Address, Event, Interests, LaneAccesses, Place};
use crate::gpu::thread::{each_lane, lane_bits, select, temporary, zip};

/// The temporary that holds each lane's offset in the window.
pub const OFFSETS: usize = temporary(0);

/// Memory that holds all that a message touches.
#[derive(Clone, Copy)]
pub struct Window {
    span: Span,
    /// Where the span starts.
    place: Place,
}

impl Window {
    /// Puts the enabled lanes' offsets at [`OFFSETS`], and tells whether the `bytes` at each are
    /// aligned and inside.
    #[inline(always)]
    fn admits(
        &self,
        request: &mut Request,
        offsets: [u32; 16],
        bytes: usize,
        alignment: u32,
    ) -> bool {
        let Some(last) = self.span.len().checked_sub(bytes) else { return false };
        let last = last.min(u32::MAX as usize - 1) as u32;
        let is_local = matches!(self.place, Place::Local { .. });
        let significant = if is_local { LOCAL_OFFSET_MASK } else { u32::MAX };
        // Disabled lanes get a harmless offset.
        let kept = select(request.mask, [significant; 16], [0; 16]);
        let offsets = zip(offsets, kept, |offset, kept| offset & kept);
        request.thread.registers.store(OFFSETS, offsets);
        // The rotation makes a misaligned offset larger than any other.
        let shift = alignment.trailing_zeros();
        let is_outside = |lane: usize| offsets[lane].rotate_right(shift) > last >> shift;
        lane_bits::<16>(each_lane(|lane| u32::from(is_outside(lane)).wrapping_neg())) == 0
    }
}

impl Port<'_> {
    /// If each lane's `bytes` are aligned and in one object, reports the accesses and returns the
    /// span that the offsets at [`OFFSETS`] count in.
    #[inline(always)]
    pub(super) fn reach(
        &mut self,
        request: &mut Request,
        direction: Direction,
        space: Space,
        bytes: usize,
        alignment: u32,
    ) -> Outcome<Option<Span>> {
        let found = match space {
            Space::A64 { .. } => {
                let (window, offsets) = self.flat_window(request)?;
                window.admits(request, offsets, bytes, alignment).then_some(window)
            }
            _ => {
                let Some(window) = self.surface_window(request, space)? else { return Ok(None) };
                let offsets = request.send.row(&request.thread.registers, request.send.body());
                window.admits(request, offsets, bytes, alignment).then_some(window)
            }
        };
        let Some(Window { span, place }) = found else { return Ok(None) };
        self.account(request, direction, space, place, bytes)?;
        Ok(Some(span))
    }

    /// Counts and reports the `bytes` that each lane accesses at its offset from `place`.
    #[inline(always)]
    pub(super) fn account(
        &mut self,
        request: &mut Request,
        direction: Direction,
        space: Space,
        place: Place,
        bytes: usize,
    ) -> Outcome {
        self.totals.bytes += u64::from(request.mask.count_ones()) * bytes as u64;
        let kind = AccessKind::from(direction);
        if let (AccessKind::Write, Place::Object { index, .. }) = (kind, place) {
            self.walker.memory.mappings()[index].check_writable()?;
        }
        if request.is_watched_for(Interests::in_access(kind, place, None)) {
            self.report_lanes(request, kind, space, place, bytes)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn report_lanes(
        &self,
        request: &mut Request,
        kind: AccessKind,
        space: Space,
        place: Place,
        bytes: usize,
    ) -> Outcome {
        let address = match (place, space) {
            (Place::Object { .. }, Space::Surface(surface)) => {
                Address::Buffer { surface, offset: 0 }
            }
            (Place::Object { index, .. }, _) => {
                Address::Flat(self.walker.memory.mappings()[index].address)
            }
            _ => Address::Local { offset: 0 },
        };
        let offsets = request.thread.registers.dwords(OFFSETS);
        let accesses = LaneAccesses { kind, mask: request.mask, address, place, offsets, bytes };
        request.report(|origin| Event::LaneAccesses(origin, &accesses))
    }

    /// The span of a window that an earlier message has found.
    #[inline(always)]
    pub(super) fn known_span(&self, request: &mut Request, space: Space) -> Option<Span> {
        match space {
            Space::LOCAL if self.has_local_window => Some(request.local_span()),
            Space::Surface(index) => Some(self.windows.get(usize::from(index))?.as_ref()?.span),
            _ => None,
        }
    }

    /// Where such a span starts.
    #[inline(always)]
    pub(super) fn known_place(&self, space: Space) -> Place {
        if let Space::Surface(index) = space
            && let Some(Some(window)) = self.windows.get(usize::from(index))
        {
            return window.place;
        }
        Place::Local { offset: 0 }
    }

    #[inline(always)]
    fn surface_window(&mut self, request: &mut Request, space: Space) -> Outcome<Option<Window>> {
        match self.known_span(request, space) {
            Some(span) => Ok(Some(Window { span, place: self.known_place(space) })),
            None => self.find_window(request, space),
        }
    }

    /// The object that holds the first lane's 64-bit address, and each lane's offset in it.
    #[inline(always)]
    fn flat_window(&self, request: &Request) -> Outcome<(Window, [u32; 16])> {
        self.check_general_size()?;
        let send = request.send;
        let memory = self.walker.memory;
        let registers = &request.thread.registers;
        let address =
            |lane: usize| registers.element(send.byte(send.body() * REGISTER_BYTES + 8 * lane), 8);
        let first = address(request.mask.trailing_zeros() as usize);
        let (index, start) = memory.find(first).ok_or_else(|| unmapped(first))?;
        let offset = |lane| address(lane).wrapping_sub(first - start as u64).min(u32::MAX.into());
        let span = memory.mappings()[index].span;
        let window = Window { span, place: Place::Object { index, offset: 0 } };
        Ok((window, each_lane(|lane| offset(lane) as u32)))
    }

    fn find_window(&mut self, request: &mut Request, space: Space) -> Outcome<Option<Window>> {
        let memory = self.walker.memory;
        Ok(match self.target(request, space)? {
            Target::Local => {
                self.has_local_window = !self.family.messages.needs_local_offset_copy;
                Some(Window { span: request.local_span(), place: Place::Local { offset: 0 } })
            }
            Target::Buffer { surface, address, bytes, cache: None } => {
                let start = memory.find(address).filter(|_| address.is_multiple_of(4));
                let window = start.map(|(index, offset)| Window {
                    span: memory.mappings()[index].span.part(offset, bytes as usize / 4 * 4),
                    place: Place::Object { index, offset },
                });
                self.windows.resize(self.windows.len().max(usize::from(surface) + 1), None);
                self.windows[usize::from(surface)] = window;
                window
            }
            _ => None,
        })
    }
}
