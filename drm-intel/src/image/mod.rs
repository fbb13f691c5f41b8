//! Images and samplers as the hardware sees them.

mod format;
mod layout;

pub use format::{Channels, Encoding, Format};
pub use layout::{COLUMN_WIDTH, Layout, Shape, Tiling};

/// An image in the binding table. A tiled one starts on a page.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub address: u64,
    pub shape: Shape,
    pub format: Format,
    pub size: [u32; 3],
    pub layout: Layout,
    /// The memory is a dma-buf.
    pub is_foreign: bool,
}

/// What lies outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    Mirror,
    Edge,
    /// Zero.
    Border,
}

#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    pub normalized_coordinates: bool,
    pub linear: bool,
    pub wrap: Wrap,
}
