//! `cl_intel_unified_shared_memory`. All three kinds are memory that the CPU and the GPU share.

use super::extension::{Extension, Identity, Subject, functions};
use crate::api::support::command::Enqueue;
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::flags::check_migration_flags;
use crate::api::support::info::Info;
use crate::api::support::input::{Bytes, PropertyList};
use crate::api::support::pointers::{
    allocate_shared, bytes_at, check_shares_addresses, copy, fill_pattern, set_pointer_argument,
};
use crate::api::support::properties::UnifiedProperties;
use crate::core::command::Command;
use crate::core::device::Device;
use crate::core::error::{Result, bail, ensure, error};
use crate::core::memory::shared::{Allocation, Unified, UnifiedKind};
use crate::core::objects::{Context, Kernel, Ref};
use libc::c_void;
use opencl_sys::*;

pub const EXTENSION: Extension = Extension {
    identity: Identity::Api {
        name: "cl_intel_unified_shared_memory",
        version: (1, 1, 0),
        is_offered: |device| device.adapter.can_share_addresses(),
    },
    functions: functions![
        clHostMemAllocINTEL,
        clDeviceMemAllocINTEL,
        clSharedMemAllocINTEL,
        clMemFreeINTEL,
        clMemBlockingFreeINTEL,
        clGetMemAllocInfoINTEL,
        clSetKernelArgMemPointerINTEL,
        clEnqueueMemFillINTEL,
        clEnqueueMemsetINTEL,
        clEnqueueMemcpyINTEL,
        clEnqueueMigrateMemINTEL,
        clEnqueueMemAdviseINTEL,
    ],
    answer,
};

const PLACEMENTS: cl_mem_alloc_flags_intel =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

/// These are the answers of Intel's driver.
fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    let Subject::Device(_) = subject else { return Ok(None) };
    Ok(Some(Info::ulong(match name {
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => {
            CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
        }
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => 0,
        _ => return Ok(None),
    })))
}

pub fn check_offered(context: &Context) -> Result {
    check_shares_addresses(context, "unified shared memory")
}

/// The allocation of unified shared memory that holds the byte at `pointer`.
fn allocation_at(context: &Context, pointer: *const c_void) -> Option<Allocation> {
    context.addresses.shared.find(pointer as usize, 1).filter(|found| found.unified.is_some())
}

fn allocate(
    context: &Context,
    kind: UnifiedKind,
    device: Option<Ref<Device>>,
    properties: PropertyList<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    check_offered(context)?;
    let UnifiedProperties { allocation_flags: flags, memory_flags } =
        UnifiedProperties::read(&properties)?;
    let unknown = flags & !(PLACEMENTS | CL_MEM_ALLOC_WRITE_COMBINED_INTEL);
    ensure!(
        unknown == 0,
        CL_INVALID_PROPERTY,
        "properties has the unknown {unknown:#x} in its CL_MEM_ALLOC_FLAGS_INTEL"
    );
    ensure!(
        flags & PLACEMENTS == 0 || kind == UnifiedKind::Shared,
        CL_INVALID_PROPERTY,
        "properties has an initial placement, which only a shared allocation takes"
    );
    ensure!(
        flags & PLACEMENTS != PLACEMENTS,
        CL_INVALID_PROPERTY,
        "properties has both initial placements"
    );
    let unified = Unified { kind, flags, names_device: device.is_some() };
    allocate_shared(context, memory_flags, size, alignment, Some(unified))
}

#[apply(entry_point)]
fn clHostMemAllocINTEL(
    context: Ref<Context>,
    properties: PropertyList<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(&context, UnifiedKind::Host, None, properties, size, alignment)
}

#[apply(entry_point)]
fn clDeviceMemAllocINTEL(
    context: Ref<Context>,
    device: Ref<Device>,
    properties: PropertyList<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(&context, UnifiedKind::Device, Some(device), properties, size, alignment)
}

#[apply(entry_point)]
fn clSharedMemAllocINTEL(
    context: Ref<Context>,
    device: Option<Ref<Device>>,
    properties: PropertyList<cl_mem_properties_intel>,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(&context, UnifiedKind::Shared, device, properties, size, alignment)
}

/// Gives what it has freed, which is nothing for a null pointer.
fn free(context: &Context, ptr: *mut c_void) -> Result<Option<Allocation>> {
    if ptr.is_null() {
        return Ok(None);
    }
    let freed = allocation_at(context, ptr).and_then(|_| context.addresses.shared.free(ptr as _));
    freed.map(Some).ok_or_else(|| {
        error!(CL_INVALID_VALUE, "no USM allocation of the context starts at ptr, {ptr:p}")
    })
}

#[apply(entry_point)]
fn clMemFreeINTEL(context: Ref<Context>, ptr: *mut c_void) -> Result {
    free(&context, ptr).map(drop)
}

#[apply(entry_point)]
fn clMemBlockingFreeINTEL(context: Ref<Context>, ptr: *mut c_void) -> Result {
    if let Some(allocation) = free(&context, ptr)? {
        context.scheduler.wait_for_users(&allocation.buffer);
    }
    Ok(())
}

#[apply(entry_point)]
fn clGetMemAllocInfoINTEL(
    context: Ref<Context>,
    ptr: *const c_void,
    param_name: cl_mem_info_intel,
) -> Result<Info> {
    let allocation = allocation_at(&context, ptr);
    let unified = allocation.as_ref().and_then(|allocation| allocation.unified);
    Ok(match param_name {
        CL_MEM_ALLOC_TYPE_INTEL => Info::uint(match unified.map(|it| it.kind) {
            Some(UnifiedKind::Host) => CL_MEM_TYPE_HOST_INTEL,
            Some(UnifiedKind::Device) => CL_MEM_TYPE_DEVICE_INTEL,
            Some(UnifiedKind::Shared) => CL_MEM_TYPE_SHARED_INTEL,
            None => CL_MEM_TYPE_UNKNOWN_INTEL,
        }),
        CL_MEM_ALLOC_BASE_PTR_INTEL => Info::size(allocation.map_or(0, |it| it.address())),
        CL_MEM_ALLOC_SIZE_INTEL => Info::size(allocation.map_or(0, |it| it.size)),
        CL_MEM_ALLOC_DEVICE_INTEL => {
            let names_device = unified.is_some_and(|it| it.names_device);
            Info::optional_handle(names_device.then_some(context.device))
        }
        _ if CL_MEM_ALLOC_FLAGS_INTEL == u64::from(param_name) => {
            Info::ulong(unified.map_or(0, |it| it.flags))
        }
        _ => {
            bail!(CL_INVALID_VALUE, "param_name {param_name:#x} is not a query about an allocation")
        }
    })
}

#[apply(entry_point)]
fn clSetKernelArgMemPointerINTEL(
    kernel: Ref<Kernel>,
    arg_index: cl_uint,
    arg_value: *const c_void,
) -> Result {
    check_offered(&kernel.program.context)?;
    set_pointer_argument(&kernel, arg_index, arg_value)
}

/// As with Intel's driver, ordinary host memory cannot be filled.
fn fill(enqueue: Enqueue, dst_ptr: *mut c_void, pattern: Vec<u8>, size: usize) -> Result {
    let context = enqueue.context();
    check_offered(context)?;
    // SAFETY: the operand is used only if the check below finds that it keeps an allocation.
    let target = unsafe { bytes_at(context, dst_ptr, size, "dst_ptr") }?;
    ensure!(
        !target.is_on_host(),
        CL_INVALID_VALUE,
        "no USM allocation of the context holds dst_ptr, {dst_ptr:p}"
    );
    enqueue.submit(CL_COMMAND_MEMFILL_INTEL, Command::Fill { target, pattern })
}

#[apply(entry_point)]
fn clEnqueueMemFillINTEL(
    enqueue: Enqueue,
    dst_ptr: *mut c_void,
    #[len(pattern_size)] pattern: Bytes,
    pattern_size: usize,
    size: usize,
) -> Result {
    fill(enqueue, dst_ptr, fill_pattern(&pattern, dst_ptr as usize, size)?, size)
}

/// The specification has dropped this call, but the headers and OpenVINO have not.
#[apply(entry_point)]
fn clEnqueueMemsetINTEL(
    enqueue: Enqueue,
    dst_ptr: *mut c_void,
    value: cl_int,
    size: usize,
) -> Result {
    fill(enqueue, dst_ptr, vec![value as u8], size)
}

#[apply(entry_point)]
fn clEnqueueMemcpyINTEL(
    enqueue: Enqueue,
    blocking: cl_bool,
    dst_ptr: *mut c_void,
    src_ptr: *const c_void,
    size: usize,
) -> Result {
    check_offered(enqueue.context())?;
    // SAFETY: the application promises `size` bytes at both pointers until the copy has finished.
    let command = unsafe { copy(enqueue.context(), dst_ptr, src_ptr, size) }?;
    enqueue.blocking(blocking).submit(CL_COMMAND_MEMCPY_INTEL, command)
}

/// Memory never moves, so a hint only takes its place in the order.
fn hint(enqueue: Enqueue, kind: cl_command_type, ptr: *const c_void) -> Result {
    check_offered(enqueue.context())?;
    ensure!(!ptr.is_null(), CL_INVALID_VALUE, "ptr is null");
    enqueue.submit(kind, Command::Nothing)
}

/// Flags of 0 are valid only from version 1.2 on, but Intel's driver and its tests use them.
#[apply(entry_point)]
fn clEnqueueMigrateMemINTEL(
    enqueue: Enqueue,
    ptr: *const c_void,
    size: usize,
    flags: cl_mem_migration_flags,
) -> Result {
    check_migration_flags(flags)?;
    hint(enqueue, CL_COMMAND_MIGRATEMEM_INTEL, ptr)
}

#[apply(entry_point)]
fn clEnqueueMemAdviseINTEL(
    enqueue: Enqueue,
    ptr: *const c_void,
    size: usize,
    advice: cl_mem_advice_intel,
) -> Result {
    ensure!(advice == 0, CL_INVALID_VALUE, "advice is {advice:#x}, but none is defined");
    hint(enqueue, CL_COMMAND_MEMADVISE_INTEL, ptr)
}
