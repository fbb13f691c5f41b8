//! What a pixel holds.

use gen_commands::state::SurfaceFormat;

/// How each channel of a pixel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Unorm,
    /// As `Unorm`, with the sRGB curve on all but alpha.
    Srgb,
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
    Alpha,
    /// One value for red, green and blue.
    Luminance,
    /// One value for all four.
    Intensity,
    /// Two pixels in four bytes, of which they share two.
    Yuyv,
    Uyvy,
    Yvyu,
    Vyuy,
}

impl Channels {
    pub fn is_packed_yuv(self) -> bool {
        matches!(self, Channels::Yuyv | Channels::Uyvy | Channels::Yvyu | Channels::Vyuy)
    }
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
                Channels::R | Channels::Alpha | Channels::Luminance | Channels::Intensity => 1,
                Channels::Rg
                | Channels::Yuyv
                | Channels::Uyvy
                | Channels::Yvyu
                | Channels::Vyuy => 2,
                Channels::Rgba | Channels::Bgra => 4,
            }
    }

    /// Whether typed messages can write it (Mesa's `isl_format.c`).
    pub fn is_writable(self) -> bool {
        match self.channels {
            Channels::R | Channels::Rg | Channels::Rgba | Channels::Bgra => {
                self.encoding != Encoding::Srgb
            }
            Channels::Alpha => self.channel_bytes == 1,
            _ => false,
        }
    }

    /// The hardware's code for the format, if it can sample it.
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
            (Rgba, 1, Srgb) => SurfaceFormat::RGBA8_SRGB,
            (Bgra, 1, Srgb) => SurfaceFormat::BGRA8_SRGB,
            (Alpha, 1, Unorm) => SurfaceFormat::A8_UNORM,
            (Alpha, 2, Unorm) => SurfaceFormat::A16_UNORM,
            (Alpha, 2, Float) => SurfaceFormat::A16_FLOAT,
            (Alpha, 4, Float) => SurfaceFormat::A32_FLOAT,
            (Luminance, 1, Unorm) => SurfaceFormat::L8_UNORM,
            (Luminance, 2, Unorm) => SurfaceFormat::L16_UNORM,
            (Luminance, 2, Float) => SurfaceFormat::L16_FLOAT,
            (Luminance, 4, Float) => SurfaceFormat::L32_FLOAT,
            (Intensity, 1, Unorm) => SurfaceFormat::I8_UNORM,
            (Intensity, 2, Unorm) => SurfaceFormat::I16_UNORM,
            (Intensity, 2, Float) => SurfaceFormat::I16_FLOAT,
            (Intensity, 4, Float) => SurfaceFormat::I32_FLOAT,
            (Yuyv, 1, Unorm) => SurfaceFormat::YUYV,
            (Uyvy, 1, Unorm) => SurfaceFormat::UYVY,
            (Yvyu, 1, Unorm) => SurfaceFormat::YVYU,
            (Vyuy, 1, Unorm) => SurfaceFormat::VYUY,
            _ => return None,
        })
    }
}
