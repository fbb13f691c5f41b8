//! The objects that the application holds handles to.

// Layer: what every object starts with
mod kernel_times;
mod object;
// Layer: what objects belong to, and how commands are ordered
mod context;
mod order;
mod platform;
// Layer: a context's objects
mod memory;
mod program;
mod queue;
mod sampler;
mod semaphore;
// Layer: the objects of programs and queues
mod command_buffer;
mod event;
mod kernel;

pub use command_buffer::CommandBuffer;
pub use context::Context;
pub use event::Event;
pub use kernel::Kernel;
pub use memory::Memory;
pub use object::{Header, Kind, Object, Ref};
pub use order::barriers::Role;
pub use platform::Platform;
pub use program::{Origin, Program};
pub use queue::{Queue, Terms};
pub use sampler::Sampler;
pub use semaphore::{Export, Payload, Semaphore};
