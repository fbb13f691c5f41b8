//! A binding's surface state. The rules are those of Mesa's `isl_surface_state.c`.

use crate::image::{Image, Shape, Tiling};
use crate::launch::Binding;
use gen_commands::state::{Alignment, Channel, SurfaceFormat, SurfaceKind, SurfaceState, TileMode};
use gen_device::{Family, Sampling};

/// What all surfaces have, unless they say otherwise.
const PLAIN: SurfaceState = SurfaceState {
    size: [1; 3],
    pitch: 1,
    written_layers: 1,
    alignment: [Alignment::FOUR; 2],
    ..SurfaceState::ZERO
};

const NULL: SurfaceState = SurfaceState {
    kind: SurfaceKind::NULL,
    format: SurfaceFormat::R32_UINT,
    tiling: TileMode::Y,
    ..PLAIN
};

#[inline(always)]
pub fn state(family: &Family, binding: &Binding) -> SurfaceState {
    let mut state = match *binding {
        Binding::Bytes { len: 0, .. } => NULL,
        // Bounds are checked a dword at a time, so a partial last dword would be out of reach.
        Binding::Bytes { address, len, .. } => bytes(address, len.next_multiple_of(4)),
        Binding::Image(ref bound) => image(&family.sampling, bound),
        // Beignet ran Ivy Bridge so until its commit e16f34c0.
        Binding::AddressSpace => bytes(0, 1 << family.address_bits),
    };
    let policies = family.commands.cache_policies;
    state.cache_policy = match *binding {
        Binding::Bytes { len: 1.., is_foreign: true, .. }
        | Binding::Image(Image { is_foreign: true, .. }) => policies.foreign,
        _ => policies.own,
    };
    if family.sampling.has_channel_select {
        state.channels = Channel::IDENTITY;
    }
    state
}

#[inline(always)]
fn bytes(address: u64, len: u64) -> SurfaceState {
    SurfaceState {
        kind: SurfaceKind::BUFFER,
        format: SurfaceFormat::RAW,
        address,
        size: SurfaceState::buffer_size(len),
        ..PLAIN
    }
}

#[inline(always)]
fn image(sampling: &Sampling, image: &Image) -> SurfaceState {
    let &Image { address, shape, size, layout, .. } = image;
    let format = image.format.code().expect("images are made only in the hardware's formats");
    let (kind, is_array) = match shape {
        Shape::Buffer => {
            let pixels = bytes(address, size[0].into());
            return SurfaceState { format, pitch: layout.pixel_bytes as u32, ..pixels };
        }
        Shape::Line { array } => (SurfaceKind::LINE, array),
        Shape::Plane { array } => (SurfaceKind::PLANE, array),
        Shape::Volume => (SurfaceKind::VOLUME, false),
    };
    SurfaceState {
        kind,
        is_array,
        format,
        address,
        size,
        pitch: layout.row_pitch as u32,
        slice_pitch: if sampling.has_slice_pitch { slice_pitch(sampling, image) } else { 0 },
        has_tight_layers: is_array && !sampling.has_slice_pitch,
        written_layers: size[2],
        further_levels: u32::from(image.levels) - 1,
        tiling: match layout.tiling {
            Tiling::Linear => TileMode::LINEAR,
            Tiling::X => TileMode::X,
            Tiling::Y | Tiling::SwizzledY => TileMode::Y,
        },
        mip_tail_start: if sampling.has_mip_tail { SurfaceState::NO_MIP_TAIL } else { 0 },
        ..PLAIN
    }
}

/// In rows, or in pixels where lines lie end to end.
fn slice_pitch(sampling: &Sampling, &Image { shape, size, layout, .. }: &Image) -> u32 {
    let is_packed = matches!(shape, Shape::Line { .. }) && sampling.has_packed_lines;
    let unit = if is_packed { layout.pixel_bytes } else { layout.row_pitch };
    let pitch = (layout.slice_pitch / unit) as u32;
    // A single slice may have any pitch, so it takes the nearest that the field can say.
    if size[2] == 1 { pitch.min(SurfaceState::MAX_SLICE_PITCH) / 4 * 4 } else { pitch }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::{Channels, Encoding, Format, Layout};
    use gen_commands::Structure;
    use gen_device::{FAMILIES, Gpu};

    #[test]
    fn the_page_tables_choose_how_foreign_memory_is_cached() {
        let policies = |name| {
            let family = Gpu::by_name(name).unwrap().family;
            let bindings =
                [false, true].map(|is_foreign| Binding::Bytes { address: 0, len: 4, is_foreign });
            bindings.map(|binding| state(family, &binding).cache_policy)
        };
        assert_eq!(["bdw", "skl", "icl"].map(policies), [[0x78, 0x18], [4, 2], [4, 2]]);
        assert_eq!(["bxt", "glk"].map(policies), [[2, 2]; 2], "entry 2 would not snoop");
    }

    #[test]
    fn a_buffers_size_is_rounded_up_to_dwords() {
        for family in FAMILIES {
            let most = family.commands.max_surface_bytes;
            for (len, expected) in [(1, 4), (130, 132), (3 << 20, 3 << 20), (most, most)] {
                let binding = Binding::Bytes { address: 0, len, is_foreign: false };
                let packet = state(family, &binding).pack(family.encoding).unwrap();
                let unpacked = SurfaceState::unpack(family.encoding, &packet);
                assert_eq!(unpacked.buffer_elements(), expected);
            }
        }
    }

    #[test]
    fn a_single_slice_may_have_any_pitch() {
        let format = Format { channels: Channels::R, encoding: Encoding::Unorm, channel_bytes: 1 };
        for (shape, row_pitch, height) in
            [(Shape::Plane { array: false }, 64, 5), (Shape::Line { array: false }, 1 << 18, 1)]
        {
            let slice_pitch = row_pitch * height as usize;
            let layout = Layout { pixel_bytes: 1, row_pitch, slice_pitch, tiling: Tiling::Linear };
            let size = [7, height, 1];
            let image =
                Image { address: 0x1000, shape, format, size, layout, levels: 1, is_foreign: true };
            for family in FAMILIES {
                let packed = state(family, &Binding::Image(image)).pack(family.encoding);
                assert_eq!(packed.err(), None);
            }
        }
    }
}
