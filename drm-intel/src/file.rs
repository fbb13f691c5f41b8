//! An open render node, and the system calls made on it.

use crate::uapi::{self, Request};
use crate::{Error, Result};
use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::path::Path;
use std::ptr::{self, NonNull};

#[derive(Debug)]
pub(crate) struct DrmFile(File);

impl DrmFile {
    pub fn open(path: &Path) -> io::Result<DrmFile> {
        OpenOptions::new().read(true).write(true).open(path).map(DrmFile)
    }

    /// # Safety
    /// As for [`request`].
    pub unsafe fn request_unchecked<R: Request>(&self, argument: R) -> Result<R> {
        // SAFETY: passed on.
        unsafe { request(self.0.as_fd(), argument) }
    }

    pub fn request<R: Plain>(&self, argument: R) -> Result<R> {
        // SAFETY: a plain request holds no address that the kernel follows.
        unsafe { self.request_unchecked(argument) }
    }

    pub fn driver_name(&self) -> Result<String> {
        let mut name = [0u8; 64];
        let version = uapi::Version {
            name: name.as_mut_ptr() as u64,
            name_len: name.len() as u64,
            ..Default::default()
        };
        // SAFETY: `name` has the stated capacity, and the other strings have none.
        let length = unsafe { self.request_unchecked(version) }?.name_len as usize;
        Ok(String::from_utf8_lossy(&name[..length.min(name.len())]).into_owned())
    }

    pub fn parameter(&self, param: i32) -> Result<u32> {
        let mut value = 0u32;
        // SAFETY: the kernel writes 32 bits to `value`.
        unsafe { self.request_unchecked(uapi::GetParam { param, value: &raw mut value as u64 }) }?;
        Ok(value)
    }

    /// Maps an object for cached access. The caller unmaps it.
    ///
    /// This request gives ordinary shared memory. `GEM_MMAP_OFFSET` gives `VM_PFNMAP` pages, which
    /// the kernel cannot pin for direct I/O or for another driver (`i915_gem_mman.c`).
    pub fn map(&self, handle: u32, size: u64) -> Result<NonNull<u8>> {
        mapped(self.request(uapi::GemMmap { handle, size, ..Default::default() })?.address as _)
    }

    pub fn close(&self, handle: u32) {
        if let Err(error) = self.request(uapi::GemClose { handle, pad: 0 }) {
            tracing::warn!("{error}");
        }
    }
}

/// Makes a request, again if a signal interrupts it, and returns what the kernel wrote back.
///
/// # Safety
/// Every address in `argument` must be valid for what the request does with it.
pub(crate) unsafe fn request<R: Request>(file: BorrowedFd, mut argument: R) -> Result<R> {
    loop {
        // SAFETY: `Request` promises the layout, and the caller the addresses within it.
        if unsafe { libc::ioctl(file.as_raw_fd(), R::REQUEST as _, &raw mut argument) } == 0 {
            return Ok(argument);
        }
        let source = io::Error::last_os_error();
        if !matches!(source.raw_os_error(), Some(libc::EINTR | libc::EAGAIN)) {
            return Err(Error::System { call: R::NAME, source });
        }
    }
}

/// Maps part of a file to read and write it. The caller unmaps it.
pub(crate) fn map(file: BorrowedFd, offset: u64, size: u64) -> Result<NonNull<u8>> {
    let (access, fd) = (libc::PROT_READ | libc::PROT_WRITE, file.as_raw_fd());
    // SAFETY: a new mapping at an address of the kernel's choice overlaps nothing.
    mapped(unsafe {
        libc::mmap(ptr::null_mut(), size as _, access, libc::MAP_SHARED, fd, offset as _)
    })
}

fn mapped(address: *mut libc::c_void) -> Result<NonNull<u8>> {
    let mapped = NonNull::new(address.cast()).filter(|_| address != libc::MAP_FAILED);
    mapped.ok_or_else(|| Error::last("mmap"))
}

/// A request that holds no address for the kernel to follow.
pub(crate) trait Plain: Request {}

impl Plain for uapi::ContextCreate {}
impl Plain for uapi::ContextDestroy {}
impl Plain for uapi::ContextGetParam {}
impl Plain for uapi::ContextSetParam {}
impl Plain for uapi::GemClose {}
impl Plain for uapi::GemCreate {}
impl Plain for uapi::GemGetTiling {}
impl Plain for uapi::GemMmap {}
impl Plain for uapi::GemSetCaching {}
impl Plain for uapi::GemSetDomain {}
impl Plain for uapi::GemSetTiling {}
impl Plain for uapi::GemWait {}
impl Plain for uapi::PrimeImport {}
impl Plain for uapi::RegRead {}
impl Plain for uapi::ResetStats {}
