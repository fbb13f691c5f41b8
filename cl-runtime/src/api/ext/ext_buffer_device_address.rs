//! `cl_ext_buffer_device_address`: buffers that kernels may reach by their GPU addresses.

use super::extension::{Extension, Identity, functions};
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::info::Info;
use crate::core::device::Device;
use crate::core::error::{Result, ensure};
use crate::core::memory::storage::Naming;
use crate::core::objects::{Context, Kernel, Memory, Ref};
use crate::core::program::value::Value;
use gen_binary::ArgumentKind;
use opencl_sys::*;

const NAME: &str = "cl_ext_buffer_device_address";

pub const EXTENSION: Extension = Extension {
    identity: Identity::Api { name: NAME, version: (1, 0, 2), is_offered },
    functions: functions![clSetKernelArgDevicePointerEXT],
    answer: |_, _| Ok(None),
};

/// Where i915 places objects, it may move them between batches.
fn is_offered(device: &Device) -> bool {
    device.adapter.pins_objects
}

pub fn check_offered(context: &Context) -> Result {
    ensure!(is_offered(context.device), CL_INVALID_OPERATION, "the device lacks {NAME}");
    Ok(())
}

/// The answer to `CL_MEM_DEVICE_ADDRESS_EXT`, which has the same error with or without the
/// extension.
pub fn address(memory: &Memory) -> Result<Info> {
    ensure!(
        memory.naming == Naming::Address,
        CL_INVALID_OPERATION,
        "memobj was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
    );
    Ok(Info::ulong(memory.gpu_address()))
}

#[apply(entry_point)]
fn clSetKernelArgDevicePointerEXT(
    kernel: Ref<Kernel>,
    arg_index: cl_uint,
    arg_value: cl_mem_device_address_ext,
) -> Result {
    check_offered(&kernel.program.context)?;
    ensure!(
        kernel.argument(arg_index)?.kind == ArgumentKind::Global,
        CL_INVALID_ARG_INDEX,
        "{} is not a pointer to global memory",
        kernel.argument_name(arg_index)
    );
    kernel.set(arg_index as usize, Value::Address(arg_value as usize));
    Ok(())
}
