//! What threads do to memory and to each other, as events that a [`Watcher`] sees.

use std::cell::Cell;

use bitflags::bitflags;
pub use gen_isa::RegisterSet;
use gen_isa::{Descriptor, Direction, Message};

use super::bits::lanes_of;
use super::rule::Outcome;

/// Follows the groups that one host thread runs for one walker. A group's events come in the order
/// in which they take effect.
pub trait Watcher {
    /// The events that it needs, of those that are costly to report. It may be shown others too.
    fn interests(&self) -> Interests;

    /// An error stops the batch, and is blamed on the instruction that caused the event.
    fn see(&mut self, event: Event) -> Outcome;
}

bitflags! {
    /// The events that are reported only on demand.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Interests: u8 {
        /// Reads of objects through the data cache.
        const READS = 1 << 0;
        /// Reads of objects through a [`ReadOnlyCache`].
        const CACHED_READS = 1 << 1;
        /// Writes and atomics on objects.
        const WRITES = 1 << 2;
        /// Any access to local memory.
        const LOCAL = 1 << 3;
        /// Any access outside its surface.
        const OUTSIDE = 1 << 4;
        /// [`Event::Sent`] for messages on untyped memory, and for those with no enabled lane.
        const EVERY_MESSAGE = 1 << 5;
        /// The lanes of scattered messages one by one, in the order in which they take effect.
        const SCATTERED_LANES = 1 << 6;
        /// [`Event::Probe`], in place of a probe's accesses.
        const PROBES = 1 << 7;
    }
}

impl Interests {
    /// The one that an access comes under.
    #[inline(always)]
    pub(crate) fn in_access(kind: AccessKind, place: Place, cache: Option<ReadOnlyCache>) -> Self {
        match place {
            Place::Outside => Self::OUTSIDE,
            Place::Local { .. } => Self::LOCAL,
            Place::Object { .. } if kind != AccessKind::Read => Self::WRITES,
            Place::Object { .. } if cache.is_some() => Self::CACHED_READS,
            Place::Object { .. } => Self::READS,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Comes before any other event of the group.
    GroupStart(&'a GroupId),
    /// An access that is about to take effect.
    Access(Origin<'a>, &'a Access),
    /// All accesses of a message whose lanes stay within one object, or within local memory.
    LaneAccesses(Origin<'a>, &'a LaneAccesses),
    /// The sampler is about to read the surface with this binding-table index.
    Sampling {
        surface: u8,
        address: u64,
        format: u32,
    },
    /// A message has taken effect for the lanes of a mask: a fence, a barrier's signal, the end of
    /// the thread or any other.
    Sent(Origin<'a>, u32),
    /// The thread has named these registers, and so has waited for the fences and the sampler's
    /// messages that reply in any of them. It is reported before the thread's next message.
    Awaited(&'a ThreadId, RegisterSet),
    Probe(Origin<'a>, &'a Probe<'a>),
}

impl<'a> Event<'a> {
    /// Whether a watcher with these interests needs it.
    #[inline(always)]
    pub fn concerns(&self, interests: Interests) -> bool {
        interests.contains(match self {
            Self::Access(_, access) => {
                Interests::in_access(access.kind, access.place, access.cache)
            }
            Self::LaneAccesses(_, lanes) => Interests::in_access(lanes.kind, lanes.place, None),
            Self::Sent(origin, mask) if *mask == 0 || origin.site.is_on_untyped_memory() => {
                Interests::EVERY_MESSAGE
            }
            _ => Interests::empty(),
        })
    }

    /// Its accesses one by one, whichever form they come in.
    pub fn accesses(self) -> impl Iterator<Item = (Origin<'a>, Access)> {
        let (single, several) = match self {
            Self::Access(origin, access) => (Some((origin, *access)), None),
            Self::LaneAccesses(origin, accesses) => (None, Some((origin, accesses))),
            _ => (None, None),
        };
        single.into_iter().chain(several.into_iter().flat_map(|(origin, accesses)| {
            lanes_of(accesses.mask).map(move |lane| (origin, accesses.lane(origin.site, lane)))
        }))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupId {
    pub coordinates: [u32; 3],
    /// A small number that no other running group of this watcher has, to index its state by.
    pub seat: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThreadId {
    pub group: GroupId,
    /// Its place in its group.
    pub index: u16,
    /// Its place in the GPU, which is its FFTID.
    pub slot: u16,
}

/// A send instruction.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// From the instruction base.
    pub offset: u32,
    pub descriptor: Descriptor,
    /// The thread's lane that is the message's first.
    pub first_lane: u8,
    pub reply: RegisterSet,
}

impl Site {
    /// Whether it reads, writes or updates a buffer, local memory or scratch.
    #[inline(always)]
    pub fn is_on_untyped_memory(&self) -> bool {
        use Message::*;
        matches!(
            self.descriptor.message,
            Untyped { .. }
                | ByteScattered { .. }
                | Scattered { .. }
                | Atomic { .. }
                | Block { .. }
                | Scratch { .. }
        )
    }
}

/// A 32-bit compare-and-exchange on a surface with no bytes, by which a kernel talks to a watcher.
#[derive(Debug)]
pub struct Probe<'a> {
    pub surface: u8,
    pub mask: u32,
    pub offsets: [u32; 16],
    pub operands: [[u32; 16]; 2],
    /// Zeros, as a GPU gives, unless the watcher sets them.
    pub replies: [Cell<u32>; 16],
    /// The group's local memory, and the thread's general registers.
    pub local: &'a [u8],
    pub registers: &'a [u8],
}

/// Who sends a message, and by which instruction.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    pub thread: &'a ThreadId,
    pub site: &'a Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

impl From<Direction> for AccessKind {
    #[inline(always)]
    fn from(direction: Direction) -> Self {
        match direction {
            Direction::Read => Self::Read,
            Direction::Write => Self::Write,
        }
    }
}

/// A cache that never sees writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadOnlyCache {
    Constant,
    Texture,
}

/// The bytes that a message asks for, in its own terms. Surfaces go by binding-table index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Local {
        offset: u64,
    },
    Buffer {
        surface: u8,
        offset: u64,
    },
    /// In the general heap, which holds scratch.
    General {
        offset: u64,
    },
    /// A 64-bit GPU address.
    Flat(u64),
    /// The first coordinate of a media block counts bytes.
    Pixel {
        surface: u8,
        coordinates: [i32; 3],
    },
}

impl Address {
    /// So many bytes further on. All bytes of a pixel have one address.
    pub(crate) fn plus(mut self, bytes: u64) -> Self {
        match &mut self {
            Self::Local { offset }
            | Self::Buffer { offset, .. }
            | Self::General { offset }
            | Self::Flat(offset) => *offset = offset.wrapping_add(bytes),
            Self::Pixel { .. } => {}
        }
        self
    }
}

/// The memory that an address leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Past a surface's end: reads give zero and writes vanish.
    Outside,
    Local {
        offset: usize,
    },
    /// The batch's objects are numbered in the order of their GPU addresses.
    Object {
        index: usize,
        offset: usize,
    },
}

impl Place {
    #[inline(always)]
    fn plus(mut self, bytes: usize) -> Self {
        if let Self::Local { offset } | Self::Object { offset, .. } = &mut self {
            *offset += bytes;
        }
        self
    }
}

/// Consecutive bytes. Those that straddle two objects are two accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub kind: AccessKind,
    /// Of the thread. A block belongs to no lane.
    pub lane: Option<u8>,
    pub address: Address,
    pub place: Place,
    pub bytes: usize,
    pub cache: Option<ReadOnlyCache>,
}

/// Accesses through the data cache that differ only in their offsets.
#[derive(Clone, Copy, Debug)]
pub struct LaneAccesses {
    pub kind: AccessKind,
    /// The message's enabled lanes.
    pub mask: u32,
    /// What the offsets count from.
    pub address: Address,
    pub place: Place,
    pub offsets: [u32; 16],
    /// Of each lane.
    pub bytes: usize,
}

impl LaneAccesses {
    fn lane(&self, site: &Site, lane: usize) -> Access {
        Access {
            kind: self.kind,
            lane: Some(site.first_lane + lane as u8),
            address: self.address.plus(self.offsets[lane].into()),
            place: self.place.plus(self.offsets[lane] as usize),
            bytes: self.bytes,
            cache: None,
        }
    }

    /// Visits the place and length of each run of lanes that continue or repeat each other's bytes.
    #[inline(always)]
    pub fn for_each_run(&self, mut visit: impl FnMut(Place, usize) -> Outcome) -> Outcome {
        let Self { mask, place, ref offsets, bytes, .. } = *self;
        // Most messages step evenly through one run.
        let first = offsets[0];
        let step = offsets[1].wrapping_sub(first);
        let is_even = || {
            let steps = std::iter::zip(&offsets[1..], offsets);
            steps.fold(0, |uneven, (next, &last)| uneven | next.wrapping_sub(last) ^ step) == 0
        };
        if step as usize <= bytes && mask == 0xffff && offsets[15] >= first && is_even() {
            return visit(place.plus(first as usize), (offsets[15] - first) as usize + bytes);
        }
        let mut starts = lanes_of(mask).map(|lane| offsets[lane % 16] as usize).peekable();
        while let Some(start) = starts.next() {
            let mut end = start + bytes;
            while let Some(next) = starts.next_if(|next| (start..=end).contains(next)) {
                end = end.max(next + bytes);
            }
            visit(place.plus(start), end - start)?;
        }
        Ok(())
    }
}
