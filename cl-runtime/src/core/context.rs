//! A context: its own opening of the GPU, and the scheduler that all its queues share.

use super::mover::Mover;
use super::object::{Destructors, Kind, Object, Ref};
use super::platform::Device;
use super::scheduler::{ErrorCallback, Scheduler};
use super::shared::SharedMemory;
use super::{Result, gpu_error};
use crate::va;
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
        let refuse = |error| {
            tracing::warn!("{error}");
            CL_OUT_OF_RESOURCES
        };
        let gpu = drm_intel::Device::open(&device.adapter).map_err(refuse)?;
        let engine = drm_intel::Engine::new(&gpu).map_err(refuse)?;
        let scheduler = Scheduler::start(gpu.clone(), engine, on_error)?;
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

    /// Whether the application orders its work against other APIs' by itself.
    pub fn leaves_sync_to_user(&self) -> bool {
        self.properties.as_chunks().0.contains(&[CL_CONTEXT_INTEROP_USER_SYNC, 1])
    }

    pub fn allocate(&self, size: usize, placement: Placement) -> Result<Buffer> {
        self.with_room(|| Buffer::new(&self.gpu, size as u64, placement)).map_err(gpu_error)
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
