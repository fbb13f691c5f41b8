//! The file descriptors that the device hands out.

use std::fs::{File, Permissions};
use std::mem::MaybeUninit;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::fs::PermissionsExt;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::memfd::{MFdFlags, memfd_create};

use super::reply::{Reply, errno_of};

/// A kind of file descriptor that the device hands out. Each is a real file with a telltale mode,
/// so it can be recognised with no lock, after `dup` and `fork` too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptor {
    Node,
    /// A dma-buf, a sync file or a syncobj.
    Shared,
}

impl Descriptor {
    pub(crate) const fn mode(self) -> u32 {
        0o1661 + self as u32
    }

    pub fn from_mode(mode: u32) -> Option<Self> {
        [Self::Node, Self::Shared].into_iter().find(|kind| mode & 0o7777 == kind.mode())
    }

    pub fn of(fd: RawFd) -> Option<Self> {
        Self::from_mode(status(fd)?.st_mode)
    }

    pub(super) fn mark(self, fd: OwnedFd) -> Reply<OwnedFd> {
        let file = File::from(fd);
        file.set_permissions(Permissions::from_mode(self.mode())).map_err(errno_of)?;
        Ok(file.into())
    }

    /// Of the flags, only `O_CLOEXEC` counts.
    pub(super) fn create(self, flags: OFlag) -> Reply<OwnedFd> {
        let mut memfd_flags = MFdFlags::empty();
        memfd_flags.set(MFdFlags::MFD_CLOEXEC, flags.contains(OFlag::O_CLOEXEC));
        self.mark(memfd_create(c"cruller-sim", memfd_flags)?)
    }
}

/// Asks Linux itself, because libc's `fstat` is among the calls that are replaced.
fn status(fd: RawFd) -> Option<libc::stat> {
    let mut status = MaybeUninit::<libc::stat>::uninit();
    // SAFETY: the buffer has the system call's layout, and is filled when it succeeds.
    unsafe {
        (libc::syscall(libc::SYS_fstat, fd, status.as_mut_ptr()) == 0).then(|| status.assume_init())
    }
}

/// What all descriptors of one open file have in common: its device and inode.
pub type Identity = (u64, u64);

pub fn identity(fd: RawFd) -> Reply<Identity> {
    status(fd).map(|status| (status.st_dev, status.st_ino)).ok_or(Errno::EBADF)
}
