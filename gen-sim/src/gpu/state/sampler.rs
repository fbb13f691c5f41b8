//! `SAMPLER_STATE`, and the border colour that it points to.

use gen_commands::state::{self, BorderColor, Filter, IntegerBorderColor, MipFilter, SamplerState};
use gen_device::Family;

use super::read;
use crate::base::memory::Memory;
use crate::base::{Outcome, Rule, Violation, require};
use crate::gpu::dispatch::Dispatch;
use crate::gpu::image::format::{Color, Format};
use crate::gpu::image::sampler::{AddressMode, Sampler};

/// The state at `index` of the table at offset `table` of the dynamic heap.
pub fn read_sampler_state(
    family: &Family,
    memory: &Memory,
    dispatch: &Dispatch,
    table: u32,
    index: u8,
) -> Outcome<SamplerState> {
    read(family, memory, dispatch.heaps.dynamic.base + u64::from(table), index)
}

/// The sampler that such a state describes.
pub fn read_sampler(
    family: &Family,
    memory: &Memory,
    dispatch: &Dispatch,
    table: u32,
    index: u8,
) -> Outcome<Sampler> {
    let state = read_sampler_state(family, memory, dispatch, table, index)?;
    sampler(&state, dispatch.heaps.dynamic.base).ok_or_else(|| {
        Violation::new(
            Rule::NotSimulated,
            format_args!("sampler {index} has a filter or address mode that is not simulated"),
        )
    })
}

fn sampler(state: &SamplerState, dynamic_base: u64) -> Option<Sampler> {
    if state.is_disabled {
        return None;
    }
    let [u, v, r] = state.address_modes.map(address_mode);
    let level = |steps: u32| steps as f32 / SamplerState::STEPS_PER_LEVEL as f32;
    Some(Sampler {
        linear: [is_linear(state.magnify)?, is_linear(state.minify)?],
        mipmaps: match state.mip_filter {
            MipFilter::NEAREST => Some(false),
            MipFilter::LINEAR => Some(true),
            _ => None,
        },
        level_range: [level(state.min_level), level(state.max_level)],
        normalized: !state.is_unnormalized,
        modes: [u?, v?, r?],
        border_address: dynamic_base + u64::from(state.border_color),
    })
}

fn is_linear(filter: Filter) -> Option<bool> {
    match filter {
        Filter::NEAREST => Some(false),
        Filter::LINEAR => Some(true),
        _ => None,
    }
}

fn address_mode(mode: state::AddressMode) -> Option<AddressMode> {
    match mode {
        state::AddressMode::REPEAT => Some(AddressMode::Repeat),
        state::AddressMode::MIRROR => Some(AddressMode::Mirror),
        state::AddressMode::EDGE => Some(AddressMode::Edge),
        state::AddressMode::BORDER => Some(AddressMode::Border),
        state::AddressMode::MIRROR_ONCE => Some(AddressMode::MirrorOnce),
        _ => None,
    }
}

/// The colour in the border state at `address`.
pub fn read_border(
    family: &Family,
    memory: &Memory,
    format: &Format,
    address: u64,
) -> Outcome<Color> {
    if !(family.sampling.has_separate_integer_border && format.is_integer()) {
        let BorderColor { channels } = read(family, memory, address, 0)?;
        return Ok(format.restrict(channels));
    }
    require!(
        address.is_multiple_of(IntegerBorderColor::ALIGNMENT),
        Rule::StateLimits,
        "an integer border colour is not 512-byte aligned"
    );
    // Its layout depends on the format, except when it is black.
    let IntegerBorderColor { packed } = read(family, memory, address, 0)?;
    require!(
        packed == [0; 4],
        Rule::NotSimulated,
        "an integer border colour other than 0 is not simulated"
    );
    Ok(format.restrict(packed))
}
