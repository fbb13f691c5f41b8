//! Images and samplers as the hardware sees them.

mod format;
mod layout;
mod levels;

use gen_commands::state::SamplerState;

pub use format::{Channels, Encoding, Format};
pub use layout::{COLUMN_WIDTH, Layout, Shape, Tiling};
pub use levels::{Fold, Level};

/// An image in the binding table. A tiled one starts on a page.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub address: u64,
    pub shape: Shape,
    pub format: Format,
    pub size: [u32; 3],
    pub layout: Layout,
    /// At least 1.
    pub levels: u8,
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
    pub blends_levels: bool,
    /// The least and the greatest level of detail, in [`Sampler::STEPS_PER_LEVEL`].
    pub level_range: [u16; 2],
}

impl Sampler {
    pub const STEPS_PER_LEVEL: u16 = SamplerState::STEPS_PER_LEVEL as u16;
    /// That of the largest image, and the most that the state can say.
    pub const LAST_LEVEL: u16 = 14;
}
