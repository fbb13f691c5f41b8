//! What buffers and images are made of: their bytes, their geometry and their origin.

// Layer: geometry
pub mod planar;
pub mod rect;
pub mod view;
// Layer: what a piece of memory is, and whose
pub mod image;
pub mod origin;
pub mod shared;
mod unset;
// Layer: the memory behind an object
pub mod storage;
// Layer: memory that is reached in other ways too
pub mod addresses;
pub mod import;
pub mod mapping;

/// X, Y and the slice, which is Z or the index in an array.
pub type Triple = [usize; 3];
