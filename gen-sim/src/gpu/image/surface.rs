//! A surface, and where it keeps each pixel.

use std::fmt::{self, Display};

use gen_commands::state::{Channel, SurfaceFormat};
use gen_device::Sampling;

use super::format::{Color, Format};
use crate::base::{Outcome, Rule, Violation, require};

pub const TILE_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Line,
    Plane,
    Volume,
    Buffer,
    /// Reads give zero and writes vanish.
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiling {
    Linear,
    X,
    Y,
}

#[derive(Clone, Copy)]
pub struct Surface {
    pub address: u64,
    pub shape: Shape,
    /// Of level 0: the width, the height, and the depth or the number of layers. A buffer's width
    /// counts its elements.
    pub size: [u32; 3],
    pub is_array: bool,
    pub format: u32,
    pub tiling: Tiling,
    pub pitch: u32,
    /// Rows between layers, or pixels between those of a line.
    pub layer_pitch: u32,
    pub first_layer: u32,
    /// The pixel at which the surface starts.
    pub origin: [u32; 2],
    /// What the sizes of levels are rounded up to.
    pub alignment: [u32; 2],
    /// The first level, and how many follow it.
    pub levels: [u32; 2],
    /// What red, green, blue and alpha return.
    pub swizzle: [Channel; 4],
    pub sampling: &'static Sampling,
}

impl Surface {
    /// The size that untyped messages see.
    #[inline(always)]
    pub fn buffer_bytes(&self, index: u8) -> Outcome<u64> {
        require!(
            matches!(self.shape, Shape::Buffer | Shape::Null),
            Rule::StateLimits,
            "surface {index} is not a buffer"
        );
        Ok(if self.shape == Shape::Null {
            0
        } else {
            u64::from(self.size[0]) * u64::from(self.pitch)
        })
    }

    pub fn format(&self) -> Outcome<Format> {
        let unknown = || {
            Violation::new(
                Rule::NotSimulated,
                format_args!("surface format {:#x} is not simulated", self.format),
            )
        };
        Format::from_code(self.format).ok_or_else(unknown)
    }

    /// Whether its channels are unsigned integers in at most 8 bytes, or one of 32 bits: the
    /// formats that every generation's typed reads take (Mesa's `isl_format.c`).
    pub fn has_raw_channels(&self) -> bool {
        matches!(
            SurfaceFormat(self.format),
            SurfaceFormat::R8_UINT
                | SurfaceFormat::RG8_UINT
                | SurfaceFormat::RGBA8_UINT
                | SurfaceFormat::R16_UINT
                | SurfaceFormat::RG16_UINT
                | SurfaceFormat::RGBA16_UINT
                | SurfaceFormat::R32_UINT
                | SurfaceFormat::R32_SINT
                | SurfaceFormat::R32_FLOAT
        )
    }

    /// Applies the channel selects to what was read.
    pub fn swizzled(&self, color: Color, format: &Format) -> Color {
        self.swizzle.map(|select| match select.index() {
            Some(channel) => color[channel],
            None if select == Channel::ONE => format.one(),
            None => 0,
        })
    }

    /// How many of the coordinates are within the image, as opposed to choosing a layer.
    pub fn dimensions(&self) -> usize {
        match self.shape {
            Shape::Plane => 2,
            Shape::Volume => 3,
            _ => 1,
        }
    }

    /// The extent of each coordinate: a layer's index comes after the image's own.
    pub fn extent(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.size.map(|size| (size >> level.min(31)).max(1));
        match self.shape {
            Shape::Line => [width, self.size[2], 1],
            Shape::Plane => [width, height, self.size[2]],
            Shape::Volume => [width, height, depth],
            Shape::Buffer => self.size,
            Shape::Null => [0; 3],
        }
    }

    /// The address of a pixel, if it is in the surface.
    pub fn pixel(&self, [u, v, r]: [i64; 3], level: u32, pixel_bytes: usize) -> Option<u64> {
        let used = self.dimensions() + usize::from(self.is_array);
        let [u, v, r] = [u, if used > 1 { v } else { 0 }, if used > 2 { r } else { 0 }];
        let inside = [u, v, r]
            .iter()
            .zip(self.extent(level))
            .all(|(&at, extent)| (0..extent.into()).contains(&at));
        let [u, v, r] = [u, v, r].map(|at| at as u64);
        let bytes = pixel_bytes as u64;
        let first = u64::from(self.first_layer);
        let layer_pitch = u64::from(self.layer_pitch);
        inside.then(|| match self.shape {
            Shape::Buffer => self.address + u * u64::from(self.pitch),
            Shape::Line if self.sampling.has_packed_lines => {
                let start: u64 = (0..level)
                    .map(|level| u64::from(self.extent(level)[0].next_multiple_of(64)))
                    .sum();
                self.address + (start + u + (v + first) * layer_pitch) * bytes
            }
            Shape::Volume if !self.sampling.has_array_like_volumes => {
                let [left, top] = self.slice_origin(level, r + first);
                self.byte((left + u) * bytes, top + v, bytes)
            }
            _ => {
                let [left, top] = self.level_origin(level);
                let (row, layer) = if self.shape == Shape::Line { (0, v) } else { (v, r) };
                self.byte((left + u) * bytes, top + row + (layer + first) * layer_pitch, bytes)
            }
        })
    }

    /// The columns and rows that one slice of a level takes up.
    pub fn padded(&self, level: u32) -> [u64; 2] {
        [0, 1].map(|axis| {
            (self.size[axis] >> level.min(31)).max(1).next_multiple_of(self.alignment[axis]).into()
        })
    }

    /// Each level of a volume lies below the last, with twice as many slices side by side.
    fn slice_origin(&self, level: u32, slice: u64) -> [u64; 2] {
        let rows = |level: u32| {
            self.padded(level)[1] * u64::from(self.extent(level)[2]).div_ceil(1 << level)
        };
        let [width, height] = self.padded(level);
        let top = (0..level).map(rows).sum::<u64>();
        [slice % (1 << level) * width, top + (slice >> level) * height]
    }

    /// Level 1 lies below level 0, level 2 to the right of that, and the rest below level 2.
    fn level_origin(&self, level: u32) -> [u64; 2] {
        let padded = |level, axis: usize| self.padded(level)[axis];
        match level {
            0 => [0, 0],
            1 => [0, padded(0, 1)],
            _ => {
                [padded(1, 0), padded(0, 1) + (2..level).map(|level| padded(level, 1)).sum::<u64>()]
            }
        }
    }

    pub fn tile_width(&self) -> u64 {
        if self.tiling == Tiling::X { 512 } else { 128 }
    }

    /// The address of byte `x` of row `y`. An X tile holds 8 rows of 512 bytes, and a Y tile holds
    /// 8 columns, each of 32 rows of 16 bytes.
    pub fn byte(&self, x: u64, y: u64, pixel_bytes: u64) -> u64 {
        let x = x + u64::from(self.origin[0]) * pixel_bytes;
        let y = y + u64::from(self.origin[1]);
        let pitch = u64::from(self.pitch);
        let width = self.tile_width();
        let height = TILE_BYTES / width;
        let tile = self.address + y / height * height * pitch + x / width * TILE_BYTES;
        match self.tiling {
            Tiling::Linear => self.address + y * pitch + x,
            Tiling::X => tile + y % height * width + x % width,
            Tiling::Y => tile + x % width / 16 * (16 * height) + y % height * 16 + x % 16,
        }
    }
}

impl Display for Surface {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { shape, address, size, format, tiling, pitch, .. } = self;
        write!(
            out,
            "{shape:?} at {address:#x}, size {size:?}, format {format:#x}, \
             tiling {tiling:?}, pitch {pitch}"
        )
    }
}
