//! Objects shared as dma-bufs.

use std::fs::File;
use std::os::fd::IntoRawFd;
use std::sync::Arc;

use nix::errno::Errno;
use nix::fcntl::OFlag;

use super::descriptor::{Descriptor, identity};
use super::device::{Call, Device};
use super::file::Opened;
use super::flags::DmaBufSyncFlags as Flags;
use super::object::Object;
use super::reply::{Reply, errno_of, valid};
use super::uapi;
use crate::base::lock;

impl Device {
    /// A dma-buf's request that begins or ends the CPU's access, as `i915_gem_dmabuf.c` serves it.
    pub(super) fn dma_buf_sync(&self, object: &Object, flags: Flags) -> Reply {
        valid(Flags::all().contains(flags) && flags.intersects(Flags::READ | Flags::WRITE))?;
        self.engine.wait_until_idle(object);
        object.leave_aperture();
        let mut coherence = lock(&object.coherence);
        if !flags.contains(Flags::END) {
            coherence.will_be_flushed |= flags.contains(Flags::WRITE);
        } else if std::mem::take(&mut coherence.will_be_flushed) {
            coherence.settle(object.span());
        }
        Ok(())
    }
}

impl Call<'_> {
    pub(super) fn prime_handle_to_fd(&self, share: &mut uapi::Prime) -> Reply {
        let object = self.object(share.handle)?;
        let flags = OFlag::from_bits_retain(share.flags);
        let file = File::from(Descriptor::Shared.create(flags)?);
        // Importers learn the size from lseek.
        file.set_len(object.span().len() as u64).map_err(errno_of)?;
        let buffer = Opened::Buffer { object, is_writable: flags.contains(OFlag::O_RDWR) };
        share.fd = self.device.register(file.into(), buffer)?.into_raw_fd();
        Ok(())
    }

    pub(super) fn prime_fd_to_handle(&self, share: &mut uapi::Prime) -> Reply {
        identity(share.fd)?;
        let Ok(Opened::Buffer { object, .. }) = self.device.lookup(share.fd) else {
            return Err(Errno::EINVAL);
        };
        let mut objects = lock(&self.file.objects);
        let known = objects.find(|known| Arc::ptr_eq(known, &object));
        share.handle = known.unwrap_or_else(|| objects.add(object));
        Ok(())
    }
}
