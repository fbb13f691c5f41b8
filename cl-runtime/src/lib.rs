//! The OpenCL installable client driver.
//!
//! [`api`] checks and translates the C calls, and [`core`] carries them out in safe Rust.

// Layer: the system
mod os;
// Layer: OpenCL's behaviour
mod core;
// Layer: the C interface
mod api;
