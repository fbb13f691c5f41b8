//! How a launch's private memory is laid out.
//!
//! Ordinary variables have a place for each of the GPU's thread slots. Large ones would need too
//! much that way, so they follow, with a place for each work-item of a walker, and walkers of few
//! groups take turns.

use super::range::{Range, Region};
use crate::core::device::Device;
use gen_binary::Code;

#[derive(Clone, Copy)]
pub struct PrivateLayout {
    slot_bytes: u64,
    /// Of a whole group's large variables.
    group_bytes: u64,
    /// How many groups' large variables there is room for.
    groups: u64,
}

impl PrivateLayout {
    pub fn new(device: &Device, code: &Code, range: &Range) -> PrivateLayout {
        let thread_bytes = u64::from(code.private_bytes_per_lane) * u64::from(code.simd);
        let slot_bytes = thread_bytes * u64::from(device.adapter.gpu.thread_slots());
        let group_size = u64::from(range.group_size());
        let group_bytes = u64::from(code.large_private_bytes) * group_size;
        let groups = device.usual_private_bytes().checked_div(group_bytes).map_or(0, |fitting| {
            let all = (0..3).map(|axis| range.group_count(axis).into());
            fitting.clamp(1, all.fold(1, u64::saturating_mul))
        });
        PrivateLayout { slot_bytes, group_bytes, groups }
    }

    pub fn bytes(&self) -> u64 {
        self.slot_bytes + self.groups * self.group_bytes
    }

    /// If walkers must take turns, the most groups of each.
    pub fn groups_per_walker(&self) -> Option<u64> {
        (self.groups != 0).then_some(self.groups)
    }

    /// The value of [`gen_binary::Input::PrivateStride`].
    pub fn stride(&self, region: &Region, axis: usize) -> u32 {
        let lengths = (0..axis).map(|axis| region.end_group[axis] - region.first_group[axis]);
        lengths.fold(self.group_bytes as u32, u32::wrapping_mul)
    }

    /// The value of [`gen_binary::Input::PrivateStart`].
    pub fn start(&self, region: &Region) -> u32 {
        let skipped =
            |axis: usize| region.first_group[axis].wrapping_mul(self.stride(region, axis));
        (0..3).map(skipped).fold(self.slot_bytes as u32, u32::wrapping_sub)
    }
}
