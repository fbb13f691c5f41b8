//! The structures that commands point at. Layouts follow Mesa's `gen9.xml`.

use crate::{Binding, Image, Launch, Sampler, Shape};

/// Entry 2 of the kernel's cache-control table: write-back in L3 and in the last-level cache.
pub const MOCS_CACHED: u32 = 2 << 1;

const SURFACE_BUFFER: u32 = 4;
const SURFACE_NULL: u32 = 7;

/// RENDER_SURFACE_STATE.
pub fn surface(binding: &Binding) -> [u32; 16] {
    match *binding {
        Binding::Bytes { address, len } => raw_surface(address, len),
        Binding::Image(ref image) => image_surface(image),
    }
}

/// The fields that every surface has.
fn blank_surface(kind: u32, format: u32, address: u64) -> [u32; 16] {
    const ALIGN_4_BY_4: u32 = 1 << 16 | 1 << 14;
    const CHANNELS_RGBA: u32 = 4 << 25 | 5 << 22 | 6 << 19 | 7 << 16;
    let mut surface = [0; 16];
    surface[0] = kind << 29 | format << 18 | ALIGN_4_BY_4;
    surface[1] = MOCS_CACHED << 24;
    surface[7] = CHANNELS_RGBA;
    surface[8] = address as u32;
    surface[9] = (address >> 32) as u32;
    surface
}

/// A buffer's last index is spread over the width, height and depth.
fn set_last_entry(surface: &mut [u32; 16], last: u32) {
    surface[2] = (last >> 7 & 0x3fff) << 16 | last & 0x7f;
    surface[3] |= last & 0xffe0_0000;
}

/// With no bytes, reads give 0 and writes vanish.
fn raw_surface(address: u64, bytes: u64) -> [u32; 16] {
    const RAW: u32 = 0x1ff;
    let mut surface =
        blank_surface(if bytes == 0 { SURFACE_NULL } else { SURFACE_BUFFER }, RAW, address);
    // Bounds are checked a dword at a time, so a partial last dword would be out of reach.
    set_last_entry(&mut surface, bytes.next_multiple_of(4).saturating_sub(1) as u32);
    surface
}

fn image_surface(&Image { address, shape, format, size, layout }: &Image) -> [u32; 16] {
    const TILED_Y: u32 = 3 << 12;
    /// So that the hardware looks for no tail of small mip levels.
    const NO_MIP_TAIL: u32 = 15 << 8;
    // Slices are counted in rows, except that lines have only pixels.
    let (kind, array, slice_unit) = match shape {
        Shape::Buffer => (SURFACE_BUFFER, false, layout.slice_pitch),
        Shape::Line { array } => (0, array, layout.pixel_bytes),
        Shape::Plane { array } => (1, array, layout.row_pitch),
        Shape::Volume => (2, false, layout.row_pitch),
    };
    let code = format.code().expect("images are made only in the hardware's formats");
    let mut surface = blank_surface(kind, code, address);
    let [last_x, last_y, last_slice] = size.map(|size| size - 1);
    if shape == Shape::Buffer {
        surface[3] = layout.pixel_bytes as u32 - 1;
        set_last_entry(&mut surface, last_x);
        return surface;
    }
    surface[0] |= u32::from(array) << 28 | if layout.tiled { TILED_Y } else { 0 };
    surface[1] |= (layout.slice_pitch / slice_unit / 4) as u32;
    surface[2] = last_y << 16 | last_x;
    surface[3] = last_slice << 21 | (layout.row_pitch as u32 - 1);
    surface[4] = last_slice << 7;
    surface[5] = NO_MIP_TAIL;
    surface
}

/// SAMPLER_BORDER_COLOR_STATE: zero in every format.
pub const BORDER_COLOR: [u32; 16] = [0; 16];

/// SAMPLER_STATE, set up as Intel's driver does.
pub fn sampler(sampler: &Sampler, border_color: u32) -> [u32; 4] {
    const LOD_PRECLAMP_OPENGL: u32 = 2 << 27;
    const MIP_NEAREST: u32 = 1 << 20;
    const MIN_AND_MAG_LINEAR: u32 = 1 << 17 | 1 << 14;
    const ROUND_ADDRESSES: u32 = 0x3f << 13;
    let (filter, rounding) =
        if sampler.linear { (MIN_AND_MAG_LINEAR, ROUND_ADDRESSES) } else { (0, 0) };
    let wrap = sampler.wrap as u32;
    let addressing =
        u32::from(!sampler.normalized_coordinates) << 10 | wrap << 6 | wrap << 3 | wrap;
    [LOD_PRECLAMP_OPENGL | MIP_NEAREST | filter, 0, border_color, rounding | addressing]
}

/// INTERFACE_DESCRIPTOR_DATA.
pub fn interface_descriptor(launch: &Launch, binding_table: u32, sampler_table: u32) -> [u32; 8] {
    const KERNEL_SETS_DENORMAL_MODE: u32 = 1 << 19;
    /// The count only sizes a prefetch.
    const MAX_PREFETCHED_BINDINGS: usize = 31;
    let local_memory = match launch.local_bytes {
        0 => 0,
        bytes => bytes.next_power_of_two().max(1024).ilog2() - 9,
    };
    [
        launch.code.gpu_address() as u32 + launch.code_offset,
        0,
        KERNEL_SETS_DENORMAL_MODE,
        sampler_table | (launch.samplers.len().div_ceil(4) as u32) << 2,
        binding_table | launch.bindings.len().min(MAX_PREFETCHED_BINDINGS) as u32,
        (launch.per_thread_bytes() / 32) << 16,
        u32::from(launch.uses_barrier) << 21 | local_memory << 16 | launch.threads_per_group(),
        launch.cross_thread.len() as u32 / 32,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_surfaces_size_is_rounded_up_and_split_over_three_fields() {
        for (bytes, expected) in
            [(1, 4), (130, 132), (3 << 20, 3 << 20), (0xffff_e000, 0xffff_e000)]
        {
            let surface = raw_surface(0, bytes);
            let (width, height, depth) = (surface[2] & 0x3fff, surface[2] >> 16, surface[3] >> 21);
            assert_eq!((depth << 21 | height << 7 | width) + 1, expected);
        }
    }
}
