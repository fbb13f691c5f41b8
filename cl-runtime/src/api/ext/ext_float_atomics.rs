//! `cl_ext_float_atomics`: which atomic operations each floating-point type has.

use super::extension::{Extension, Subject};
use crate::api::support::info::Info;
use crate::core::error::Result;
use gen_binary::features::Feature::{self, *};
use opencl_sys::{cl_bitfield, cl_device_info, cl_uint};

const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;

pub const EXTENSION: Extension = Extension { answer, ..Extension::of_language(ExtFloatAtomics) };

/// What gives loads and stores, additions, and minima and maxima, in the order of their bits.
type Operations = [Feature; 3];

/// The bits for local memory are those for global memory, moved this far.
const LOCAL_SHIFT: u32 = 16;

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    let Subject::Device(device) = subject else { return Ok(None) };
    // Loads and stores of `float` and `double` are OpenCL C's own, and come with the others.
    let [global, local]: [Operations; 2] = match name {
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => [
            [Fp16GlobalAtomicLoadStore, Fp16GlobalAtomicAdd, Fp16GlobalAtomicMinMax],
            [Fp16LocalAtomicLoadStore, Fp16LocalAtomicAdd, Fp16LocalAtomicMinMax],
        ],
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => [
            [Fp32GlobalAtomicAdd, Fp32GlobalAtomicAdd, Fp32GlobalAtomicMinMax],
            [Fp32LocalAtomicAdd, Fp32LocalAtomicAdd, Fp32LocalAtomicMinMax],
        ],
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => [
            [Fp64GlobalAtomicAdd, Fp64GlobalAtomicAdd, Fp64GlobalAtomicMinMax],
            [Fp64LocalAtomicAdd, Fp64LocalAtomicAdd, Fp64LocalAtomicMinMax],
        ],
        _ => return Ok(None),
    };
    let bits = |operations: Operations| -> cl_bitfield {
        let offered = (0..).zip(operations).filter(|&(_, feature)| device.offers(feature));
        offered.map(|(bit, _)| 1 << bit).sum()
    };
    Ok(Some(Info::ulong(bits(global) | bits(local) << LOCAL_SHIFT)))
}
