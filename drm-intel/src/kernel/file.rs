//! An open render node, and the requests made on it.

use super::call::{self, retry};
use super::uapi::{self, Param, Plain, Request};
use crate::error::{Error, IMPORT_CALL, Result};
use drm::Device as _;
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::mman::munmap;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd};
use std::path::Path;
use std::ptr::NonNull;

#[derive(Debug)]
pub(crate) struct DrmFile(File);

impl AsFd for DrmFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl drm::Device for DrmFile {}

impl DrmFile {
    pub fn open(path: &Path) -> io::Result<DrmFile> {
        File::options().read(true).write(true).open(path).map(DrmFile)
    }

    /// Returns the argument as the kernel left it.
    pub fn request<R: Plain>(&self, argument: R) -> Result<R> {
        call::request(self.as_fd(), argument)
    }

    /// # Safety
    /// Every address in `argument` must be valid for what the request does with it.
    pub unsafe fn request_unchecked<R: Request>(&self, argument: R) -> Result<R> {
        // SAFETY: the caller vouches for the addresses in the argument.
        unsafe { call::request_unchecked(self.as_fd(), argument) }
    }

    pub fn driver_name(&self) -> Result<String> {
        let driver = retry("VERSION", || self.get_driver())?;
        Ok(driver.name().to_string_lossy().into_owned())
    }

    pub fn parameter(&self, param: Param) -> Result<u32> {
        let mut value = 0u32;
        let query = uapi::GetParam { param, value: &raw mut value as u64 };
        // SAFETY: the kernel writes 32 bits to `value`, which outlives the call.
        unsafe { self.request_unchecked(query) }?;
        Ok(value)
    }

    /// The handle of a new object.
    pub fn create(&self, size: u64) -> Result<u32> {
        Ok(self.request(uapi::GemCreate { size, ..Default::default() })?.handle)
    }

    /// One opening of the node has one handle for a dma-buf, however often it imports it.
    pub fn import(&self, dma_buf: BorrowedFd) -> Result<u32> {
        Ok(retry(IMPORT_CALL, || drm_ffi::gem::fd_to_handle(self.as_fd(), dma_buf))?.handle)
    }

    /// A dma-buf of the object, for reading and writing.
    pub fn export(&self, handle: u32) -> Result<OwnedFd> {
        let flags = (OFlag::O_CLOEXEC | OFlag::O_RDWR).bits() as u32;
        let call = || drm_ffi::gem::handle_to_fd(self.as_fd(), handle, flags);
        let made = retry("PRIME_HANDLE_TO_FD", call)?;
        // SAFETY: the kernel has opened this descriptor for us.
        Ok(unsafe { OwnedFd::from_raw_fd(made.fd) })
    }

    /// Maps an object for cached access, until [`unmap`].
    ///
    /// This request gives ordinary shared memory. `GEM_MMAP_OFFSET` gives `VM_PFNMAP` pages, which
    /// the kernel cannot pin for direct I/O or for another driver (`i915_gem_mman.c`).
    pub fn map(&self, handle: u32, size: u64) -> Result<NonNull<u8>> {
        let mapped = self.request(uapi::GemMmap { handle, size, ..Default::default() })?;
        NonNull::new(mapped.address as *mut u8).ok_or_else(|| Error::System {
            call: uapi::GemMmap::NAME,
            source: Errno::EFAULT.into(),
        })
    }

    pub fn close(&self, handle: u32) {
        if let Err(error) = retry("GEM_CLOSE", || drm_ffi::gem::close(self.as_fd(), handle)) {
            tracing::warn!("{error}");
        }
    }
}

/// Ends a mapping that [`DrmFile::map`] made. memmap2 cannot adopt one that it did not make.
///
/// # Safety
/// The range must be such a mapping, and nothing may use it again.
pub(crate) unsafe fn unmap(memory: NonNull<u8>, size: u64) {
    // SAFETY: the caller gives up the range, which holds nothing but the object.
    if let Err(error) = unsafe { munmap(memory.cast(), size as usize) } {
        tracing::warn!("munmap failed: {error}");
    }
}
