//! `cl_khr_subgroups`, whose queries OpenCL 2.1 took into its core. A sub-group is a hardware
//! thread.

use super::extension::{Extension, Subject, functions};
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::info::{Info, Reply};
use crate::api::support::input::Bytes;
use crate::api::support::output::Out;
use crate::core::device::Device;
use crate::core::error::{Result, ensure};
use crate::core::objects::{Kernel, Ref};
use gen_binary::features::Feature;
use opencl_sys::*;

pub const EXTENSION: Extension = Extension {
    functions: functions![clGetKernelSubGroupInfoKHR],
    ..Extension::of_language(Feature::KhrSubgroups)
};

#[apply(entry_point)]
fn clGetKernelSubGroupInfoKHR(
    kernel: Ref<Kernel>,
    device: Option<Ref<Device>>,
    param_name: cl_kernel_sub_group_info,
    input_value_size: usize,
    #[len(input_value_size)] input_value: Bytes,
    param_value_size: usize,
    #[len(param_value_size)] param_value: Reply,
    param_value_size_ret: Out<usize>,
) -> Result {
    let info = kernel_info(&kernel, param_name, &input_value, &param_value)?;
    param_value.send(info, &param_value_size_ret)
}

/// The room in `reply` says how many dimensions a local size is wanted in.
pub fn kernel_info(
    kernel: &Kernel,
    name: cl_kernel_sub_group_info,
    input: &Bytes,
    reply: &Reply,
) -> Result<Info> {
    let has_sub_groups = kernel.program.context.device.offers(Feature::Subgroups);
    ensure!(has_sub_groups, CL_INVALID_OPERATION, "the device has no sub-groups");
    let simd = kernel.signature().code.simd as usize;
    let max_items = kernel.limits().max_size as usize;
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
            product(input, 3)?;
            Info::size(simd)
        }
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => Info::size(product(input, 3)?.div_ceil(simd)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let count = product(input, 1)?;
            let local = match kernel.signature().required_group_size {
                Some(required) => required.map(|size| size as usize),
                None => [count.saturating_mul(simd), 1, 1],
            };
            let items = local.iter().product::<usize>();
            let is_possible = (1..=max_items).contains(&items) && items.div_ceil(simd) == count;
            let local = if is_possible { local } else { [0; 3] };
            let dimensions = (reply.capacity() / size_of::<usize>()).clamp(1, 3);
            Info::array(&local[..dimensions])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => Info::size(max_items.div_ceil(simd)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Info::size(0),
        _ => return super::answer(Subject::SubGroup(kernel), name),
    })
}

/// The product of the sizes in `input_value`, of which there may be up to `most`.
fn product(input: &Bytes, most: usize) -> Result<usize> {
    let (sizes, rest) = input.required()?.as_chunks();
    ensure!(
        rest.is_empty() && (1..=most).contains(&sizes.len()),
        CL_INVALID_VALUE,
        "input_value_size is {}, but the query takes whole sizes, from 1 to {most}",
        input.len()
    );
    Ok(sizes.iter().fold(1, |all: usize, &size| all.saturating_mul(usize::from_ne_bytes(size))))
}
