//! From a message's addresses to bytes, with every check that an access must pass.

use gen_isa::{LOCAL_MEMORY_INDEX, STATELESS_INDEX, STATELESS_NON_COHERENT_INDEX, Space};

use super::{Port, Request};
use crate::base::memory::{LINE_BYTES, Span, unmapped};
use crate::base::random::poison;
use crate::base::watch::{Access, ReadOnlyCache};
use crate::base::{Outcome, Rule, field, require};
use crate::gpu::dispatch::Scratch;
use crate::gpu::eu::{Thread, Writes};

/// Local memory ignores the rest of an offset, where Intel's compiler keeps a tag.
pub const LOCAL_OFFSET_MASK: u32 = 0xffff;
/// Of larger scratch spaces, only this much of the start is poisoned for each thread.
const POISONED_SCRATCH_BYTES: u64 = 32 << 10;

/// What a message's addresses count from.
#[derive(Clone, Copy)]
pub enum Target {
    Local,
    Buffer {
        address: u64,
        bytes: u64,
        cache: Option<ReadOnlyCache>,
    },
    /// The general heap, from an offset that the header may give.
    General {
        offset: u64,
        cache: Option<ReadOnlyCache>,
    },
    Anywhere,
}

/// Where some bytes are.
#[derive(Clone, Copy)]
pub enum Location {
    /// Past a surface's end: reads give zero and writes vanish.
    Outside,
    Local(usize),
    Global(u64, Option<ReadOnlyCache>),
}

impl Port<'_> {
    #[inline(always)]
    pub(super) fn target(&mut self, request: &Request, space: Space) -> Outcome<Target> {
        let (index, cache) = match space {
            Space::A64 { .. } => return self.check_general_size().map(|()| Target::Anywhere),
            Space::Surface(index) => (index, None),
            Space::Constant(index) => (index, Some(ReadOnlyCache::Constant)),
        };
        Ok(match index {
            LOCAL_MEMORY_INDEX => {
                require!(
                    !request.shared.local.is_empty(),
                    Rule::StateLimits,
                    "the interface descriptor allots no SLM"
                );
                let index = field(request.thread.status, 11, 8);
                require!(
                    !self.family.messages.needs_local_offset_copy
                        || index == request.shared.local_index,
                    Rule::LocalMemoryIndex,
                    "sr0.1 does not hold the SLM index from r0.0, so groups share their local memory"
                );
                self.check_general_size()?;
                Target::Local
            }
            STATELESS_INDEX | STATELESS_NON_COHERENT_INDEX => {
                let offset = request
                    .send
                    .header(&request.thread.registers)
                    .map_or(0, |header| header[5] & !0x3ff);
                Target::General { offset: offset.into(), cache }
            }
            _ => {
                let surface = self.surface(index)?;
                Target::Buffer {
                    address: surface.address,
                    bytes: surface.buffer_bytes(index)?,
                    cache,
                }
            }
        })
    }

    #[inline(always)]
    pub(super) fn check_general_size(&self) -> Outcome {
        require!(
            !self.family.commands.needs_general_state_size
                || self.walker.dispatch.heaps.general.bytes != 0,
            Rule::StateLimits,
            "a general heap of size 0 puts SLM and 64-bit addresses out of bounds"
        );
        Ok(())
    }

    pub(super) fn locate(
        &self,
        request: &mut Request,
        target: Target,
        offset: u64,
        bytes: usize,
    ) -> Outcome<Location> {
        let end = offset.wrapping_add(bytes as u64);
        Ok(match target {
            Target::Local => match (offset as u32 & LOCAL_OFFSET_MASK) as usize {
                offset if offset + bytes <= request.shared.local.len() => Location::Local(offset),
                _ => Location::Outside,
            },
            Target::Buffer { address, bytes: size, cache } => {
                let partial = end > size / 4 * 4 && offset < size && size % 4 != 0;
                require!(
                    !partial,
                    Rule::PartialDword,
                    "bounds are checked by dword, so the last bytes of {size} are out of reach"
                );
                if end <= size {
                    Location::Global(address + offset, cache)
                } else {
                    Location::Outside
                }
            }
            Target::General { offset: start, cache } => {
                let (heap, offset) = (self.walker.dispatch.heaps.general, start + offset);
                require!(
                    offset + bytes as u64 <= heap.bytes,
                    Rule::StateLimits,
                    "offset {offset:#x} passes the general heap's size"
                );
                self.check_scratch(request.thread, offset, bytes)?;
                Location::Global(heap.base + offset, cache)
            }
            Target::Anywhere => Location::Global(offset, None),
        })
    }

    /// Rule 40: an access to the scratch area stays in the thread's own share.
    fn check_scratch(&self, thread: &mut Thread, offset: u64, bytes: usize) -> Outcome {
        let dispatch = self.walker.dispatch;
        let Some(scratch) = dispatch.scratch else { return Ok(()) };
        let (own, area_end) = (scratch.offset_of(thread.slot), scratch.offset_of(self.slot_count));
        let in_own = offset >= own && offset + bytes as u64 <= own + scratch.bytes_per_thread;
        require!(
            in_own || !(scratch.offset..area_end).contains(&offset),
            Rule::Scratch,
            "offset {} is outside the thread's {} bytes of scratch",
            offset as i64 - own as i64,
            scratch.bytes_per_thread
        );
        if in_own && !thread.has_used_scratch {
            self.prepare_scratch(thread, scratch)
        } else {
            Ok(())
        }
    }

    /// Poisons a new thread's scratch. Drivers leave old scratch state in place for kernels that
    /// use none, so this waits for the thread's first access.
    fn prepare_scratch(&self, thread: &mut Thread, scratch: Scratch) -> Outcome {
        let (dispatch, memory) = (self.walker.dispatch, self.walker.memory);
        let base = dispatch.heaps.general.base;
        let needed = scratch.offset_of(self.slot_count) - scratch.offset;
        let room = memory
            .find(base + scratch.offset)
            .map_or(0, |(index, offset)| memory.mappings()[index].span.len() - offset);
        require!(
            room as u64 >= needed,
            Rule::Scratch,
            "the scratch object has {room} of the {needed} bytes that all thread slots need"
        );
        let mut bytes = vec![0; scratch.bytes_per_thread.min(POISONED_SCRATCH_BYTES) as usize];
        poison(&mut bytes, self.walker.settings.seed ^ self.totals.messages);
        thread.has_used_scratch = true;
        memory.write(base + scratch.offset_of(thread.slot), &bytes)
    }

    pub(super) fn read(
        &mut self,
        request: &mut Request,
        location: Location,
        into: &mut [u8],
    ) -> Outcome {
        into.fill(0);
        self.visit(request, location, into.len(), Access::Read, |span, offset, part| {
            span.read(offset, &mut into[part])
        })
    }

    pub(super) fn write(
        &mut self,
        request: &mut Request,
        location: Location,
        from: &[u8],
    ) -> Outcome {
        self.visit(request, location, from.len(), Access::Write, |span, offset, part| {
            span.write(offset, &from[part])
        })
    }

    /// Changes an aligned integer atomically, and returns its old value.
    pub(super) fn update(
        &mut self,
        request: &mut Request,
        location: Location,
        bytes: usize,
        change: impl Fn(u64) -> u64,
    ) -> Outcome<u64> {
        let mut old = 0;
        self.visit(request, location, bytes, Access::Atomic, |span, offset, _| {
            old = span.update(offset, bytes, &change)
        })?;
        Ok(old)
    }

    #[inline(always)]
    fn visit(
        &mut self,
        request: &mut Request,
        location: Location,
        bytes: usize,
        access: Access,
        mut transfer: impl FnMut(Span, usize, std::ops::Range<usize>),
    ) -> Outcome {
        self.totals.bytes += bytes as u64;
        match location {
            Location::Outside => {}
            Location::Local(offset) => {
                self.observe_local(request, offset, bytes, access)?;
                transfer(local_span(request), offset, 0..bytes);
            }
            Location::Global(address, cache) => {
                let memory = self.walker.memory;
                memory.for_each_part(address, bytes, |index, offset, part| {
                    self.observe(request, index, offset, part.len(), access, cache)?;
                    transfer(memory.mappings()[index].span, offset, part);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    /// The mapping that holds `address`, and the offset in it.
    pub(super) fn mapping_at(&self, address: u64) -> Outcome<(usize, usize)> {
        self.walker.memory.find(address).ok_or_else(|| unmapped(address))
    }

    #[inline(always)]
    pub(super) fn observe_local(
        &mut self,
        request: &mut Request,
        offset: usize,
        bytes: usize,
        access: Access,
    ) -> Outcome {
        if let Some(traffic) = &mut self.traffic {
            traffic.touch_local(offset, bytes);
        }
        let dwords = offset / 4..(offset + bytes).div_ceil(4);
        // Threads may each own some bytes of a dword.
        if bytes < 4 && access == Access::Read {
            return Ok(());
        }
        request.shared.local_writes.observe(
            request.thread.index,
            dwords,
            access,
            "this local memory",
        )
    }

    /// Whether a plain read has anything to be checked against or recorded for.
    #[inline(always)]
    pub(super) fn watches_reads(&self) -> bool {
        self.traffic.is_some() || self.overlapping.is_some()
    }

    /// Checks and records an access to a mapping, line by line.
    #[inline]
    pub(super) fn observe(
        &mut self,
        request: &mut Request,
        index: usize,
        mut offset: usize,
        bytes: usize,
        access: Access,
        cache: Option<ReadOnlyCache>,
    ) -> Outcome {
        let (memory, dispatch) = (self.walker.memory, self.walker.dispatch);
        let mapping = if access == Access::Read {
            &memory.mappings()[index]
        } else {
            memory.writable(index)?
        };
        let (thread, end) = (&mut *request.thread, offset + bytes);
        while offset < end {
            let bytes = (end - offset).min(LINE_BYTES as usize - offset % LINE_BYTES as usize);
            let address = mapping.address + offset as u64;
            if let Some(cache) = cache {
                self.history.check_cached_read(
                    index,
                    offset,
                    cache,
                    dispatch.number,
                    &dispatch.maintenance,
                )?;
            }
            if let Some(overlapping) = self.overlapping {
                require!(
                    !overlapping.races(address, bytes, access, thread.slot),
                    Rule::WalkerOrder,
                    "an earlier walker also uses {address:#x}, and no CS stall lies between the two"
                );
                self.totals.footprint.record(address, bytes, access, thread.slot);
            }
            if access != Access::Read {
                self.history.record_write(index, offset, dispatch.number);
                thread.writes = Writes::Unfenced;
            }
            if let Some(traffic) = &mut self.traffic {
                traffic.touch_global(index, offset, access);
            }
            offset += bytes;
        }
        Ok(())
    }
}

#[inline(always)]
pub fn local_span(request: &mut Request) -> Span {
    let local = &mut request.shared.local;
    // SAFETY: a span of local memory is used within one message, which alone has the group.
    unsafe { Span::new(local.as_mut_ptr(), local.len()) }
}
