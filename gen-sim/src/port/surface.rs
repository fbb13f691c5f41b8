//! `RENDER_SURFACE_STATE`, and where a surface keeps each pixel.

use std::fmt::{self, Display};

use super::format::Format;
use crate::dispatch::Dispatch;
use crate::memory::{Memory, address_in};
use crate::{Outcome, Violation, bit, field, require};

const TILE_BYTES: u64 = 4096;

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
enum Tiling {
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
    size: [u32; 3],
    pub is_array: bool,
    format: u32,
    tiling: Tiling,
    pitch: u32,
    /// Rows between layers, or pixels between those of a line.
    layer_pitch: u32,
    first_layer: u32,
    /// The pixel at which the surface starts.
    origin: [u32; 2],
    /// What the sizes of levels are rounded up to.
    alignment: [u32; 2],
    /// The first level, and how many follow it.
    pub levels: [u32; 2],
    /// What red, green, blue and alpha return: 0, 1, or from 4 on a channel.
    pub swizzle: [u32; 4],
}

impl Surface {
    pub fn read(memory: &Memory, dispatch: &Dispatch, index: u8) -> Outcome<Self> {
        let base = dispatch.heaps.surface.base;
        let [entry] =
            memory.dwords(base + u64::from(dispatch.binding_table) + 4 * u64::from(index))?;
        require!(
            entry.is_multiple_of(64),
            48,
            "the state of surface {index} is not 64-byte aligned"
        );
        let state: [u32; 10] = memory.dwords(base + u64::from(entry))?;
        let unsupported = |what| {
            Violation::new(53, format_args!("surface {index} has {what} that is not simulated"))
        };
        let shape = match field(state[0], 31, 29) {
            0 => Shape::Line,
            1 => Shape::Plane,
            2 => Shape::Volume,
            4 | 5 => Shape::Buffer,
            7 => Shape::Null,
            _ => return Err(unsupported("a type")),
        };
        let tiling = [Some(Tiling::Linear), None, Some(Tiling::X), Some(Tiling::Y)]
            [field(state[0], 13, 12) as usize];
        let plain = field(state[4], 5, 3) == 0
            && field(state[5], 19, 18) == 0
            && field(state[6], 2, 0) == 0;
        let [width, height, depth] =
            [field(state[2], 13, 0), field(state[2], 29, 16), field(state[3], 31, 21)];
        let surface = Self {
            address: address_in(state[8], state[9], 0),
            shape,
            size: match shape {
                Shape::Buffer => {
                    [(depth << 21 | height << 7 | width & 0x7f).saturating_add(1), 1, 1]
                }
                _ => [width + 1, height + 1, depth + 1],
            },
            is_array: bit(state[0], 28),
            format: field(state[0], 26, 18),
            tiling: tiling
                .filter(|_| plain)
                .ok_or_else(|| unsupported("a tiling, compression or multisampling"))?,
            pitch: field(state[3], 17, 0) + 1,
            layer_pitch: 4 * field(state[1], 14, 0),
            first_layer: field(state[4], 28, 18),
            origin: [4 * field(state[5], 31, 25), 4 * field(state[5], 23, 21)],
            alignment: [field(state[0], 15, 14), field(state[0], 17, 16)].map(|code| 2 << code),
            levels: [field(state[5], 7, 4), field(state[5], 3, 0)],
            swizzle: [25, 22, 19, 16].map(|low| field(state[7], low + 2, low)),
        };
        if surface.tiling != Tiling::Linear && shape != Shape::Null {
            let whole = surface.address.is_multiple_of(TILE_BYTES)
                && u64::from(surface.pitch).is_multiple_of(surface.tile_width());
            require!(
                whole,
                48,
                "the address and pitch of tiled surface {index} are not whole tiles"
            );
        }
        Ok(surface)
    }

    /// The size that untyped messages see.
    #[inline(always)]
    pub fn buffer_bytes(&self, index: u8) -> Outcome<u64> {
        require!(
            matches!(self.shape, Shape::Buffer | Shape::Null),
            48,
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
            Violation::new(53, format_args!("surface format {:#x} is not simulated", self.format))
        };
        Format::from_code(self.format).ok_or_else(unknown)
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
        let ([u, v, r], bytes) = ([u, v, r].map(|at| at as u64), pixel_bytes as u64);
        let (first, layer_pitch) = (u64::from(self.first_layer), u64::from(self.layer_pitch));
        inside.then(|| match self.shape {
            Shape::Buffer => self.address + u * u64::from(self.pitch),
            Shape::Line => {
                let start: u64 = (0..level)
                    .map(|level| u64::from(self.extent(level)[0].next_multiple_of(64)))
                    .sum();
                self.address + (start + u + (v + first) * layer_pitch) * bytes
            }
            _ => {
                let [left, top] = self.level_origin(level);
                self.byte((left + u) * bytes, top + v + (r + first) * layer_pitch, bytes)
            }
        })
    }

    /// Level 1 lies below level 0, level 2 to the right of that, and the rest below level 2.
    fn level_origin(&self, level: u32) -> [u64; 2] {
        let padded = |level, axis: usize| {
            u64::from(self.extent(level)[axis].next_multiple_of(self.alignment[axis]))
        };
        match level {
            0 => [0, 0],
            1 => [0, padded(0, 1)],
            _ => {
                [padded(1, 0), padded(0, 1) + (2..level).map(|level| padded(level, 1)).sum::<u64>()]
            }
        }
    }

    fn tile_width(&self) -> u64 {
        if self.tiling == Tiling::X { 512 } else { 128 }
    }

    /// The address of byte `x` of row `y`. An X tile holds 8 rows of 512 bytes, and a Y tile holds
    /// 8 columns, each of 32 rows of 16 bytes.
    pub fn byte(&self, x: u64, y: u64, pixel_bytes: u64) -> u64 {
        let (x, y) = (x + u64::from(self.origin[0]) * pixel_bytes, y + u64::from(self.origin[1]));
        let (pitch, width) = (u64::from(self.pitch), self.tile_width());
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
