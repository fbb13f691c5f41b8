//! The objects that the application holds handles to.

// Layer: what every object starts with
mod object;
// Layer: what objects belong to
mod context;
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
pub use platform::Platform;
pub use program::{Origin, Program};
pub use queue::{Queue, Role, Terms};
pub use sampler::Sampler;
