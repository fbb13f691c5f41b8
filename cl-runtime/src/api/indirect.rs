//! Telling a kernel of the memory that it reaches other than through its arguments.

use super::ext::{ext_buffer_device_address, intel_unified_shared_memory};
use super::shared;
use super::support::entry::{apply, entry_point};
use super::support::input::Bytes;
use crate::core::error::{Result, bail, ensure};
use crate::core::memory::shared::UnifiedKind;
use crate::core::objects::{Kernel, Ref};
use crate::core::program::indirect::List;
use opencl_sys::*;

#[apply(entry_point)]
fn clSetKernelExecInfo(
    kernel: Ref<Kernel>,
    param_name: cl_kernel_exec_info,
    param_value_size: usize,
    #[len(param_value_size)] param_value: Bytes,
) -> Result {
    let context = &kernel.program.context;
    match param_name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => {
            shared::check_supported(context)?;
            set_list(&kernel, List::Virtual, &param_value)
        }
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            intel_unified_shared_memory::check_offered(context)?;
            set_list(&kernel, List::Unified, &param_value)
        }
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            ext_buffer_device_address::check_offered(context)?;
            set_list(&kernel, List::Device, &param_value)
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL => {
            set_access(&kernel, UnifiedKind::Host, &param_value)
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL => {
            set_access(&kernel, UnifiedKind::Device, &param_value)
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            set_access(&kernel, UnifiedKind::Shared, &param_value)
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            shared::check_supported(context)?;
            ensure!(
                !is_true(&param_value)?,
                CL_INVALID_OPERATION,
                "param_value asks for fine-grained system SVM, which the device lacks"
            );
            Ok(())
        }
        _ => bail!(CL_INVALID_VALUE, "param_name is the unknown {param_name:#x}"),
    }
}

fn set_list(kernel: &Kernel, list: List, param_value: &Bytes) -> Result {
    let size = param_value.len();
    let count = size / size_of::<usize>();
    ensure!(
        size.is_multiple_of(size_of::<usize>()) && u32::try_from(count).is_ok(),
        CL_INVALID_VALUE,
        "param_value_size is {size}, which is not that of a list of pointers"
    );
    let bytes = if count == 0 { &[] } else { param_value.required()? };
    let addresses = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(usize::from_ne_bytes));
    kernel.change_indirect(|indirect| indirect.set_list(list, addresses));
    Ok(())
}

fn set_access(kernel: &Kernel, kind: UnifiedKind, param_value: &Bytes) -> Result {
    intel_unified_shared_memory::check_offered(&kernel.program.context)?;
    if is_true(param_value)? {
        kernel.change_indirect(|indirect| indirect.allow(kind));
    } else {
        kernel.change_indirect(|indirect| indirect.forbid(kind));
    }
    Ok(())
}

fn is_true(param_value: &Bytes) -> Result<bool> {
    let size = param_value.len();
    ensure!(
        size == size_of::<cl_bool>(),
        CL_INVALID_VALUE,
        "param_value_size is {size}, which is not that of a cl_bool"
    );
    Ok(param_value.required()? != CL_FALSE.to_ne_bytes())
}
