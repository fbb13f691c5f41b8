//! Coarse-grained shared virtual memory.

use super::command::Enqueue;
use super::handle::object;
use super::map::{check_map_flags, check_migration_flags};
use super::memory::{KERNEL_ACCESS, UNRESTRICTED_SIZE, check_flags, check_size};
use super::transfer::{application, pattern};
use super::{Opaque, array, create, optional_array, status};
use super::{bare, ensure};
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::device::BUFFER_ALIGNMENT;
use crate::core::error::Result;
use crate::core::objects::{Context, Kernel};
use crate::core::program::value::Value;
use drm_intel::{PAGE_BYTES, Placement};
use gen_binary::ArgumentKind;
use libc::c_void;
use opencl_sys::*;
use std::ptr;

fn check_supported(context: &Context) -> Result {
    ensure(context.device.adapter.can_share_addresses(), CL_INVALID_OPERATION)
}

unsafe fn enqueue(
    queue: cl_command_queue,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> Result<Enqueue> {
    // SAFETY: the contract.
    let command = unsafe { Enqueue::new(queue, waits, wait_list, event) }?;
    check_supported(command.context()).map(|()| command)
}

fn check_allocated(command: &Enqueue, pointer: *const c_void, len: usize) -> Result {
    ensure(command.context().shared.find(pointer as usize, len).is_some(), CL_INVALID_VALUE)
}

pub unsafe extern "C" fn allocate(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    // SAFETY: the contract.
    unsafe {
        create(ptr::null_mut(), || {
            let context = object::<Context>(context)?;
            check_supported(&context)?;
            check_flags(flags, KERNEL_ACCESS | UNRESTRICTED_SIZE)?;
            ensure(
                alignment == 0 || PAGE_BYTES.is_multiple_of(alignment.into()),
                CL_INVALID_VALUE,
            )?;
            check_size(&context, flags, size)?;
            // Only what fills a page is sure to start on one.
            let least = if alignment as usize > BUFFER_ALIGNMENT { PAGE_BYTES as usize } else { 0 };
            Ok(context.shared.add(context.gpu.allocate(size.max(least), Placement::Shared)?, size)
                as *mut c_void)
        })
    }
}

pub unsafe extern "C" fn free(context: cl_context, pointer: *mut c_void) {
    status(|| {
        // SAFETY: the contract.
        unsafe { object::<Context>(context) }.map(|context| context.shared.free(pointer as usize))
    });
}

pub unsafe extern "C" fn enqueue_free(
    queue: cl_command_queue,
    count: cl_uint,
    pointers: *mut *mut c_void,
    callback: Option<
        unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void),
    >,
    user_data: *mut c_void,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract. The callback is the application's own, and `kept` keeps its queue valid.
    status(|| unsafe {
        let command = enqueue(queue, waits, wait_list, event)?;
        let addresses = optional_array(pointers.cast::<usize>(), count, CL_INVALID_VALUE)?.to_vec();
        let Some(callback) = callback else {
            let shared = command.context().shared.clone();
            return command.submit(CL_COMMAND_SVM_FREE, Command::FreeShared { shared, addresses });
        };
        let kept = command.queue().clone();
        let user_data = Opaque(user_data);
        let call = move || {
            let mut addresses = addresses.clone();
            callback(
                super::handle::handle(&kept),
                count,
                addresses.as_mut_ptr().cast(),
                user_data.get(),
            );
        };
        command.submit(CL_COMMAND_SVM_FREE, Command::Call(std::sync::Arc::new(call)))
    })
}

pub unsafe extern "C" fn copy(
    queue: cl_command_queue,
    blocking: cl_bool,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = enqueue(queue, waits, wait_list, event)?.blocking(blocking);
        let (target, source) = (application(target, size)?, application(source, size)?);
        ensure(target.address().abs_diff(source.address()) >= size, CL_MEM_COPY_OVERLAP)?;
        let [target, source] =
            [target, source].map(|span| Operand::shared(&command.context().shared, span));
        command.submit(CL_COMMAND_SVM_MEMCPY, Command::Copy { target, source })
    })
}

pub unsafe extern "C" fn fill(
    queue: cl_command_queue,
    target: *mut c_void,
    pattern_bytes: *const c_void,
    pattern_size: usize,
    size: usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = enqueue(queue, waits, wait_list, event)?;
        let target = application(target, size)?;
        let pattern = pattern(pattern_bytes, pattern_size, target.address(), size)?;
        let target = Operand::shared(&command.context().shared, target);
        command.submit(CL_COMMAND_SVM_MEMFILL, Command::Fill { target, pattern })
    })
}

pub unsafe extern "C" fn map(
    queue: cl_command_queue,
    blocking: cl_bool,
    flags: cl_map_flags,
    pointer: *mut c_void,
    size: usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        // SAFETY: the contract.
        let command = unsafe { enqueue(queue, waits, wait_list, event) }?.blocking(blocking);
        check_map_flags(flags)?;
        ensure(size != 0, CL_INVALID_VALUE)?;
        check_allocated(&command, pointer, size)?;
        command.submit(CL_COMMAND_SVM_MAP, Command::Nothing)
    })
}

pub unsafe extern "C" fn unmap(
    queue: cl_command_queue,
    pointer: *mut c_void,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        // SAFETY: the contract.
        let command = unsafe { enqueue(queue, waits, wait_list, event) }?;
        check_allocated(&command, pointer, 1)?;
        command.submit(CL_COMMAND_SVM_UNMAP, Command::Nothing)
    })
}

pub unsafe extern "C" fn migrate(
    queue: cl_command_queue,
    count: cl_uint,
    pointers: *mut *const c_void,
    sizes: *const usize,
    flags: cl_mem_migration_flags,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = enqueue(queue, waits, wait_list, event)?;
        let sizes = array(sizes, count).unwrap_or_default();
        for (index, &pointer) in array(pointers, count)?.iter().enumerate() {
            check_allocated(&command, pointer, sizes.get(index).map_or(1, |&size| size.max(1)))?;
        }
        check_migration_flags(flags)?;
        command.submit(CL_COMMAND_SVM_MIGRATE_MEM, Command::Nothing)
    })
}

pub unsafe extern "C" fn set_argument(
    kernel: cl_kernel,
    index: cl_uint,
    pointer: *const c_void,
) -> cl_int {
    status(|| {
        // SAFETY: the contract.
        let kernel = unsafe { object::<Kernel>(kernel) }?;
        check_supported(&kernel.program.context)?;
        let is_pointer =
            matches!(kernel.argument(index)?.kind, ArgumentKind::Global | ArgumentKind::Constant);
        ensure(is_pointer, CL_INVALID_ARG_VALUE)?;
        kernel.set(index as usize, Value::Shared(pointer as usize));
        Ok(())
    })
}

pub unsafe extern "C" fn set_execution_info(
    kernel: cl_kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // SAFETY: the contract. The value is read only once its size is known to be right.
    status(|| unsafe {
        let kernel = object::<Kernel>(kernel)?;
        check_supported(&kernel.program.context)?;
        match name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS if size.is_multiple_of(size_of::<usize>()) => {
                let count =
                    (size / size_of::<usize>()).try_into().map_err(|_| bare(CL_INVALID_VALUE))?;
                let addresses = if count == 0 { &[] } else { array(value.cast(), count)? };
                kernel.set_indirect(addresses);
                Ok(())
            }
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM if size == size_of::<cl_bool>() => {
                let wanted =
                    value.cast::<cl_bool>().as_ref().ok_or_else(|| bare(CL_INVALID_VALUE))?;
                ensure(*wanted == CL_FALSE, CL_INVALID_OPERATION)
            }
            _ => Err(bare(CL_INVALID_VALUE)),
        }
    })
}
