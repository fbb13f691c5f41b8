//! A context: its own opening of the GPU, and the scheduler that all its queues share.

use crate::core::callbacks::{Destructors, ErrorCallback};
use crate::core::command::mover::Mover;
use crate::core::device::Device;
use crate::core::error::{Error, Result};
use crate::core::memory::shared::SharedMemory;
use crate::core::objects::{Kind, Object, Ref};
use crate::core::schedule::Scheduler;
use crate::os::va;
use drm_intel::{Buffer, Placement};
use opencl_sys::*;
use std::sync::Arc;

pub struct Context {
    pub device: Ref<Device>,
    pub properties: Vec<cl_context_properties>,
    pub display: Option<va::Display>,
    pub gpu: Arc<drm_intel::Device>,
    pub scheduler: Arc<Scheduler>,
    pub shared: SharedMemory,
    pub mover: Mover,
    pub destructors: Destructors,
}

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Context {
    pub fn new(
        device: Ref<Device>,
        properties: Vec<cl_context_properties>,
        display: Option<va::Display>,
        on_error: Option<ErrorCallback>,
    ) -> Result<Ref<Context>> {
        // The specification gives contexts no error for the GPU's memory.
        let refuse = |error| Error::from(error).with_status(CL_OUT_OF_RESOURCES);
        let gpu = drm_intel::Device::open(&device.adapter).map_err(refuse)?;
        let engine = drm_intel::Engine::new(&gpu).map_err(refuse)?;
        let scheduler = Scheduler::start(
            gpu.clone(),
            engine,
            crate::core::callbacks::Callbacks::new(on_error)?,
        )?;
        let (shared, mover, destructors) = Default::default();
        Ok(Object::new(Context {
            device,
            properties,
            display,
            gpu,
            scheduler,
            shared,
            mover,
            destructors,
        }))
    }

    /// Tells the application's error callback, if it gave one, why a call failed, and gives that
    /// a moment to return. The caller logs the message.
    pub fn report(&self, message: impl std::fmt::Display) {
        let callbacks = &self.scheduler.callbacks;
        if callbacks.report(message) {
            callbacks.catch_up();
        }
    }

    /// Whether the application orders its work against other APIs' by itself.
    pub fn leaves_sync_to_user(&self) -> bool {
        self.properties.as_chunks().0.contains(&[CL_CONTEXT_INTEROP_USER_SYNC, 1])
    }

    pub fn allocate(&self, size: usize, placement: Placement) -> Result<Buffer> {
        self.with_room(|| Buffer::new(&self.gpu, size as u64, placement)).map_err(Error::from)
    }

    /// Tries again for as long as commands under way may hold released memory.
    pub fn with_room<T>(&self, take: impl Fn() -> drm_intel::Result<T>) -> drm_intel::Result<T> {
        match take() {
            Err(error) if error.is_out_of_memory() => self.scheduler.retry_while_busy(take),
            outcome => outcome,
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.scheduler.close();
    }
}
