//! Mapping and migration, which move no data unless a host pointer could not be used in place.

use super::command::Enqueue;
use super::memory::{check_host_may_read, check_host_may_write};
use super::{array, create, status};
use super::{bare, ensure};
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::error::Result;
use crate::core::memory::mapping::Mapping;
use crate::core::objects::{Memory, Ref};
use libc::c_void;
use opencl_sys::*;

pub fn check_map_flags(flags: cl_map_flags) -> Result {
    let known =
        flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    ensure(known, CL_INVALID_VALUE)
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure(flags & !known == 0, CL_INVALID_VALUE)
}

pub fn check_access(memory: &Memory, flags: cl_map_flags) -> Result {
    check_map_flags(flags)?;
    if flags & CL_MAP_READ != 0 {
        check_host_may_read(memory)?;
    }
    if flags & !CL_MAP_READ != 0 {
        check_host_may_write(memory)?;
    }
    Ok(())
}

/// Enqueues a mapping, and returns its address.
pub fn begin(
    command: Enqueue,
    kind: cl_command_type,
    memory: &Ref<Memory>,
    mapping: Mapping,
) -> Result<*mut c_void> {
    command.submit(kind, Command::Map(Operand::of(&memory.storage, mapping.clone())))?;
    let address = mapping.address;
    memory.add_mapping(mapping);
    Ok(address as *mut c_void)
}

pub unsafe extern "C" fn map(
    queue: cl_command_queue,
    memory: cl_mem,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    len: usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
    error: *mut cl_int,
) -> *mut c_void {
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            let command = Enqueue::new(queue, waits, wait_list, event)?.blocking(blocking);
            let memory = command.buffer(memory)?;
            ensure(len != 0 && memory.contains(offset, len), CL_INVALID_VALUE)?;
            check_access(&memory, flags)?;
            begin(
                command,
                CL_COMMAND_MAP_BUFFER,
                &memory,
                Mapping::of_bytes(&memory, flags, offset, len),
            )
        })
    }
}

pub unsafe extern "C" fn unmap(
    queue: cl_command_queue,
    memory: cl_mem,
    pointer: *mut c_void,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        let memory = command.memory(memory)?;
        let mapping =
            memory.remove_mapping(pointer as usize).ok_or_else(|| bare(CL_INVALID_VALUE))?;
        command.submit(
            CL_COMMAND_UNMAP_MEM_OBJECT,
            Command::Unmap(Operand::of(&memory.storage, mapping)),
        )
    })
}

pub unsafe extern "C" fn migrate(
    queue: cl_command_queue,
    count: cl_uint,
    memory: *const cl_mem,
    flags: cl_mem_migration_flags,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        array(memory, count)?.iter().try_for_each(|&handle| command.memory(handle).map(drop))?;
        check_migration_flags(flags)?;
        command.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::Nothing)
    })
}
