//! A structure, packed.

use std::ops::Deref;

/// A structure's dwords, and which of them hold addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    dwords: [u32; Packet::MAX_DWORDS],
    len: usize,
    /// A bit for each dword.
    addresses: u32,
}

impl Packet {
    /// The length of the longest structure, Gen11's STATE_BASE_ADDRESS.
    pub const MAX_DWORDS: usize = 22;

    #[inline(always)]
    pub(crate) fn zeroed(len: usize) -> Packet {
        Packet { dwords: [0; Packet::MAX_DWORDS], len, addresses: 0 }
    }

    /// Sets bits of a dword and of the one after it.
    #[inline(always)]
    pub(crate) fn set(&mut self, dword: usize, bits: u64) {
        self.dwords[dword] |= bits as u32;
        if let Some(next) = self.dwords.get_mut(dword + 1) {
            *next |= (bits >> 32) as u32;
        }
    }

    #[inline(always)]
    pub(crate) fn mark_address(&mut self, dword: usize) {
        self.addresses |= 1 << dword;
    }

    /// There must be room for it.
    pub(crate) fn append(&mut self, other: &Packet) {
        self.dwords[self.len..][..other.len].copy_from_slice(other);
        self.addresses |= other.addresses << self.len;
        self.len += other.len;
    }

    /// The indices of the dwords that need relocation: those where an address starts, perhaps with
    /// other fields in its low bits. An address of 0 points into no buffer, and is left out.
    #[inline]
    pub fn addresses(&self) -> impl Iterator<Item = usize> {
        let dwords = 0..(u32::BITS - self.addresses.leading_zeros()) as usize;
        dwords.filter(|dword| self.addresses >> dword & 1 != 0)
    }
}

impl Deref for Packet {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.dwords[..self.len]
    }
}
