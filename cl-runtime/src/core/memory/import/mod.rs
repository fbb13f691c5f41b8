//! Imported memory.

pub mod dma_buf;
pub mod video;
