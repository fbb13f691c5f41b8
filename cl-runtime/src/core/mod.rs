//! OpenCL's objects and their behaviour.
#![forbid(unsafe_code)]

// Layer: why something failed
pub mod error;
// Layer: calls into the application
pub mod callbacks;
// Layer: the GPU and its compiler
pub mod device;
// Layer: what buffers and images are made of
pub mod memory;
// Layer: loaded code, and the values of its arguments
pub mod program;
// Layer: what can be enqueued
pub mod command;
// Layer: when and where commands run
pub mod schedule;
// Layer: what the application holds handles to
pub mod objects;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic fails the call that met it, but not every later one.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
