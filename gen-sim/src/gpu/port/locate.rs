//! From a message's addresses to the places that they name.

use gen_isa::{LOCAL_MEMORY_INDEX, STATELESS_INDEX, STATELESS_NON_COHERENT_INDEX, Space};

use super::Port;
use super::request::Request;
use crate::base::watch::{Address, ReadOnlyCache};
use crate::base::{Outcome, Rule, field, require};

/// Local memory ignores the rest of an offset, where Intel's compiler keeps a tag.
pub const LOCAL_OFFSET_MASK: u32 = 0xffff;

/// What a message's addresses count from.
#[derive(Clone, Copy)]
pub enum Target {
    Local,
    Buffer {
        surface: u8,
        address: u64,
        bytes: u64,
        cache: Option<ReadOnlyCache>,
    },
    /// The general heap, from an offset that the header may give.
    General {
        offset: u64,
        cache: Option<ReadOnlyCache>,
    },
    Anywhere,
}

impl Target {
    /// One of its offsets, as watchers know it.
    #[inline(always)]
    pub fn address(self, offset: u64) -> Address {
        match self {
            Self::Local => Address::Local { offset: offset & u64::from(LOCAL_OFFSET_MASK) },
            Self::Buffer { surface, .. } => Address::Buffer { surface, offset },
            Self::General { offset: start, .. } => Address::General { offset: start + offset },
            Self::Anywhere => Address::Flat(offset),
        }
    }
}

/// Where some bytes are.
#[derive(Clone, Copy)]
pub enum Location {
    /// Past a surface's end: reads give zero and writes vanish.
    Outside,
    Local(usize),
    Global(u64, Option<ReadOnlyCache>),
}

impl Location {
    /// Of a pixel that has an address if it is in its surface.
    pub fn of_pixel(address: Option<u64>, cache: Option<ReadOnlyCache>) -> Self {
        address.map_or(Self::Outside, |address| Self::Global(address, cache))
    }

    /// `offset` is what the message gave.
    pub fn check_alignment(self, offset: u64, alignment: u64) -> Outcome {
        let address = match self {
            Self::Outside => return Ok(()),
            Self::Local(_) => offset,
            Self::Global(global, _) => offset | global,
        };
        require!(
            address.is_multiple_of(alignment),
            Rule::Alignment,
            "an access is not {alignment}-byte aligned"
        );
        Ok(())
    }
}

impl Port<'_> {
    #[inline(always)]
    pub(super) fn target(&mut self, request: &Request, space: Space) -> Outcome<Target> {
        let (index, cache) = match space {
            Space::A64 { .. } => return self.check_general_size().map(|()| Target::Anywhere),
            Space::Surface(index) => (index, None),
            Space::Constant(index) => (index, Some(ReadOnlyCache::Constant)),
        };
        Ok(match index {
            LOCAL_MEMORY_INDEX => {
                require!(
                    !request.around.shared.local.is_empty(),
                    Rule::StateLimits,
                    "the interface descriptor allots no SLM"
                );
                let index = field(request.thread.status, 11, 8);
                require!(
                    !self.family.messages.needs_local_offset_copy
                        || index == request.around.shared.local_index,
                    Rule::LocalMemoryIndex,
                    "sr0.1 does not hold the SLM index from r0.0, so groups share their local \
                     memory"
                );
                self.check_general_size()?;
                Target::Local
            }
            STATELESS_INDEX | STATELESS_NON_COHERENT_INDEX => {
                let offset = request
                    .send
                    .header(&request.thread.registers)
                    .map_or(0, |header| header[5] & !0x3ff);
                Target::General { offset: offset.into(), cache }
            }
            _ => {
                let surface = self.surface(index)?;
                Target::Buffer {
                    surface: index,
                    address: surface.address,
                    bytes: surface.buffer_bytes(index)?,
                    cache,
                }
            }
        })
    }

    #[inline(always)]
    pub(super) fn check_general_size(&self) -> Outcome {
        require!(
            !self.family.commands.needs_general_state_size
                || self.walker.dispatch.heaps.general.bytes != 0,
            Rule::StateLimits,
            "a general heap of size 0 puts SLM and 64-bit addresses out of bounds"
        );
        Ok(())
    }

    #[inline(always)]
    pub(super) fn locate(
        &self,
        request: &mut Request,
        target: Target,
        offset: u64,
        bytes: usize,
    ) -> Outcome<Location> {
        let end = offset.wrapping_add(bytes as u64);
        Ok(match target {
            Target::Local => match (offset as u32 & LOCAL_OFFSET_MASK) as usize {
                offset if offset + bytes <= request.around.shared.local.len() => {
                    Location::Local(offset)
                }
                _ => Location::Outside,
            },
            Target::Buffer { address, bytes: size, cache, .. } => {
                let partial = end > size / 4 * 4 && offset < size && size % 4 != 0;
                require!(
                    !partial,
                    Rule::PartialDword,
                    "bounds are checked by dword, so the last bytes of {size} are out of reach"
                );
                if end <= size {
                    Location::Global(address + offset, cache)
                } else {
                    Location::Outside
                }
            }
            Target::General { offset: start, cache } => {
                let heap = self.walker.dispatch.heaps.general;
                let offset = start + offset;
                require!(
                    offset + bytes as u64 <= heap.bytes,
                    Rule::StateLimits,
                    "offset {offset:#x} passes the general heap's size"
                );
                self.check_scratch(request.thread, offset, bytes)?;
                Location::Global(heap.base + offset, cache)
            }
            Target::Anywhere => Location::Global(offset, None),
        })
    }
}
