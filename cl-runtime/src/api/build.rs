//! Building, compiling and linking. Each finishes before it returns, callback or not.

use super::support::entry::{Made, apply, entry_point};
use super::support::handle::{Callback, Handle, Handles, Named, handle, publish};
use super::support::info::Info;
use super::support::input::{MutArray, Text, UserData};
use crate::core::device::Device;
use crate::core::error::{Error, Result, bail, ensure};
use crate::core::objects::{Context, Origin, Program, Ref};
use gen_binary::ProgramKind;
use gen_binary::features::Feature;
use libc::c_char;
use opencl_sys::*;
use std::ffi::CStr;
use std::sync::Arc;

/// The application's wish to hear that a build has ended.
struct Notification {
    pfn_notify: Callback,
    user_data: UserData,
}

impl Notification {
    fn new(pfn_notify: Callback, user_data: UserData) -> Result<Notification> {
        user_data.check_has_callback(&pfn_notify)?;
        Ok(Notification { pfn_notify, user_data })
    }

    /// Tells of a build that was attempted, whatever came of it, and passes its result on.
    fn send(self, program: &Ref<Program>, result: Result) -> Result {
        let was_attempted = result.as_ref().err().map(Error::status) != Some(CL_INVALID_OPERATION);
        if was_attempted && let Some(notify) = self.pfn_notify {
            // SAFETY: the application gave `notify` to be called with this program and its data.
            unsafe { notify(handle(program), self.user_data.get()) };
        }
        result
    }
}

#[apply(entry_point)]
fn clBuildProgram(
    program: Ref<Program>,
    num_devices: cl_uint,
    #[len(num_devices)] device_list: Handles<Device>,
    options: Text,
    pfn_notify: Callback,
    user_data: UserData,
) -> Result {
    let notification = Notification::new(pfn_notify, user_data)?;
    // There is only one device, and every context has it.
    device_list.optional()?;
    notification.send(&program, program.build(&options.get().unwrap_or_default()))
}

#[apply(entry_point)]
fn clCompileProgram(
    program: Ref<Program>,
    num_devices: cl_uint,
    #[len(num_devices)] device_list: Handles<Device>,
    options: Text,
    num_input_headers: cl_uint,
    #[len(num_input_headers)] input_headers: Handles<Program>,
    #[len(num_input_headers)] header_include_names: MutArray<*const c_char>,
    pfn_notify: Callback,
    user_data: UserData,
) -> Result {
    let notification = Notification::new(pfn_notify, user_data)?;
    device_list.optional()?;
    let names = header_include_names.optional(CL_INVALID_VALUE)?;
    let mut headers = Vec::new();
    for (index, (header, &name)) in input_headers.optional()?.iter().zip(names).enumerate() {
        ensure!(!name.is_null(), CL_INVALID_VALUE, "header_include_names[{index}] is null");
        // SAFETY: the application promises that each name has a terminator.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        let Some(source) = header.source(&name) else {
            bail!(CL_INVALID_OPERATION, "{} was not made from source", header.name);
        };
        headers.push(source);
    }
    notification.send(&program, program.compile(&options.get().unwrap_or_default(), headers))
}

/// A link that fails still makes a program, which holds the log.
struct Linked {
    program: Handle,
    result: Result,
}

impl Made for Linked {
    fn hand_over(self, pointer: &mut Handle) -> Result {
        *pointer = self.program;
        self.result
    }
}

#[apply(entry_point)]
fn clLinkProgram(
    context: Ref<Context>,
    num_devices: cl_uint,
    #[len(num_devices)] device_list: Handles<Device>,
    options: Text,
    num_input_programs: cl_uint,
    #[len(num_input_programs)] input_programs: Vec<Named<Program>>,
    pfn_notify: Callback,
    user_data: UserData,
) -> Result<Linked> {
    let notification = Notification::new(pfn_notify, user_data)?;
    device_list.optional()?;
    let mut inputs = Vec::new();
    for Named { object: input, name } in input_programs {
        let is_ours = Arc::ptr_eq(&input.context, &context);
        ensure!(is_ours, CL_INVALID_PROGRAM, "{name} belongs to another context");
        inputs.push(input);
    }
    let program = Program::new(context, Origin::Link);
    match program.link(&options.get().unwrap_or_default(), &inputs) {
        Err(error) if error.status() != CL_LINK_PROGRAM_FAILURE => Err(error),
        result => {
            // The callback may release the program, so the application must own it by then.
            let published = publish(program.clone());
            Ok(Linked { program: published, result: notification.send(&program, result) })
        }
    }
}

#[apply(entry_point)]
fn clGetProgramBuildInfo(
    program: Ref<Program>,
    device: Ref<Device>,
    param_name: cl_program_build_info,
) -> Result<Info> {
    let build = program.last_build();
    Ok(match param_name {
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
            let has_variables = device.offers(Feature::ProgramScopeGlobalVariables);
            let binary = build.binary.as_ref().filter(|_| has_variables);
            Info::size(binary.map_or(0, |binary| binary.constants.bytes.len()))
        }
        _ => bail!(CL_INVALID_VALUE, "param_name {param_name:#x} is not a query about a build"),
    })
}
