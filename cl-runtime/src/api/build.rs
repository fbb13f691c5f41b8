//! Building, compiling and linking. Each finishes before it returns, callback or not.

use super::handle::{Callback, check_devices, handle, object, objects, publish};
use super::info::{Info, Reply};
use super::{array, create, optional_array, put, status, string};
use super::{bare, ensure};
use crate::core::device::Device;
use crate::core::error::Result;
use crate::core::objects::{Context, Origin, Program, Ref};
use gen_binary::ProgramKind;
use gen_binary::features::Feature;
use libc::{c_char, c_void};
use opencl_sys::*;
use std::sync::Arc;

/// The arguments that the three calls share.
struct Call {
    options: String,
    callback: Callback,
    user_data: *mut c_void,
}

impl Call {
    unsafe fn new(
        count: cl_uint,
        devices: *const cl_device_id,
        options: *const c_char,
        callback: Callback,
        user_data: *mut c_void,
    ) -> Result<Call> {
        ensure(callback.is_some() || user_data.is_null(), CL_INVALID_VALUE)?;
        // SAFETY: the contract.
        let options = unsafe { check_devices(devices, count).map(|()| string(options)) }?;
        Ok(Call { options: options.unwrap_or_default().into_owned(), callback, user_data })
    }

    /// Tells the application of a build that was attempted, whatever came of it.
    fn report(&self, program: &Ref<Program>, result: Result) -> Result {
        if let Some(callback) = self
            .callback
            .filter(|_| result.as_ref().err().is_none_or(|it| it.status() != CL_INVALID_OPERATION))
        {
            // SAFETY: the application asked for this call.
            unsafe { callback(handle(program), self.user_data) };
        }
        result
    }
}

pub unsafe extern "C" fn build(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    callback: Callback,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let program = object::<Program>(program)?;
        let call = Call::new(count, devices, options, callback, user_data)?;
        call.report(&program, program.build(&call.options))
    })
}

pub unsafe extern "C" fn compile(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    header_count: cl_uint,
    headers: *const cl_program,
    header_names: *mut *const c_char,
    callback: Callback,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let program = object::<Program>(program)?;
        let call = Call::new(count, devices, options, callback, user_data)?;
        let names = optional_array(header_names, header_count, CL_INVALID_VALUE)?;
        let headers = objects::<Program>(optional_array(headers, header_count, CL_INVALID_VALUE)?)?;
        let headers = headers.iter().zip(names).map(|(header, &name)| {
            header
                .source(&string(name).ok_or_else(|| bare(CL_INVALID_VALUE))?)
                .ok_or_else(|| bare(CL_INVALID_OPERATION))
        });
        call.report(&program, program.compile(&call.options, headers.collect::<Result<_>>()?))
    })
}

pub unsafe extern "C" fn link(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    callback: Callback,
    user_data: *mut c_void,
    error: *mut cl_int,
) -> cl_program {
    let mut failed = false;
    // SAFETY: the contract.
    unsafe {
        let program = create(error, || {
            let context = object::<Context>(context)?;
            let call = Call::new(count, devices, options, callback, user_data)?;
            let inputs = objects::<Program>(array(inputs, input_count)?)?;
            ensure(
                inputs.iter().all(|input| Arc::ptr_eq(&input.context, &context)),
                CL_INVALID_PROGRAM,
            )?;
            let program = Program::new(context, Origin::Link);
            let result = program.link(&call.options, &inputs);
            // A link that fails still makes a program, which holds the log.
            failed = result.as_ref().is_err_and(|it| it.status() == CL_LINK_PROGRAM_FAILURE);
            let published =
                if failed { Ok(()) } else { result }.map(|()| publish(program.clone()))?;
            call.report(&program, Ok(())).map(|()| published)
        });
        if failed {
            put(error, CL_LINK_PROGRAM_FAILURE);
        }
        program
    }
}

pub unsafe extern "C" fn get_info(
    program: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the contract.
    unsafe {
        Reply(capacity, value, size)
            .about(program, |program| object::<Device>(device).and(info(program, name)))
    }
}

fn info(program: &Ref<Program>, name: cl_program_build_info) -> Result<Info> {
    let build = program.last_build();
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => Info::int(build.status),
        CL_PROGRAM_BUILD_OPTIONS => Info::text(&build.options),
        CL_PROGRAM_BUILD_LOG => Info::text(&build.log),
        CL_PROGRAM_BINARY_TYPE => {
            Info::uint(match build.binary.as_ref().map(|binary| binary.kind) {
                None if matches!(program.origin, Origin::Spir(_)) => {
                    CL_PROGRAM_BINARY_TYPE_INTERMEDIATE
                }
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(ProgramKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(ProgramKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(ProgramKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            })
        }
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            let offered = program.context.device.offers(Feature::ProgramScopeGlobalVariables);
            let binary = build.binary.as_ref().filter(|_| offered);
            Info::size(binary.map_or(0, |binary| binary.constants.bytes.len()))
        }
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}
