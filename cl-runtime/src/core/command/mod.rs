//! Commands.

pub mod launch;
pub mod mover;
pub mod private;
pub mod range;
pub mod walk;
