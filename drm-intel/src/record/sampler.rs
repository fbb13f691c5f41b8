//! A sampler's state, set up as Intel's driver does.

use crate::image::{Sampler, Wrap};
use gen_commands::state::{AddressMode, AddressRounding, Filter, MipFilter, SamplerState};
use gen_device::Family;

/// `border_color` is an offset from the state's base.
pub fn state(family: &Family, sampler: &Sampler, border_color: u32) -> SamplerState {
    let filter = if sampler.linear { Filter::LINEAR } else { Filter::NEAREST };
    let address_mode = match sampler.wrap {
        Wrap::Repeat => AddressMode::REPEAT,
        Wrap::Mirror => AddressMode::MIRROR,
        Wrap::Edge => AddressMode::EDGE,
        Wrap::Border => AddressMode::BORDER,
    };
    // Unnormalised coordinates need both levels to be 0 (Skylake manual, volume 2d, SAMPLER_STATE).
    let has_levels = sampler.normalized_coordinates && family.sampling.has_slice_pitch;
    let [min_level, max_level] = if has_levels { sampler.level_range } else { [0; 2] };
    let mip_filter = match has_levels {
        true if sampler.blends_levels => MipFilter::LINEAR,
        false if !family.sampling.has_unnormalized_mip_filter => MipFilter::NONE,
        _ => MipFilter::NEAREST,
    };
    SamplerState {
        clamps_level_first: true,
        magnify: filter,
        minify: filter,
        mip_filter,
        min_level: min_level.into(),
        max_level: max_level.into(),
        border_color,
        is_unnormalized: !sampler.normalized_coordinates,
        address_modes: [address_mode; 3],
        address_rounding: if sampler.linear { AddressRounding::ALL } else { AddressRounding::NONE },
        ..SamplerState::ZERO
    }
}
