//! The objects that the application holds handles to.

mod context;
mod event;
mod kernel;
mod memory;
mod object;
mod platform;
mod program;
mod queue;
pub mod sampler;

pub use context::Context;
pub use event::Event;
pub use kernel::Kernel;
pub use memory::Memory;
pub use object::{Header, Kind, Object, Ref};
pub use platform::Platform;
pub use program::{Origin, Program};
pub use queue::{Command, Queue, Role};
pub use sampler::Sampler;
