//! Decodes the state that messages refer to.

mod sampler;
mod surface;

use gen_commands::{Packet, Structure};
use gen_device::Family;

use crate::base::Outcome;
use crate::base::memory::Memory;

pub use sampler::{read_border, read_sampler, read_sampler_state};
pub use surface::{read_surface, read_surface_state};

/// The structure at `index` of an array that starts at `address`.
#[inline]
fn read<S: Structure>(family: &Family, memory: &Memory, address: u64, index: u8) -> Outcome<S> {
    let size = S::bytes(family.encoding);
    let mut bytes = [[0; 4]; Packet::MAX_DWORDS];
    let start = address + u64::from(index) * size as u64;
    memory.read(start, &mut bytes.as_flattened_mut()[..size])?;
    Ok(S::unpack(family.encoding, &bytes.map(u32::from_le_bytes)))
}
