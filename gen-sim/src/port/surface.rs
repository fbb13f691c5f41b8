//! `RENDER_SURFACE_STATE`, and where a surface keeps each pixel.

use std::fmt::{self, Display};

use gen_device::{Encoding, Family, Sampling};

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
    pub format: u32,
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
    sampling: &'static Sampling,
}

/// Gen7's state in the layout of Gen8's, but for the distance between layers and the alignment.
fn widened(state: [u32; 8], has_channel_select: bool) -> [u32; 10] {
    const IDENTITY: u32 = 4 << 25 | 5 << 22 | 6 << 19 | 7 << 16;
    let tiling = if bit(state[0], 14) { field(state[0], 14, 13) } else { 0 };
    let channels = if has_channel_select { state[7] } else { IDENTITY };
    let (header, levels) = (state[0] & !0x3_ffff | tiling << 12, state[5] & 0xfe00_00ff);
    [header, 0, state[2], state[3], state[4], levels, state[6] & 1, channels, state[1], 0]
}

impl Surface {
    pub fn read(
        family: &'static Family,
        memory: &Memory,
        dispatch: &Dispatch,
        index: u8,
    ) -> Outcome<Self> {
        let base = dispatch.heaps.surface.base;
        let [entry] = memory.dwords(dispatch.binding_address + 4 * u64::from(index))?;
        let (address, is_narrow) = (base + u64::from(entry), family.encoding < Encoding::Gen8);
        let alignment = if is_narrow { 32 } else { 64 };
        require!(
            entry.is_multiple_of(alignment),
            48,
            "the state of surface {index} is not {alignment}-byte aligned"
        );
        let narrow: Option<[u32; 8]> = is_narrow.then(|| memory.dwords(address)).transpose()?;
        let state = match narrow {
            Some(state) => widened(state, family.sampling.has_channel_select),
            None => memory.dwords(address)?,
        };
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
        let mut surface = Self {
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
            sampling: &family.sampling,
        };
        if let Some(state) = narrow {
            surface.origin[1] = 2 * field(state[5], 23, 20);
            surface.alignment = [4 << field(state[0], 15, 15), 2 << field(state[0], 16, 16)];
            // Layers leave room for all levels, unless the state says that there is only one.
            let [first, second] = [0, 1].map(|level| surface.padded(level)[1] as u32);
            let others = if bit(state[0], 10) { 0 } else { second + 12 * surface.alignment[1] };
            surface.layer_pitch = first + others;
        }
        if surface.tiling != Tiling::Linear && shape != Shape::Null {
            let whole = surface.address.is_multiple_of(TILE_BYTES)
                && u64::from(surface.pitch).is_multiple_of(surface.tile_width());
            require!(
                whole,
                48,
                "the address and pitch of tiled surface {index} are not whole tiles"
            );
            // The Bay Trail and Broxton manuals, RENDER_SURFACE_STATE.
            let object = memory.find(surface.address).map(|(at, _)| &memory.mappings()[at]);
            require!(
                object.is_none_or(|object| !object.is_snooped),
                49,
                "tiled surface {index} lies in snooped memory"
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

    /// Whether its channels are unsigned integers in at most 8 bytes, or one of 32 bits: the
    /// formats that every generation's typed reads take (Mesa's `isl_format.c`).
    pub fn has_raw_channels(&self) -> bool {
        matches!(self.format, 0x83 | 0xcb | 0xcf | 0xd6..=0xd8 | 0x109 | 0x10d | 0x143)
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
    fn padded(&self, level: u32) -> [u64; 2] {
        [0, 1].map(|axis| {
            (self.size[axis] >> level.min(31)).max(1).next_multiple_of(self.alignment[axis]).into()
        })
    }

    /// Each level of a volume lies below the last, with twice as many slices side by side.
    fn slice_origin(&self, level: u32, slice: u64) -> [u64; 2] {
        let rows = |level: u32| {
            self.padded(level)[1] * u64::from(self.extent(level)[2]).div_ceil(1 << level)
        };
        let ([width, height], top) = (self.padded(level), (0..level).map(rows).sum::<u64>());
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
