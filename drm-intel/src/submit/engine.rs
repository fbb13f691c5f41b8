//! A hardware context on the render engine. It records launches into a batch, with the state
//! changes and stalls that they need, and submits it.

use super::execute::{Fences, execute};
use super::priority::Priority;
use super::residency::{Access, Residency};
use super::submission::{Submission, Timestamp};
use crate::error::Result;
use crate::kernel::SyncFile;
use crate::kernel::uapi::{self, ContextParam};
use crate::launch::{Footprint, Launch};
use crate::memory::{Buffer, Device, Scratch};
use crate::payload::LocalIds;
use crate::record::{Batch, Pipeline, Sampled, record_walker};
use gen_device::Family;
use std::sync::Arc;

/// After any error but that of [`Engine::reserve`], an engine is of no further use.
#[derive(Debug)]
pub struct Engine {
    device: Arc<Device>,
    family: &'static Family,
    context: u32,
    /// The kernel may run a batch on default state, after a reset of the one before.
    is_recoverable: bool,
    /// What the kernel was last asked for.
    priority: Priority,
    /// The highest of the open batch's launches.
    batch_priority: Option<Priority>,
    pipeline: Pipeline,
    /// The open batch's.
    scratch: Option<Scratch>,
    fences: Fences,
    exported: Option<SyncFile>,
    batch: Option<Batch>,
    /// The next batch's memory.
    spare: Option<Batch>,
    residency: Residency,
    sampled: Sampled,
    local_ids: LocalIds,
}

impl Engine {
    pub fn new(device: &Arc<Device>) -> Result<Engine> {
        let context = device.file.request(uapi::ContextCreate::default())?.context;
        let turn_off = |param| {
            device.file.request(uapi::ContextSetParam { context, size: 0, param, value: 0 })
        };
        // After a reset, have the kernel refuse later batches rather than run them on default
        // state. Older kernels cannot, but then the missing completion mark reveals the reset.
        let is_recoverable = turn_off(ContextParam::Recoverable).is_err();
        // Have the kernel drop the batches of a process that is killed. Only one that can preempt
        // the GPU agrees to.
        turn_off(ContextParam::Persistence).ok();
        Ok(Engine {
            device: device.clone(),
            family: device.adapter().gpu.family,
            context,
            is_recoverable,
            priority: Priority::default(),
            batch_priority: None,
            pipeline: Pipeline::default(),
            scratch: None,
            fences: Fences::default(),
            exported: None,
            batch: None,
            spare: None,
            residency: Residency::default(),
            sampled: Sampled::default(),
            local_ids: LocalIds::default(),
        })
    }

    /// Allocates the next batch, while a failure still costs nothing else.
    pub fn reserve(&mut self) -> Result<()> {
        if self.spare.is_none() {
            self.spare = Some(Batch::new(&self.device)?);
        }
        Ok(())
    }

    /// Gives the open batch's next launches at least this much scratch.
    pub fn use_scratch(&mut self, scratch: &Scratch) {
        if self.scratch.as_ref().is_none_or(|held| held.field < scratch.field) {
            self.scratch = Some(scratch.clone());
        }
    }

    /// Gives the open batch at least this priority.
    pub fn use_priority(&mut self, priority: Priority) {
        self.batch_priority = self.batch_priority.max(Some(priority));
    }

    /// Keeps the open batch from starting until the file is signalled. A batch can wait for one.
    pub fn wait_for(&mut self, file: Arc<SyncFile>) {
        self.fences.awaited = Some(file);
    }

    /// Has the open batch's submission leave a file for [`Engine::take_sync_file`].
    pub fn ask_for_sync_file(&mut self) {
        self.fences.is_exported = true;
    }

    pub fn take_sync_file(&mut self) -> Option<SyncFile> {
        self.exported.take()
    }

    /// Whether one launch, with timestamps around it, fits in the open batch. It always fits in a
    /// new one.
    pub fn has_room(&self, launch: Footprint) -> bool {
        self.batch.as_ref().is_none_or(|open| open.has_room(launch))
    }

    /// Declares the buffers of the next launches, each with whether they may write it. Stalls if
    /// that conflicts with launches that may still be running, so that results are as if in order.
    pub fn use_buffers<'a>(
        &mut self,
        buffers: impl Iterator<Item = (&'a Arc<Buffer>, bool)> + Clone,
    ) -> Result<()> {
        let buffers = buffers
            .map(|(buffer, writes)| (buffer, if writes { Access::Write } else { Access::Read }));
        if buffers.clone().any(|(buffer, access)| self.residency.conflicts(buffer, access)) {
            self.drain_and_invalidate()?;
            self.residency.note_stall();
        }
        buffers.for_each(|(buffer, access)| self.residency.add(buffer, access));
        Ok(())
    }

    fn drain_and_invalidate(&mut self) -> Result<()> {
        self.sampled.clear();
        self.with_batch(|_, batch| batch.drain_and_invalidate())
    }

    /// Records the time at which all earlier launches have ended.
    pub fn timestamp(&mut self) -> Result<Timestamp> {
        self.with_batch(|_, batch| batch.timestamp()).map(Timestamp)
    }

    /// Records a walker, whose buffers [`Engine::use_buffers`] has declared.
    pub fn launch(&mut self, launch: &Launch) -> Result<()> {
        if self.family.sampling.confuses_formats {
            if self.sampled.conflicts(launch.bindings) {
                self.drain_and_invalidate()?;
            }
            self.sampled.add(launch.bindings);
        }
        self.residency.add(launch.code, Access::Read);
        if let Some(scratch) = &self.scratch {
            self.residency.add(&scratch.buffer, Access::Write);
        }
        self.with_batch(|engine, batch| {
            let adapter = engine.device.adapter();
            engine.pipeline.prepare(batch, adapter, launch, engine.scratch.as_ref())?;
            record_walker(batch, launch, engine.local_ids.of(launch.group_shape()))
        })
    }

    fn with_batch<T>(
        &mut self,
        record: impl FnOnce(&mut Engine, &mut Batch) -> Result<T>,
    ) -> Result<T> {
        let mut batch = self.take_batch()?;
        let result = record(self, &mut batch);
        self.batch = Some(batch);
        result
    }

    /// The open batch, or else a new one.
    fn take_batch(&mut self) -> Result<Batch> {
        if let Some(batch) = self.batch.take() {
            return Ok(batch);
        }
        let mut batch = self.spare.take().map_or_else(|| Batch::new(&self.device), Ok)?;
        if self.is_recoverable {
            self.pipeline = Pipeline::default();
        }
        self.pipeline.begin(&mut batch, self.device.adapter())?;
        Ok(batch)
    }

    /// Hands the open batch to the kernel. If that lacks memory, nothing has run: the batch is
    /// offered once more, after `previous` has finished and cached buffers have been freed.
    pub fn submit(&mut self, previous: Option<&Submission>) -> Result<Submission> {
        let mut batch = self.take_batch()?;
        self.sampled.clear();
        self.pipeline.end(&mut batch, self.device.adapter().gpu)?;
        batch.end()?;

        if let Some(wanted) = self.batch_priority.take().filter(|&it| it != self.priority) {
            wanted.apply(&self.device.file, self.context);
            self.priority = wanted;
        }
        self.scratch = None;
        let buffers = self.residency.take();
        let fences = std::mem::take(&mut self.fences);
        let bytes = batch.command_bytes();
        let offer =
            || execute(self.context, &batch.buffer, bytes, batch.addresses(), &buffers, &fences);
        self.exported = offer().or_else(|error| {
            if !error.is_out_of_memory() {
                return Err(error);
            }
            tracing::info!("{error}; trying again");
            previous.map_or(Ok(()), Submission::wait)?;
            self.device.free_cached();
            offer()
        })?;
        Ok(Submission { batch: batch.buffer, context: self.context, buffers: buffers.into() })
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // Closing the device destroys the context too.
        self.device.file.request(uapi::ContextDestroy { context: self.context, pad: 0 }).ok();
    }
}
