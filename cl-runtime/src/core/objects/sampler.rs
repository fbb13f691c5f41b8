//! Sampler objects.

use super::context::Context;
use super::object::{Kind, Ref};
use crate::core::program::sampler::{Levels, NORMALIZED_BIT, encode};
use opencl_sys::*;

pub struct Sampler {
    pub normalized_coordinates: bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    pub levels: Levels,
    /// The list that the sampler was created with, if any.
    pub property_list: Vec<cl_sampler_properties>,
    pub context: Ref<Context>,
}

impl Kind for Sampler {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

impl Sampler {
    /// The value of a kernel's argument.
    pub fn bits(&self) -> u32 {
        let coordinates = if self.normalized_coordinates { NORMALIZED_BIT } else { 0 };
        encode(self.addressing, self.filter) | coordinates | self.levels.bits()
    }
}
