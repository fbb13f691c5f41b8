//! Coarse-grained shared virtual memory.

use super::support::command::Enqueue;
use super::support::entry::{NoStatus, apply, entry_point};
use super::support::flags::{
    KERNEL_ACCESS, UNRESTRICTED_SIZE, check_flags, check_map_flags, check_migration_flags,
    check_size,
};
use super::support::handle::handle;
use super::support::input::{Array, Bytes, MutArray, UserData};
use super::transfer::{fill_pattern, host_memory};
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::device::BUFFER_ALIGNMENT;
use crate::core::error::{Result, bail, ensure, error};
use crate::core::objects::{Context, Kernel, Ref};
use crate::core::program::value::Value;
use drm_intel::{PAGE_BYTES, Placement};
use gen_binary::ArgumentKind;
use libc::c_void;
use opencl_sys::*;
use std::fmt::Display;
use std::sync::Arc;

type FreeFunction =
    Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>;

fn check_supported(context: &Context) -> Result {
    let is_supported = context.device.adapter.can_share_addresses();
    ensure!(is_supported, CL_INVALID_OPERATION, "the device has no shared virtual memory");
    Ok(())
}

/// Checks that one allocation holds `len` bytes at the argument `name`.
fn check_allocated(
    context: &Context,
    pointer: *const c_void,
    len: usize,
    name: impl Display,
) -> Result {
    ensure!(
        context.shared.find(pointer as usize, len).is_some(),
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
    ensure!(
        alignment == 0 || PAGE_BYTES.is_multiple_of(alignment.into()),
        CL_INVALID_VALUE,
        "alignment is {alignment}, and not a power of two up to {PAGE_BYTES}"
    );
    check_size(&context, flags, size)?;
    // Only what fills a page is sure to start on one.
    let least = if alignment as usize > BUFFER_ALIGNMENT { PAGE_BYTES as usize } else { 0 };
    let buffer = context.gpu.allocate(size.max(least), Placement::Shared)?;
    Ok(NoStatus(context.shared.add(buffer, size) as *mut c_void))
}

#[apply(entry_point)]
fn clSVMFree(context: Ref<Context>, svm_pointer: *mut c_void) -> Result<NoStatus<()>> {
    context.shared.free(svm_pointer as usize);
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
    let addresses = Vec::from_iter(pointers.iter().map(|&pointer| pointer as usize));
    let Some(free) = pfn_free_func else {
        let shared = enqueue.context().shared.clone();
        return enqueue.submit(CL_COMMAND_SVM_FREE, Command::FreeShared { shared, addresses });
    };
    let queue = enqueue.queue().clone();
    let call = move || {
        let mut addresses = addresses.clone();
        let pointers = addresses.as_mut_ptr().cast();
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
    // SAFETY: the application promises `size` bytes at `dst_ptr` until the copy has finished.
    let target = unsafe { host_memory(dst_ptr, size, "dst_ptr") }?;
    // SAFETY: the application promises `size` bytes at `src_ptr` until the copy has finished.
    let source = unsafe { host_memory(src_ptr, size, "src_ptr") }?;
    ensure!(
        target.address().abs_diff(source.address()) >= size,
        CL_MEM_COPY_OVERLAP,
        "the {size} bytes at dst_ptr, {dst_ptr:p}, overlap those at src_ptr, {src_ptr:p}"
    );
    let [target, source] =
        [target, source].map(|span| Operand::shared(&enqueue.context().shared, span));
    enqueue.blocking(blocking_copy).submit(CL_COMMAND_SVM_MEMCPY, Command::Copy { target, source })
}

#[apply(entry_point)]
fn clEnqueueSVMMemFill(
    enqueue: Enqueue,
    svm_ptr: *mut c_void,
    #[len(pattern_size)] pattern: Bytes,
    pattern_size: usize,
    size: usize,
) -> Result {
    check_supported(enqueue.context())?;
    // SAFETY: the application promises `size` bytes at `svm_ptr` until the fill has finished.
    let target = unsafe { host_memory(svm_ptr, size, "svm_ptr") }?;
    let pattern = fill_pattern(&pattern, target.address(), size)?;
    let target = Operand::shared(&enqueue.context().shared, target);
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
    let argument = kernel.argument(arg_index)?;
    ensure!(
        matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant),
        CL_INVALID_ARG_VALUE,
        "{} is not a pointer to global or constant memory",
        kernel.argument_name(arg_index)
    );
    kernel.set(arg_index as usize, Value::Shared(arg_value as usize));
    Ok(())
}

#[apply(entry_point)]
fn clSetKernelExecInfo(
    kernel: Ref<Kernel>,
    param_name: cl_kernel_exec_info,
    param_value_size: usize,
    #[len(param_value_size)] param_value: Bytes,
) -> Result {
    check_supported(&kernel.program.context)?;
    match param_name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => {
            let count = param_value_size / size_of::<usize>();
            ensure!(
                param_value_size.is_multiple_of(size_of::<usize>()) && u32::try_from(count).is_ok(),
                CL_INVALID_VALUE,
                "param_value_size is {param_value_size}, which is not that of a list of pointers"
            );
            let addresses = match count {
                0 => &[],
                _ => bytemuck::try_cast_slice(param_value.required()?)
                    .map_err(|_| error!(CL_INVALID_VALUE, "param_value is not aligned"))?,
            };
            kernel.set_indirect(addresses);
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            ensure!(
                param_value_size == size_of::<cl_bool>(),
                CL_INVALID_VALUE,
                "param_value_size is {param_value_size}, which is not that of a cl_bool"
            );
            ensure!(
                param_value.required()? == CL_FALSE.to_ne_bytes(),
                CL_INVALID_OPERATION,
                "param_value asks for fine-grained system SVM, which the device lacks"
            );
        }
        _ => bail!(CL_INVALID_VALUE, "param_name is the unknown {param_name:#x}"),
    }
    Ok(())
}
