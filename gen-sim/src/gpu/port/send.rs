//! A send instruction, and where its payload and its response are.

use gen_isa::{Decoded, Descriptor, Options, Place, REGISTER_BYTES, registers_of};

use crate::base::watch::{RegisterSet, Site};
use crate::gpu::thread::{Registers, each_lane};

/// A send with its descriptor decoded. Offsets are into the register file.
pub struct Send {
    pub(super) site: Site,
    pub(super) payload: usize,
    split_payload: usize,
    pub(super) response: Option<usize>,
    /// The lanes of a block message's dwords repeat after this many; `None` with NoMask.
    pub(super) mask_period: Option<u8>,
    /// Its own registers, and those that its block has named since the send before it.
    pub(super) named: RegisterSet,
}

impl Send {
    pub fn new(decoded: &Decoded, descriptor: Descriptor, named: RegisterSet) -> Self {
        let instruction = &decoded.instruction;
        let offset =
            |place| if let Place::Grf(offset) = place { Some(usize::from(offset)) } else { None };
        let run = |place, count: u8| match offset(place).filter(|_| count > 0) {
            Some(start) => registers_of(start..start + usize::from(count) * REGISTER_BYTES),
            None => 0,
        };
        let reply = run(instruction.dst.place, descriptor.response);
        let sent = run(instruction.src[0].place, descriptor.payload)
            | run(instruction.src[1].place, descriptor.split_payload);
        Self {
            site: Site {
                offset: decoded.offset as u32,
                descriptor,
                first_lane: instruction.first_lane,
                reply,
            },
            payload: offset(instruction.src[0].place).unwrap_or(0),
            split_payload: offset(instruction.src[1].place).unwrap_or(0),
            response: offset(instruction.dst.place).filter(|_| descriptor.response > 0),
            mask_period: (!instruction.has(Options::NO_MASK)).then_some(instruction.lanes),
            named: named | sent | reply,
        }
    }

    /// Where register `index` of the whole payload is.
    #[inline(always)]
    pub(super) fn register(&self, index: usize) -> usize {
        match index.checked_sub(self.site.descriptor.payload.into()) {
            None => self.payload + index * REGISTER_BYTES,
            Some(index) => self.split_payload + index * REGISTER_BYTES,
        }
    }

    /// Where byte `offset` of the whole payload is.
    #[inline(always)]
    pub(super) fn byte(&self, offset: usize) -> usize {
        self.register(offset / REGISTER_BYTES) + offset % REGISTER_BYTES
    }

    /// The index of the first register after the header.
    #[inline(always)]
    pub(super) fn body(&self) -> usize {
        self.site.descriptor.header.into()
    }

    pub(super) fn length(&self) -> usize {
        usize::from(self.site.descriptor.payload + self.site.descriptor.split_payload)
    }

    pub(super) fn header(&self, registers: &Registers) -> Option<[u32; 8]> {
        self.site.descriptor.header.then(|| registers.dwords(self.payload))
    }

    /// The dwords of the payload's registers `index` and `index + 1`.
    #[inline(always)]
    pub(super) fn row(&self, registers: &Registers, index: usize) -> [u32; 16] {
        let low: [u32; 8] = registers.dwords(self.register(index));
        let high: [u32; 8] = registers.dwords(self.register(index + 1));
        each_lane(|lane| if lane < 8 { low[lane] } else { high[lane - 8] })
    }
}
