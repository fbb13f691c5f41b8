//! Moves the bytes of one access, and reports it to the watcher.

use std::ops::Range;

use super::Port;
use super::locate::Location;
use super::request::Request;
use crate::base::Outcome;
use crate::base::memory::{Mapping, Span, unmapped};
use crate::base::watch::{Access, AccessKind, Address, Event, Interests, Place};

/// What a message asks for, and where that is.
#[derive(Clone, Copy)]
pub struct Aim {
    /// Of the message. A block belongs to none.
    pub lane: Option<u8>,
    pub address: Address,
    pub location: Location,
}

impl Aim {
    /// Reports `part` of the bytes, which lie at `place`.
    #[inline(always)]
    pub fn report(
        &self,
        request: &mut Request,
        kind: AccessKind,
        place: Place,
        part: Range<usize>,
    ) -> Outcome {
        let cache = if let Location::Global(_, cache) = self.location { cache } else { None };
        if !request.is_watched_for(Interests::in_access(kind, place, cache)) {
            return Ok(());
        }
        let access = Access {
            kind,
            lane: self.lane.map(|lane| request.send.site.first_lane + lane),
            address: if part.start == 0 {
                self.address
            } else {
                self.address.plus(part.start as u64)
            },
            place,
            bytes: part.len(),
            cache,
        };
        request.report(|origin| Event::Access(origin, &access))
    }
}

impl<'a> Port<'a> {
    pub(super) fn read(&mut self, request: &mut Request, aim: &Aim, into: &mut [u8]) -> Outcome {
        if let Location::Outside = aim.location {
            into.fill(0);
        }
        self.visit(request, aim, into.len(), AccessKind::Read, |span, offset, part| {
            span.read(offset, &mut into[part])
        })
    }

    pub(super) fn write(&mut self, request: &mut Request, aim: &Aim, from: &[u8]) -> Outcome {
        self.visit(request, aim, from.len(), AccessKind::Write, |span, offset, part| {
            span.write(offset, &from[part])
        })
    }

    /// Changes an aligned integer atomically, and returns its old value.
    pub(super) fn update(
        &mut self,
        request: &mut Request,
        aim: &Aim,
        bytes: usize,
        change: impl Fn(u64) -> u64,
    ) -> Outcome<u64> {
        let mut old = 0;
        self.visit(request, aim, bytes, AccessKind::Atomic, |span, offset, _| {
            old = span.update(offset, bytes, &change)
        })?;
        Ok(old)
    }

    /// Calls `transfer` for each part of the bytes, with its span, its offset there, and its place
    /// among the bytes.
    #[inline(always)]
    fn visit(
        &mut self,
        request: &mut Request,
        aim: &Aim,
        bytes: usize,
        kind: AccessKind,
        mut transfer: impl FnMut(Span, usize, Range<usize>),
    ) -> Outcome {
        self.totals.bytes += bytes as u64;
        match aim.location {
            Location::Outside => aim.report(request, kind, Place::Outside, 0..bytes),
            Location::Local(offset) => {
                aim.report(request, kind, Place::Local { offset }, 0..bytes)?;
                transfer(request.local_span(), offset, 0..bytes);
                Ok(())
            }
            Location::Global(address, _) => {
                let mut done = 0;
                while done < bytes {
                    let (index, offset, mapping) =
                        self.object_at(address.wrapping_add(done as u64))?;
                    let part = done..bytes.min(done + mapping.span.len() - offset);
                    done = part.end;
                    if kind != AccessKind::Read {
                        mapping.check_writable()?;
                    }
                    aim.report(request, kind, Place::Object { index, offset }, part.clone())?;
                    transfer(mapping.span, offset, part);
                }
                Ok(())
            }
        }
    }

    /// The number of the object that holds `address`, the offset in it, and its mapping.
    #[inline(always)]
    fn object_at(&mut self, address: u64) -> Outcome<(usize, usize, &'a Mapping)> {
        let memory = self.walker.memory;
        let recent = &memory.mappings()[self.recent_object];
        let offset = address.wrapping_sub(recent.address) as usize;
        if offset < recent.span.len() {
            return Ok((self.recent_object, offset, recent));
        }
        let (index, offset) = memory.find(address).ok_or_else(|| unmapped(address))?;
        self.recent_object = index;
        Ok((index, offset, &memory.mappings()[index]))
    }
}
