//! Creating and describing memory objects.

use super::handle::{Callback, add_destructor, object, publish, reference_count};
use super::info::{Info, info_entry};
use super::{create, property_list, put, status};
use crate::core::context::Context;
use crate::core::memory::{Contents, Memory};
use crate::core::object::Ref;
use crate::core::platform::BUFFER_ALIGNMENT;
use crate::core::{Result, ensure};
use crate::span::Span;
use libc::c_void;
use opencl_sys::*;
use std::ptr;

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const STORAGE: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub fn check_flags(flags: cl_mem_flags, allowed: cl_mem_flags) -> Result {
    ensure(
        flags & !allowed == 0
            && (flags & KERNEL_ACCESS).count_ones() <= 1
            && (flags & HOST_ACCESS).count_ones() <= 1
            && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & STORAGE == CL_MEM_USE_HOST_PTR),
        CL_INVALID_VALUE,
    )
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
    let body = || {
        // SAFETY: the contract. The span is used only if the flags say that it is valid.
        let (context, properties, span) = unsafe {
            (
                object::<Context>(context)?,
                property_list(properties, CL_INVALID_PROPERTY)?,
                Span::application(host, size),
            )
        };
        ensure(properties.len() <= 1, CL_INVALID_PROPERTY)?;
        check_flags(flags, KERNEL_ACCESS | HOST_ACCESS | STORAGE)?;
        ensure(context.device.allows_allocation(size), CL_INVALID_BUFFER_SIZE)?;
        let contents = match (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR), host.is_null())
        {
            (0, true) => Contents::Undefined(size),
            (CL_MEM_USE_HOST_PTR, false) => Contents::Use(span),
            (CL_MEM_COPY_HOST_PTR, false) => Contents::Copy(span),
            _ => return Err(CL_INVALID_HOST_PTR),
        };
        Memory::new(context, flags, !properties.is_empty(), contents).map(publish)
    };
    // SAFETY: the contract.
    unsafe { create(error, body) }
}

pub unsafe extern "C" fn sub_buffer(
    parent: cl_mem,
    mut flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
    error: *mut cl_int,
) -> cl_mem {
    let body = || {
        // SAFETY: the contract.
        let parent = unsafe { object::<Memory>(parent) }?;
        ensure(parent.parent.is_none(), CL_INVALID_MEM_OBJECT)?;
        check_flags(flags, KERNEL_ACCESS | HOST_ACCESS)?;
        // A sub-buffer inherits its parent's rights, and may give some up.
        for (group, all, none) in
            [(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0), (HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)]
        {
            let (wanted, held) = (flags & group, parent.flags & group);
            ensure(
                [0, held, none].contains(&wanted) || [0, all].contains(&held),
                CL_INVALID_VALUE,
            )?;
            flags |= if wanted == 0 { held } else { 0 };
        }
        flags |= parent.flags & STORAGE;

        ensure(kind == CL_BUFFER_CREATE_TYPE_REGION && !region.is_null(), CL_INVALID_VALUE)?;
        // SAFETY: the contract.
        let cl_buffer_region { origin, size } = unsafe { *region.cast() };
        ensure(size != 0, CL_INVALID_BUFFER_SIZE)?;
        ensure(parent.contains(origin, size), CL_INVALID_VALUE)?;
        ensure(origin.is_multiple_of(BUFFER_ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
        Ok(publish(Memory::sub_buffer(parent, flags, origin, size)))
    };
    // SAFETY: the contract.
    unsafe { create(error, body) }
}

pub unsafe extern "C" fn set_destructor(
    memory: cl_mem,
    callback: Callback,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the contract.
    unsafe { add_destructor(memory, callback, user_data, |memory: &Memory| &memory.destructors) }
}

/// The device has no images, so the list is empty.
pub unsafe extern "C" fn get_image_formats(
    context: cl_context,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    capacity: cl_uint,
    formats: *mut cl_image_format,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        object::<Context>(context)?;
        check_flags(flags, KERNEL_ACCESS | HOST_ACCESS | STORAGE | CL_MEM_KERNEL_READ_AND_WRITE)?;
        let is_image = (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&kind);
        ensure(is_image && (formats.is_null() || capacity != 0), CL_INVALID_VALUE)?;
        put(count, 0);
        Ok(())
    })
}

info_entry!(get_info, info);

fn info(memory: &Ref<Memory>, name: cl_mem_info) -> Result<Info> {
    Ok(match name {
        CL_MEM_TYPE => Info::uint(CL_MEM_OBJECT_BUFFER),
        CL_MEM_FLAGS => Info::ulong(memory.flags),
        CL_MEM_SIZE => Info::size(memory.size()),
        CL_MEM_HOST_PTR => Info::size(memory.host.as_ref().map_or(0, Span::address)),
        CL_MEM_MAP_COUNT => Info::uint(memory.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => Info::uint(reference_count(memory)),
        CL_MEM_CONTEXT => Info::handle(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => Info::optional_handle(memory.parent.as_ref()),
        CL_MEM_OFFSET => Info::size(memory.offset),
        CL_MEM_USES_SVM_POINTER => Info::bool(memory.is_in_shared_memory()),
        CL_MEM_PROPERTIES if memory.has_properties => Info::ulong(0),
        CL_MEM_PROPERTIES => Info::empty(),
        _ => return Err(CL_INVALID_VALUE),
    })
}
