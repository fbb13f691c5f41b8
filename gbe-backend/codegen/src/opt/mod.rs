//! Optimisations on Gen IR. LLVM has already inlined, promoted and unrolled.

pub mod address;
mod algebra;
pub mod branches;
pub mod builder;
pub mod dead;
pub mod first_lane;
pub mod fold;
pub mod hoist;
mod known;
pub mod merge;
pub mod narrow;
pub mod predicate;
pub mod remake;
pub mod sink;
