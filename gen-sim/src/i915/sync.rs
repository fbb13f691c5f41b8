//! Binary syncobjs and sync files. One engine runs batches in order, so a fence is a batch's
//! number.

use std::os::fd::{IntoRawFd, RawFd};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Call, Descriptor, Errno, INVALID, Opened, Reply, uapi, valid};
use crate::base::lock;
use crate::i915::engine::Fence;

const CREATE_SIGNALED: u32 = 1;
const AS_SYNC_FILE: u32 = 1;
const WAIT_ALL: u32 = 1;
const WAIT_FOR_SUBMIT: u32 = 2;
/// How often a wait looks whether an empty syncobj has been given a fence.
const SUBMIT_POLL: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct Syncobj(Mutex<Option<Fence>>);

impl Syncobj {
    pub fn fence(&self) -> Option<Fence> {
        *lock(&self.0)
    }

    pub fn replace(&self, fence: Option<Fence>) {
        *lock(&self.0) = fence;
    }
}

/// Converts a time on the monotonic clock.
fn deadline(nanoseconds: i64) -> Option<Instant> {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    let left = nanoseconds.saturating_sub(now.tv_sec * 1_000_000_000 + now.tv_nsec);
    Instant::now().checked_add(Duration::from_nanos(left.max(0) as u64))
}

impl Call<'_> {
    pub(super) fn syncobj(&self, handle: u32) -> Reply<Arc<Syncobj>> {
        lock(&self.file.syncobjs).get(handle)
    }

    fn syncobjs(&self, handles: uapi::User, count: u32) -> Reply<Vec<Arc<Syncobj>>> {
        valid(count != 0)?;
        handles.read_all(count)?.into_iter().map(|handle| self.syncobj(handle)).collect()
    }

    /// A descriptor that polls as readable once `fence` completes.
    pub(super) fn sync_file(&self, fence: Fence) -> Reply<RawFd> {
        let (reader, writer) = std::os::unix::net::UnixStream::pair()?;
        let file = self
            .device
            .register(Descriptor::Shared.mark(reader.into())?, Opened::SyncFile(fence))?;
        self.engine.signal_later(fence, writer);
        Ok(file.into_raw_fd())
    }

    pub(super) fn sync_file_fence(&self, fd: RawFd) -> Reply<Fence> {
        match self.device.lookup(fd) {
            Ok(Opened::SyncFile(fence)) => Ok(fence),
            _ => Err(INVALID),
        }
    }

    pub(super) fn syncobj_create(&self, create: &mut uapi::Handle) -> Reply {
        valid(create.value & !CREATE_SIGNALED == 0)?;
        let syncobj = Syncobj(Mutex::new((create.value == CREATE_SIGNALED).then_some(0)));
        create.handle = lock(&self.file.syncobjs).add(Arc::new(syncobj));
        Ok(())
    }

    pub(super) fn syncobj_destroy(&self, destroy: &mut uapi::Handle) -> Reply {
        lock(&self.file.syncobjs).remove(destroy.handle).map_err(|_| INVALID)
    }

    pub(super) fn syncobj_handle_to_fd(&self, share: &mut uapi::Share) -> Reply {
        let syncobj = self.syncobj(share.handle)?;
        share.fd = if share.flags & AS_SYNC_FILE != 0 {
            self.sync_file(syncobj.fence().ok_or(INVALID)?)?
        } else {
            self.device
                .register(Descriptor::Shared.create(true)?, Opened::Syncobj(syncobj))?
                .into_raw_fd()
        };
        Ok(())
    }

    pub(super) fn syncobj_fd_to_handle(&self, share: &mut uapi::Share) -> Reply {
        if share.flags & AS_SYNC_FILE != 0 {
            self.syncobj(share.handle)?.replace(Some(self.sync_file_fence(share.fd)?));
        } else {
            let Ok(Opened::Syncobj(syncobj)) = self.device.lookup(share.fd) else {
                return Err(INVALID);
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
        valid(wait.flags & !(WAIT_ALL | WAIT_FOR_SUBMIT) == 0)?;
        let syncobjs = self.syncobjs(wait.handles, wait.count)?;
        let deadline = deadline(wait.deadline_ns);
        loop {
            let fences: Vec<_> =
                syncobjs.iter().map(|syncobj| syncobj.fence().unwrap_or(Fence::MAX)).collect();
            let unsubmitted = fences.contains(&Fence::MAX);
            valid(!unsubmitted || wait.flags & WAIT_FOR_SUBMIT != 0)?;
            let indexed = fences.iter().copied().zip(0..);
            let decisive = if wait.flags & WAIT_ALL == 0 { indexed.min() } else { indexed.max() };
            let (fence, index) = decisive.ok_or(INVALID)?;
            let poll = unsubmitted.then(|| Instant::now() + SUBMIT_POLL);
            if self.engine.wait(fence, poll.into_iter().chain(deadline).min()) {
                wait.first = index;
                return Ok(());
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Err(Errno(libc::ETIME));
            }
        }
    }
}
