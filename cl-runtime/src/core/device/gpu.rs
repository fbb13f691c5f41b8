//! The part of a context that allocates.

use super::Device;
use crate::core::callbacks::Destructors;
use crate::core::error::{Error, Result};
use drm_intel::{Buffer, Placement};
use std::sync::Arc;

/// The commands that are under way, which may hold memory that the application has released.
pub trait Backlog: Send + Sync {
    /// Calls `lacks_memory` at least once, and again each time that commands have ended, until it
    /// gives `false` or no command can go on without the application.
    fn work_off(&self, lacks_memory: &mut dyn FnMut() -> bool);
}

/// One opening of the GPU. It outlives its context for as long as commands hold that one's memory.
pub struct Gpu {
    pub device: &'static Device,
    pub node: Arc<drm_intel::Device>,
    backlog: Box<dyn Backlog>,
    /// The context's, which must follow those of all its memory objects.
    pub destructors: Destructors,
}

impl Gpu {
    pub fn new(
        device: &'static Device,
        node: Arc<drm_intel::Device>,
        backlog: impl Backlog + 'static,
    ) -> Gpu {
        Gpu { device, node, backlog: Box::new(backlog), destructors: Destructors::default() }
    }

    pub fn allocate(&self, size: usize, placement: Placement) -> Result<Buffer> {
        self.with_room(|| Buffer::new(&self.node, size as u64, placement))
            .map_err(|error| Error::from(error).about(format_args!("allocating {size} bytes")))
    }

    /// Memory for a copy on its way, if that leaves the driver ample room for what it must have.
    pub fn allocate_staging(&self, size: usize) -> Option<Arc<Buffer>> {
        Buffer::new(&self.node, size as u64, Placement::Staging).ok().map(Arc::new)
    }

    /// Tries again for as long as commands under way may hold released memory.
    pub fn with_room<T>(&self, take: impl Fn() -> drm_intel::Result<T>) -> drm_intel::Result<T> {
        let lacks_memory = |outcome: &drm_intel::Result<T>| {
            outcome.as_ref().is_err_and(drm_intel::Error::is_out_of_memory)
        };
        let mut outcome = take();
        if lacks_memory(&outcome) {
            self.backlog.work_off(&mut || {
                outcome = take();
                lacks_memory(&outcome)
            });
        }
        outcome
    }
}
