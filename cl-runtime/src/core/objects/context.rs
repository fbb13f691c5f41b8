//! A context: its own opening of the GPU, and the scheduler that all its queues share.

use super::object::{Kind, Object, Ref};
use crate::core::callbacks::{Callbacks, ErrorCallback};
use crate::core::command::mover::Mover;
use crate::core::device::Device;
use crate::core::device::gpu::Gpu;
use crate::core::error::{Error, Result};
use crate::core::memory::addresses::Addresses;
use crate::core::schedule::Scheduler;
use crate::os::{gl, va};
use opencl_sys::*;
use std::any::Any;
use std::fmt::Display;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, Weak};

pub struct Context {
    pub device: &'static Ref<Device>,
    pub properties: Vec<cl_context_properties>,
    pub display: Option<va::Display>,
    pub gl: Option<gl::Context>,
    pub scheduler: Arc<Scheduler>,
    pub addresses: Arc<Addresses>,
    pub(super) mover: Mover,
    pub(super) queues_made: AtomicUsize,
    /// Of those on the device. Only queues know its type.
    pub(super) default_queue: Mutex<Option<Weak<dyn Any + Send + Sync>>>,
    pub gpu: Arc<Gpu>,
}

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Context {
    pub fn new(
        device: &'static Ref<Device>,
        properties: Vec<cl_context_properties>,
        display: Option<va::Display>,
        gl: Option<gl::Context>,
        on_error: Option<ErrorCallback>,
    ) -> Result<Ref<Context>> {
        // The specification gives contexts no error for the GPU's memory.
        let refuse = |error| Error::from(error).with_status(CL_OUT_OF_RESOURCES);
        let node = drm_intel::Device::open(&device.adapter).map_err(refuse)?;
        let engine = drm_intel::Engine::new(&node).map_err(refuse)?;
        let running = Scheduler::start(node.clone(), engine, Callbacks::new(on_error)?)?;
        let scheduler = running.0.clone();
        let gpu = Arc::new(Gpu::new(device, node, running));
        let addresses = Arc::<Addresses>::default();
        let mover = Mover::new(gpu.clone(), addresses.clone());
        let queues_made = AtomicUsize::default();
        Ok(Object::new(Context {
            device,
            properties,
            display,
            gl,
            scheduler,
            addresses,
            mover,
            queues_made,
            default_queue: Mutex::default(),
            gpu,
        }))
    }

    /// Tells the application's error callback, if it gave one, why a call failed, and gives that
    /// a moment to return. The caller logs the message.
    pub fn report(&self, message: impl Display) {
        let callbacks = &self.scheduler.callbacks;
        if callbacks.report(message) {
            callbacks.catch_up();
        }
    }

    /// Whether the application orders its work against other APIs' by itself.
    pub fn leaves_sync_to_user(&self) -> bool {
        self.properties.as_chunks().0.contains(&[CL_CONTEXT_INTEROP_USER_SYNC, 1])
    }
}
