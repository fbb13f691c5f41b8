//! Optimisations on Gen IR. LLVM has already inlined, promoted and unrolled.

pub mod address;
pub mod branches;
pub mod builder;
pub mod dead;
pub mod first_lane;
pub mod hoist;
pub mod merge;
pub mod narrow;
pub mod predicate;
pub mod remake;
pub mod sink;
