//! Watches for what one walker does to another: stale caches, and races that no stall prevents.

use super::footprint::Footprint;
use super::history::{History, View};
use crate::base::memory::line_parts;
use crate::base::watch::{AccessKind, Event, Interests, Place, ReadOnlyCache, Watcher};
use crate::base::{Outcome, Rule, require};
use crate::gpu::walker::Walker;

pub struct Hazards<'a> {
    walker: Walker<'a>,
    history: &'a History<'a>,
    /// What the walkers that may still be running have touched, if there are or will be any.
    overlapping: Option<&'a Footprint>,
    /// What this walker has touched, in that case.
    footprint: Footprint,
    /// The binding-table indices of the surfaces that the sampler has read.
    sampled: Vec<u8>,
}

impl<'a> Hazards<'a> {
    pub fn new(
        walker: Walker<'a>,
        history: &'a History<'a>,
        overlapping: Option<&'a Footprint>,
    ) -> Self {
        Self { walker, history, overlapping, footprint: Footprint::default(), sampled: Vec::new() }
    }

    pub fn into_footprint(self) -> Footprint {
        self.footprint
    }

    /// Checks and records an access by the thread in `slot`, line by line.
    #[inline(always)]
    fn access(
        &mut self,
        slot: u16,
        kind: AccessKind,
        cache: Option<ReadOnlyCache>,
        place: Place,
        bytes: usize,
    ) -> Outcome {
        let Place::Object { index, offset } = place else { return Ok(()) };
        let dispatch = self.walker.dispatch;
        for (offset, bytes) in line_parts(offset, bytes) {
            if let Some(cache) = cache {
                self.history.check_cached_read(index, offset, cache, dispatch)?;
            }
            if let Some(overlapping) = self.overlapping {
                let address = self.walker.memory.mappings()[index].address + offset as u64;
                self.check_race(overlapping, address, bytes, kind, slot)?;
            }
            if kind != AccessKind::Read {
                self.history.record_write(index, offset, dispatch.number);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn check_race(
        &mut self,
        overlapping: &Footprint,
        address: u64,
        bytes: usize,
        kind: AccessKind,
        slot: u16,
    ) -> Outcome {
        require!(
            !overlapping.races(address, bytes, kind, slot),
            Rule::WalkerOrder,
            "an earlier walker also uses {address:#x}, and no CS stall lies between the two"
        );
        self.footprint.record(address, bytes, kind, slot);
        Ok(())
    }

    /// Checks the format at the sampler's first use of a surface.
    fn sampling(&mut self, surface: u8, address: u64, format: u32) -> Outcome {
        let Walker { settings, memory, dispatch } = self.walker;
        if self.sampled.contains(&surface) {
            return Ok(());
        }
        self.sampled.push(surface);
        match memory.find(address) {
            Some((index, offset)) if settings.gpu().family.sampling.confuses_formats => {
                let view = View { offset, format, walker: dispatch.number };
                self.history.check_view(index, view, &dispatch.maintenance)
            }
            _ => Ok(()),
        }
    }
}

impl Watcher for Hazards<'_> {
    #[inline]
    fn interests(&self) -> Interests {
        let mut interests = Interests::WRITES | Interests::CACHED_READS;
        interests.set(Interests::READS, self.overlapping.is_some());
        interests
    }

    #[inline(always)]
    fn see(&mut self, event: Event) -> Outcome {
        match event {
            Event::Access(origin, access) => self.access(
                origin.thread.slot,
                access.kind,
                access.cache,
                access.place,
                access.bytes,
            ),
            Event::LaneAccesses(origin, lanes) if event.concerns(self.interests()) => lanes
                .for_each_run(
                    #[inline(always)]
                    |place, bytes| self.access(origin.thread.slot, lanes.kind, None, place, bytes),
                ),
            Event::Sampling { surface, address, format } => self.sampling(surface, address, format),
            _ => Ok(()),
        }
    }
}
