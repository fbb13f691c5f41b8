//! Which commands the streamer takes, and at what lengths.

use std::fmt::{self, Display};

use gen_commands::Kind;
use gen_device::Family;

/// STATE_BASE_ADDRESS may end here, before the heap of bindless samplers.
const BASE_ADDRESS_DWORDS: usize = 19;

/// Identifies a header, and gives the command's length in dwords if that is right for its kind.
pub fn identify(family: &Family, header: u32) -> Option<(Kind, usize)> {
    let kind = Kind::identify(family.encoding, header)?;
    let length = kind.stated_dwords(header);
    let fixed = kind.dwords(family.encoding);
    let each_item = kind.item_dwords(family.encoding);
    let is_whole = match kind {
        _ if each_item != 0 || kind == Kind::RenderState => length >= fixed + each_item,
        // A longer one is in the layout of a later generation.
        _ if !family.commands.has_wide_addresses => length == fixed,
        Kind::BaseAddress => length >= fixed.min(BASE_ADDRESS_DWORDS),
        _ => length >= fixed,
    };
    is_whole.then_some((kind, length))
}

/// A command in a batch.
#[derive(Clone, Copy)]
pub struct Located {
    pub kind: Kind,
    pub address: u64,
}

impl Display for Located {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:#014x}: {}", self.address, self.kind.name())
    }
}

/// The whole dwords in some bytes.
pub fn dwords_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}
