//! The register file.

use gen_isa::{REGISTER_BYTES, REGISTER_COUNT};

use super::arrays::{each_lane, select};

pub const FILE_BYTES: usize = REGISTER_COUNT * REGISTER_BYTES;
/// Lets vector code read sixteen elements from anywhere in the file without a bounds check.
const PADDING_BYTES: usize = 16 * 64;

/// Where the `index`th of four arrays of sixteen dwords is, in which instructions keep the values
/// between their stages.
pub const fn temporary(index: usize) -> usize {
    FILE_BYTES + PADDING_BYTES + 64 * index
}

/// The general registers, and the temporaries after them.
#[repr(align(64))]
pub struct Registers(pub [u8; temporary(4)]);

impl Registers {
    #[inline(always)]
    pub fn bytes<const N: usize>(&self, offset: usize) -> [u8; N] {
        *self.0[offset..].first_chunk().expect("the file is padded")
    }

    #[inline(always)]
    pub fn dword(&self, offset: usize) -> u32 {
        u32::from_le_bytes(self.bytes(offset))
    }

    #[inline(always)]
    pub fn dwords<const N: usize>(&self, offset: usize) -> [u32; N] {
        let dwords = self.0[offset.min(temporary(3))..][..4 * N].as_chunks().0;
        each_lane(|lane| u32::from_le_bytes(dwords[lane]))
    }

    #[inline(always)]
    pub fn store<const N: usize>(&mut self, offset: usize, values: [u32; N]) {
        let dwords = self.0[offset.min(temporary(3))..][..4 * N].as_chunks_mut().0;
        for lane in 0..N {
            dwords[lane] = values[lane].to_le_bytes();
        }
    }

    /// Stores at `to` what `change` makes of each dword at `from`, one after another.
    #[inline(always)]
    pub fn map_dwords<const N: usize>(
        &mut self,
        from: usize,
        to: usize,
        change: impl Fn(u32) -> u32,
    ) {
        let to = to.min(temporary(3));
        for lane in 0..N {
            let value = change(self.dword(from + 4 * lane));
            self.0[to + 4 * lane..][..4].copy_from_slice(&value.to_le_bytes());
        }
    }

    /// Writes the dwords of the lanes in `mask`.
    #[inline(always)]
    pub fn set_dwords<const N: usize>(&mut self, offset: usize, values: [u32; N], mask: u32) {
        self.store(offset, select(mask, values, self.dwords(offset)));
    }

    /// An element of 1 to 8 bytes, zero-extended.
    #[inline(always)]
    pub fn element(&self, offset: usize, bytes: usize) -> u64 {
        u64::from_le_bytes(self.bytes(offset)) & u64::MAX >> (64 - 8 * bytes)
    }

    #[inline(always)]
    pub fn set_element(&mut self, offset: usize, bytes: usize, value: u64) {
        let value = value.to_le_bytes();
        match bytes {
            1 => self.0[offset] = value[0],
            2 => self.0[offset..][..2].copy_from_slice(&value[..2]),
            4 => self.0[offset..][..4].copy_from_slice(&value[..4]),
            _ => self.0[offset..][..8].copy_from_slice(&value),
        }
    }
}
