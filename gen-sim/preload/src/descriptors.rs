//! Calls on open descriptors.

use std::ffi::{c_int, c_ulong, c_void};

use gen_sim::{Descriptor, MapRequest};

use crate::process::device;
use crate::replace::{or_errno, replace};

replace!([ioctl] (fd: c_int, request: c_ulong, argument: *mut c_void) -> c_int | next {
    // Requests such as FIOCLEX apply to any descriptor.
    const GENERIC: u8 = b'T';
    if (request >> 8) as u8 == GENERIC || Descriptor::of(fd).is_none() {
        // SAFETY: libc gets the caller's own request and argument.
        return unsafe { next(fd, request, argument) };
    }
    // SAFETY: the caller made the argument for i915, whose layouts the device shares.
    let reply = device().and_then(|device| unsafe { device.ioctl(fd, request as u32, argument) });
    or_errno(reply.map(|()| 0), -1)
});

replace!([close] (fd: c_int) -> c_int | next {
    if let Ok(device) = device() && Descriptor::of(fd).is_some() {
        device.release(fd);
    }
    // SAFETY: the descriptor is the caller's to close.
    unsafe { next(fd) }
});

/// Allocators call this before `dlsym` can work, so other mappings go straight to Linux.
#[unsafe(no_mangle)]
unsafe extern "C" fn mmap64(
    address: *mut c_void,
    length: usize,
    protection: c_int,
    flags: c_int,
    fd: c_int,
    offset: i64,
) -> *mut c_void {
    if flags & libc::MAP_ANONYMOUS != 0 || Descriptor::of(fd).is_none() {
        let [protection, flags, fd] = [protection, flags, fd].map(i64::from);
        // SAFETY: Linux gets the caller's own arguments, as it would from libc's mmap.
        return unsafe {
            libc::syscall(libc::SYS_mmap, address, length, protection, flags, fd, offset)
        } as _;
    }
    let request = MapRequest { address, length, protection, flags, offset: offset as u64 };
    // SAFETY: a caller that asks for a fixed address gives up what is there.
    or_errno(device().and_then(|device| unsafe { device.map(fd, request) }), libc::MAP_FAILED)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mmap(
    at: *mut c_void,
    bytes: usize,
    access: c_int,
    flags: c_int,
    fd: c_int,
    offset: i64,
) -> *mut c_void {
    // SAFETY: the two are one function on a 64-bit host.
    unsafe { mmap64(at, bytes, access, flags, fd, offset) }
}
