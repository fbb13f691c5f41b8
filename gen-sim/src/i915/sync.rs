//! Binary syncobjs and sync files. One engine runs batches in order, so a fence is a batch's
//! number.

use std::os::fd::{IntoRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::time::ClockId;

use super::descriptor::Descriptor;
use super::device::Call;
use super::engine::Fence;
use super::file::{Opened, Syncobj};
use super::flags::{SyncobjFlags, SyncobjShareFlags, SyncobjWaitFlags};
use super::reply::{Reply, errno_of, valid};
use super::uapi;
use super::user::User;
use crate::base::lock;

/// How often a wait looks whether an empty syncobj has been given a fence.
const SUBMIT_POLL: Duration = Duration::from_millis(1);

/// Converts a time on the monotonic clock. One that is too far off becomes `None`.
fn deadline(nanoseconds: i64) -> Reply<Option<Instant>> {
    let now = Duration::from(ClockId::CLOCK_MONOTONIC.now()?);
    let left = Duration::from_nanos(nanoseconds.max(0) as u64).saturating_sub(now);
    Ok(Instant::now().checked_add(left))
}

impl Call<'_> {
    pub(super) fn syncobj(&self, handle: u32) -> Reply<Arc<Syncobj>> {
        lock(&self.file.syncobjs).get(handle)
    }

    fn syncobjs(&self, handles: User, count: u32) -> Reply<Vec<Arc<Syncobj>>> {
        valid(count != 0)?;
        handles.read_all(count)?.into_iter().map(|handle| self.syncobj(handle)).collect()
    }

    /// A descriptor that polls as readable once `fence` completes.
    pub(super) fn sync_file(&self, fence: Fence) -> Reply<RawFd> {
        let (reader, writer) = UnixStream::pair().map_err(errno_of)?;
        let file = self
            .device
            .register(Descriptor::Shared.mark(reader.into())?, Opened::SyncFile(fence))?;
        self.engine.signal_later(fence, writer);
        Ok(file.into_raw_fd())
    }

    pub(super) fn sync_file_fence(&self, fd: RawFd) -> Reply<Fence> {
        match self.device.lookup(fd) {
            Ok(Opened::SyncFile(fence)) => Ok(fence),
            _ => Err(Errno::EINVAL),
        }
    }

    pub(super) fn syncobj_create(&self, create: &mut uapi::SyncobjCreate) -> Reply {
        valid(SyncobjFlags::all().contains(create.flags))?;
        let syncobj = Syncobj::default();
        syncobj.replace(create.flags.contains(SyncobjFlags::SIGNALED).then_some(0));
        create.handle = lock(&self.file.syncobjs).add(Arc::new(syncobj));
        Ok(())
    }

    pub(super) fn syncobj_destroy(&self, destroy: &mut uapi::Handle) -> Reply {
        lock(&self.file.syncobjs).remove(destroy.handle).map_err(|_| Errno::EINVAL)
    }

    pub(super) fn syncobj_handle_to_fd(&self, share: &mut uapi::SyncobjShare) -> Reply {
        let syncobj = self.syncobj(share.handle)?;
        share.fd = if share.flags.contains(SyncobjShareFlags::SYNC_FILE) {
            self.sync_file(syncobj.fence().ok_or(Errno::EINVAL)?)?
        } else {
            self.device
                .register(Descriptor::Shared.create(OFlag::O_CLOEXEC)?, Opened::Syncobj(syncobj))?
                .into_raw_fd()
        };
        Ok(())
    }

    pub(super) fn syncobj_fd_to_handle(&self, share: &mut uapi::SyncobjShare) -> Reply {
        if share.flags.contains(SyncobjShareFlags::SYNC_FILE) {
            self.syncobj(share.handle)?.replace(Some(self.sync_file_fence(share.fd)?));
        } else {
            let Ok(Opened::Syncobj(syncobj)) = self.device.lookup(share.fd) else {
                return Err(Errno::EINVAL);
            };
            share.handle = lock(&self.file.syncobjs).add(syncobj);
        }
        Ok(())
    }

    pub(super) fn syncobj_reset(&self, array: &mut uapi::SyncobjArray) -> Reply {
        self.syncobjs(array.handles, array.count)?.iter().for_each(|syncobj| syncobj.replace(None));
        Ok(())
    }

    pub(super) fn syncobj_signal(&self, array: &mut uapi::SyncobjArray) -> Reply {
        self.syncobjs(array.handles, array.count)?
            .iter()
            .for_each(|syncobj| syncobj.replace(Some(0)));
        Ok(())
    }

    pub(super) fn syncobj_wait(&self, wait: &mut uapi::SyncobjWait) -> Reply {
        valid(SyncobjWaitFlags::all().contains(wait.flags))?;
        let syncobjs = self.syncobjs(wait.handles, wait.count)?;
        let deadline = deadline(wait.deadline_ns)?;
        loop {
            let fences: Vec<_> =
                syncobjs.iter().map(|syncobj| syncobj.fence().unwrap_or(Fence::MAX)).collect();
            let unsubmitted = fences.contains(&Fence::MAX);
            valid(!unsubmitted || wait.flags.contains(SyncobjWaitFlags::FOR_SUBMIT))?;
            let indexed = fences.iter().copied().zip(0..);
            let decisive = if wait.flags.contains(SyncobjWaitFlags::ALL) {
                indexed.max()
            } else {
                indexed.min()
            };
            let (fence, index) = decisive.ok_or(Errno::EINVAL)?;
            let poll = unsubmitted.then(|| Instant::now() + SUBMIT_POLL);
            if self.engine.wait(fence, poll.into_iter().chain(deadline).min()) {
                wait.first = index;
                return Ok(());
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Err(Errno::ETIME);
            }
        }
    }
}
