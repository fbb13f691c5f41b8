//! Coarse-grained shared virtual memory.

use super::support::command::Enqueue;
use super::support::entry::{NoStatus, apply, entry_point};
use super::support::flags::{
    KERNEL_ACCESS, UNRESTRICTED_SIZE, check_flags, check_map_flags, check_migration_flags,
};
use super::support::handle::handle;
use super::support::input::{Array, Bytes, MutArray, UserData};
use super::support::pointers::{
    allocate_shared, bytes_at, check_shares_addresses, copy, fill_pattern, set_pointer_argument,
};
use crate::core::command::Command;
use crate::core::error::{Result, ensure};
use crate::core::objects::{Context, Kernel, Ref};
use libc::c_void;
use opencl_sys::*;
use std::fmt::Display;
use std::sync::Arc;

type FreeFunction =
    Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>;

pub fn check_supported(context: &Context) -> Result {
    check_shares_addresses(context, "shared virtual memory")
}

/// Checks that one allocation holds `len` bytes at the argument `name`.
fn check_allocated(
    context: &Context,
    pointer: *const c_void,
    len: usize,
    name: impl Display,
) -> Result {
    ensure!(
        context.addresses.shared.find(pointer as usize, len).is_some(),
        CL_INVALID_VALUE,
        "no SVM allocation of the context holds the {len} bytes at {name}, {pointer:p}"
    );
    Ok(())
}

#[apply(entry_point)]
fn clSVMAlloc(
    context: Ref<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<NoStatus<*mut c_void>> {
    check_supported(&context)?;
    check_flags(flags, KERNEL_ACCESS | UNRESTRICTED_SIZE)?;
    allocate_shared(&context, flags, size, alignment, None).map(NoStatus)
}

#[apply(entry_point)]
fn clSVMFree(context: Ref<Context>, svm_pointer: *mut c_void) -> Result<NoStatus<()>> {
    context.addresses.shared.free(svm_pointer as usize);
    Ok(NoStatus(()))
}

#[apply(entry_point)]
fn clEnqueueSVMFree(
    enqueue: Enqueue,
    num_svm_pointers: cl_uint,
    #[len(num_svm_pointers)] svm_pointers: MutArray<*mut c_void>,
    pfn_free_func: FreeFunction,
    user_data: UserData,
) -> Result {
    check_supported(enqueue.context())?;
    let pointers = svm_pointers.optional(CL_INVALID_VALUE)?;
    let pointers = Vec::from_iter(pointers.iter().map(|&pointer| pointer as usize));
    let Some(free) = pfn_free_func else {
        let addresses = enqueue.context().addresses.clone();
        return enqueue.submit(CL_COMMAND_SVM_FREE, Command::FreeShared { addresses, pointers });
    };
    let queue = enqueue.queue().clone();
    let call = move || {
        let mut list = pointers.clone();
        let pointers = list.as_mut_ptr().cast();
        // SAFETY: the application gave `free` to be called with this queue and these pointers, and
        // the closure keeps both.
        unsafe { free(handle(&queue), num_svm_pointers, pointers, user_data.get()) };
    };
    enqueue.submit(CL_COMMAND_SVM_FREE, Command::Call(Arc::new(call)))
}

#[apply(entry_point)]
fn clEnqueueSVMMemcpy(
    enqueue: Enqueue,
    blocking_copy: cl_bool,
    dst_ptr: *mut c_void,
    src_ptr: *const c_void,
    size: usize,
) -> Result {
    check_supported(enqueue.context())?;
    // SAFETY: the application promises `size` bytes at both pointers until the copy has finished.
    let command = unsafe { copy(enqueue.context(), dst_ptr, src_ptr, size) }?;
    enqueue.blocking(blocking_copy).submit(CL_COMMAND_SVM_MEMCPY, command)
}

#[apply(entry_point)]
#[recorded]
fn clCommandSVMMemcpyKHR(
    enqueue: Enqueue,
    dst_ptr: *mut c_void,
    src_ptr: *const c_void,
    size: usize,
) -> Result {
    check_supported(enqueue.context())?;
    // SAFETY: the application promises `size` bytes at both pointers whenever the copy runs.
    let command = unsafe { copy(enqueue.context(), dst_ptr, src_ptr, size) }?;
    enqueue.submit(CL_COMMAND_SVM_MEMCPY, command)
}

#[apply(entry_point)]
#[recorded_as(clCommandSVMMemFillKHR)]
fn clEnqueueSVMMemFill(
    enqueue: Enqueue,
    svm_ptr: *mut c_void,
    #[len(pattern_size)] pattern: Bytes,
    pattern_size: usize,
    size: usize,
) -> Result {
    check_supported(enqueue.context())?;
    // SAFETY: the application promises `size` bytes at `svm_ptr` until the fill has finished.
    let target = unsafe { bytes_at(enqueue.context(), svm_ptr, size, "svm_ptr") }?;
    let pattern = fill_pattern(&pattern, svm_ptr as usize, size)?;
    enqueue.submit(CL_COMMAND_SVM_MEMFILL, Command::Fill { target, pattern })
}

#[apply(entry_point)]
fn clEnqueueSVMMap(
    enqueue: Enqueue,
    blocking_map: cl_bool,
    flags: cl_map_flags,
    svm_ptr: *mut c_void,
    size: usize,
) -> Result {
    check_supported(enqueue.context())?;
    check_map_flags(flags)?;
    ensure!(size != 0, CL_INVALID_VALUE, "size is 0");
    check_allocated(enqueue.context(), svm_ptr, size, "svm_ptr")?;
    enqueue.blocking(blocking_map).submit(CL_COMMAND_SVM_MAP, Command::Nothing)
}

#[apply(entry_point)]
fn clEnqueueSVMUnmap(enqueue: Enqueue, svm_ptr: *mut c_void) -> Result {
    check_supported(enqueue.context())?;
    check_allocated(enqueue.context(), svm_ptr, 1, "svm_ptr")?;
    enqueue.submit(CL_COMMAND_SVM_UNMAP, Command::Nothing)
}

#[apply(entry_point)]
fn clEnqueueSVMMigrateMem(
    enqueue: Enqueue,
    num_svm_pointers: cl_uint,
    #[len(num_svm_pointers)] svm_pointers: MutArray<*const c_void>,
    #[len(num_svm_pointers)] sizes: Array<usize>,
    flags: cl_mem_migration_flags,
) -> Result {
    check_supported(enqueue.context())?;
    for (index, &pointer) in svm_pointers.required()?.iter().enumerate() {
        // No size, or a size of 0, stands for the whole allocation that holds the pointer.
        let len = sizes.get().map_or(1, |sizes| sizes[index].max(1));
        check_allocated(enqueue.context(), pointer, len, format_args!("svm_pointers[{index}]"))?;
    }
    check_migration_flags(flags)?;
    enqueue.submit(CL_COMMAND_SVM_MIGRATE_MEM, Command::Nothing)
}

#[apply(entry_point)]
fn clSetKernelArgSVMPointer(
    kernel: Ref<Kernel>,
    arg_index: cl_uint,
    arg_value: *const c_void,
) -> Result {
    check_supported(&kernel.program.context)?;
    set_pointer_argument(&kernel, arg_index, arg_value)
}
