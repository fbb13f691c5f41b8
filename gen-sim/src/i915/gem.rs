//! The calls that create objects, move their bytes, wait for them and set their modes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use nix::errno::Errno;

use super::aperture::Tiling;
use super::device::Call;
use super::flags::{Domains, UserptrFlags};
use super::object::{Backing, CACHED, Object};
use super::pages::{Pages, is_mapped};
use super::reply::{Reply, valid};
use super::uapi;
use crate::base::lock;
use crate::base::memory::{PAGE_BYTES, Span};

/// Objects are smaller than two to this power.
pub const OBJECT_SIZE_BITS: u32 = 36;

impl Call<'_> {
    pub(super) fn gem_create(&self, create: &mut uapi::Create) -> Reply {
        valid(create.size != 0)?;
        if create.size >= 1 << OBJECT_SIZE_BITS {
            return Err(Errno::E2BIG);
        }
        create.size = create.size.next_multiple_of(PAGE_BYTES);
        let pages = Pages::new(create.size as usize)?;
        let caching = if self.family().has_llc { CACHED } else { 0 };
        let object = Arc::new(Object::new(Backing::Own(pages), caching));
        create.handle = lock(&self.file.objects).add(object);
        Ok(())
    }

    /// Its extensions choose among memory regions, of which there is one.
    pub(super) fn gem_create_ext(&self, create: &mut uapi::Create) -> Reply {
        valid(create.flags == 0)?;
        self.gem_create(create)
    }

    pub(super) fn gem_userptr(&self, userptr: &mut uapi::Userptr) -> Reply {
        let mut known = UserptrFlags::READ_ONLY;
        known.set(UserptrFlags::PROBE, self.since(5, 16));
        let is_aligned = (userptr.address | userptr.size).is_multiple_of(PAGE_BYTES);
        valid(known.contains(userptr.flags) && userptr.size != 0 && is_aligned)?;
        let is_read_only = userptr.flags.contains(UserptrFlags::READ_ONLY);
        let can_protect = self.since(4, 19) && self.family().has_read_only_pages;
        if is_read_only && !can_protect {
            return Err(Errno::ENODEV);
        }
        // SAFETY: the range is checked when it is pinned, and again before each batch.
        let span = unsafe { Span::new(userptr.address as *mut u8, userptr.size as usize) };
        if userptr.flags.contains(UserptrFlags::PROBE) && !is_mapped(span) {
            return Err(Errno::EFAULT);
        }
        let backing = if is_read_only { Backing::ReadOnlyUser(span) } else { Backing::User(span) };
        userptr.handle = lock(&self.file.objects).add(Arc::new(Object::new(backing, CACHED)));
        Ok(())
    }

    pub(super) fn gem_close(&self, close: &mut uapi::Handle) -> Reply {
        let object = self.object(close.handle).map_err(|_| Errno::EINVAL)?;
        // Linux would keep the pages from under the application's next munmap; we cannot.
        if object.is_userptr() {
            self.engine.wait_until_idle(&object);
        }
        lock(&self.file.objects).remove(close.handle)
    }

    fn idle_bytes(&self, transfer: &uapi::Transfer) -> Reply<(Arc<Object>, Span)> {
        let object = self.object(transfer.handle)?;
        object.pin()?;
        self.engine.wait_until_idle(&object);
        object.leave_aperture();
        let part = object.span().exact_part(transfer.offset, transfer.size).ok_or(Errno::EINVAL)?;
        Ok((object, part))
    }

    pub(super) fn gem_pread(&self, transfer: &mut uapi::Transfer) -> Reply {
        self.family().has_early_requests.then_some(()).ok_or(Errno::EOPNOTSUPP)?;
        let (_object, part) = self.idle_bytes(transfer)?;
        let mut bytes = vec![0u8; part.len()];
        part.read(0, &mut bytes);
        transfer.data.write_all(&bytes)
    }

    pub(super) fn gem_pwrite(&self, transfer: &mut uapi::Transfer) -> Reply {
        self.family().has_early_requests.then_some(()).ok_or(Errno::EOPNOTSUPP)?;
        let (object, part) = self.idle_bytes(transfer)?;
        valid(object.is_writable())?;
        part.write(0, &transfer.data.read_all(part.len().try_into().map_err(|_| Errno::EINVAL)?)?);
        object.settle();
        Ok(())
    }

    pub(super) fn gem_set_domain(&self, domain: &mut uapi::Domain) -> Reply {
        let object = self.object(domain.handle)?;
        self.engine.wait_until_idle(&object);
        object.enter_aperture();
        lock(&object.coherence).will_be_flushed |= domain.write == Domains::CPU;
        object.pin()
    }

    pub(super) fn gem_busy(&self, busy: &mut uapi::Handle) -> Reply {
        let object = self.object(busy.handle)?;
        let pending = |fence: &AtomicU64| u32::from(!self.engine.is_complete(fence.load(SeqCst)));
        busy.value = pending(&object.last_use) << 16 | pending(&object.last_write);
        Ok(())
    }

    pub(super) fn gem_wait(&self, wait: &mut uapi::Wait) -> Reply {
        valid(wait.flags == 0)?;
        let object = self.object(wait.handle)?;
        let fence = object.last_use.load(SeqCst);
        let timeout = u64::try_from(wait.timeout_ns).ok().map(Duration::from_nanos);
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let complete = self.engine.wait(fence, deadline);
        if let Some(deadline) = deadline {
            wait.timeout_ns = deadline.saturating_duration_since(Instant::now()).as_nanos() as i64;
        }
        if !complete {
            return Err(Errno::ETIME);
        }
        object.enter_aperture();
        Ok(())
    }

    pub(super) fn gem_set_tiling(&self, tiling: &mut uapi::SetTiling) -> Reply {
        let wanted = Tiling { mode: tiling.mode, stride: tiling.stride };
        valid(wanted.is_valid())?;
        let object = self.object(tiling.handle)?;
        object.leave_aperture();
        *lock(&object.tiling) = wanted;
        object.enter_aperture();
        tiling.swizzle = 0;
        Ok(())
    }

    pub(super) fn gem_get_tiling(&self, tiling: &mut uapi::GetTiling) -> Reply {
        tiling.mode = lock(&self.object(tiling.handle)?.tiling).mode;
        tiling.swizzles = [0; 2];
        Ok(())
    }

    pub(super) fn gem_set_caching(&self, caching: &mut uapi::Handle) -> Reply {
        let object = self.object(caching.handle)?;
        object.caching.store(caching.value, SeqCst);
        let mut coherence = lock(&object.coherence);
        coherence.is_snooped =
            self.family().has_llc || object.is_userptr() || caching.value == CACHED;
        coherence.will_be_flushed = true;
        Ok(())
    }

    pub(super) fn gem_get_caching(&self, caching: &mut uapi::Handle) -> Reply {
        self.object(caching.handle).map(|object| caching.value = object.caching.load(SeqCst))
    }

    /// Memory is never short, so pages are always retained.
    pub(super) fn gem_madvise(&self, advice: &mut uapi::Madvise) -> Reply {
        self.object(advice.handle).map(|_| advice.retained = 1)
    }
}
