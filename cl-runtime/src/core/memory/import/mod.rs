//! Buffers and images in memory that another driver or process has made.

pub mod dma_buf;
pub mod video;
