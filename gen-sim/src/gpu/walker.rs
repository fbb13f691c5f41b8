//! A walker while it runs.

use super::dispatch::Dispatch;
use crate::base::memory::Memory;
use crate::base::settings::Settings;

/// What every thread of a walker can see.
#[derive(Clone, Copy)]
pub struct Walker<'a> {
    pub settings: &'a Settings,
    pub memory: &'a Memory,
    pub dispatch: &'a Dispatch,
}

impl Walker<'_> {
    /// Of an offset from the instruction base.
    pub fn distance_into_kernel(&self, offset: usize) -> u64 {
        (self.dispatch.heaps.instruction.base + offset as u64).wrapping_sub(self.dispatch.kernel)
    }
}
