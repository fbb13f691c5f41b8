//! OpenCL's objects and their behaviour.
#![forbid(unsafe_code)]

mod cache;
mod constants;
pub mod context;
pub mod dispatch;
pub mod event;
pub mod executable;
pub mod external;
pub mod format;
pub mod image;
pub mod kernel;
pub mod mapping;
pub mod memory;
pub mod mover;
pub mod object;
pub mod pace;
pub mod planar;
pub mod platform;
pub mod pointer;
pub mod private;
pub mod program;
pub mod queue;
pub mod range;
pub mod rect;
pub mod sampler;
pub mod scheduler;
pub mod shared;
pub mod video;
pub mod walk;

use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, cl_int};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Errors are the specification's codes.
pub type Result<T = ()> = std::result::Result<T, cl_int>;

pub fn ensure(condition: bool, error: cl_int) -> Result {
    if condition { Ok(()) } else { Err(error) }
}

/// Logs a failure of the GPU or the kernel, and returns its code.
pub fn gpu_error(error: drm_intel::Error) -> cl_int {
    tracing::warn!("{error}");
    if error.is_out_of_memory() { CL_MEM_OBJECT_ALLOCATION_FAILURE } else { CL_OUT_OF_RESOURCES }
}

/// A panic fails the call that met it, but not every later one.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
