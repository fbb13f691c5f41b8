//! Calls that describe a file. They make the node look like a character device.
//!
//! A program that was built for glibc before 2.33 calls `__xstat` and its kin in place of `stat`.
//! No one glibc lets `dlsym` find both sets, so both ask Linux itself.

use std::ffi::{c_char, c_int, c_uint};

use gen_sim::{Descriptor, NODE_MAJOR, NODE_MINOR};
use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW};

use crate::paths::Redirected;
use crate::replace::replace;

const NODE_MODE: u32 = libc::S_IFCHR | 0o666;

/// # Safety
/// `path` is null or a C string, and `status` is the caller's to fill.
unsafe fn describe(at: c_int, path: *const c_char, status: *mut libc::stat, flags: c_int) -> c_int {
    // SAFETY: the path and its stand-in are C strings, and Linux checks the structure's address.
    let result = unsafe {
        libc::syscall(libc::SYS_newfstatat, at, Redirected::new(path).as_ptr(), status, flags)
    };
    // SAFETY: Linux has just filled the structure, which nobody else uses until the call returns.
    if let Some(status) = (result == 0).then(|| unsafe { &mut *status })
        && Descriptor::from_mode(status.st_mode) == Some(Descriptor::Node)
    {
        status.st_mode = NODE_MODE;
        status.st_rdev = libc::makedev(NODE_MAJOR, NODE_MINOR);
    }
    result as c_int
}

/// Defines functions of one signature as calls of [`describe`]. Those of old glibc first take the
/// version of the structure, of which x86-64 has only one.
macro_rules! describe {
    ([$($name:ident),+] or [$($old:ident),+] $parameters:tt => $arguments:tt) => {
        $(describe!(@one $name [] $parameters $arguments);)+
        $(describe!(@one $old [_version] $parameters $arguments);)+
    };
    (@one $name:ident [$($version:ident)?] ($($parameter:ident: $ty:ty),*) ($($argument:expr),*)) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($version: c_int,)? $($parameter: $ty),*) -> c_int {
            // SAFETY: each of these functions takes a C string, if any path, and a structure to fill.
            unsafe { describe($($argument),*) }
        }
    };
}

describe!([stat, stat64] or [__xstat, __xstat64] (path: *const c_char, status: *mut libc::stat)
    => (AT_FDCWD, path, status, 0));
describe!([lstat, lstat64] or [__lxstat, __lxstat64] (path: *const c_char, status: *mut libc::stat)
    => (AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW));
// `AT_FDCWD` is negative too, and must fail as a bad descriptor.
describe!([fstat, fstat64] or [__fxstat, __fxstat64] (fd: c_int, status: *mut libc::stat)
    => (fd.max(-1), c"".as_ptr(), status, AT_EMPTY_PATH));
describe!([fstatat, fstatat64] or [__fxstatat, __fxstatat64]
    (at: c_int, path: *const c_char, status: *mut libc::stat, flags: c_int)
    => (at, path, status, flags));

replace!([statx]
    (at: c_int, path: *const c_char, flags: c_int, mask: c_uint, status: *mut libc::statx)
    -> c_int | next {
    // SAFETY: the path is null or a C string, and the structure is the caller's to fill.
    let result = unsafe { next(at, Redirected::new(path).as_ptr(), flags, mask, status) };
    // SAFETY: libc has filled the structure if it returned 0.
    if let Some(status) = (result == 0).then(|| unsafe { &mut *status })
        && Descriptor::from_mode(status.stx_mode.into()) == Some(Descriptor::Node)
    {
        status.stx_mode = NODE_MODE as u16;
        status.stx_rdev_major = NODE_MAJOR;
        status.stx_rdev_minor = NODE_MINOR;
    }
    result
});
