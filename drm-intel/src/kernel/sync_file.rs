//! A fence in a descriptor, by which drivers wait for one another.

use super::call::request;
use super::uapi::SyncFileInfo;
use crate::error::{Error, Result};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

/// Its work has been submitted, so it is sure to be signalled.
#[derive(Debug)]
pub struct SyncFile(pub(crate) OwnedFd);

impl SyncFile {
    /// Fails unless the descriptor is a sync file's. It stays the caller's.
    pub fn duplicate(descriptor: BorrowedFd) -> Result<SyncFile> {
        request(descriptor, SyncFileInfo::default())?;
        Ok(SyncFile(descriptor.try_clone_to_owned().map_err(Error::from_call("dup"))?))
    }

    /// With or without an error.
    pub fn is_signalled(&self) -> bool {
        request(self.0.as_fd(), SyncFileInfo::default()).is_ok_and(|info| info.status != 0)
    }
}

impl From<SyncFile> for OwnedFd {
    fn from(file: SyncFile) -> OwnedFd {
        file.0
    }
}
