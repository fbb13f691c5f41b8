//! Memory that the CPU and the GPU share, from the kernel's objects up to buffers.

// Layer: bookkeeping, with no system calls.
mod address;
mod cache;
mod placement;
mod slab;

// Layer: the kernel's objects, and who holds them.
mod heap;
mod object;
mod sharing;

// Layer: an open GPU.
mod device;

// Layer: what its users hold.
mod buffer;
mod scratch;

pub use buffer::Buffer;
pub(crate) use buffer::NOT_NULL;
pub use device::Device;
pub(crate) use object::Object;
pub use placement::{Area, Placement};
pub use scratch::Scratch;
