//! Buffer objects: their creation, mapping, sharing and waiting.

use std::io;
use std::os::fd::{IntoRawFd, RawFd};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use libc::c_void;

use super::aperture::{Aperture, TILING_Y, Tiling};
use super::coherence::Coherence;
use super::{Call, Descriptor, Device, Errno, INVALID, Opened, Reply, uapi, valid};
use crate::base::lock;
use crate::base::memory::{PAGE_BYTES, Span};
use crate::i915::engine::Engine;

/// An object's `mmap` offset is its handle, shifted by this.
const HANDLE_SHIFT: u32 = 36;
/// Marks the offset of a mapping through the aperture.
const THROUGH_APERTURE: u64 = 1 << 62;
const USERPTR_READ_ONLY: u32 = 1;
const USERPTR_PROBE: u32 = 2;
const CACHED: u32 = 1;

/// Anonymous shared memory needs no descriptor, and lives as long as any mapping of it does.
pub(super) struct Pages(pub Span);

impl Pages {
    fn new(bytes: usize) -> Reply<Self> {
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the mapping is new, and is kept until this is dropped.
        unsafe {
            let start = mapped(libc::mmap(std::ptr::null_mut(), bytes, protection, flags, -1, 0))?;
            Ok(Self(Span::new(start.cast(), bytes)))
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is its object's own, and batches keep the object alive.
        unsafe { libc::munmap(self.0.start().cast(), self.0.len()) };
    }
}

pub struct Object {
    pub span: Span,
    pub writable: bool,
    /// `None` if the memory is the application's.
    pages: Option<Pages>,
    pinned: AtomicBool,
    /// The last batches that used it, and that were declared to write it.
    pub last_use: AtomicU64,
    pub last_write: AtomicU64,
    /// Where it was last put, when the kernel had the choice.
    pub placed_at: AtomicU64,
    tiling: Mutex<Tiling>,
    aperture: Mutex<Option<Aperture>>,
    caching: AtomicU32,
    pub(super) coherence: Mutex<Coherence>,
}

/// The arguments of `mmap`.
#[derive(Clone, Copy, Debug)]
pub struct MapRequest {
    pub address: *mut c_void,
    pub length: usize,
    pub protection: i32,
    pub flags: i32,
    pub offset: u64,
}

fn mapped(address: *mut c_void) -> Reply<*mut c_void> {
    if address == libc::MAP_FAILED { Err(io::Error::last_os_error().into()) } else { Ok(address) }
}

fn part(span: Span, offset: u64, bytes: u64) -> Reply<Span> {
    let part = span.part(offset as usize, bytes as usize);
    valid(part.len() as u64 == bytes).map(|()| part)
}

/// Whether the application still has memory there.
pub fn is_mapped(span: Span) -> bool {
    // SAFETY: an asynchronous msync only checks that the range is mapped.
    unsafe { libc::msync(span.start().cast(), span.len(), libc::MS_ASYNC) == 0 }
}

impl Object {
    fn new(span: Span, writable: bool, pages: Option<Pages>, is_snooped: bool) -> Arc<Self> {
        Arc::new(Self {
            span,
            writable,
            pinned: AtomicBool::new(pages.is_some()),
            pages,
            last_use: AtomicU64::new(0),
            last_write: AtomicU64::new(0),
            placed_at: AtomicU64::new(0),
            tiling: Mutex::default(),
            aperture: Mutex::default(),
            caching: AtomicU32::new(if is_snooped { CACHED } else { 0 }),
            coherence: Mutex::new(Coherence::new(is_snooped)),
        })
    }

    fn is_userptr(&self) -> bool {
        self.pages.is_none()
    }

    /// Faults in the application's pages at their first use, and fails as Linux would.
    pub fn pin(&self) -> Reply {
        if self.pinned.load(SeqCst) {
            return Ok(());
        }
        let advice =
            if self.writable { libc::MADV_POPULATE_WRITE } else { libc::MADV_POPULATE_READ };
        // SAFETY: populating pages changes no contents.
        let populate =
            |bytes| unsafe { libc::madvise(self.span.start().cast(), bytes, advice) == 0 };
        // Hosts before Linux 5.14 refuse even an empty range.
        let present = if populate(0) { populate(self.span.len()) } else { is_mapped(self.span) };
        self.pinned.store(present, SeqCst);
        if present { Ok(()) } else { Err(Errno(libc::EFAULT)) }
    }

    pub fn wait_until_idle(&self, engine: &Engine) {
        engine.wait(self.last_use.load(SeqCst), None);
    }

    pub fn is_idle(&self, engine: &Engine) -> bool {
        engine.is_complete(self.last_use.load(SeqCst))
    }

    /// Follows a change that the GPU or Linux made, which the GPU therefore sees.
    pub fn settle(&self) {
        lock(&self.coherence).settle(self.span);
    }

    fn note_mapping(&self, engine: &Engine, is_cached: bool) {
        let is_idle = self.is_idle(engine);
        lock(&self.coherence).note_mapping(self.span, is_cached, is_idle);
    }

    /// Takes in what the CPU wrote through the aperture.
    pub(super) fn leave_aperture(&self) {
        if let Some(aperture) = &mut *lock(&self.aperture) {
            aperture.store(self.span, *lock(&self.tiling));
        }
    }

    /// Shows the object's present contents in the aperture, and gives that view if there is one.
    fn enter_aperture(&self) -> Option<Span> {
        self.leave_aperture();
        lock(&self.aperture).as_mut().map(|aperture| {
            aperture.load(self.span, *lock(&self.tiling));
            aperture.view.0
        })
    }

    /// What a mapping through the aperture shows.
    fn aperture_view(&self) -> Reply<Span> {
        if let (aperture @ None, 1..) = (&mut *lock(&self.aperture), lock(&self.tiling).mode) {
            *aperture = Some(Aperture::new(Pages::new(self.span.len())?));
        }
        Ok(self.enter_aperture().unwrap_or(self.span))
    }

    /// A dma-buf's request that begins or ends the CPU's access, as `i915_gem_dmabuf.c` serves it.
    pub(super) fn synchronize(&self, engine: &Engine, flags: u64) -> Reply {
        const READ: u64 = 1;
        const WRITE: u64 = 2;
        const END: u64 = 4;
        valid(flags & !(READ | WRITE | END) == 0 && flags & (READ | WRITE) != 0)?;
        self.wait_until_idle(engine);
        self.leave_aperture();
        let mut coherence = lock(&self.coherence);
        if flags & END == 0 {
            coherence.will_be_flushed |= flags & WRITE != 0;
        } else if std::mem::take(&mut coherence.will_be_flushed) {
            coherence.settle(self.span);
        }
        Ok(())
    }

    /// Maps part of `view`, which is the object's memory or its aperture.
    ///
    /// # Safety
    /// With `MAP_FIXED`, nothing may still need what is at the request's address.
    unsafe fn map(&self, view: Span, request: MapRequest) -> Reply<*mut c_void> {
        valid(!self.is_userptr() && request.flags & libc::MAP_SHARED != 0)?;
        let part =
            part(view, request.offset, (request.length as u64).next_multiple_of(PAGE_BYTES))?;
        let fixed = if request.flags & libc::MAP_FIXED == 0 { 0 } else { libc::MREMAP_FIXED };
        // SAFETY: with an old size of 0, mremap makes a second mapping of the same shared pages.
        unsafe {
            let flags = libc::MREMAP_MAYMOVE | fixed;
            let address =
                mapped(libc::mremap(part.start().cast(), 0, part.len(), flags, request.address))?;
            libc::mprotect(address, part.len(), request.protection);
            Ok(address)
        }
    }
}

impl Device {
    /// Maps an object of the node, or a dma-buf.
    ///
    /// # Safety
    /// As for `mmap`.
    pub unsafe fn map(&self, fd: RawFd, request: MapRequest) -> Result<*mut c_void, Errno> {
        self.inject_faults("mmap")?;
        let (view, object, offset) = match self.lookup(fd)? {
            Opened::Node(file) => {
                let handle = (request.offset & !THROUGH_APERTURE) >> HANDLE_SHIFT;
                let object = lock(&file.objects).get(handle as u32).map_err(|_| INVALID)?;
                let is_direct = request.offset & THROUGH_APERTURE == 0;
                let view = if is_direct { object.span } else { object.aperture_view()? };
                (view, object, request.offset % (1 << HANDLE_SHIFT))
            }
            Opened::Buffer { is_writable: false, .. }
                if request.protection & libc::PROT_WRITE != 0 =>
            {
                return Err(Errno(libc::EACCES));
            }
            Opened::Buffer { object, .. } => {
                object.note_mapping(&self.engine, true);
                (object.span, object, request.offset)
            }
            _ => return Err(Errno(libc::ENODEV)),
        };
        // SAFETY: the caller's promise is passed on.
        unsafe { object.map(view, MapRequest { offset, ..request }) }
    }
}

impl Call<'_> {
    pub(super) fn object(&self, handle: u32) -> Reply<Arc<Object>> {
        lock(&self.file.objects).get(handle)
    }

    pub(super) fn gem_create(&self, create: &mut uapi::Create) -> Reply {
        valid(create.size != 0)?;
        if create.size >= 1 << HANDLE_SHIFT {
            return Err(Errno(libc::E2BIG));
        }
        create.size = create.size.next_multiple_of(PAGE_BYTES);
        let pages = Pages::new(create.size as usize)?;
        let object = Object::new(pages.0, true, Some(pages), self.family().has_llc);
        create.handle = lock(&self.file.objects).add(object);
        Ok(())
    }

    /// Its extensions choose among memory regions, of which there is one.
    pub(super) fn gem_create_ext(&self, create: &mut uapi::Create) -> Reply {
        valid(create.flags == 0)?;
        self.gem_create(create)
    }

    pub(super) fn gem_userptr(&self, userptr: &mut uapi::Userptr) -> Reply {
        let known = USERPTR_READ_ONLY | if self.since(5, 16) { USERPTR_PROBE } else { 0 };
        let aligned = (userptr.address | userptr.size).is_multiple_of(PAGE_BYTES);
        valid(userptr.flags & !known == 0 && userptr.size != 0 && aligned)?;
        let writable = userptr.flags & USERPTR_READ_ONLY == 0;
        let can_protect = self.since(4, 19) && self.family().has_read_only_pages;
        if !writable && !can_protect {
            return Err(Errno(libc::ENODEV));
        }
        // SAFETY: the range is checked when it is pinned, and again before each batch.
        let span = unsafe { Span::new(userptr.address as *mut u8, userptr.size as usize) };
        if userptr.flags & USERPTR_PROBE != 0 && !is_mapped(span) {
            return Err(Errno(libc::EFAULT));
        }
        userptr.handle = lock(&self.file.objects).add(Object::new(span, writable, None, true));
        Ok(())
    }

    pub(super) fn gem_close(&self, close: &mut uapi::Handle) -> Reply {
        let object = self.object(close.handle).map_err(|_| INVALID)?;
        // Linux would keep the pages from under the application's next munmap; we cannot.
        if object.is_userptr() {
            object.wait_until_idle(self.engine);
        }
        lock(&self.file.objects).remove(close.handle)
    }

    pub(super) fn gem_mmap(&self, map: &mut uapi::Mmap) -> Reply {
        let request = MapRequest {
            address: std::ptr::null_mut(),
            length: map.size as usize,
            protection: libc::PROT_READ | libc::PROT_WRITE,
            flags: libc::MAP_SHARED,
            offset: map.offset,
        };
        const WRITE_COMBINING: u64 = 1;
        let object = self.object(map.handle)?;
        // SAFETY: the mapping is not fixed.
        map.address = unsafe { object.map(object.span, request) }? as u64;
        object.note_mapping(self.engine, map.flags & WRITE_COMBINING == 0);
        Ok(())
    }

    pub(super) fn gem_mmap_offset(&self, map: &mut uapi::MmapOffset) -> Reply {
        const APERTURE: u64 = 0;
        const WRITE_BACK: u64 = 2;
        const UNCACHED: u64 = 3;
        valid(map.flags <= UNCACHED || !self.since(5, 6))?;
        let object = self.object(map.handle)?;
        if object.is_userptr() {
            return Err(Errno(libc::ENODEV));
        }
        object.note_mapping(self.engine, map.flags == WRITE_BACK && self.since(5, 6));
        let is_direct = map.flags != APERTURE && self.since(5, 6);
        map.offset =
            u64::from(map.handle) << HANDLE_SHIFT | if is_direct { 0 } else { THROUGH_APERTURE };
        Ok(())
    }

    fn idle_bytes(&self, transfer: &uapi::Transfer) -> Reply<(Arc<Object>, Span)> {
        let object = self.object(transfer.handle)?;
        object.pin()?;
        object.wait_until_idle(self.engine);
        object.leave_aperture();
        let part = part(object.span, transfer.offset, transfer.size)?;
        Ok((object, part))
    }

    pub(super) fn gem_pread(&self, transfer: &mut uapi::Transfer) -> Reply {
        let (_object, part) = self.idle_bytes(transfer)?;
        let mut bytes = vec![0u8; part.len()];
        part.read(0, &mut bytes);
        transfer.data.write_all(&bytes)
    }

    pub(super) fn gem_pwrite(&self, transfer: &mut uapi::Transfer) -> Reply {
        let (object, part) = self.idle_bytes(transfer)?;
        valid(object.writable)?;
        part.write(0, &transfer.data.read_all(part.len().try_into().map_err(|_| INVALID)?)?);
        object.settle();
        Ok(())
    }

    pub(super) fn gem_set_domain(&self, domain: &mut uapi::Domain) -> Reply {
        const CPU: u32 = 1;
        let object = self.object(domain.handle)?;
        object.wait_until_idle(self.engine);
        object.enter_aperture();
        lock(&object.coherence).will_be_flushed |= domain.write == CPU;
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
        complete.then(|| _ = object.enter_aperture()).ok_or(Errno(libc::ETIME))
    }

    pub(super) fn gem_set_tiling(&self, tiling: &mut uapi::SetTiling) -> Reply {
        let tile_width = if tiling.mode == TILING_Y { 128 } else { 512 };
        let is_whole = tiling.stride != 0 && tiling.stride.is_multiple_of(tile_width);
        valid(tiling.mode == 0 || tiling.mode <= TILING_Y && is_whole)?;
        let object = self.object(tiling.handle)?;
        object.leave_aperture();
        *lock(&object.tiling) = Tiling { mode: tiling.mode, stride: tiling.stride };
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

    pub(super) fn prime_handle_to_fd(&self, share: &mut uapi::Share) -> Reply {
        let object = self.object(share.handle)?;
        let file = std::fs::File::from(
            Descriptor::Shared.create(share.flags as i32 & libc::O_CLOEXEC != 0)?,
        );
        // Importers learn the size from lseek.
        file.set_len(object.span.len() as u64)?;
        let is_writable = share.flags as i32 & libc::O_RDWR != 0;
        share.fd = self
            .device
            .register(file.into(), Opened::Buffer { object, is_writable })?
            .into_raw_fd();
        Ok(())
    }

    pub(super) fn prime_fd_to_handle(&self, share: &mut uapi::Share) -> Reply {
        super::identity(share.fd)?;
        let Ok(Opened::Buffer { object, .. }) = self.device.lookup(share.fd) else {
            return Err(INVALID);
        };
        let mut objects = lock(&self.file.objects);
        let known = objects.entries.iter().find(|(_, known)| Arc::ptr_eq(known, &object));
        share.handle = known.map(|(&handle, _)| handle).unwrap_or_else(|| objects.add(object));
        Ok(())
    }
}
