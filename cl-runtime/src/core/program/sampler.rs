//! The bits in which kernels know samplers.

use drm_intel::Wrap;
use opencl_sys::*;

/// The `CLK_` constants of clang's `opencl-c-base.h`.
pub const NORMALIZED_BIT: u32 = 1;
const NEAREST_BIT: u32 = 0x10;
const LINEAR_BIT: u32 = 0x20;
const ADDRESSING_SHIFT: u32 = 1;
const ADDRESSING_MASK: u32 = 7;

/// The bits for unnormalised coordinates.
pub fn encode(addressing: cl_addressing_mode, filter: cl_filter_mode) -> u32 {
    let filter = if filter == CL_FILTER_LINEAR { LINEAR_BIT } else { NEAREST_BIT };
    filter | (addressing - CL_ADDRESS_NONE) << ADDRESSING_SHIFT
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
