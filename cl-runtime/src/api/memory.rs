//! Creating buffers, and describing all memory objects.

use super::handle::{Callback, add_destructor, object, publish, reference_count};
use super::info::{Info, info_entry};
use super::properties::Properties;
use super::video::{self, CL_MEM_VA_API_MEDIA_SURFACE_INTEL};
use super::{bare, ensure};
use super::{create, image};
use crate::core::device::BUFFER_ALIGNMENT;
use crate::core::error::Result;
use crate::core::memory::import::dma_buf;
use crate::core::memory::storage::{Contents, Storage};
use crate::core::objects::{Context, Memory, Ref};
use crate::os::span::Span;
use libc::c_void;
use opencl_sys::*;
use std::ptr;

pub const NO_ACCESS: cl_mem_flags = CL_MEM_NO_ACCESS_INTEL as _;
const UNRESTRICTED: cl_mem_flags = CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL as _;
pub const KERNEL_ACCESS: cl_mem_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | NO_ACCESS;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
pub const STORAGE: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

// From the `cl_ext_private.h` of Intel's driver, which takes them without an extension.
pub const LINEAR_STORAGE: cl_mem_flags = 1 << 19;
const HOST_MEMORY: cl_mem_flags = 1 << 20;
pub const COMPRESSION_HINTS: cl_mem_flags = 1 << 21 | 1 << 22;
pub const UNRESTRICTED_SIZE: cl_mem_flags = 1 << 23;

pub const COMMON_FLAGS: cl_mem_flags =
    KERNEL_ACCESS | HOST_ACCESS | STORAGE | UNRESTRICTED | COMPRESSION_HINTS;
const BUFFER_FLAGS: cl_mem_flags = COMMON_FLAGS | HOST_MEMORY | UNRESTRICTED_SIZE;

pub fn check_flags(flags: cl_mem_flags, allowed: cl_mem_flags) -> Result {
    ensure(
        flags & !allowed == 0
            && (flags & KERNEL_ACCESS).count_ones() <= 1
            && (flags & HOST_ACCESS).count_ones() <= 1
            && (flags & COMPRESSION_HINTS).count_ones() <= 1
            && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & STORAGE == CL_MEM_USE_HOST_PTR),
        CL_INVALID_VALUE,
    )
}

pub fn check_size(context: &Context, flags: cl_mem_flags, size: usize) -> Result {
    let is_unrestricted = flags & UNRESTRICTED_SIZE != 0 && size != 0;
    ensure(is_unrestricted || context.device.allows_allocation(size), CL_INVALID_BUFFER_SIZE)
}

/// An object that shares its parent's memory inherits its rights, and may give some up. An
/// unrestricted parent passes on no limit.
pub fn inherit_flags(mut flags: cl_mem_flags, parent: &Memory) -> Result<cl_mem_flags> {
    check_flags(flags, COMMON_FLAGS & !STORAGE | LINEAR_STORAGE)?;
    let limits = if parent.flags & UNRESTRICTED == 0 { parent.flags } else { 0 };
    for (group, all, none) in
        [(KERNEL_ACCESS, CL_MEM_READ_WRITE, NO_ACCESS), (HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)]
    {
        let (wanted, held) = (flags & group, limits & group);
        ensure([0, held, none].contains(&wanted) || [0, all].contains(&held), CL_INVALID_VALUE)?;
        flags |= if wanted == 0 { held } else { 0 };
    }
    Ok(flags | parent.flags & STORAGE)
}

pub unsafe fn contents(flags: cl_mem_flags, host: *mut c_void, len: usize) -> Result<Contents> {
    // SAFETY: the contract. The span is kept only if the flags say that it is valid.
    let span = unsafe { Span::application(host, len) };
    match (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR), host.is_null()) {
        (0, true) => Ok(Contents::Undefined),
        (CL_MEM_USE_HOST_PTR, false) => Ok(Contents::Use(span)),
        (CL_MEM_COPY_HOST_PTR, false) => Ok(Contents::Copy(span)),
        _ => Err(bare(CL_INVALID_HOST_PTR)),
    }
}

pub fn check_host_may_read(memory: &Memory) -> Result {
    ensure(
        memory.flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) == 0,
        CL_INVALID_OPERATION,
    )
}

pub fn check_host_may_write(memory: &Memory) -> Result {
    ensure(
        memory.flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0,
        CL_INVALID_OPERATION,
    )
}

pub unsafe extern "C" fn buffer(
    context: cl_context,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    // SAFETY: the contract.
    unsafe { buffer_with_properties(context, ptr::null(), flags, size, host, error) }
}

pub unsafe extern "C" fn buffer_with_properties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            let (context, properties) =
                (object::<Context>(context)?, Properties::read(properties)?);
            let flags = properties.with_flags(flags, BUFFER_FLAGS)?;
            check_size(&context, flags, size)?;
            let overruns =
                flags & CL_MEM_USE_HOST_PTR != 0 && context.shared.is_overrun(host as usize, size);
            ensure(!overruns, CL_INVALID_BUFFER_SIZE)?;
            let storage = if properties.is_external() {
                let place = |buffer| dma_buf::buffer_storage(&context.gpu, buffer, size);
                properties.import(&context, flags, host, place)?
            } else {
                Storage::for_buffer(
                    &context.gpu,
                    &context.shared,
                    size,
                    contents(flags, host, size)?,
                )?
            };
            Ok(publish(Memory::new(context, flags, properties.list, storage, None)))
        })
    }
}

pub unsafe extern "C" fn sub_buffer(
    parent: cl_mem,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
    error: *mut cl_int,
) -> cl_mem {
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            let parent = object::<Memory>(parent)?;
            ensure(parent.parent.is_none() && parent.as_image().is_none(), CL_INVALID_MEM_OBJECT)?;
            check_flags(flags, KERNEL_ACCESS | HOST_ACCESS | UNRESTRICTED)?;
            let flags = inherit_flags(flags, &parent)?;
            ensure(kind == CL_BUFFER_CREATE_TYPE_REGION && !region.is_null(), CL_INVALID_VALUE)?;
            let cl_buffer_region { origin, size } = *region.cast();
            ensure(size != 0, CL_INVALID_BUFFER_SIZE)?;
            ensure(parent.contains(origin, size), CL_INVALID_VALUE)?;
            ensure(origin.is_multiple_of(BUFFER_ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
            let context = parent.context.clone();
            Ok(publish(Memory::new(
                context,
                flags,
                Vec::new(),
                parent.storage.sub_buffer(origin, size),
                Some(parent),
            )))
        })
    }
}

pub unsafe extern "C" fn set_destructor(
    memory: cl_mem,
    callback: Callback,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the contract.
    unsafe { add_destructor(memory, callback, user_data, |memory: &Memory| &memory.destructors) }
}

info_entry!(get_info, info);

fn info(memory: &Ref<Memory>, name: cl_mem_info) -> Result<Info> {
    Ok(match name {
        CL_MEM_TYPE => Info::uint(image::object_type(memory)),
        CL_MEM_FLAGS => Info::ulong(memory.flags),
        CL_MEM_SIZE => Info::size(memory.size()),
        CL_MEM_HOST_PTR => Info::size(memory.host.as_ref().map_or(0, Span::address)),
        CL_MEM_MAP_COUNT => Info::uint(memory.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => Info::uint(reference_count(memory)),
        CL_MEM_CONTEXT => Info::handle(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => Info::optional_handle(memory.parent.as_ref()),
        CL_MEM_OFFSET => Info::size(memory.offset()),
        CL_MEM_USES_SVM_POINTER => Info::bool(memory.is_in_shared_memory()),
        CL_MEM_PROPERTIES => Info::array(&memory.properties),
        CL_MEM_VA_API_MEDIA_SURFACE_INTEL => Info::size(video::plane_of(memory)?.given_at),
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}
