//! `RENDER_SURFACE_STATE`.

use gen_device::{Encoding, Family};

use crate::base::memory::{Memory, address_in};
use crate::base::{Outcome, Rule, Violation, bit, field, require};
use crate::gpu::dispatch::Dispatch;
use crate::gpu::image::surface::{Shape, Surface, TILE_BYTES, Tiling};

/// Gen7's state in the layout of Gen8's, but for the distance between layers and the alignment.
fn widened(state: [u32; 8], has_channel_select: bool) -> [u32; 10] {
    const IDENTITY: u32 = 4 << 25 | 5 << 22 | 6 << 19 | 7 << 16;
    let tiling = if bit(state[0], 14) { field(state[0], 14, 13) } else { 0 };
    let channels = if has_channel_select { state[7] } else { IDENTITY };
    let (header, levels) = (state[0] & !0x3_ffff | tiling << 12, state[5] & 0xfe00_00ff);
    [header, 0, state[2], state[3], state[4], levels, state[6] & 1, channels, state[1], 0]
}

/// The surface at `index` of the walker's binding table.
pub fn read_surface(
    family: &'static Family,
    memory: &Memory,
    dispatch: &Dispatch,
    index: u8,
) -> Outcome<Surface> {
    let base = dispatch.heaps.surface.base;
    let [entry] = memory.dwords(dispatch.binding_address + 4 * u64::from(index))?;
    let (address, is_narrow) = (base + u64::from(entry), family.encoding < Encoding::Gen8);
    let alignment = if is_narrow { 32 } else { 64 };
    require!(
        entry.is_multiple_of(alignment),
        Rule::StateLimits,
        "the state of surface {index} is not {alignment}-byte aligned"
    );
    let narrow: Option<[u32; 8]> = is_narrow.then(|| memory.dwords(address)).transpose()?;
    let state = match narrow {
        Some(state) => widened(state, family.sampling.has_channel_select),
        None => memory.dwords(address)?,
    };
    let unsupported = |what| {
        Violation::new(
            Rule::NotSimulated,
            format_args!("surface {index} has {what} that is not simulated"),
        )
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
    let plain =
        field(state[4], 5, 3) == 0 && field(state[5], 19, 18) == 0 && field(state[6], 2, 0) == 0;
    let [width, height, depth] =
        [field(state[2], 13, 0), field(state[2], 29, 16), field(state[3], 31, 21)];
    let mut surface = Surface {
        address: address_in(state[8], state[9], 0),
        shape,
        size: match shape {
            Shape::Buffer => [(depth << 21 | height << 7 | width & 0x7f).saturating_add(1), 1, 1],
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
            Rule::StateLimits,
            "the address and pitch of tiled surface {index} are not whole tiles"
        );
        // The Bay Trail and Broxton manuals, RENDER_SURFACE_STATE.
        let object = memory.find(surface.address).map(|(at, _)| &memory.mappings()[at]);
        require!(
            object.is_none_or(|object| !object.is_snooped),
            Rule::Coherence,
            "tiled surface {index} lies in snooped memory"
        );
    }
    Ok(surface)
}
