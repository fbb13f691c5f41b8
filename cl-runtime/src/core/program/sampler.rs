//! The bits in which kernels know samplers.

use drm_intel::{Sampler, Wrap};
use opencl_sys::*;

/// The `CLK_` constants of clang's `opencl-c-base.h`.
pub const NORMALIZED_BIT: u32 = 1;
const NEAREST_BIT: u32 = 0x10;
const LINEAR_BIT: u32 = 0x20;
const ADDRESSING_SHIFT: u32 = 1;
const ADDRESSING_MASK: u32 = 7;

/// The bits above clang's are the driver's. Zeros give the nearest level, with no limits.
const BLENDS_LEVELS_BIT: u32 = 0x40;
const LEAST_LEVEL_SHIFT: u32 = 8;
/// The greatest level counts down from the last.
const GREATEST_LEVEL_SHIFT: u32 = 20;
const LEVEL_MASK: u32 = 0xfff;
const LAST_STEP: u16 = Sampler::LAST_LEVEL * Sampler::STEPS_PER_LEVEL;

/// How a sampler chooses among a mipmap's levels.
#[derive(Clone, Copy)]
pub struct Levels {
    pub filter: cl_filter_mode,
    pub least: f32,
    pub greatest: f32,
}

impl Levels {
    pub const DEFAULT: Levels =
        Levels { filter: CL_FILTER_NEAREST, least: 0.0, greatest: f32::MAX };

    pub fn bits(self) -> u32 {
        let steps =
            |level: f32| ((level * f32::from(Sampler::STEPS_PER_LEVEL)) as u16).min(LAST_STEP);
        let blends = if self.filter == CL_FILTER_LINEAR { BLENDS_LEVELS_BIT } else { 0 };
        blends
            | u32::from(steps(self.least)) << LEAST_LEVEL_SHIFT
            | u32::from(LAST_STEP - steps(self.greatest)) << GREATEST_LEVEL_SHIFT
    }
}

/// The bits for unnormalised coordinates.
pub fn encode(addressing: cl_addressing_mode, filter: cl_filter_mode) -> u32 {
    let filter = if filter == CL_FILTER_LINEAR { LINEAR_BIT } else { NEAREST_BIT };
    filter | (addressing - CL_ADDRESS_NONE) << ADDRESSING_SHIFT
}

pub fn decode(bits: u32) -> Sampler {
    let steps = |shift: u32| ((bits >> shift & LEVEL_MASK) as u16).min(LAST_STEP);
    Sampler {
        blends_levels: bits & BLENDS_LEVELS_BIT != 0,
        level_range: [steps(LEAST_LEVEL_SHIFT), LAST_STEP - steps(GREATEST_LEVEL_SHIFT)],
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
