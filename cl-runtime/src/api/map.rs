//! Mapping and migration, which move no data unless a host pointer could not be used in place.

use super::support::command::Enqueue;
use super::support::entry::{apply, entry_point};
use super::support::flags::{check_map_access, check_migration_flags};
use super::support::handle::Named;
use super::transfer::check_range;
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::error::{Result, bail, ensure};
use crate::core::memory::mapping::Mapping;
use crate::core::objects::{Memory, Ref};
use libc::c_void;
use opencl_sys::*;

/// Enqueues a mapping, and returns its address.
pub fn begin(
    enqueue: Enqueue,
    kind: cl_command_type,
    memory: &Ref<Memory>,
    mapping: Mapping,
) -> Result<*mut c_void> {
    enqueue.submit(kind, Command::Map(Operand::of(&memory.storage, mapping.clone())))?;
    let address = mapping.address;
    memory.add_mapping(mapping);
    Ok(address as *mut c_void)
}

#[apply(entry_point)]
fn clEnqueueMapBuffer(
    enqueue: Enqueue,
    buffer: Named<Memory>,
    blocking_map: cl_bool,
    map_flags: cl_map_flags,
    offset: usize,
    size: usize,
) -> Result<*mut c_void> {
    enqueue.uses_buffer(&buffer)?;
    ensure!(size != 0, CL_INVALID_VALUE, "size is 0");
    check_range(&buffer, offset, size)?;
    check_map_access(&buffer, map_flags)?;
    let mapping = Mapping::of_bytes(&buffer, map_flags, offset, size);
    begin(enqueue.blocking(blocking_map), CL_COMMAND_MAP_BUFFER, &buffer, mapping)
}

#[apply(entry_point)]
fn clEnqueueUnmapMemObject(
    enqueue: Enqueue,
    memobj: Named<Memory>,
    mapped_ptr: *mut c_void,
) -> Result {
    enqueue.uses(&memobj)?;
    let Some(mapping) = memobj.remove_mapping(mapped_ptr as usize) else {
        bail!(CL_INVALID_VALUE, "mapped_ptr, {mapped_ptr:p}, is not a current mapping of memobj");
    };
    let unmap = Command::Unmap(Operand::of(&memobj.storage, mapping));
    enqueue.submit(CL_COMMAND_UNMAP_MEM_OBJECT, unmap)
}

#[apply(entry_point)]
fn clEnqueueMigrateMemObjects(
    enqueue: Enqueue,
    num_mem_objects: cl_uint,
    #[len(num_mem_objects)] mem_objects: Vec<Named<Memory>>,
    flags: cl_mem_migration_flags,
) -> Result {
    mem_objects.iter().try_for_each(|memory| enqueue.uses(memory))?;
    check_migration_flags(flags)?;
    enqueue.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::Nothing)
}
