//! The flags of memory objects, mappings and migrations, and what they allow.

use super::handle::Named;
use crate::core::error::{Result, bail, ensure};
use crate::core::memory::storage::Contents;
use crate::core::objects::{Context, Memory};
use crate::os::span::Span;
use libc::c_void;
use opencl_sys::*;

pub const NO_ACCESS: cl_mem_flags = CL_MEM_NO_ACCESS_INTEL as _;
pub const UNRESTRICTED_ACCESS: cl_mem_flags = CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL as _;
pub const KERNEL_ACCESS: cl_mem_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | NO_ACCESS;
pub const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
pub const STORAGE: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

// From the `cl_ext_private.h` of Intel's driver, which takes them without an extension.
pub const LINEAR_STORAGE: cl_mem_flags = 1 << 19;
const HOST_MEMORY: cl_mem_flags = 1 << 20;
pub const COMPRESSION_HINTS: cl_mem_flags = 1 << 21 | 1 << 22;
pub const UNRESTRICTED_SIZE: cl_mem_flags = 1 << 23;

const COMMON_FLAGS: cl_mem_flags =
    KERNEL_ACCESS | HOST_ACCESS | STORAGE | UNRESTRICTED_ACCESS | COMPRESSION_HINTS;
pub const BUFFER_FLAGS: cl_mem_flags = COMMON_FLAGS | HOST_MEMORY | UNRESTRICTED_SIZE;
pub const IMAGE_FLAGS: cl_mem_flags = COMMON_FLAGS | LINEAR_STORAGE | CL_MEM_KERNEL_READ_AND_WRITE;

/// Fails for flags outside `allowed`, and for flags that exclude each other.
pub fn check_flags(flags: cl_mem_flags, allowed: cl_mem_flags) -> Result {
    let extra = flags & !allowed;
    ensure!(
        extra == 0,
        CL_INVALID_VALUE,
        "flags {flags:#x} have {extra:#x}, which is not valid here"
    );
    for (group, conflict) in [
        (KERNEL_ACCESS, "give kernels more than one kind of access"),
        (HOST_ACCESS, "give the host more than one kind of access"),
        (COMPRESSION_HINTS, "ask both for compression and for none"),
    ] {
        ensure!((flags & group).count_ones() <= 1, CL_INVALID_VALUE, "flags {flags:#x} {conflict}");
    }
    ensure!(
        flags & CL_MEM_USE_HOST_PTR == 0 || flags & STORAGE == CL_MEM_USE_HOST_PTR,
        CL_INVALID_VALUE,
        "flags {flags:#x} have CL_MEM_USE_HOST_PTR with CL_MEM_ALLOC_HOST_PTR or \
         CL_MEM_COPY_HOST_PTR"
    );
    Ok(())
}

/// Checks the size of a new allocation.
pub fn check_size(context: &Context, flags: cl_mem_flags, size: usize) -> Result {
    ensure!(size != 0, CL_INVALID_BUFFER_SIZE, "size is 0");
    ensure!(
        flags & UNRESTRICTED_SIZE != 0 || context.device.allows_allocation(size),
        CL_INVALID_BUFFER_SIZE,
        "size is {size}, but CL_DEVICE_MAX_MEM_ALLOC_SIZE is {}",
        context.device.max_allocation()
    );
    Ok(())
}

/// An object that shares its parent's memory inherits its rights, and may give some up. An
/// unrestricted parent passes on no limit.
pub fn inherit_flags(mut flags: cl_mem_flags, parent: &Memory) -> Result<cl_mem_flags> {
    check_flags(flags, COMMON_FLAGS & !STORAGE | LINEAR_STORAGE)?;
    let limits = if parent.flags & UNRESTRICTED_ACCESS == 0 { parent.flags } else { 0 };
    for (whom, group, all, none) in [
        ("kernels", KERNEL_ACCESS, CL_MEM_READ_WRITE, NO_ACCESS),
        ("the host", HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS),
    ] {
        let wanted = flags & group;
        let held = limits & group;
        ensure!(
            [0, held, none].contains(&wanted) || [0, all].contains(&held),
            CL_INVALID_VALUE,
            "flags {wanted:#x} give {whom} an access that the parent's {held:#x} deny"
        );
        if wanted == 0 {
            flags |= held;
        }
    }
    Ok(flags | parent.flags & STORAGE)
}

/// What the flags and `host_ptr` say that a new object of `len` bytes starts from.
///
/// # Safety
/// With `CL_MEM_COPY_HOST_PTR`, `host_ptr` is null or has `len` bytes during the call. With
/// `CL_MEM_USE_HOST_PTR` it has them for as long as the object lasts.
pub unsafe fn contents(flags: cl_mem_flags, host_ptr: *mut c_void, len: usize) -> Result<Contents> {
    const USERS: &str = "CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR";
    // SAFETY: the span is kept only under one of the flags for which the caller vouches.
    let span = unsafe { Span::application(host_ptr, len) };
    match (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR), host_ptr.is_null()) {
        (0, true) => Ok(Contents::Undefined),
        (0, false) => bail!(CL_INVALID_HOST_PTR, "host_ptr is given without {USERS} in flags"),
        (_, true) => bail!(CL_INVALID_HOST_PTR, "host_ptr is null, but flags have {USERS}"),
        (CL_MEM_USE_HOST_PTR, false) => Ok(Contents::Use(span)),
        (_, false) => Ok(Contents::Copy(span)),
    }
}

/// What the host does with a memory object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostAccess {
    Read,
    Write,
}

pub fn check_host_access(memory: &Named<Memory>, access: HostAccess) -> Result {
    let (verb, opposite) = match access {
        HostAccess::Read => ("read", CL_MEM_HOST_WRITE_ONLY),
        HostAccess::Write => ("write", CL_MEM_HOST_READ_ONLY),
    };
    ensure!(
        memory.flags & (opposite | CL_MEM_HOST_NO_ACCESS) == 0,
        CL_INVALID_OPERATION,
        "the flags of {} forbid the host to {verb} it: they are {:#x}",
        memory.name,
        memory.flags
    );
    Ok(())
}

pub fn check_map_flags(flags: cl_map_flags) -> Result {
    ensure!(
        flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION,
        CL_INVALID_VALUE,
        "map_flags {flags:#x} are neither CL_MAP_READ and CL_MAP_WRITE, nor \
         CL_MAP_WRITE_INVALIDATE_REGION alone"
    );
    Ok(())
}

/// Checks a mapping's flags, and that the object allows what they ask.
pub fn check_map_access(memory: &Named<Memory>, flags: cl_map_flags) -> Result {
    check_map_flags(flags)?;
    if flags & CL_MAP_READ != 0 {
        check_host_access(memory, HostAccess::Read)?;
    }
    if flags & !CL_MAP_READ != 0 {
        check_host_access(memory, HostAccess::Write)?;
    }
    Ok(())
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result {
    let unknown = flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    ensure!(unknown == 0, CL_INVALID_VALUE, "flags {flags:#x} have the unknown {unknown:#x}");
    Ok(())
}
