//! The GPU's address space during one batch: exactly the objects that were submitted with it.

use std::any::Any;
use std::sync::Arc;

use crate::base::{Outcome, Rule, Violation, require};

pub const PAGE_BYTES: u64 = 4096;
pub const LINE_BYTES: u64 = 64;
/// Addresses arrive both sign-extended and not.
pub const ADDRESS_MASK: u64 = (1 << 48) - 1;

/// Host memory that the GPU, its workers and the application all use at once, as they do on
/// hardware. It is reached only through raw pointers.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    start: *mut u8,
    bytes: usize,
}

// SAFETY: a span is only an address range; `Span::new` makes its creator keep it valid.
unsafe impl Send for Span {}
// SAFETY: its methods copy through raw pointers, and give out no reference for threads to share.
unsafe impl Sync for Span {}

impl Span {
    /// # Safety
    /// The range must stay mapped, with no Rust reference to it, for as long as the span is used.
    pub const unsafe fn new(start: *mut u8, bytes: usize) -> Self {
        Self { start, bytes }
    }

    pub const fn start(self) -> *mut u8 {
        self.start
    }

    pub const fn len(self) -> usize {
        self.bytes
    }

    /// What is left of the span from `offset` on, cut to at most `bytes`.
    pub fn part(self, offset: usize, bytes: usize) -> Self {
        let offset = offset.min(self.bytes);
        Self { start: self.start.wrapping_add(offset), bytes: bytes.min(self.bytes - offset) }
    }

    /// Those bytes, if the span has them all.
    pub fn exact_part(self, offset: u64, bytes: u64) -> Option<Self> {
        Some(self.part(offset as usize, bytes as usize)).filter(|part| part.bytes as u64 == bytes)
    }

    /// A hint to the host's cache, for any offset.
    #[inline(always)]
    pub fn prefetch(self, offset: usize) {
        let address = self.start.wrapping_add(offset);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has the instruction, and it faults on no address.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(address.cast());
        }
    }

    #[inline(always)]
    fn checked(self, offset: usize, bytes: usize) -> *mut u8 {
        assert!(bytes <= self.bytes && offset <= self.bytes - bytes);
        self.start.wrapping_add(offset)
    }

    #[inline(always)]
    pub fn read(self, offset: usize, into: &mut [u8]) {
        // SAFETY: the range is checked, and `into` is not part of any span.
        unsafe {
            self.checked(offset, into.len()).copy_to_nonoverlapping(into.as_mut_ptr(), into.len())
        }
    }

    #[inline(always)]
    pub fn write(self, offset: usize, from: &[u8]) {
        // SAFETY: the range is checked, and `from` is not part of any span.
        unsafe {
            self.checked(offset, from.len()).copy_from_nonoverlapping(from.as_ptr(), from.len())
        }
    }

    /// # Safety
    /// The four bytes at `offset` must be in the span.
    #[inline(always)]
    pub unsafe fn dword_unchecked(self, offset: usize) -> u32 {
        // SAFETY: the caller has compared the offset with the length, and the range is mapped.
        unsafe { self.start.add(offset).cast::<u32>().read_unaligned() }
    }

    /// Replaces an aligned integer of 4 or 8 bytes atomically, and returns the old value.
    pub fn update(self, offset: usize, bytes: usize, change: impl Fn(u64) -> u64) -> u64 {
        use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
        let at = self.checked(offset, bytes);
        assert!(at.addr().is_multiple_of(bytes));
        if bytes == 8 {
            // SAFETY: `checked` has found the bytes in the span, and their alignment is asserted.
            unsafe { AtomicU64::from_ptr(at.cast()) }.update(SeqCst, SeqCst, change)
        } else {
            // SAFETY: `checked` has found the bytes in the span, and their alignment is asserted.
            let cell = unsafe { AtomicU32::from_ptr(at.cast()) };
            cell.update(SeqCst, SeqCst, |old| change(old.into()) as u32).into()
        }
    }
}

/// One object at its GPU address.
pub struct Mapping {
    pub address: u64,
    pub span: Span,
    pub is_writable: bool,
    /// The GPU shares no cache with the CPU, and looks in the CPU's for this object.
    pub is_snooped: bool,
    /// Keeps the span valid.
    _owner: Arc<dyn Any + Send + Sync>,
}

impl Mapping {
    /// Writable, and not snooped.
    pub fn new(address: u64, span: Span, owner: Arc<dyn Any + Send + Sync>) -> Self {
        Self { address, span, is_writable: true, is_snooped: false, _owner: owner }
    }

    #[inline(always)]
    pub fn check_writable(&self) -> Outcome {
        require!(
            self.is_writable,
            Rule::MappedAddress,
            "the object at {:#x} is read-only",
            self.address
        );
        Ok(())
    }

    pub fn end(&self) -> u64 {
        self.address + self.span.len() as u64
    }
}

/// Mappings in order of address.
pub struct Memory(Vec<Mapping>);

impl Memory {
    pub fn new(mut mappings: Vec<Mapping>) -> Self {
        mappings.sort_unstable_by_key(|mapping| mapping.address);
        Self(mappings)
    }

    pub fn mappings(&self) -> &[Mapping] {
        &self.0
    }

    pub fn retain(&mut self, keep: impl FnMut(&Mapping) -> bool) {
        self.0.retain(keep);
    }

    /// The index of the mapping that holds `address`, and the offset in it.
    #[inline]
    pub fn find(&self, address: u64) -> Option<(usize, usize)> {
        let address = address & ADDRESS_MASK;
        let index = self.0.partition_point(|mapping| mapping.address <= address).checked_sub(1)?;
        (address < self.0[index].end()).then(|| (index, (address - self.0[index].address) as usize))
    }

    /// Calls `visit` for each part of a range, with its mapping's index, its offset in that
    /// mapping, and its place in the range.
    fn for_each_part(
        &self,
        address: u64,
        bytes: usize,
        mut visit: impl FnMut(usize, usize, std::ops::Range<usize>) -> Outcome,
    ) -> Outcome {
        let mut done = 0;
        while done < bytes {
            let at = address.wrapping_add(done as u64);
            let (index, offset) = self.find(at).ok_or_else(|| unmapped(at))?;
            let length = (bytes - done).min(self.0[index].span.len() - offset);
            visit(index, offset, done..done + length)?;
            done += length;
        }
        Ok(())
    }

    pub fn is_mapped(&self, address: u64, bytes: usize) -> bool {
        self.for_each_part(address, bytes, |_, _, _| Ok(())).is_ok()
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Outcome {
        self.for_each_part(address, into.len(), |index, offset, part| {
            self.0[index].span.read(offset, &mut into[part]);
            Ok(())
        })
    }

    pub fn write(&self, address: u64, from: &[u8]) -> Outcome {
        self.for_each_part(address, from.len(), |index, offset, part| {
            self.0[index].check_writable()?;
            self.0[index].span.write(offset, &from[part]);
            Ok(())
        })
    }

    pub fn dwords<const N: usize>(&self, address: u64) -> Outcome<[u32; N]> {
        let mut bytes = [[0; 4]; N];
        self.read(address, bytes.as_flattened_mut())?;
        Ok(bytes.map(u32::from_le_bytes))
    }
}

/// The offset and length of each part of a range that lies in one cache line.
#[inline(always)]
pub fn line_parts(mut offset: usize, bytes: usize) -> impl Iterator<Item = (usize, usize)> {
    let end = offset + bytes;
    std::iter::from_fn(move || {
        let start = offset;
        offset = end.min((start | (LINE_BYTES as usize - 1)) + 1);
        (start < end).then(|| (start, offset - start))
    })
}

#[cold]
pub fn unmapped(address: u64) -> Box<Violation> {
    Violation::new(
        Rule::MappedAddress,
        format_args!("address {address:#x} is in no object of the batch"),
    )
}
