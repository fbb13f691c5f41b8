//! A device's memory: how much of it is claimed, where objects lie, and which are kept for reuse.

use super::address::{End, Zone};
use super::cache::{Cache, size_class};
use super::object::{Object, Owner};
use super::placement::{Area, Placement};
use super::slab::{self, MAX_CHUNK_BYTES, SLAB_BYTES, Slabs};
use crate::error::{Error, Result};
use crate::gpu::Adapter;
use crate::kernel::uapi::Caching;
use crate::kernel::{DrmFile, PAGE_BYTES};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Base addresses of 0 reach this far: their size fields hold 2^20 - 1 pages.
const LOW_LIMIT: u64 = (1 << 32) - PAGE_BYTES;
const HIGH_START: u64 = 1 << 32;
/// Ordinary buffers stay below this, clear of the CPU addresses at which shared ones are pinned.
const DATA_LIMIT: u64 = 1 << 40;
/// i915 gives an object pages of this size, or of 64 KiB, only at a multiple of it (`gen8_ppgtt.c`).
const HUGE_PAGE_BYTES: u64 = 2 << 20;
/// Staging buffers leave the rest of the driver's memory for what it must have.
const STAGING_SHARE: u64 = 8;
/// Until a process has this many objects, each buffer gets its own, where no stray access of
/// another's lands.
const OBJECTS_BEFORE_PACKING: usize = 1024;

/// Whether a new buffer of this size would share an object with others.
pub(crate) fn packs(size: u64) -> bool {
    size <= MAX_CHUNK_BYTES && Object::count() >= OBJECTS_BEFORE_PACKING
}

/// The sizes of the buffers in use. Each party has the whole of [`Adapter::memory_bytes`], so that
/// neither can starve the other.
#[derive(Debug, Default)]
struct Claimed {
    by_driver: u64,
    by_application: u64,
}

impl Claimed {
    fn account(&mut self, placement: Placement) -> &mut u64 {
        if placement.is_for_application() { &mut self.by_application } else { &mut self.by_driver }
    }
}

#[derive(Debug)]
pub(crate) struct Heap {
    adapter: Adapter,
    file: Arc<DrmFile>,
    low: Zone,
    /// Empty where `low` is the whole address space.
    high: Zone,
    cache: Cache<Object>,
    /// The memory of each [`Area`] while no batch holds it.
    idle_areas: [Option<Object>; 2],
    /// By placement and alignment.
    slabs: FxHashMap<(Placement, u64), Slabs<Object>>,
    claimed: Claimed,
    /// Of all objects, those that are kept for reuse included.
    object_bytes: u64,
}

impl Heap {
    pub fn new(adapter: &Adapter, file: Arc<DrmFile>) -> Heap {
        // Addresses that only stand for the kernel's must fit the dwords that it relocates.
        let end = if adapter.pins_objects { adapter.address_space_bytes } else { LOW_LIMIT };
        let low_end = end.min(LOW_LIMIT);
        let high_end = end.clamp(HIGH_START, DATA_LIMIT);
        // The lowest addresses stay unmapped, so that a kernel's null pointers hit nothing.
        let start = low_end / if end > HIGH_START { 4 } else { 16 };
        Heap {
            adapter: adapter.clone(),
            file,
            low: Zone::new(start.next_multiple_of(PAGE_BYTES)..low_end),
            high: Zone::new(HIGH_START..high_end),
            cache: Cache::new(),
            idle_areas: [None; 2],
            slabs: FxHashMap::default(),
            claimed: Claimed::default(),
            object_bytes: 0,
        }
    }

    pub fn application_bytes(&self) -> u64 {
        self.claimed.by_application
    }

    /// An object with room for `size` bytes, and their offset in it.
    pub fn allocate(&mut self, size: u64, placement: Placement) -> Result<(Object, u64)> {
        // Pages come only on first use, when running out would invite the kernel's OOM killer.
        let share = if placement == Placement::Staging { STAGING_SHARE } else { 1 };
        if self.claimed.account(placement).saturating_add(size) > self.adapter.memory_bytes / share
        {
            return Err(Error::OutOfMemory(size));
        }
        let room = placement.room_for(size);
        let place = if placement.may_be_packed() && packs(room) {
            self.chunk(room, placement)?
        } else {
            (self.object(room, Owner::Device(placement))?, 0)
        };
        *self.claimed.account(placement) += size;
        Ok(place)
    }

    fn chunk(&mut self, size: u64, placement: Placement) -> Result<(Object, u64)> {
        let key = (placement, slab::alignment(size));
        if let Some(chunk) = self.slabs.entry(key).or_default().take(size) {
            return Ok(chunk);
        }
        let slab = self.object(SLAB_BYTES, Owner::Slab(placement))?;
        let slabs = self.slabs.entry(key).or_default();
        slabs.add(slab.handle, slab);
        Ok(slabs.take(size).expect("a chunk fits an empty slab"))
    }

    fn object(&mut self, size: u64, owner: Owner) -> Result<Object> {
        let placement = owner.placement().expect("imports are not allocated");
        let pages = size.max(1).next_multiple_of(PAGE_BYTES);
        let size = if placement.is_cached() { size_class(size) } else { pages };
        if let Some(object) = self.reuse(size, placement) {
            return Ok(Object { owner, ..object });
        }
        if placement.is_for_application() && self.object_bytes + size > self.adapter.memory_bytes {
            self.free_unused();
        }
        self.create(size, owner).or_else(|_| {
            self.free_unused();
            self.create(pages, owner)
        })
    }

    fn reuse(&mut self, size: u64, placement: Placement) -> Option<Object> {
        match placement {
            Placement::Area(area) => self.reuse_area(size, area),
            _ if placement.is_cached() => {
                // The GPU does not snoop tiled objects, so those serve only one another.
                let wants_tiled = placement == Placement::Tiled;
                let is_tiled = |object: &Object| object.owner.placement() == Some(Placement::Tiled);
                self.cache.take(size, |object| is_tiled(object) == wants_tiled)
            }
            _ => None,
        }
    }

    fn reuse_area(&mut self, size: u64, area: Area) -> Option<Object> {
        let idle = self.idle_areas[area as usize].take()?;
        if idle.size < size {
            self.destroy(idle);
            return None;
        }
        Some(idle)
    }

    fn create(&mut self, size: u64, owner: Owner) -> Result<Object> {
        // Without a shared cache, the GPU must snoop the CPU's, as it always does for imported pages.
        let snoops = !self.adapter.gpu.family.has_llc && owner != Owner::Device(Placement::Tiled);
        let caching = snoops.then_some(Caching::Snooped);
        let object = Object::create(&self.file, size, owner, caching)?;
        self.object_bytes += size;
        self.place(object)
    }

    /// Gives the object its GPU address, or destroys it.
    pub fn place(&mut self, object: Object) -> Result<Object> {
        let address = self.address_for(&object).or_else(|| {
            self.free_unused();
            self.address_for(&object)
        });
        let Some(address) = address else {
            self.destroy(object);
            return Err(Error::OutOfMemory(object.size));
        };
        Ok(Object { address, ..object })
    }

    fn address_for(&mut self, object: &Object) -> Option<u64> {
        let placement = object.owner.placement();
        let size = object.size;
        if placement == Some(Placement::Shared) {
            let address = object.memory.as_ptr() as u64;
            let fits = address >= DATA_LIMIT && address + size <= self.adapter.address_space_bytes;
            return fits.then_some(address);
        }
        if !self.high.bounds().is_empty() && !placement.is_some_and(Placement::is_low) {
            let aligned = (size >= HUGE_PAGE_BYTES)
                .then(|| self.high.allocate_aligned(size, HUGE_PAGE_BYTES));
            return aligned.flatten().or_else(|| self.high.allocate(size, End::Bottom));
        }
        // The application's large buffers keep to one end, so that the rest does not split their room.
        let is_large = size > SLAB_BYTES && placement.is_none_or(Placement::is_for_application);
        self.low.allocate(size, if is_large { End::Top } else { End::Bottom })
    }

    /// Takes back what the GPU has finished with: `size` bytes at `start` in the object.
    pub fn release(&mut self, object: Object, start: u64, size: u64) {
        let Some(placement) = object.owner.placement() else { return self.destroy(object) };
        self.unclaim(object, size);
        if let Owner::Slab(_) = object.owner {
            let room = placement.room_for(size);
            let slabs = self.slabs.entry((placement, slab::alignment(room))).or_default();
            let emptied = slabs.put(object.handle, start, room);
            if emptied.is_none() {
                return;
            }
        }
        self.keep_or_destroy(object, placement);
    }

    /// Stops counting `size` bytes of the object as in use.
    pub fn unclaim(&mut self, object: Object, size: u64) {
        if let Some(placement) = object.owner.placement() {
            *self.claimed.account(placement) -= size;
        }
    }

    fn keep_or_destroy(&mut self, object: Object, placement: Placement) {
        let mut unwanted = Vec::new();
        match placement {
            Placement::Area(area) => match &mut self.idle_areas[area as usize] {
                Some(idle) if idle.size >= object.size => unwanted.push(object),
                idle => unwanted.extend(idle.replace(object)),
            },
            _ if placement.is_cached() => {
                self.cache.put(object.size, object, |object| unwanted.push(object));
            }
            _ => unwanted.push(object),
        }
        unwanted.into_iter().for_each(|object| self.destroy(object));
    }

    /// Gives the objects that are kept for reuse back to the kernel.
    pub fn free_unused(&mut self) {
        while let Some(object) = self.cache.take_oldest() {
            self.destroy(object);
        }
        let areas = std::mem::take(&mut self.idle_areas);
        areas.into_iter().flatten().for_each(|object| self.destroy(object));
    }

    pub fn destroy(&mut self, object: Object) {
        object.destroy(&self.file);
        if object.owner.placement().is_some() {
            self.object_bytes -= object.size;
        }
        let mut zones = [&mut self.low, &mut self.high].into_iter();
        if let Some(zone) = zones.find(|zone| zone.bounds().contains(&object.address)) {
            zone.free(object.address, object.size);
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.free_unused();
    }
}
