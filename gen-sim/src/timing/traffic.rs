//! Watches what messages touch, and keeps that until the model gets to them.

use gen_isa::{Descriptor, Message};

use super::parameters::LOCAL_BANKS;
use crate::base::Outcome;
use crate::base::memory::{LINE_BYTES, line_parts};
use crate::base::watch::{AccessKind, Event, Interests, Place, Watcher};

/// A cache line, named without any address that could differ from run to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Line {
    pub mapping: u32,
    pub index: u32,
    pub written: bool,
}

pub struct Sent {
    pub descriptor: Descriptor,
    pub lanes: u32,
    /// Where its lines end in [`Traffic::lines`].
    pub lines_end: usize,
    /// The cycles that local memory's banks, or atomics on one address, need.
    pub serial_cycles: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub struct Traffic {
    pub messages: Vec<Sent>,
    pub lines: Vec<Line>,
    /// The current message's dwords of local memory, or of global atomics.
    dwords: Vec<usize>,
    bytes: u64,
}

impl Traffic {
    pub fn clear(&mut self) {
        self.messages.clear();
        self.lines.clear();
    }

    #[inline(always)]
    fn touch(&mut self, kind: AccessKind, place: Place, bytes: usize) {
        self.bytes += bytes as u64;
        match place {
            Place::Outside => {}
            Place::Local { offset } => self.dwords.extend(offset / 4..(offset + bytes).div_ceil(4)),
            Place::Object { index, offset } => {
                for (offset, _) in line_parts(offset, bytes) {
                    self.touch_line(kind, index, offset);
                }
            }
        }
    }

    #[inline(always)]
    fn touch_line(&mut self, kind: AccessKind, mapping: usize, offset: usize) {
        let line = Line {
            mapping: mapping as u32,
            index: (offset as u64 / LINE_BYTES) as u32,
            written: kind != AccessKind::Read,
        };
        if !self.lines[self.messages.last().map_or(0, |sent| sent.lines_end)..].contains(&line) {
            self.lines.push(line);
        }
        if kind == AccessKind::Atomic {
            self.dwords.push(offset / 4);
        }
    }

    #[inline]
    fn end_message(&mut self, descriptor: &Descriptor, mask: u32) {
        let serial_cycles = if self.dwords.is_empty() { 0 } else { self.busiest_bank(descriptor) };
        self.messages.push(Sent {
            descriptor: *descriptor,
            lanes: mask.count_ones(),
            lines_end: self.lines.len(),
            serial_cycles,
            bytes: std::mem::take(&mut self.bytes),
        });
    }

    fn busiest_bank(&mut self, descriptor: &Descriptor) -> u64 {
        let mut banks = [0; LOCAL_BANKS];
        // Lanes that read or write one dword share the access, but atomics take turns.
        if !matches!(descriptor.message, Message::Atomic { .. } | Message::TypedAtomic { .. }) {
            self.dwords.sort_unstable();
            self.dwords.dedup();
        }
        self.dwords.drain(..).for_each(|dword| banks[dword % LOCAL_BANKS] += 1);
        banks.into_iter().max().unwrap_or(0)
    }
}

impl Watcher for Traffic {
    #[inline]
    fn interests(&self) -> Interests {
        Interests::all() - Interests::OUTSIDE - Interests::PROBES
    }

    #[inline(always)]
    fn see(&mut self, event: Event) -> Outcome {
        match event {
            Event::Access(_, access) => self.touch(access.kind, access.place, access.bytes),
            Event::LaneAccesses(_, lanes) => lanes.for_each_run(
                #[inline(always)]
                |place, bytes| {
                    self.touch(lanes.kind, place, bytes);
                    Ok(())
                },
            )?,
            Event::Sent(origin, mask) => self.end_message(&origin.site.descriptor, mask),
            Event::GroupStart(_)
            | Event::Sampling { .. }
            | Event::Awaited(..)
            | Event::Probe(..) => {}
        }
        Ok(())
    }
}
