//! Queries about sub-groups. A sub-group is a hardware thread.

use super::bytes;
use super::handle::object;
use super::info::{Info, Reply};
use super::{bare, ensure};
use crate::core::device::Device;
use crate::core::error::Result;
use crate::core::objects::{Kernel, Ref};
use gen_binary::MAX_GROUP_SIZE;
use gen_binary::features::Feature;
use libc::c_void;
use opencl_sys::*;

const SIZES: [usize; 2] = [8, 16];

fn is_offered(device: &Device) -> bool {
    device.offers(Feature::Subgroups)
}

pub fn device_info(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            Info::uint(if is_offered(device) { MAX_GROUP_SIZE / SIZES[0] as u32 } else { 0 })
        }
        // A group's threads are all resident at once, and take turns.
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Info::bool(is_offered(device)),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL if device.offers(Feature::IntelRequiredSubgroupSize) => {
            Info::array(&SIZES)
        }
        _ => return None,
    })
}

pub unsafe extern "C" fn get_kernel_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: *const c_void,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the contract.
    unsafe {
        Reply(capacity, value, size).about(kernel, |kernel| {
            if !device.is_null() {
                object::<Device>(device)?;
            }
            kernel_info(kernel, name, bytes(input, input_size).unwrap_or_default(), capacity)
        })
    }
}

fn kernel_info(
    kernel: &Ref<Kernel>,
    name: cl_kernel_sub_group_info,
    input: &[u8],
    capacity: usize,
) -> Result<Info> {
    ensure(is_offered(&kernel.program.context.device), CL_INVALID_OPERATION)?;
    let signature = kernel.signature();
    let (simd, max_items) = (signature.code.simd as usize, kernel.limits().max_size as usize);
    let product = |dimensions| {
        let (sizes, rest) = input.as_chunks();
        ensure(rest.is_empty() && (1..=dimensions).contains(&sizes.len()), CL_INVALID_VALUE)?;
        Result::Ok(
            sizes.iter().fold(1usize, |all, &size| all.saturating_mul(usize::from_ne_bytes(size))),
        )
    };
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product(3).map(|_| Info::size(simd))?,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => Info::size(product(3)?.div_ceil(simd)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let count = product(1)?;
            let local = signature
                .required_group_size
                .map_or([count.saturating_mul(simd), 1, 1], |required| {
                    required.map(|size| size as usize)
                });
            let items = local.iter().product::<usize>();
            let local = if (1..=max_items).contains(&items) && items.div_ceil(simd) == count {
                local
            } else {
                [0; 3]
            };
            Info::array(&local[..(capacity / size_of::<usize>()).clamp(1, 3)])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => Info::size(max_items.div_ceil(simd)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Info::size(0),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            Info::size(signature.required_sub_group_size.unwrap_or(0) as usize)
        }
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}
