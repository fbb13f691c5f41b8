//! Seeded random kernels with defined behaviour, checked against the same text compiled for the
//! host.
//!
//! Three rules keep a kernel defined, and keep it so when [`reduce`] cuts it down:
//! - each expression's own text guards its operands, or drops its result where that is open;
//! - a work-item writes only its own elements, and reads others' only between two barriers;
//! - barriers stand only where the whole group passes, which the host run verifies.

// Layer: the pieces of a kernel's text.
mod interface;
mod tree;
mod types;

// Layer: making kernels.
mod generator;
mod kernel;

// Layer: running them.
mod case;
mod host;

pub use case::{Answer, Case, Failure};
pub use host::Host;
pub use kernel::{DEFAULT_SIZE, RandomKernel, reduce};
