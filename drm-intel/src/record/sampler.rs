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
    let has_mip_filter = family.sampling.has_unnormalized_mip_filter;
    SamplerState {
        clamps_level_first: true,
        magnify: filter,
        minify: filter,
        mip_filter: if has_mip_filter { MipFilter::NEAREST } else { MipFilter::NONE },
        border_color,
        is_unnormalized: !sampler.normalized_coordinates,
        address_modes: [address_mode; 3],
        address_rounding: if sampler.linear { AddressRounding::ALL } else { AddressRounding::NONE },
        ..SamplerState::ZERO
    }
}
