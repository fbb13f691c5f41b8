//! Creating and describing programs.

use super::ext::{self, Subject, khr_il_program};
use super::support::entry::{apply, entry_point};
use super::support::handle::{Handles, Reference, publish, reference_count};
use super::support::info::{Info, Reply};
use super::support::input::{Array, Bytes, MutArray};
use super::support::output::{Out, OutArray};
use crate::core::device::Device;
use crate::core::error::{Error, Result, ensure, error};
use crate::core::objects::{Context, Origin, Program, Ref};
use gen_binary::il::{self, Spirv};
use libc::c_char;
use opencl_sys::*;
use std::ffi::CStr;
use std::slice;
use std::sync::Arc;

#[apply(entry_point)]
fn clCreateProgramWithSource(
    context: Ref<Context>,
    count: cl_uint,
    #[len(count)] strings: MutArray<*const c_char>,
    #[len(count)] lengths: Array<usize>,
) -> Result<Ref<Program>> {
    let mut source = Vec::new();
    for (index, &string) in strings.required()?.iter().enumerate() {
        ensure!(!string.is_null(), CL_INVALID_VALUE, "strings[{index}] is null");
        let text = match lengths.get().map_or(0, |lengths| lengths[index]) {
            // SAFETY: the application promises a terminator for a string without a length.
            0 => unsafe { CStr::from_ptr(string) }.to_bytes(),
            // SAFETY: the application promises as many bytes as the string's length says.
            length => unsafe { slice::from_raw_parts(string.cast(), length) },
        };
        // Applications often count the terminator, or a whole buffer, into the length.
        source.extend(text.iter().take_while(|&&byte| byte != 0));
    }
    Ok(Program::new(context, Origin::Source(source)))
}

#[apply(entry_point)]
fn clCreateProgramWithBinary(
    context: Ref<Context>,
    num_devices: cl_uint,
    #[len(num_devices)] device_list: Handles<Device>,
    #[len(num_devices)] lengths: Array<usize>,
    #[len(num_devices)] binaries: MutArray<*const u8>,
    #[len(num_devices)] binary_status: OutArray<cl_int>,
) -> Result<Ref<Program>> {
    device_list.required()?;
    let read = |(index, (&binary, &length)): (usize, (&*const u8, &usize))| {
        ensure!(!binary.is_null(), CL_INVALID_VALUE, "binaries[{index}] is null");
        ensure!(length != 0, CL_INVALID_VALUE, "lengths[{index}] is 0");
        // SAFETY: the application promises as many bytes as the binary's length says.
        let file = unsafe { slice::from_raw_parts(binary, length) };
        read_binary(context.device, file)
            .map_err(|error| error.about(format_args!("binaries[{index}], of {length} bytes")))
    };
    let files = binaries.required()?.iter().zip(lengths.required()?);
    let origins = Vec::from_iter(files.enumerate().map(read));
    let status = |origin: &Result<_>| origin.as_ref().err().map_or(CL_SUCCESS, Error::status);
    binary_status.put(origins.iter().map(status));
    // All are for the one device.
    let origin = origins.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0);
    Ok(Program::new(context, origin))
}

fn read_binary(device: &Device, file: &[u8]) -> Result<Origin> {
    if il::is_bitcode(file) {
        return Ok(Origin::Spir(file.to_vec()));
    }
    // Intel's driver takes SPIR-V here too.
    if let Ok(spirv) = Spirv::new(file) {
        return Ok(Origin::Spirv(file.to_vec(), spirv.constant_sizes()));
    }
    let programs =
        gen_binary::read_binary(file).map_err(|why| error!(CL_INVALID_BINARY, "{why}"))?;
    Ok(Origin::Binary(Arc::new(device.choose(programs))))
}

#[apply(entry_point)]
fn clCreateProgramWithIL(
    context: Ref<Context>,
    #[len(length)] il: Bytes,
    length: usize,
) -> Result<Ref<Program>> {
    khr_il_program::new_program(context, il.required()?)
}

#[apply(entry_point)]
fn clSetProgramSpecializationConstant(
    program: Ref<Program>,
    spec_id: cl_uint,
    spec_size: usize,
    #[len(spec_size)] spec_value: Bytes,
) -> Result {
    program.specialize(spec_id, spec_value.get())
}

#[apply(entry_point)]
fn clRetainProgram(program: Ref<Program>) -> Result {
    publish(program);
    Ok(())
}

#[apply(entry_point)]
fn clReleaseProgram(program: Reference<Program>) -> Result {
    program.release()
}

#[apply(entry_point)]
fn clGetProgramInfo(
    program: Ref<Program>,
    param_name: cl_program_info,
    param_value_size: usize,
    #[len(param_value_size)] param_value: Reply,
    param_value_size_ret: Out<usize>,
) -> Result {
    if param_name != CL_PROGRAM_BINARIES {
        return param_value.send(info(&program, param_name)?, &param_value_size_ret);
    }
    // Unlike other queries, this writes through the pointer that `param_value` holds.
    let pointers = param_value.place_for(size_of::<*mut u8>())?;
    param_value_size_ret.put(size_of::<*mut u8>());
    // SAFETY: for this query the application fills `param_value` with a pointer for each device.
    let place = pointers.map(|pointers| unsafe { pointers.cast::<*mut u8>().read_unaligned() });
    if let Some(place) = place.filter(|place| !place.is_null()) {
        let file = binary_file(&program);
        // SAFETY: the application promises the room there that `CL_PROGRAM_BINARY_SIZES` asked for.
        unsafe { place.copy_from(file.as_ptr(), file.len()) };
    }
    Ok(())
}

fn binary_file(program: &Program) -> Vec<u8> {
    let binary = program.last_build().binary.clone();
    match (binary, &program.origin) {
        (Some(binary), _) => binary.to_bytes(),
        (None, Origin::Spir(bitcode)) => bitcode.clone(),
        (None, _) => Vec::new(),
    }
}

fn info(program: &Ref<Program>, name: cl_program_info) -> Result<Info> {
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => Info::uint(reference_count(program)),
        CL_PROGRAM_CONTEXT => Info::handle(&program.context),
        CL_PROGRAM_NUM_DEVICES => Info::uint(1),
        CL_PROGRAM_DEVICES => Info::handle(program.context.device),
        CL_PROGRAM_SOURCE => match &program.origin {
            Origin::Source(text) => Info::text(text),
            _ => Info::text(""),
        },
        CL_PROGRAM_IL => match &program.origin {
            Origin::Spirv(module, _) => Info::array(module),
            _ => Info::empty(),
        },
        CL_PROGRAM_BINARY_SIZES => Info::size(binary_file(program).len()),
        CL_PROGRAM_NUM_KERNELS => Info::size(program.executable()?.binary.declared_kernels().len()),
        CL_PROGRAM_KERNEL_NAMES => {
            let executable = program.executable()?;
            let names =
                executable.binary.declared_kernels().iter().map(|kernel| kernel.name.as_str());
            Info::text(Vec::from_iter(names).join(";"))
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.executable()?;
            Info::bool(false)
        }
        _ => return ext::answer(Subject::Program(program), name),
    })
}
