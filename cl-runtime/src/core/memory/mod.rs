//! Memory.

pub mod image;
pub mod import;
pub mod mapping;
pub mod planar;
pub mod rect;
pub mod shared;
pub mod storage;
