//! `cl_khr_il_program`: programs from SPIR-V, which OpenCL 2.1 took into its core.

use super::extension::{Extension, functions};
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::input::Bytes;
use crate::core::error::{Result, error};
use crate::core::objects::{Context, Origin, Program, Ref};
use gen_binary::il::Spirv;
use opencl_sys::*;

pub const EXTENSION: Extension = Extension {
    functions: functions![clCreateProgramWithILKHR],
    ..Extension::of_api("cl_khr_il_program", (1, 0, 0))
};

#[apply(entry_point)]
fn clCreateProgramWithILKHR(
    context: Ref<Context>,
    #[len(length)] il: Bytes,
    length: usize,
) -> Result<Ref<Program>> {
    new_program(context, il.required()?)
}

pub fn new_program(context: Ref<Context>, il: &[u8]) -> Result<Ref<Program>> {
    let spirv = Spirv::new(il)
        .map_err(|why| error!(CL_INVALID_VALUE, "il, of {} bytes: {why}", il.len()))?;
    Ok(Program::new(context, Origin::Spirv(il.to_vec(), spirv.constant_sizes())))
}
