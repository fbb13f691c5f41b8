//! Calls on open descriptors.

use std::ffi::{c_int, c_ulong, c_void};

use gen_sim::{Descriptor, MapRequest};

use crate::{device, or_errno, replace};

replace!([ioctl] (fd: c_int, request: c_ulong, argument: *mut c_void) -> c_int | next {
    // Requests such as FIOCLEX apply to any descriptor.
    const GENERIC: u8 = b'T';
    if (request >> 8) as u8 == GENERIC || Descriptor::of(fd).is_none() {
        return next(fd, request, argument);
    }
    or_errno(device().and_then(|device| device.ioctl(fd, request as u32, argument)).map(|()| 0), -1)
});

replace!([close] (fd: c_int) -> c_int | next {
    if let Ok(device) = device() && Descriptor::of(fd).is_some() {
        device.release(fd);
    }
    next(fd)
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
        // SAFETY: the caller keeps mmap's contract.
        return unsafe {
            libc::syscall(libc::SYS_mmap, address, length, protection, flags, fd, offset)
        } as _;
    }
    let request = MapRequest { address, length, protection, flags, offset: offset as u64 };
    // SAFETY: the caller keeps mmap's contract.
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
