//! What a pixel holds.

use gen_commands::state::SurfaceFormat;

/// How each channel of a pixel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Unorm,
    Snorm,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    R,
    Rg,
    Rgba,
    Bgra,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub channels: Channels,
    pub encoding: Encoding,
    pub channel_bytes: usize,
}

impl Format {
    pub fn pixel_bytes(self) -> usize {
        self.channel_bytes
            * match self.channels {
                Channels::R => 1,
                Channels::Rg => 2,
                Channels::Rgba | Channels::Bgra => 4,
            }
    }

    /// The hardware's code for the format, if it can sample and write it.
    pub fn code(self) -> Option<SurfaceFormat> {
        use {Channels::*, Encoding::*};
        Some(match (self.channels, self.channel_bytes, self.encoding) {
            (R, 1, Unorm) => SurfaceFormat::R8_UNORM,
            (R, 1, Snorm) => SurfaceFormat::R8_SNORM,
            (R, 1, Signed) => SurfaceFormat::R8_SINT,
            (R, 1, Unsigned) => SurfaceFormat::R8_UINT,
            (R, 2, Unorm) => SurfaceFormat::R16_UNORM,
            (R, 2, Snorm) => SurfaceFormat::R16_SNORM,
            (R, 2, Signed) => SurfaceFormat::R16_SINT,
            (R, 2, Unsigned) => SurfaceFormat::R16_UINT,
            (R, 2, Float) => SurfaceFormat::R16_FLOAT,
            (R, 4, Signed) => SurfaceFormat::R32_SINT,
            (R, 4, Unsigned) => SurfaceFormat::R32_UINT,
            (R, 4, Float) => SurfaceFormat::R32_FLOAT,
            (Rg, 1, Unorm) => SurfaceFormat::RG8_UNORM,
            (Rg, 1, Snorm) => SurfaceFormat::RG8_SNORM,
            (Rg, 1, Signed) => SurfaceFormat::RG8_SINT,
            (Rg, 1, Unsigned) => SurfaceFormat::RG8_UINT,
            (Rg, 2, Unorm) => SurfaceFormat::RG16_UNORM,
            (Rg, 2, Snorm) => SurfaceFormat::RG16_SNORM,
            (Rg, 2, Signed) => SurfaceFormat::RG16_SINT,
            (Rg, 2, Unsigned) => SurfaceFormat::RG16_UINT,
            (Rg, 2, Float) => SurfaceFormat::RG16_FLOAT,
            (Rg, 4, Signed) => SurfaceFormat::RG32_SINT,
            (Rg, 4, Unsigned) => SurfaceFormat::RG32_UINT,
            (Rg, 4, Float) => SurfaceFormat::RG32_FLOAT,
            (Rgba, 1, Unorm) => SurfaceFormat::RGBA8_UNORM,
            (Rgba, 1, Snorm) => SurfaceFormat::RGBA8_SNORM,
            (Rgba, 1, Signed) => SurfaceFormat::RGBA8_SINT,
            (Rgba, 1, Unsigned) => SurfaceFormat::RGBA8_UINT,
            (Rgba, 2, Unorm) => SurfaceFormat::RGBA16_UNORM,
            (Rgba, 2, Snorm) => SurfaceFormat::RGBA16_SNORM,
            (Rgba, 2, Signed) => SurfaceFormat::RGBA16_SINT,
            (Rgba, 2, Unsigned) => SurfaceFormat::RGBA16_UINT,
            (Rgba, 2, Float) => SurfaceFormat::RGBA16_FLOAT,
            (Rgba, 4, Signed) => SurfaceFormat::RGBA32_SINT,
            (Rgba, 4, Unsigned) => SurfaceFormat::RGBA32_UINT,
            (Rgba, 4, Float) => SurfaceFormat::RGBA32_FLOAT,
            (Bgra, 1, Unorm) => SurfaceFormat::BGRA8_UNORM,
            _ => return None,
        })
    }
}
