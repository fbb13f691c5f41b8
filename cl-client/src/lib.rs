//! OpenCL as an application sees it: a small safe wrapper over the system's ICD loader.
//!
//! Every transfer waits for its work, so host memory is never borrowed past a call.

// Layer: what needs no driver.
mod argument;
mod error;
mod installation;

// Layer: the ICD loader.
mod loader;

// Layer: a device.
mod device;

// Layer: what is made on a device.
mod buffer;
mod image;
mod kernel;
mod program;

pub use argument::{Argument, Local};
pub use buffer::Buffer;
pub use bytemuck::Pod;
pub use device::Device;
pub use error::{Error, Result};
pub use image::{Format, Image};
pub use installation::Installation;
pub use kernel::Kernel;
pub use loader::{find_loader, use_without_loader};
pub use program::Program;
