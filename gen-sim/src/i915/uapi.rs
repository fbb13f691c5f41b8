//! The layouts of Linux's `drm.h` and `i915_drm.h`, and access to the caller's memory.
//!
//! The driver has its own copy of these on purpose: a mistake in one then shows against the other.

use super::{Errno, Reply};

/// Data for which every bit pattern is valid.
///
/// # Safety
/// The type must be made of integers alone.
pub unsafe trait Plain: Copy + Default {}

// SAFETY: it is an integer.
unsafe impl Plain for u8 {}
// SAFETY: it is an integer.
unsafe impl Plain for u32 {}
// SAFETY: it is an integer.
unsafe impl Plain for u64 {}

/// An address in the calling process. It only comes from the argument of an ioctl, whose caller
/// vouches for it.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct User(pub(super) u64);

impl User {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    fn element<T>(self, index: usize) -> Reply<*mut T> {
        if self.is_null() {
            Err(Errno(libc::EFAULT))
        } else {
            Ok((self.0 as *mut T).wrapping_add(index))
        }
    }

    pub fn read<T: Plain>(self, index: usize) -> Reply<T> {
        // SAFETY: the ioctl's caller vouches for the address, and any bits make a `T`.
        Ok(unsafe { self.element::<T>(index)?.read_unaligned() })
    }

    pub fn read_all<T: Plain>(self, count: u32) -> Reply<Vec<T>> {
        (0..count as usize).map(|index| self.read(index)).collect()
    }

    pub fn write<T: Plain>(self, index: usize, value: T) -> Reply {
        // SAFETY: the ioctl's caller vouches for the address.
        unsafe { self.element::<T>(index)?.write_unaligned(value) };
        Ok(())
    }

    pub fn write_all<T: Plain>(self, values: &[T]) -> Reply {
        values.iter().enumerate().try_for_each(|(index, &value)| self.write(index, value))
    }

    /// Runs `handle` on a copy of an ioctl's argument. As in Linux, the request gives the size,
    /// missing fields read as zero, and the copy goes back even after an error.
    pub fn with_argument<T: Plain>(
        self,
        request: u32,
        handle: impl FnOnce(&mut T) -> Reply,
    ) -> Reply {
        let bytes = (crate::base::field(request, 29, 16) as usize).min(size_of::<T>());
        let theirs = self.element::<u8>(0)?;
        let mut value = T::default();
        // SAFETY: the caller vouches for `bytes` at the address, and any bits make a `T`.
        unsafe { theirs.copy_to_nonoverlapping((&raw mut value).cast(), bytes) };
        let reply = handle(&mut value);
        if crate::base::bit(request, 31) {
            // SAFETY: as above.
            unsafe { theirs.copy_from_nonoverlapping((&raw const value).cast(), bytes) };
        }
        reply
    }
}

macro_rules! layouts {
    ($($name:ident { $($field:ident: $ty:ty),* })*) => {$(
        #[derive(Clone, Copy, Default)]
        #[repr(C)]
        pub struct $name { $(pub $field: $ty),* }
        // SAFETY: every field is an integer.
        unsafe impl Plain for $name {}
    )*};
}

layouts! {
    Text { length: u64, bytes: User }
    Version { numbers: [u32; 4], name: Text, date: Text, description: Text }
    Capability { id: u64, value: u64 }
    GetParam { id: u32, value: User }
    Query { count: u32, flags: u32, items: User }
    QueryItem { id: u64, length: i32, flags: u32, data: User }
    Aperture { size: u64, available: u64 }
    RegisterRead { offset: u64, value: u64 }

    Handle { handle: u32, value: u32 }
    Domain { handle: u32, read: u32, write: u32 }
    Create { size: u64, handle: u32, flags: u32 }
    Userptr { address: u64, size: u64, flags: u32, handle: u32 }
    Mmap { handle: u32, pad: u32, offset: u64, size: u64, address: u64, flags: u64 }
    MmapOffset { handle: u32, pad: u32, offset: u64, flags: u64 }
    Transfer { handle: u32, pad: u32, offset: u64, size: u64, data: User }
    SetTiling { handle: u32, mode: u32, stride: u32, swizzle: u32 }
    GetTiling { handle: u32, mode: u32, swizzles: [u32; 2] }
    Madvise { handle: u32, advice: u32, retained: u32 }
    Wait { handle: u32, flags: u32, timeout_ns: i64 }
    Share { handle: u32, flags: u32, fd: i32 }

    ContextCreate { id: u32, flags: u32, extensions: User }
    Extension { next: User, name: u32, reserved: [u32; 5] }
    ContextParam { id: u32, size: u32, param: u64, value: u64 }
    SetParamExtension { base: Extension, param: ContextParam }
    AddressSpace { extensions: User, flags: u32, id: u32 }
    ResetStats { id: u32, flags: u32, resets: u32, active: u32, pending: u32, pad: u32 }

    Execbuffer {
        objects: User, object_count: u32, start: u32, length: u32, unused: [u32; 2],
        fence_count: u32, fences: User, flags: u64, context: u64, sync_files: [i32; 2]
    }
    ExecObject {
        handle: u32, relocation_count: u32, relocations: User, alignment: u64, address: u64,
        flags: u64, padded_size: u64, reserved: u64
    }
    Relocation { target: u32, delta: i32, offset: u64, presumed: u64, domains: [u32; 2] }

    SyncobjWait { handles: User, deadline_ns: i64, count: u32, flags: u32, first: u32, pad: u32 }
    SyncobjArray { handles: User, count: u32, pad: u32 }
}
