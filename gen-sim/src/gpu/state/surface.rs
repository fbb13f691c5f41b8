//! `RENDER_SURFACE_STATE`, and the binding table that points to it.

use gen_commands::state::{Alignment, BindingEntry, Channel, SurfaceKind, SurfaceState, TileMode};
use gen_device::Family;

use super::read;
use crate::base::memory::Memory;
use crate::base::{Outcome, Rule, Violation, require};
use crate::gpu::dispatch::Dispatch;
use crate::gpu::image::surface::{Shape, Surface, TILE_BYTES, Tiling};

/// The state at `index` of the walker's binding table.
pub fn read_surface_state(
    family: &Family,
    memory: &Memory,
    dispatch: &Dispatch,
    index: u8,
) -> Outcome<SurfaceState> {
    let BindingEntry { surface: offset } = read(family, memory, dispatch.binding_address, index)?;
    let alignment = family.commands.state_alignment;
    require!(
        offset.is_multiple_of(alignment),
        Rule::StateLimits,
        "the state of surface {index} is not {alignment}-byte aligned"
    );
    read(family, memory, dispatch.heaps.surface.base + u64::from(offset), 0)
}

/// The surface that such a state describes.
pub fn read_surface(
    family: &'static Family,
    memory: &Memory,
    dispatch: &Dispatch,
    index: u8,
) -> Outcome<Surface> {
    let state = read_surface_state(family, memory, dispatch, index)?;
    let unsupported = |what| {
        let message = format_args!("surface {index} has {what} that is not simulated");
        Violation::new(Rule::NotSimulated, message)
    };
    let shape = shape(state.kind).ok_or_else(|| unsupported("a type"))?;
    let tiling = tiling(family, &state)
        .ok_or_else(|| unsupported("a tiling, compression or multisampling"))?;
    let sampling = &family.sampling;
    let mut surface = Surface {
        address: state.address,
        shape,
        size: match shape {
            Shape::Buffer => [u32::try_from(state.buffer_elements()).unwrap_or(u32::MAX), 1, 1],
            _ => state.size,
        },
        is_array: state.is_array,
        format: state.format.0,
        tiling,
        pitch: state.pitch,
        layer_pitch: state.slice_pitch,
        first_layer: state.first_layer,
        origin: state.origin,
        alignment: state.alignment.map(Alignment::pixels),
        levels: [state.first_level, state.further_levels],
        swizzle: if sampling.has_channel_select { state.channels } else { Channel::IDENTITY },
        sampling,
    };
    if !sampling.has_slice_pitch {
        surface.layer_pitch = implied_layer_pitch(&surface, &state);
    }
    if tiling != Tiling::Linear && shape != Shape::Null {
        check_tiles(&surface, memory, index)?;
    }
    Ok(surface)
}

fn shape(kind: SurfaceKind) -> Option<Shape> {
    match kind {
        SurfaceKind::LINE => Some(Shape::Line),
        SurfaceKind::PLANE => Some(Shape::Plane),
        SurfaceKind::VOLUME => Some(Shape::Volume),
        SurfaceKind::BUFFER | SurfaceKind::STRUCTURED_BUFFER => Some(Shape::Buffer),
        SurfaceKind::NULL => Some(Shape::Null),
        _ => None,
    }
}

fn tiling(family: &Family, state: &SurfaceState) -> Option<Tiling> {
    let is_plain =
        state.samples_log2 == 0 && state.tiled_resource_mode == 0 && state.auxiliary_mode == 0;
    match state.tiling {
        _ if !is_plain => None,
        TileMode::X => Some(Tiling::X),
        TileMode::Y => Some(Tiling::Y),
        TileMode::W if family.sampling.has_w_tiles => None,
        _ => Some(Tiling::Linear),
    }
}

/// Layers leave room for all levels, unless the state says that there is only one.
fn implied_layer_pitch(surface: &Surface, state: &SurfaceState) -> u32 {
    let rows = |level| surface.padded(level)[1] as u32;
    if state.has_tight_layers { rows(0) } else { rows(0) + rows(1) + 12 * surface.alignment[1] }
}

fn check_tiles(surface: &Surface, memory: &Memory, index: u8) -> Outcome {
    let is_whole = surface.address.is_multiple_of(TILE_BYTES)
        && u64::from(surface.pitch).is_multiple_of(surface.tile_width());
    require!(
        is_whole,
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
    Ok(())
}
