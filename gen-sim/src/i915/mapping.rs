//! The calls that map objects into the process.

use std::ffi::c_void;
use std::os::fd::RawFd;
use std::ptr::NonNull;

use nix::errno::Errno;
use nix::sys::mman::{self, MRemapFlags, MapFlags, ProtFlags};

use super::coherence::CpuMapping;
use super::device::{Call, Device};
use super::file::Opened;
use super::flags::MmapFlags;
use super::gem::OBJECT_SIZE_BITS;
use super::object::Object;
use super::pages::start_of;
use super::reply::{Reply, valid};
use super::uapi;
use crate::base::lock;
use crate::base::memory::{PAGE_BYTES, Span};

/// Marks the `mmap` offset of a mapping through the aperture. Below it are the object's handle, and
/// then the place in the object.
const THROUGH_APERTURE: u64 = 1 << 62;

/// The arguments of `mmap`.
#[derive(Clone, Copy, Debug)]
pub struct MapRequest {
    pub address: *mut c_void,
    pub length: usize,
    pub protection: i32,
    pub flags: i32,
    pub offset: u64,
}

/// Maps part of `view`, which is the object's memory or its aperture.
///
/// # Safety
/// With `MAP_FIXED`, nothing may still need what is at the request's address.
unsafe fn map_view(object: &Object, view: Span, request: MapRequest) -> Reply<*mut c_void> {
    let flags = MapFlags::from_bits_retain(request.flags);
    valid(!object.is_userptr() && flags.contains(MapFlags::MAP_SHARED))?;
    let bytes = (request.length as u64).next_multiple_of(PAGE_BYTES);
    let part = view.exact_part(request.offset, bytes).ok_or(Errno::EINVAL)?;
    let mut remap = MRemapFlags::MREMAP_MAYMOVE;
    remap.set(MRemapFlags::MREMAP_FIXED, flags.contains(MapFlags::MAP_FIXED));
    let wanted = NonNull::new(request.address);
    // SAFETY: with an old size of 0, mremap leaves the shared pages where they are and maps them
    // again. It replaces other memory only at a fixed address, which the caller has given up.
    let address = unsafe { mman::mremap(start_of(part)?, 0, part.len(), remap, wanted) }?;
    let protection = ProtFlags::from_bits_retain(request.protection);
    // SAFETY: the second mapping is new, so nothing relies on its protection yet.
    unsafe { mman::mprotect(address, part.len(), protection) }.ok();
    Ok(address.as_ptr())
}

impl Device {
    /// Maps an object of the node, or a dma-buf.
    ///
    /// # Safety
    /// With `MAP_FIXED`, nothing may still need what is at the request's address.
    pub unsafe fn map(&self, fd: RawFd, mut request: MapRequest) -> Result<*mut c_void, Errno> {
        self.inject_faults("mmap")?;
        let (object, view) = match self.lookup(fd)? {
            Opened::Node(file) => {
                let handle = (request.offset & !THROUGH_APERTURE) >> OBJECT_SIZE_BITS;
                let object = lock(&file.objects).get(handle as u32).map_err(|_| Errno::EINVAL)?;
                let is_direct = request.offset & THROUGH_APERTURE == 0;
                let view = if is_direct { object.span() } else { object.aperture_view()? };
                request.offset %= 1 << OBJECT_SIZE_BITS;
                (object, view)
            }
            Opened::Buffer { object, is_writable } => {
                if request.protection & libc::PROT_WRITE != 0 && !is_writable {
                    return Err(Errno::EACCES);
                }
                self.note_mapping(&object, CpuMapping::Cached);
                let view = object.span();
                (object, view)
            }
            _ => return Err(Errno::ENODEV),
        };
        // SAFETY: a fixed address is one that this function's caller has given up.
        unsafe { map_view(&object, view, request) }
    }

    fn note_mapping(&self, object: &Object, mapping: CpuMapping) {
        let activity = self.engine.activity(object);
        lock(&object.coherence).note_mapping(object.span(), mapping, activity);
    }
}

impl Call<'_> {
    pub(super) fn gem_mmap(&self, map: &mut uapi::Mmap) -> Reply {
        let request = MapRequest {
            address: std::ptr::null_mut(),
            length: map.size as usize,
            protection: libc::PROT_READ | libc::PROT_WRITE,
            flags: libc::MAP_SHARED,
            offset: map.offset,
        };
        let object = self.object(map.handle)?;
        // SAFETY: without MAP_FIXED, Linux chooses an address that is free.
        map.address = unsafe { map_view(&object, object.span(), request) }? as u64;
        let combines = map.flags.contains(MmapFlags::WRITE_COMBINING);
        let mapping = if combines { CpuMapping::Uncached } else { CpuMapping::Cached };
        self.device.note_mapping(&object, mapping);
        Ok(())
    }

    pub(super) fn gem_mmap_offset(&self, map: &mut uapi::MmapOffset) -> Reply {
        const APERTURE: u64 = 0;
        const WRITE_BACK: u64 = 2;
        const UNCACHED: u64 = 3;
        let kind = if self.since(5, 6) { map.kind } else { APERTURE };
        valid(kind <= UNCACHED)?;
        let object = self.object(map.handle)?;
        if object.is_userptr() {
            return Err(Errno::ENODEV);
        }
        let mapping = if kind == WRITE_BACK { CpuMapping::Cached } else { CpuMapping::Uncached };
        self.device.note_mapping(&object, mapping);
        let route = if kind == APERTURE { THROUGH_APERTURE } else { 0 };
        map.offset = route | u64::from(map.handle) << OBJECT_SIZE_BITS;
        Ok(())
    }
}
