//! Linux's i915 driver, as a process sees it through a render node.
//!
//! This runs inside `libcruller_sim.so`, so its own calls of libc reach that library's replacements
//! first. They must be such as those pass on without taking a lock of the device.

// Layer: the interface
mod flags;
mod reply;
mod uapi;
mod user;

// Layer: what the host provides
mod descriptor;
mod isolation;
mod pages;

// Layer: objects
mod aperture;
mod coherence;
mod object;

// Layer: the driver's state
mod device;
mod engine;
mod file;

// Layer: the calls
mod contexts;
mod execbuffer;
mod gem;
mod mapping;
mod parameters;
mod placement;
mod prime;
mod queries;
mod sync;

// Layer: the calls by number and by name
mod faults;
mod ioctl;

pub use descriptor::Descriptor;
pub use device::Device;
pub use mapping::MapRequest;
