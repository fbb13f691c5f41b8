//! Kernel objects and their arguments.

use super::handle::{Handle, object, publish, reference_count};
use super::info::{Info, Reply, info_entry};
use super::memory::NO_ACCESS;
use super::{bare, ensure};
use super::{bytes, create, put, status, string};
use crate::core::device::Device;
use crate::core::error::Result;
use crate::core::objects::{Kernel, Memory, Program, Ref, Sampler};
use crate::core::program::value::{Value, local_bytes};
use gen_binary::features::Feature;
use gen_binary::{ArgumentKind, ImageAccess};
use libc::{c_char, c_void};
use opencl_sys::*;
use smallvec::SmallVec;
use std::sync::Arc;

pub unsafe extern "C" fn by_name(
    program: cl_program,
    name: *const c_char,
    error: *mut cl_int,
) -> cl_kernel {
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            let program = object::<Program>(program)?;
            let name = string(name).ok_or_else(|| bare(CL_INVALID_VALUE))?;
            program.build_if_ready();
            Kernel::named(&program, &name).map(publish)
        })
    }
}

pub unsafe extern "C" fn all_in_program(
    program: cl_program,
    capacity: cl_uint,
    kernels: *mut cl_kernel,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the contract, and the capacity is checked.
    status(|| unsafe {
        let program = object::<Program>(program)?;
        program.build_if_ready();
        let total = program.executable()?.binary.kernels.len();
        if !kernels.is_null() {
            ensure(capacity as usize >= total, CL_INVALID_VALUE)?;
            let made = (0..total).map(|index| Kernel::numbered(&program, index));
            for (index, kernel) in made.collect::<Result<Vec<_>>>()?.into_iter().enumerate() {
                put(kernels.add(index), publish(kernel));
            }
        }
        put(count, total as cl_uint);
        Ok(())
    })
}

pub unsafe extern "C" fn clone(kernel: cl_kernel, error: *mut cl_int) -> cl_kernel {
    // SAFETY: the contract.
    unsafe { create(error, || object::<Kernel>(kernel)?.duplicate().map(publish)) }
}

unsafe fn handle_argument(size: usize, value: *const c_void) -> Result<Option<Handle>> {
    ensure(size == size_of::<Handle>(), CL_INVALID_ARG_SIZE)?;
    // SAFETY: the contract.
    Ok((!value.is_null()).then(|| unsafe { value.cast::<Handle>().read_unaligned() }))
}

fn memory_argument(kernel: &Kernel, kind: ArgumentKind, memory: &Ref<Memory>) -> Result<Value> {
    ensure(Arc::ptr_eq(&memory.context, &kernel.program.context), CL_INVALID_MEM_OBJECT)?;
    if let ArgumentKind::Image { kind, access } = kind {
        let image = memory.image()?;
        let allowed = match access {
            ImageAccess::ReadOnly => memory.flags & CL_MEM_WRITE_ONLY == 0,
            ImageAccess::WriteOnly => memory.flags & CL_MEM_READ_ONLY == 0,
            ImageAccess::ReadWrite => true,
        };
        let is_usable = !image.format.is_planar() && memory.flags & NO_ACCESS == 0;
        ensure(image.kind == kind && allowed && is_usable, CL_INVALID_ARG_VALUE)?;
    } else {
        memory.check_is_buffer()?;
    }
    Ok(Value::memory(&memory.storage))
}

pub unsafe extern "C" fn set_argument(
    kernel: cl_kernel,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // SAFETY: the contract. The value is read only once its size is known to be right.
    status(|| unsafe {
        let kernel = object::<Kernel>(kernel)?;
        let value = match kernel.argument(index)?.kind {
            ArgumentKind::Value { bytes: expected } => {
                ensure(!value.is_null(), CL_INVALID_ARG_VALUE)?;
                crate::core::error::ensure!(
                    size == expected as usize,
                    CL_INVALID_ARG_SIZE,
                    "{} is of type {}, which has {expected} bytes, not {size}",
                    kernel.argument_name(index),
                    kernel.argument(index)?.type_name
                );
                Value::Bytes(SmallVec::from_slice(bytes(value, size).unwrap_or_default()))
            }
            ArgumentKind::Local { .. } => {
                ensure(value.is_null(), CL_INVALID_ARG_VALUE)?;
                ensure(size != 0, CL_INVALID_ARG_SIZE)?;
                Value::LocalBytes(size)
            }
            ArgumentKind::Sampler => {
                let sampler = object::<Sampler>(handle_argument(size, value)?.unwrap_or_default())?;
                ensure(Arc::ptr_eq(&sampler.context, &kernel.program.context), CL_INVALID_SAMPLER)?;
                Value::Bytes(SmallVec::from_slice(&sampler.bits().to_le_bytes()))
            }
            kind @ ArgumentKind::Image { .. } => {
                let handle =
                    handle_argument(size, value)?.ok_or_else(|| bare(CL_INVALID_ARG_VALUE))?;
                memory_argument(&kernel, kind, &object(handle)?)?
            }
            kind => match handle_argument(size, value)?.filter(|handle| !handle.is_null()) {
                Some(handle) => memory_argument(&kernel, kind, &object(handle)?)?,
                None => Value::Null,
            },
        };
        kernel.set(index as usize, value);
        Ok(())
    })
}

info_entry!(get_info, info);

fn info(kernel: &Ref<Kernel>, name: cl_kernel_info) -> Result<Info> {
    let signature = kernel.signature();
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => Info::text(&signature.name),
        CL_KERNEL_NUM_ARGS => Info::uint(signature.arguments.len() as cl_uint),
        CL_KERNEL_ATTRIBUTES => Info::text(&signature.attributes),
        CL_KERNEL_REFERENCE_COUNT => Info::uint(reference_count(kernel)),
        CL_KERNEL_CONTEXT => Info::handle(&kernel.program.context),
        CL_KERNEL_PROGRAM => Info::handle(&kernel.program),
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}

pub unsafe extern "C" fn get_argument_info(
    kernel: cl_kernel,
    index: cl_uint,
    name: cl_kernel_arg_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let query = |kernel: &Ref<Kernel>| argument_info(kernel.argument(index)?, name);
    // SAFETY: the contract.
    unsafe { Reply(capacity, value, size).about(kernel, query) }
}

fn argument_info(argument: &gen_binary::Argument, name: cl_kernel_arg_info) -> Result<Info> {
    let qualifier = |word| match word {
        "const" => CL_KERNEL_ARG_TYPE_CONST,
        "restrict" => CL_KERNEL_ARG_TYPE_RESTRICT,
        "volatile" => CL_KERNEL_ARG_TYPE_VOLATILE,
        _ => CL_KERNEL_ARG_TYPE_NONE,
    };
    let info = match name {
        CL_KERNEL_ARG_NAME => Info::text(&argument.name),
        CL_KERNEL_ARG_TYPE_NAME => Info::text(&argument.type_name),
        CL_KERNEL_ARG_TYPE_QUALIFIER => Info::ulong(
            argument
                .type_qualifiers
                .split(' ')
                .fold(0, |bits, word| bits | u64::from(qualifier(word))),
        ),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::uint(match argument.kind {
            ArgumentKind::Image { access: ImageAccess::ReadOnly, .. } => {
                CL_KERNEL_ARG_ACCESS_READ_ONLY
            }
            ArgumentKind::Image { access: ImageAccess::WriteOnly, .. } => {
                CL_KERNEL_ARG_ACCESS_WRITE_ONLY
            }
            ArgumentKind::Image { access: ImageAccess::ReadWrite, .. } => {
                CL_KERNEL_ARG_ACCESS_READ_WRITE
            }
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::uint(match argument.kind {
            ArgumentKind::Value { .. } | ArgumentKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            ArgumentKind::Global | ArgumentKind::Image { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
        }),
        _ => return Err(bare(CL_INVALID_VALUE)),
    };
    ensure(!argument.name.is_empty(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE).map(|()| info)
}

pub unsafe extern "C" fn get_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_work_group_info,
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
            group_info(kernel, name)
        })
    }
}

fn group_info(kernel: &Ref<Kernel>, name: cl_kernel_work_group_info) -> Result<Info> {
    let signature = kernel.signature();
    let code = &signature.code;
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => Info::size(kernel.limits().max_size as usize),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Info::array(
            &signature.required_group_size.unwrap_or_default().map(|size| size as usize),
        ),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::size(code.simd as usize),
        CL_KERNEL_SPILL_MEM_SIZE_INTEL
            if kernel.program.context.device.offers(Feature::IntelRequiredSubgroupSize) =>
        {
            Info::ulong(code.scratch_bytes_per_thread.into())
        }
        CL_KERNEL_LOCAL_MEM_SIZE => Info::ulong(local_bytes(signature, &kernel.values())),
        CL_KERNEL_PRIVATE_MEM_SIZE => Info::ulong(
            u64::from(code.private_bytes()) + u64::from(code.scratch_bytes_per_thread / code.simd),
        ),
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}
