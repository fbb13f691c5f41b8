//! How a sampler filters, and what it makes of coordinates outside an image.

#[derive(Clone, Copy)]
pub enum AddressMode {
    Repeat,
    Mirror,
    Edge,
    Border,
    MirrorOnce,
}

impl AddressMode {
    /// The texel that stands for `index`; `None` for the border.
    pub fn apply(self, index: i64, size: i64) -> Option<i64> {
        match self {
            Self::Repeat => Some(index.rem_euclid(size)),
            Self::Mirror => Some(index.rem_euclid(2 * size).min((!index).rem_euclid(2 * size))),
            Self::Edge => Some(index.clamp(0, size - 1)),
            Self::Border => (0..size).contains(&index).then_some(index),
            Self::MirrorOnce => Some(index.max(!index).min(size - 1)),
        }
    }
}

pub struct Sampler {
    /// Whether magnifying and minifying are linear.
    pub linear: [bool; 2],
    /// Whether levels are used, and whether two are blended.
    pub mipmaps: Option<bool>,
    pub level_range: [f32; 2],
    pub normalized: bool,
    pub modes: [AddressMode; 3],
    pub border_address: u64,
}
