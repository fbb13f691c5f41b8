//! The one order in which a thread runs the blocks, and how its lanes part and meet again.

mod facts;
mod joins;
mod masks;
mod order;
pub mod structure;

pub use facts::Layout;
pub use joins::split_joins;
pub use masks::Masks;
pub use order::{run, shape_loops};
