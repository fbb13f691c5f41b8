//! RENDER_SURFACE_STATE. Layouts follow Mesa's `genxml`, and rules its `isl_surface_state.c`.

use crate::packet::Packet;
use crate::state::{cache_policy, foreign_cache_policy};
use crate::{Binding, Image, Shape, Tiling};
use gen_device::{Encoding, Family};

const BUFFER: u32 = 4;
const NULL: u32 = 7;
const RAW: u32 = 0x1ff;
const R32_UINT: u32 = 0xd7;
const X_TILES: u32 = 2;
const Y_TILES: u32 = 3;

/// The most that one surface can cover.
pub fn max_bytes(family: &Family) -> u64 {
    if family.encoding >= Encoding::Gen9 { (4 << 30) - (8 << 10) } else { 1 << 30 }
}

/// The fields that we use, whatever their places.
#[derive(Default)]
struct Surface {
    kind: u32,
    format: u32,
    address: u64,
    is_array: bool,
    /// The field from Gen8 on.
    tile_mode: u32,
    is_foreign: bool,
    /// The last X, Y and slice.
    last: [u32; 3],
    pitch: u32,
    /// In rows, or in pixels where lines lie end to end.
    slice_pitch: u32,
}

pub fn encode(family: &Family, binding: &Binding) -> Packet {
    let surface = match *binding {
        // Reads give 0 and writes vanish.
        Binding::Bytes { len: 0, .. } => Surface {
            kind: NULL,
            format: R32_UINT,
            tile_mode: Y_TILES,
            pitch: 1,
            ..Surface::default()
        },
        // Bounds are checked a dword at a time, so a partial last dword would be out of reach.
        Binding::Bytes { address, len, is_foreign } => {
            Surface { is_foreign, ..Surface::buffer(address, RAW, 1, len.next_multiple_of(4)) }
        }
        Binding::Image(ref image) => {
            Surface { is_foreign: image.is_foreign, ..Surface::image(family, image) }
        }
        // Beignet ran Ivy Bridge so until its commit e16f34c0.
        Binding::AddressSpace => Surface::buffer(0, RAW, 1, 1 << family.address_bits),
    };
    surface.encode(family)
}

impl Surface {
    /// A buffer's last index is spread over the width, height and depth.
    fn buffer(address: u64, format: u32, pitch: u32, entries: u64) -> Surface {
        let last = (entries - 1) as u32;
        let last = [last & 0x7f, last >> 7 & 0x3fff, last >> 21];
        Surface { kind: BUFFER, format, address, last, pitch, ..Surface::default() }
    }

    fn image(
        family: &Family,
        &Image { address, shape, format, size, layout, .. }: &Image,
    ) -> Surface {
        let format = format.code().expect("images are made only in the hardware's formats");
        let (kind, is_array) = match shape {
            Shape::Buffer => {
                return Surface::buffer(address, format, layout.pixel_bytes as u32, size[0].into());
            }
            Shape::Line { array } => (0, array),
            Shape::Plane { array } => (1, array),
            Shape::Volume => (2, false),
        };
        let is_packed = matches!(shape, Shape::Line { .. }) && family.sampling.has_packed_lines;
        let slice_unit = if is_packed { layout.pixel_bytes } else { layout.row_pitch };
        Surface {
            kind,
            format,
            address,
            is_array,
            tile_mode: match layout.tiling {
                Tiling::Linear => 0,
                Tiling::X => X_TILES,
                Tiling::Y | Tiling::SwizzledY => Y_TILES,
            },
            last: size.map(|size| size - 1),
            pitch: layout.row_pitch as u32,
            slice_pitch: (layout.slice_pitch / slice_unit) as u32,
            ..Surface::default()
        }
    }

    fn encode(&self, family: &Family) -> Packet {
        const CHANNELS_RGBA: u32 = 4 << 25 | 5 << 22 | 6 << 19 | 7 << 16;
        /// So that the hardware looks for no tail of small mip levels.
        const NO_MIP_TAIL: u32 = 15 << 8;
        let [last_x, last_y, last_slice] = self.last;
        let header = self.kind << 29 | u32::from(self.is_array) << 28 | self.format << 18;
        let (size, depth) = (last_y << 16 | last_x, last_slice << 21 | (self.pitch - 1));
        let is_image = self.kind < BUFFER;
        let extent = if is_image { last_slice << 7 } else { 0 };
        let channels = if family.sampling.has_channel_select { CHANNELS_RGBA } else { 0 };
        let policy =
            if self.is_foreign { foreign_cache_policy(family) } else { cache_policy(family) };
        let (low, high) = (self.address as u32, (self.address >> 32) as u32);

        if family.encoding < Encoding::Gen8 {
            // Aligned to 4 by 4, with no room for mip levels between an array's slices.
            let header = header | 1 << 16 | self.tile_mode << 13 | u32::from(self.is_array) << 10;
            let state = Packet::new([header, low, size, depth, extent, policy << 16, 0, channels]);
            // No buffer's own address is 0, whatever place the kernel gives it.
            return if self.address == 0 { state } else { state.with_address(1) };
        }
        let mip_tail = if is_image && family.encoding >= Encoding::Gen9 { NO_MIP_TAIL } else { 0 };
        #[rustfmt::skip]
        let state = Packet::new([
            header | 1 << 16 | 1 << 14 | self.tile_mode << 12, // aligned to 4 by 4
            policy << 24 | (self.slice_pitch / 4),
            size, depth, extent, mip_tail, 0, channels,
            low, high,
            0, 0, 0, 0, 0, 0,
        ]);
        if self.address == 0 { state } else { state.with_address(8) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_tables_choose_how_foreign_memory_is_cached() {
        let policies = |name| {
            let family = gen_device::Gpu::by_name(name).unwrap().family;
            let state =
                |is_foreign| encode(family, &Binding::Bytes { address: 0, len: 4, is_foreign });
            [false, true].map(|is_foreign| state(is_foreign)[1] >> 24)
        };
        assert_eq!(["bdw", "skl", "icl"].map(policies), [[0x78, 0x18], [4, 2], [4, 2]]);
        assert_eq!(["bxt", "glk"].map(policies), [[2, 2]; 2], "entry 2 would not snoop");
    }

    #[test]
    fn a_surfaces_size_is_rounded_up_and_split_over_three_fields() {
        for family in gen_device::FAMILIES {
            let most = max_bytes(family);
            for (len, expected) in [(1, 4), (130, 132), (3 << 20, 3 << 20), (most, most)] {
                let state = encode(family, &Binding::Bytes { address: 0, len, is_foreign: false });
                let (width, height, depth) = (state[2] & 0x3fff, state[2] >> 16, state[3] >> 21);
                assert_eq!(u64::from(depth << 21 | height << 7 | width) + 1, expected);
            }
        }
    }
}
