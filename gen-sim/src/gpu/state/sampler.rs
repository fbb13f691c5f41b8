//! `SAMPLER_STATE`, and the border colour that it points to.

use gen_device::{Encoding, Family};

use crate::base::memory::Memory;
use crate::base::{Outcome, Rule, bit, field, require};
use crate::gpu::dispatch::Dispatch;
use crate::gpu::image::format::{Color, Format};
use crate::gpu::image::sampler::{AddressMode, Sampler};

const SAMPLER_STATE_BYTES: u64 = 16;

/// The sampler at `index` of the table at offset `table` of the dynamic heap.
pub fn read_sampler(
    family: &Family,
    memory: &Memory,
    dispatch: &Dispatch,
    table: u32,
    index: u8,
) -> Outcome<Sampler> {
    let base = dispatch.heaps.dynamic.base;
    let state: [u32; 4] =
        memory.dwords(base + u64::from(table) + SAMPLER_STATE_BYTES * u64::from(index))?;
    let (filters, codes) = (
        [field(state[0], 19, 17), field(state[0], 16, 14)],
        [6, 3, 0].map(|low| field(state[3], low + 2, low)),
    );
    let known = filters.iter().all(|&filter| filter <= 1)
        && codes.iter().all(|&code| code != 3 && code < 6);
    require!(
        known && !bit(state[0], 31),
        Rule::NotSimulated,
        "sampler {index} has a filter or address mode that is not simulated"
    );
    use AddressMode::*;
    Ok(Sampler {
        linear: filters.map(|filter| filter == 1),
        mipmaps: bit(state[0], 20).then_some(bit(state[0], 21)),
        level_range: [field(state[1], 31, 20), field(state[1], 19, 8)]
            .map(|level| level as f32 / 256.0),
        normalized: !bit(state[3], 10),
        modes: codes.map(|code| [Repeat, Mirror, Edge, Edge, Border, MirrorOnce][code as usize]),
        border_address: base
            + u64::from(
                state[2] & if family.encoding < Encoding::Gen8 { !0x1f } else { 0x00ff_ffc0 },
            ),
    })
}

/// The colour in the border state at `address`.
pub fn read_border(
    family: &Family,
    memory: &Memory,
    format: &Format,
    address: u64,
) -> Outcome<Color> {
    if !(family.sampling.has_separate_integer_border && format.is_integer()) {
        return Ok(format.restrict(memory.dwords(address)?));
    }
    require!(
        address.is_multiple_of(512),
        Rule::StateLimits,
        "an integer border colour is not 512-byte aligned"
    );
    // Its layout depends on the format, except when it is black.
    let color: Color = memory.dwords(address + 64)?;
    require!(
        color == [0; 4],
        Rule::NotSimulated,
        "an integer border colour other than 0 is not simulated"
    );
    Ok(format.restrict(color))
}
