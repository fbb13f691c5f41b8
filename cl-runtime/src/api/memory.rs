//! Creating buffers, and what all memory objects share.

use super::ext::{self, Subject, ext_buffer_device_address, khr_external_memory};
use super::image_description::object_type;
use super::support::entry::{apply, entry_point};
use super::support::flags::{
    BUFFER_FLAGS, HOST_ACCESS, KERNEL_ACCESS, UNRESTRICTED_ACCESS, check_flags, check_size,
    contents, inherit_flags,
};
use super::support::handle::{
    Callback, Named, Reference, add_destructor, publish, reference_count,
};
use super::support::info::Info;
use super::support::input::{In, UserData};
use super::support::properties::Properties;
use super::transfer::check_range;
use crate::core::device::BUFFER_ALIGNMENT;
use crate::core::error::{Result, ensure};
use crate::core::memory::import::dma_buf;
use crate::core::memory::origin::Source;
use crate::core::memory::storage::{Naming, Storage};
use crate::core::objects::{Context, Memory, Ref};
use crate::os::span::Span;
use libc::c_void;
use opencl_sys::*;

#[apply(entry_point)]
fn clCreateBuffer(
    context: Ref<Context>,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    // SAFETY: the application promises `size` bytes at `host_ptr` for as long as `flags` use them.
    unsafe { create_buffer(context, Properties::default(), flags, size, host_ptr) }
}

#[apply(entry_point)]
fn clCreateBufferWithProperties(
    context: Ref<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    // SAFETY: the application promises `size` bytes at `host_ptr` for as long as `flags` use them.
    unsafe { create_buffer(context, properties, flags, size, host_ptr) }
}

/// # Safety
/// `host_ptr` is what [`contents`] needs for `size` bytes.
unsafe fn create_buffer(
    context: Ref<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let flags = properties.with_flags(flags, BUFFER_FLAGS)?;
    check_size(&context, flags, size)?;
    if properties.naming.is_some() {
        ext_buffer_device_address::check_offered(&context)?;
    }
    let naming = properties.naming.unwrap_or(Naming::Handle);
    let shared = &context.addresses.shared;
    ensure!(
        flags & CL_MEM_USE_HOST_PTR == 0 || !shared.is_overrun(host_ptr as usize, size),
        CL_INVALID_BUFFER_SIZE,
        "the {size} bytes at host_ptr, {host_ptr:p}, run past the end of their allocation"
    );
    let storage = if let Some(descriptor) = properties.dma_buf {
        let place = |buffer| dma_buf::buffer_storage(&context.gpu, Source::DmaBuf, buffer, 0, size);
        // SAFETY: by naming the descriptor in `properties`, the application gives it up.
        unsafe { khr_external_memory::import(&context, descriptor, flags, host_ptr, place) }?
    } else {
        // SAFETY: the caller vouches for `size` bytes at `host_ptr`.
        let contents = unsafe { contents(flags, host_ptr, size) }?;
        Storage::for_buffer(&context.gpu, shared, size, contents, naming)?
    };
    Ok(Memory::new(context, flags, properties.list, storage.named_by(naming), None))
}

#[apply(entry_point)]
fn clCreateSubBuffer(
    buffer: Named<Memory>,
    flags: cl_mem_flags,
    buffer_create_type: cl_buffer_create_type,
    buffer_create_info: In<cl_buffer_region, c_void>,
) -> Result<Ref<Memory>> {
    buffer.check_is_buffer().map_err(|error| error.about(buffer.name))?;
    ensure!(buffer.parent.is_none(), CL_INVALID_MEM_OBJECT, "buffer is itself a sub-buffer");
    check_flags(flags, KERNEL_ACCESS | HOST_ACCESS | UNRESTRICTED_ACCESS)?;
    let flags = inherit_flags(flags, &buffer)?;
    ensure!(
        buffer_create_type == CL_BUFFER_CREATE_TYPE_REGION,
        CL_INVALID_VALUE,
        "buffer_create_type is {buffer_create_type:#x}, and not CL_BUFFER_CREATE_TYPE_REGION"
    );
    let &cl_buffer_region { origin, size } = buffer_create_info.required(CL_INVALID_VALUE)?;
    ensure!(size != 0, CL_INVALID_BUFFER_SIZE, "the region's size is 0");
    check_range(&buffer, origin, size)?;
    ensure!(
        origin.is_multiple_of(BUFFER_ALIGNMENT),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "the region's origin is {origin}, which is not a multiple of {BUFFER_ALIGNMENT}"
    );
    let context = buffer.context.clone();
    let storage = buffer.storage.sub_buffer(origin, size);
    Ok(Memory::new(context, flags, Vec::new(), storage, Some(buffer.object)))
}

#[apply(entry_point)]
fn clRetainMemObject(memobj: Ref<Memory>) -> Result {
    publish(memobj);
    Ok(())
}

#[apply(entry_point)]
fn clReleaseMemObject(memobj: Reference<Memory>) -> Result {
    memobj.release()
}

#[apply(entry_point)]
fn clSetMemObjectDestructorCallback(
    memobj: Ref<Memory>,
    pfn_notify: Callback,
    user_data: UserData,
) -> Result {
    add_destructor(&memobj, &memobj.destructors, &memobj.context, pfn_notify, user_data)
}

#[apply(entry_point)]
fn clGetMemObjectInfo(memobj: Ref<Memory>, param_name: cl_mem_info) -> Result<Info> {
    let memory = &memobj;
    Ok(match param_name {
        CL_MEM_TYPE => Info::uint(object_type(memory)),
        CL_MEM_FLAGS => Info::ulong(memory.flags),
        CL_MEM_SIZE => Info::size(memory.size()),
        CL_MEM_HOST_PTR => Info::size(memory.host.as_ref().map_or(0, Span::address)),
        CL_MEM_MAP_COUNT => Info::uint(memory.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => Info::uint(reference_count(memory)),
        CL_MEM_CONTEXT => Info::handle(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => Info::optional_handle(memory.parent.as_ref()),
        CL_MEM_OFFSET => Info::size(memory.offset()),
        CL_MEM_USES_SVM_POINTER => Info::bool(memory.is_in_shared_memory()),
        CL_MEM_DEVICE_ADDRESS_EXT => ext_buffer_device_address::address(memory)?,
        CL_MEM_PROPERTIES => Info::array(&memory.properties),
        _ => return ext::answer(Subject::Memory(memory), param_name),
    })
}
