//! The objects that the application holds handles to.

// Layer: what every object starts with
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
// Layer: the objects of programs and queues
mod event;
mod kernel;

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
