//! Sampler objects, and the bits in which kernels know samplers.

use crate::core::objects::{Context, Kind, Ref};
use drm_intel::Wrap;
use opencl_sys::*;

/// The `CLK_` constants of clang's `opencl-c-base.h`.
const NORMALIZED_BIT: u32 = 1;
const NEAREST_BIT: u32 = 0x10;
const LINEAR_BIT: u32 = 0x20;
const ADDRESSING_SHIFT: u32 = 1;
const ADDRESSING_MASK: u32 = 7;

pub struct Sampler {
    pub normalized_coordinates: bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    /// The list that the sampler was created with, if any.
    pub property_list: Vec<cl_sampler_properties>,
    pub context: Ref<Context>,
}

impl Kind for Sampler {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

impl Sampler {
    pub fn bits(&self) -> u32 {
        let filter = if self.filter == CL_FILTER_LINEAR { LINEAR_BIT } else { NEAREST_BIT };
        filter
            | (self.addressing - CL_ADDRESS_NONE) << ADDRESSING_SHIFT
            | u32::from(self.normalized_coordinates)
    }
}

pub fn decode(bits: u32) -> drm_intel::Sampler {
    drm_intel::Sampler {
        normalized_coordinates: bits & NORMALIZED_BIT != 0,
        linear: bits & LINEAR_BIT != 0,
        wrap: match CL_ADDRESS_NONE + (bits >> ADDRESSING_SHIFT & ADDRESSING_MASK) {
            CL_ADDRESS_CLAMP => Wrap::Border,
            CL_ADDRESS_REPEAT => Wrap::Repeat,
            CL_ADDRESS_MIRRORED_REPEAT => Wrap::Mirror,
            // With no addressing a read outside is undefined, but ffmpeg's filters count on getting
            // the edge, as they do from Intel's driver.
            _ => Wrap::Edge,
        },
    }
}
