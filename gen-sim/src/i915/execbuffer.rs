//! Submission: places a batch's objects, applies relocations, and queues it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use rustc_hash::FxHashMap;

use super::objects::Object;
use super::sync::Syncobj;
use super::uapi::{self, ExecObject};
use super::{Call, Errno, INVALID, NO_SUCH_HANDLE, Reply, valid};
use crate::base::memory::{ADDRESS_MASK, Mapping, Memory, PAGE_BYTES};
use crate::base::{Rule, lock};
use crate::i915::engine::Submission;
use crate::streamer::{Batch, parser};

const RING: u64 = 0x3f;
const RENDER_RING: u64 = 1;
const NO_RELOC: u64 = 1 << 11;
const HANDLE_LUT: u64 = 1 << 12;
const FENCE_IN: u64 = 1 << 16;
const FENCE_OUT: u64 = 1 << 17;
const BATCH_FIRST: u64 = 1 << 18;
const FENCE_ARRAY: u64 = 1 << 19;

const OBJECT_WRITE: u64 = 1 << 2;
const OBJECT_48_BIT: u64 = 1 << 3;
const OBJECT_PINNED: u64 = 1 << 4;
const OBJECT_FLAGS: u64 = 0xff;

const SYNCOBJ_WAIT: u32 = 1;
const SYNCOBJ_SIGNAL: u32 = 2;

/// Objects that the kernel places stay clear of null pointers.
const LOWEST_PLACEMENT: u64 = 1 << 20;

fn canonical(address: u64) -> u64 {
    ((address << 16) as i64 >> 16) as u64
}

/// The ranges that are taken, as start and end.
#[derive(Default)]
struct Layout(BTreeMap<u64, u64>);

impl Layout {
    fn claim(&mut self, start: u64, bytes: u64, limit: u64) -> bool {
        let end = start + bytes;
        let free = end <= limit
            && self.0.range(..end).next_back().is_none_or(|(_, &before)| before <= start);
        if free {
            self.0.insert(start, end);
        }
        free
    }

    fn claim_first_gap(
        &mut self,
        bytes: u64,
        alignment: u64,
        lowest: u64,
        limit: u64,
    ) -> Option<u64> {
        let mut start = lowest.next_multiple_of(alignment);
        for (&taken, &end) in &self.0 {
            if start + bytes > taken {
                start = start.max(end.next_multiple_of(alignment));
            }
        }
        self.claim(start, bytes, limit).then_some(start)
    }
}

struct Entry {
    request: ExecObject,
    object: Arc<Object>,
    address: Option<u64>,
    /// Where the addresses that it may take end.
    limit: u64,
}

impl Entry {
    fn bytes(&self) -> u64 {
        self.object.span.len() as u64
    }

    fn has_moved(&self) -> bool {
        self.address.map(canonical) != Some(self.request.address)
    }
}

impl Call<'_> {
    pub(super) fn execbuffer2(&self, exec: &mut uapi::Execbuffer) -> Reply {
        let mut known = RING | NO_RELOC | HANDLE_LUT;
        if self.since(4, 14) {
            known |= FENCE_IN | FENCE_OUT | BATCH_FIRST | FENCE_ARRAY;
        }
        valid(exec.flags & !known == 0 && exec.object_count != 0)?;
        if !(exec.start | exec.length).is_multiple_of(8) {
            let message = "a batch's start and length are multiples of 8";
            self.device.object_to(Rule::Submission, message, "execbuffer2")?;
        }
        let context = self.context(exec.context as u32)?;
        valid(exec.flags & RING < context.engine_count().unwrap_or(RENDER_RING + 1))?;
        if context.hardware.banned.load(SeqCst) {
            return Err(Errno(libc::EIO));
        }
        let signals = self.check_fences(exec)?;

        let mut entries = self.entries(exec)?;
        let unsnooped = self.check_coherence(&entries)?;
        self.place(&mut entries)?;
        if exec.flags & NO_RELOC == 0 || entries.iter().any(Entry::has_moved) {
            self.relocate(exec, &entries)?;
        }
        let first = &entries[if exec.flags & BATCH_FIRST == 0 { entries.len() - 1 } else { 0 }];
        let fits = u64::from(exec.start) + u64::from(exec.length.max(1)) <= first.bytes();
        valid(fits && first.request.flags & OBJECT_WRITE == 0)?;
        let start = first.address.ok_or(INVALID)? + u64::from(exec.start);

        let mut objection = None;
        if self.family().commands.has_command_parser {
            let commands = first.object.span.part(exec.start as usize, exec.length as usize);
            objection = parser::scan(self.family(), commands).or_else(|parser::Unending| {
                self.device
                    .object_to(Rule::CommandParser, "a batch ends within its length", "execbuffer2")
                    .map(|()| None)
            })?;
        }

        let mut mappings = Vec::with_capacity(entries.len());
        for (index, entry) in entries.iter().enumerate() {
            let address = entry.address.ok_or(INVALID)?;
            let object = &entry.object;
            if entry.has_moved() {
                exec.objects
                    .write(index, ExecObject { address: canonical(address), ..entry.request })?;
            }
            let mut mapping = Mapping::new(address, object.span, object.writable, object.clone());
            mapping.is_snooped = !self.family().has_llc && lock(&object.coherence).is_snooped;
            mappings.push(mapping);
        }
        let batch = Submission {
            context: context.hardware.clone(),
            batch: Batch { memory: Memory::new(mappings), start, objection },
            unsnooped,
        };
        let fence = self.engine.submit(batch)?;
        for Entry { request, object, .. } in &entries {
            object.last_use.fetch_max(fence, SeqCst);
            if request.flags & OBJECT_WRITE != 0 {
                object.last_write.fetch_max(fence, SeqCst);
            }
        }
        signals.iter().for_each(|syncobj| syncobj.replace(Some(fence)));
        if exec.flags & FENCE_OUT != 0 {
            exec.sync_files[1] = self.sync_file(fence)?;
        }
        Ok(())
    }

    fn break_rule(&self, message: &str) -> Errno {
        self.device.refuse(Rule::Submission, message, "execbuffer2")
    }

    /// Rule 49. Returns the objects that the GPU does not snoop.
    fn check_coherence(&self, entries: &[Entry]) -> Reply<Vec<Arc<Object>>> {
        if !self.family().misses_cached_writes {
            return Ok(Vec::new());
        }
        let objects = entries.iter().map(|entry| &entry.object);
        let unsnooped =
            Vec::from_iter(objects.filter(|object| !lock(&object.coherence).is_snooped).cloned());
        for object in &unsnooped {
            let is_idle = object.is_idle(self.engine);
            if lock(&object.coherence).submit(object.span, is_idle) {
                let message =
                    "the CPU's writes through a cached mapping need snooping or a change of domain";
                self.device.object_to(Rule::Coherence, message, "execbuffer2")?;
            }
        }
        Ok(unsnooped)
    }

    /// Returns the syncobjs to signal. What the batch waits for is ahead of it in the queue.
    fn check_fences(&self, exec: &uapi::Execbuffer) -> Reply<Vec<Arc<Syncobj>>> {
        if exec.flags & FENCE_IN != 0 {
            self.sync_file_fence(exec.sync_files[0])?;
        }
        valid(exec.flags & FENCE_ARRAY != 0 || exec.fence_count == 0)?;
        let mut signals = Vec::new();
        for uapi::Handle { handle, value: flags } in exec.fences.read_all(exec.fence_count)? {
            let syncobj = self.syncobj(handle)?;
            valid(flags & SYNCOBJ_WAIT == 0 || syncobj.fence().is_some())?;
            if flags & SYNCOBJ_SIGNAL != 0 {
                signals.push(syncobj);
            }
        }
        Ok(signals)
    }

    fn entries(&self, exec: &uapi::Execbuffer) -> Reply<Vec<Entry>> {
        let requests: Vec<ExecObject> = exec.objects.read_all(exec.object_count)?;
        let mut handles: Vec<_> = requests.iter().map(|request| request.handle).collect();
        handles.sort_unstable();
        valid(handles.windows(2).all(|pair| pair[0] != pair[1]))?;
        let known = if self.since(4, 5) { OBJECT_FLAGS } else { OBJECT_PINNED - 1 };
        let entry = |request: ExecObject| {
            valid(request.flags & !known == 0 && request.alignment.count_ones() <= 1)?;
            let object = self.object(request.handle)?;
            object.pin()?;
            object.leave_aperture();
            let reach = if request.flags & OBJECT_48_BIT == 0 { 1 << 32 } else { u64::MAX };
            Ok(Entry {
                request,
                object,
                address: None,
                limit: reach.min(self.engine.machine.settings.address_space_bytes()),
            })
        };
        requests.into_iter().map(entry).collect()
    }

    /// Pinned objects go first, then those that can stay where they were, then the rest.
    fn place(&self, entries: &mut [Entry]) -> Reply {
        let mut layout = Layout::default();
        // Other processes push objects around in a shared address space: here ever more rarely.
        let is_shared = !self.has_private_address_space();
        let number = self.engine.next_fence();
        let moves = if is_shared { u64::from(number.ilog2()) } else { 0 };
        let is_evicted = is_shared && number.is_power_of_two();
        for entry in entries.iter_mut().filter(|entry| entry.request.flags & OBJECT_PINNED != 0) {
            // Linux tries, and fails where a ring or a frame buffer is in the way, as any may be.
            if is_shared {
                return Err(Errno(libc::ENOSPC));
            }
            let address = entry.request.address & ADDRESS_MASK;
            if canonical(address) != entry.request.address || !address.is_multiple_of(PAGE_BYTES) {
                return Err(self.break_rule("pinned addresses are canonical and page-aligned"));
            }
            if !layout.claim(address, entry.bytes(), entry.limit) {
                return Err(
                    self.break_rule("pinned objects neither overlap nor pass their address limit")
                );
            }
            entry.address = Some(address);
        }
        for entry in entries.iter_mut().filter(|entry| entry.address.is_none()) {
            let previous = entry.object.placed_at.load(SeqCst);
            let stays =
                previous != 0 && !is_evicted && layout.claim(previous, entry.bytes(), entry.limit);
            entry.address = stays.then_some(previous);
        }
        for entry in entries.iter_mut().filter(|entry| entry.address.is_none()) {
            let alignment = entry.request.alignment.clamp(PAGE_BYTES, ADDRESS_MASK + 1);
            entry.address = layout.claim_first_gap(
                entry.bytes(),
                alignment,
                LOWEST_PLACEMENT + moves * PAGE_BYTES,
                entry.limit,
            );
            entry.object.placed_at.store(entry.address.ok_or(Errno(libc::ENOSPC))?, SeqCst);
        }
        Ok(())
    }

    fn relocate(&self, exec: &uapi::Execbuffer, entries: &[Entry]) -> Reply {
        let name = |index: usize| {
            if exec.flags & HANDLE_LUT == 0 { entries[index].request.handle } else { index as u32 }
        };
        let addresses: FxHashMap<u32, u64> = (0..entries.len())
            .filter_map(|index| Some((name(index), entries[index].address?)))
            .collect();
        let bytes = if self.family().commands.has_wide_addresses { 8 } else { 4 };
        for entry in entries {
            let list = entry.request.relocations;
            for index in 0..entry.request.relocation_count as usize {
                let relocation: uapi::Relocation = list.read(index)?;
                let target = canonical(*addresses.get(&relocation.target).ok_or(NO_SUCH_HANDLE)?);
                if target == relocation.presumed {
                    continue;
                }
                let fits = relocation.offset <= entry.bytes() - bytes as u64
                    && relocation.offset.is_multiple_of(4);
                valid(fits && entry.object.writable)?;
                entry.object.wait_until_idle(self.engine);
                let value = canonical(target.wrapping_add_signed(relocation.delta.into()));
                entry.object.span.write(relocation.offset as usize, &value.to_le_bytes()[..bytes]);
                list.write(index, uapi::Relocation { presumed: target, ..relocation })?;
            }
        }
        Ok(())
    }
}
