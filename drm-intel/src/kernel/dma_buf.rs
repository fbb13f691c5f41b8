//! Memory that another driver or process owns, and shares by a descriptor.

use super::call::request;
use super::uapi::{DmaBufSync, SyncFlags};
use crate::error::{Error, Result};
use memmap2::{MmapOptions, MmapRaw};
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::os::fd::{AsFd, BorrowedFd};

/// Batches wait for its other users by themselves, because the kernel orders all who list an
/// object. The CPU must ask.
#[derive(Debug)]
pub struct DmaBuf {
    file: File,
    pub(crate) size: u64,
}

impl DmaBuf {
    pub(crate) fn duplicate(descriptor: BorrowedFd) -> Result<DmaBuf> {
        let mut file =
            File::from(descriptor.try_clone_to_owned().map_err(Error::from_call("dup"))?);
        let size = file.seek(SeekFrom::End(0)).map_err(Error::from_call("lseek"))?;
        Ok(DmaBuf { file, size })
    }

    /// Has the exporter map the memory, to read and write.
    pub(crate) fn map(&self) -> Result<MmapRaw> {
        let mapping = MmapOptions::new().len(self.size as usize).map_raw(&self.file);
        mapping.map_err(Error::from_call("mmap"))
    }

    /// Waits for every device, and drops what the CPU's caches hold of the memory if they must.
    pub fn begin_cpu_access(&self) -> Result<()> {
        self.synchronize(SyncFlags::READ | SyncFlags::WRITE)
    }

    /// Lets devices see what the CPU wrote.
    pub fn end_cpu_access(&self) -> Result<()> {
        self.synchronize(SyncFlags::READ | SyncFlags::WRITE | SyncFlags::END)
    }

    fn synchronize(&self, flags: SyncFlags) -> Result<()> {
        request(self.file.as_fd(), DmaBufSync { flags }).map(drop)
    }
}
