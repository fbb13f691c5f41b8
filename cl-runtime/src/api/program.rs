//! Creating and describing programs.

use super::handle::{check_devices, object, publish, reference_count};
use super::info::{Info, Reply};
use super::{array, bytes, create, put, status};
use super::{bare, ensure};
use crate::core::error::Result;
use crate::core::objects::{Context, Origin, Program, Ref};
use gen_binary::il::{self, Spirv};
use libc::{c_char, c_void};
use opencl_sys::*;
use std::ffi::CStr;
use std::sync::Arc;

pub unsafe extern "C" fn with_source(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
    error: *mut cl_int,
) -> cl_program {
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            let context = object::<Context>(context)?;
            let lengths = array(lengths, count).unwrap_or_default();
            let mut source = Vec::new();
            for (index, &string) in array(strings, count)?.iter().enumerate() {
                let length = lengths.get(index).copied().unwrap_or(0);
                let text = bytes(string.cast(), length).ok_or_else(|| bare(CL_INVALID_VALUE))?;
                let text = if length == 0 { CStr::from_ptr(string).to_bytes() } else { text };
                // Applications often count the terminator, or a whole buffer, into the length.
                source.extend(text.iter().take_while(|&&byte| byte != 0));
            }
            Ok(publish(Program::new(context, Origin::Source(source))))
        })
    }
}

pub unsafe extern "C" fn with_binary(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
    statuses: *mut cl_int,
    error: *mut cl_int,
) -> cl_program {
    let parse = |context: &Context, file: Option<&[u8]>| {
        let file = file.filter(|file| !file.is_empty()).ok_or_else(|| bare(CL_INVALID_VALUE))?;
        if il::is_bitcode(file) {
            return Ok(Origin::Spir(file.to_vec()));
        }
        // Intel's driver takes SPIR-V here too.
        if let Ok(spirv) = Spirv::new(file) {
            return Ok(Origin::Spirv(file.to_vec(), spirv.constant_sizes()));
        }
        let binary = gen_binary::read_binary(file)
            .map(|programs| Origin::Binary(Arc::new(context.device.choose(programs))));
        binary.inspect_err(|error| tracing::warn!("{error}")).map_err(|_| bare(CL_INVALID_BINARY))
    };
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            let context = object::<Context>(context)?;
            check_devices(devices, count)?;
            let files = array(binaries, count)?.iter().zip(array(lengths, count)?);
            let parsed: Vec<_> =
                files.map(|(&file, &len)| parse(&context, bytes(file.cast(), len))).collect();
            for (index, binary) in parsed.iter().enumerate().filter(|_| !statuses.is_null()) {
                put(
                    statuses.add(index),
                    binary.as_ref().err().map_or(CL_SUCCESS, |it| it.status()),
                );
            }
            // All are for the one device.
            let origin = parsed.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0);
            Ok(publish(Program::new(context, origin)))
        })
    }
}

pub unsafe extern "C" fn with_il(
    context: cl_context,
    module: *const c_void,
    length: usize,
    error: *mut cl_int,
) -> cl_program {
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            let context = object::<Context>(context)?;
            let module = bytes(module, length).ok_or_else(|| bare(CL_INVALID_VALUE))?;
            let spirv = Spirv::new(module).inspect_err(|error| tracing::warn!("{error}"));
            let sizes = spirv.map_err(|_| bare(CL_INVALID_VALUE))?.constant_sizes();
            Ok(publish(Program::new(context, Origin::Spirv(module.to_vec(), sizes))))
        })
    }
}

pub unsafe extern "C" fn specialize(
    program: cl_program,
    id: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe { object::<Program>(program)?.specialize(id, bytes(value, size)) })
}

pub unsafe extern "C" fn get_info(
    program: cl_program,
    name: cl_program_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the contract.
    unsafe {
        if name == CL_PROGRAM_BINARIES {
            status(|| get_binaries(&*object::<Program>(program)?, capacity, value.cast(), size))
        } else {
            Reply(capacity, value, size).about(program, |program| info(program, name))
        }
    }
}

/// Unlike other queries, this writes through the pointers that the application's array holds.
unsafe fn get_binaries(
    program: &Program,
    capacity: usize,
    places: *const *mut u8,
    size: *mut usize,
) -> Result {
    ensure(places.is_null() || capacity >= size_of::<*mut u8>(), CL_INVALID_VALUE)?;
    // SAFETY: the contract: the place has the size that `CL_PROGRAM_BINARY_SIZES` gave.
    unsafe {
        put(size, size_of::<*mut u8>());
        if let Some(&place) = places.as_ref().filter(|place| !place.is_null()) {
            let file = binary_file(program);
            place.copy_from(file.as_ptr(), file.len());
        }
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
        CL_PROGRAM_SOURCE => {
            Info::text(if let Origin::Source(text) = &program.origin { &text[..] } else { &[] })
        }
        CL_PROGRAM_IL => match &program.origin {
            Origin::Spirv(module, _) => Info::array(module),
            _ => Info::empty(),
        },
        CL_PROGRAM_BINARY_SIZES => Info::size(binary_file(program).len()),
        CL_PROGRAM_NUM_KERNELS => Info::size(program.executable()?.binary.kernels.len()),
        CL_PROGRAM_KERNEL_NAMES => {
            let executable = program.executable()?;
            let names = executable.binary.kernels.iter().map(|kernel| kernel.name.as_str());
            Info::text(names.collect::<Vec<_>>().join(";"))
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.executable().map(|_| Info::bool(false))?
        }
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}
