//! Buffers and images in memory that another driver or process has made.

pub mod dma_buf;
pub mod gl;
mod gl_format;
pub mod video;
