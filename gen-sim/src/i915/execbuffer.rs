//! Submission: checks a batch's request, and queues it with its objects.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use nix::errno::Errno;

use super::device::Call;
use super::engine::Submission;
use super::file::Syncobj;
use super::flags::{ExecFlags, FenceFlags, ObjectFlags};
use super::object::Object;
use super::placement::{Entry, canonical};
use super::reply::{Reply, valid};
use super::uapi::{self, ExecObject};
use crate::base::memory::{Mapping, Memory};
use crate::base::{Rule, lock};
use crate::streamer::{Batch, parser};

/// Without an engine map, the default ring and the render ring can be named.
const RINGS: u64 = 2;

impl Call<'_> {
    pub(super) fn execbuffer2(&self, exec: &mut uapi::Execbuffer) -> Reply {
        let known = match self.since(4, 14) {
            true => ExecFlags::all(),
            false => ExecFlags::RING | ExecFlags::NO_RELOC | ExecFlags::HANDLE_LUT,
        };
        valid(known.contains(exec.flags) && exec.object_count != 0)?;
        if !(exec.start | exec.length).is_multiple_of(8) {
            let message = "a batch's start and length are multiples of 8";
            self.device.object_to(Rule::Submission, message, "execbuffer2")?;
        }
        let context = self.context(exec.context as u32)?;
        let ring = (exec.flags & ExecFlags::RING).bits();
        valid(ring < context.engine_count().unwrap_or(RINGS))?;
        if context.hardware.banned.load(SeqCst) {
            return Err(Errno::EIO);
        }
        let signals = self.check_fences(exec)?;

        let mut entries = self.entries(exec)?;
        let unsnooped = self.check_coherence(&entries)?;
        self.place(&mut entries)?;
        if !exec.flags.contains(ExecFlags::NO_RELOC) || entries.iter().any(Entry::has_moved) {
            self.relocate(exec, &entries)?;
        }
        let batch = self.batch(exec, &entries, context.priority())?;

        let context = context.hardware.clone();
        let fence = self.engine.submit(Submission { context, batch, unsnooped })?;
        for Entry { request, object, .. } in &entries {
            object.last_use.fetch_max(fence, SeqCst);
            if request.flags.contains(ObjectFlags::WRITE) {
                object.last_write.fetch_max(fence, SeqCst);
            }
        }
        signals.iter().for_each(|syncobj| syncobj.replace(Some(fence)));
        if exec.flags.contains(ExecFlags::FENCE_OUT) {
            exec.sync_files[1] = self.sync_file(fence)?;
        }
        // Drivers batch and reuse memory according to what has finished, so dumps would vary.
        if self.settings().must_repeat() {
            self.engine.wait(fence, None);
        }
        Ok(())
    }

    /// Finds the commands among the placed objects, and has the command parser read them.
    fn batch(&self, exec: &uapi::Execbuffer, entries: &[Entry], priority: i64) -> Reply<Batch> {
        let is_first = exec.flags.contains(ExecFlags::BATCH_FIRST);
        let entry = &entries[if is_first { 0 } else { entries.len() - 1 }];
        let fits = u64::from(exec.start) + u64::from(exec.length.max(1)) <= entry.bytes();
        valid(fits && !entry.request.flags.contains(ObjectFlags::WRITE))?;
        let start = entry.address.ok_or(Errno::EINVAL)? + u64::from(exec.start);

        let mut objection = None;
        if self.family().commands.has_command_parser {
            let commands = entry.object.span().part(exec.start as usize, exec.length as usize);
            match parser::scan(self.family(), commands) {
                Ok(found) => objection = found,
                Err(parser::Unending) => {
                    let message = "a batch ends within its length";
                    self.device.object_to(Rule::CommandParser, message, "execbuffer2")?;
                }
            }
        }
        Ok(Batch { memory: self.memory(exec, entries)?, start, priority, objection })
    }

    /// Maps the placed objects, and tells the caller where those that have moved are.
    fn memory(&self, exec: &uapi::Execbuffer, entries: &[Entry]) -> Reply<Memory> {
        let has_llc = self.family().has_llc;
        let mut mappings = Vec::with_capacity(entries.len());
        for (index, entry) in entries.iter().enumerate() {
            let address = entry.address.ok_or(Errno::EINVAL)?;
            if entry.has_moved() {
                let moved = ExecObject { address: canonical(address), ..entry.request };
                exec.objects.write(index, moved)?;
            }
            let object = &entry.object;
            let mut mapping = Mapping::new(address, object.span(), object.clone());
            mapping.is_writable = object.is_writable();
            mapping.is_snooped = !has_llc && lock(&object.coherence).is_snooped;
            mappings.push(mapping);
        }
        Ok(Memory::new(mappings))
    }

    /// Checks that the GPU will see the CPU's writes. Returns the objects that it does not snoop.
    fn check_coherence(&self, entries: &[Entry]) -> Reply<Vec<Arc<Object>>> {
        if !self.family().misses_cached_writes {
            return Ok(Vec::new());
        }
        let objects = entries.iter().map(|entry| &entry.object);
        let unsnooped =
            Vec::from_iter(objects.filter(|object| !lock(&object.coherence).is_snooped).cloned());
        for object in &unsnooped {
            let activity = self.engine.activity(object);
            if lock(&object.coherence).submit(object.span(), activity) {
                let message =
                    "the CPU's writes through a cached mapping need snooping or a change of domain";
                self.device.object_to(Rule::Coherence, message, "execbuffer2")?;
            }
        }
        Ok(unsnooped)
    }

    /// Returns the syncobjs to signal. What the batch waits for is ahead of it in the queue.
    fn check_fences(&self, exec: &uapi::Execbuffer) -> Reply<Vec<Arc<Syncobj>>> {
        if exec.flags.contains(ExecFlags::FENCE_IN) {
            self.sync_file_fence(exec.sync_files[0])?;
        }
        valid(exec.flags.contains(ExecFlags::FENCE_ARRAY) || exec.fence_count == 0)?;
        let mut signals = Vec::new();
        for uapi::ExecFence { handle, flags } in exec.fences.read_all(exec.fence_count)? {
            let syncobj = self.syncobj(handle)?;
            valid(!flags.contains(FenceFlags::WAIT) || syncobj.fence().is_some())?;
            if flags.contains(FenceFlags::SIGNAL) {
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
        let known = match self.since(4, 5) {
            true => ObjectFlags::all(),
            false => {
                ObjectFlags::NEEDS_FENCE
                    | ObjectFlags::NEEDS_GTT
                    | ObjectFlags::WRITE
                    | ObjectFlags::SUPPORTS_48_BITS
            }
        };
        let entry = |request: ExecObject| {
            valid(known.contains(request.flags) && request.alignment.count_ones() <= 1)?;
            valid(request.relocation_count == 0 || self.family().has_early_requests)?;
            let object = self.object(request.handle)?;
            object.pin()?;
            object.leave_aperture();
            let reach = if request.flags.contains(ObjectFlags::SUPPORTS_48_BITS) {
                u64::MAX
            } else {
                1 << 32
            };
            Ok(Entry {
                request,
                object,
                address: None,
                limit: reach.min(self.settings().address_space_bytes()),
            })
        };
        requests.into_iter().map(entry).collect()
    }
}
