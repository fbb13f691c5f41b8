//! The memory that threads spill their registers to.

use super::buffer::Buffer;
use super::device::Device;
use super::placement::Area;
use crate::error::{Error, Result};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Scratch {
    pub(crate) buffer: Arc<Buffer>,
    /// The front end's field for each thread's share.
    pub(crate) field: u32,
}

impl Scratch {
    pub fn new(device: &Arc<Device>, bytes_per_thread: u32) -> Result<Scratch> {
        let gpu = device.adapter().gpu;
        let encoding = gpu.family.commands.scratch_field;
        let field = (0..)
            .take_while(|&field| encoding.bytes(field) <= gpu.family.max_scratch_bytes_per_thread)
            .find(|&field| encoding.bytes(field) >= bytes_per_thread)
            .ok_or(Error::OutOfMemory(bytes_per_thread.into()))?;
        let size = u64::from(encoding.bytes(field)) * u64::from(gpu.thread_slots());
        Ok(Scratch { buffer: Buffer::area(device, Area::Scratch, size)?, field })
    }
}
