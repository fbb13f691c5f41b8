//! The calling process's memory, as an ioctl's argument leads to it.

use nix::errno::Errno;

use super::reply::Reply;
use crate::base::{bit, field};

/// Data for which every bit pattern is valid.
///
/// # Safety
/// The type must be made of integers alone.
pub unsafe trait Plain: Copy + Default {}

// SAFETY: any bits make an integer.
unsafe impl Plain for u8 {}
// SAFETY: any bits make an integer.
unsafe impl Plain for u32 {}
// SAFETY: any bits make an integer.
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
        if self.is_null() { Err(Errno::EFAULT) } else { Ok((self.0 as *mut T).wrapping_add(index)) }
    }

    pub fn read<T: Plain>(self, index: usize) -> Reply<T> {
        // SAFETY: the ioctl's caller vouches for the address, and any bits make a `T`.
        Ok(unsafe { self.element::<T>(index)?.read_unaligned() })
    }

    pub fn read_all<T: Plain>(self, count: u32) -> Reply<Vec<T>> {
        (0..count as usize).map(|index| self.read(index)).collect()
    }

    pub fn write<T: Plain>(self, index: usize, value: T) -> Reply {
        // SAFETY: the ioctl's caller vouches that an element of this type is there to be written.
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
        let bytes = (field(request, 29, 16) as usize).min(size_of::<T>());
        let theirs = self.element::<u8>(0)?;
        let mut value = T::default();
        // SAFETY: the caller vouches for `bytes` at the address, and any bits make a `T`.
        unsafe { theirs.copy_to_nonoverlapping((&raw mut value).cast(), bytes) };
        let reply = handle(&mut value);
        if bit(request, 31) {
            // SAFETY: the request says that the caller has room for `bytes`, which `value` has.
            unsafe { theirs.copy_from_nonoverlapping((&raw const value).cast(), bytes) };
        }
        reply
    }
}
