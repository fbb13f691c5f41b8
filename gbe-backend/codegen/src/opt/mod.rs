//! Optimisations on Gen IR. LLVM has already inlined, promoted and unrolled what it could.

pub mod address;
pub mod assume;
pub mod branches;
pub mod builder;
pub mod dead;
pub mod divisions;
pub mod dots;
pub mod first_lane;
pub mod hoist;
pub mod merge;
pub mod narrow;
pub mod neighbours;
pub mod predicate;
pub mod remake;
pub mod rounds;
pub mod row_ids;
pub mod sink;
pub mod unroll;
pub mod words;
