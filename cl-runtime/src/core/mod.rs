//! OpenCL's objects and their behaviour.
#![forbid(unsafe_code)]

pub mod callbacks;
pub mod command;
pub mod device;
pub mod error;
pub mod memory;
pub mod objects;
pub mod program;
pub mod schedule;

use std::sync::{Mutex, MutexGuard, PoisonError};

#[track_caller]
fn ensure(condition: bool, status: i32) -> error::Result {
    error::ensure!(condition, status, "a check failed");
    Ok(())
}

/// A panic fails the call that met it, but not every later one.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
