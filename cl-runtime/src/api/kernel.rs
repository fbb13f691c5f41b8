//! Kernel objects and their arguments.

use super::ext::{self, Subject, khr_subgroups};
use super::support::entry::{apply, entry_point};
use super::support::flags::NO_ACCESS;
use super::support::handle::{Handle, Handled, Reference, object, publish, reference_count};
use super::support::info::{Info, Reply};
use super::support::input::{Bytes, Text};
use super::support::output::{Out, OutArray};
use crate::core::device::Device;
use crate::core::error::{Result, bail, ensure};
use crate::core::memory::storage::MemoryKind;
use crate::core::objects::{Kernel, Memory, Program, Queue, Ref, Sampler};
use crate::core::program::value::{ArgumentName, Value, local_bytes};
use gen_binary::{Argument, ArgumentKind, ImageAccess, ImageKind, PipeEnd};
use opencl_sys::*;
use smallvec::SmallVec;
use std::sync::Arc;

#[apply(entry_point)]
fn clCreateKernel(program: Ref<Program>, kernel_name: Text) -> Result<Ref<Kernel>> {
    let name = kernel_name.required()?;
    program.build_if_ready();
    Kernel::named(&program, &name)
}

#[apply(entry_point)]
fn clCreateKernelsInProgram(
    program: Ref<Program>,
    num_kernels: cl_uint,
    #[len(num_kernels)] kernels: OutArray<cl_kernel>,
    num_kernels_ret: Out<cl_uint>,
) -> Result {
    program.build_if_ready();
    let total = program.executable()?.binary.declared_kernels().len();
    kernels.check_room(total)?;
    if kernels.is_wanted() {
        let made = (0..total).map(|index| Kernel::numbered(&program, index));
        kernels.put(made.collect::<Result<Vec<_>>>()?.into_iter().map(publish));
    }
    num_kernels_ret.put(total as cl_uint);
    Ok(())
}

#[apply(entry_point)]
fn clCloneKernel(source_kernel: Ref<Kernel>) -> Result<Ref<Kernel>> {
    source_kernel.duplicate()
}

#[apply(entry_point)]
fn clRetainKernel(kernel: Ref<Kernel>) -> Result {
    publish(kernel);
    Ok(())
}

#[apply(entry_point)]
fn clReleaseKernel(kernel: Reference<Kernel>) -> Result {
    kernel.release()
}

#[apply(entry_point)]
fn clSetKernelArg(
    kernel: Ref<Kernel>,
    arg_index: cl_uint,
    arg_size: usize,
    #[len(arg_size)] arg_value: Bytes,
) -> Result {
    let argument = kernel.argument(arg_index)?;
    let setting =
        Setting { kernel: &kernel, name: kernel.argument_name(arg_index), argument, arg_value };
    let value = match argument.kind {
        ArgumentKind::Value { bytes } => setting.plain(bytes as usize)?,
        ArgumentKind::Local { .. } => setting.local()?,
        ArgumentKind::Sampler => setting.sampler()?,
        ArgumentKind::Image { kind, access } => setting.image(kind, access)?,
        ArgumentKind::Global | ArgumentKind::Constant => setting.buffer()?,
        ArgumentKind::Pipe(_) => setting.pipe()?,
        ArgumentKind::Queue => setting.queue()?,
    };
    kernel.set(arg_index as usize, value);
    Ok(())
}

/// What the application gives for one of a kernel's arguments. Each method reads it as one kind.
struct Setting<'a> {
    kernel: &'a Kernel,
    argument: &'a Argument,
    name: ArgumentName<'a>,
    /// Where the argument is an object, this holds a handle that is null or alive.
    arg_value: Bytes,
}

impl Setting<'_> {
    fn check_given(&self) -> Result {
        let is_given = !self.arg_value.is_null();
        ensure!(is_given, CL_INVALID_ARG_VALUE, "arg_value is null, but {} needs one", self.name);
        Ok(())
    }

    /// The bytes, which must be that many. There are none behind a null pointer.
    fn bytes(&self, expected: usize) -> Result<&[u8]> {
        let size = self.arg_value.len();
        ensure!(
            size == expected,
            CL_INVALID_ARG_SIZE,
            "arg_size is {size}, but {} of type {} takes {expected} bytes",
            self.name,
            self.argument.type_name
        );
        Ok(self.arg_value.get().unwrap_or_default())
    }

    fn handle(&self) -> Result<Handle> {
        let bytes = self.bytes(size_of::<Handle>())?;
        Ok(bytes.try_into().map_or(0, usize::from_ne_bytes) as Handle)
    }

    fn object<T: Handled>(&self) -> Result<Ref<T>> {
        // SAFETY: for an argument that is an object, the application promises a null or live
        // handle.
        let object = unsafe { object::<T>(self.handle()?, &"the handle") }
            .map_err(|error| error.about(format_args!("{} takes {}", self.name, T::NOUN)))?;
        let context = &self.kernel.program.context;
        ensure!(
            T::context(&object).is_some_and(|its| Arc::ptr_eq(its, context)),
            T::INVALID,
            "{} is given {} of another context",
            self.name,
            T::NOUN
        );
        Ok(object)
    }

    fn plain(&self, size: usize) -> Result<Value> {
        self.check_given()?;
        let narrowed = if size == 1 { self.widened_byte() } else { None };
        Ok(Value::bytes(narrowed.map_or_else(|| self.bytes(size), Ok)?))
    }

    /// The low byte of an `int` or a `long`, if that holds its value. Intel's driver takes a value
    /// of any larger size, and Intel's own tests give a `size_t` for a `uchar`.
    fn widened_byte(&self) -> Option<&[u8]> {
        if !matches!(self.arg_value.len(), 4 | 8) {
            return None;
        }
        let (low, high) = self.arg_value.get()?.split_at(1);
        let is_all = |filler| high.iter().all(|&byte| byte == filler);
        (is_all(0) || low[0].cast_signed() < 0 && is_all(u8::MAX)).then_some(low)
    }

    fn local(&self) -> Result<Value> {
        let name = &self.name;
        let size = self.arg_value.len();
        ensure!(
            self.arg_value.is_null(),
            CL_INVALID_ARG_VALUE,
            "{name} is local memory, so arg_value must be null"
        );
        Ok(Value::LocalBytes(size))
    }

    fn sampler(&self) -> Result<Value> {
        let bits = self.object::<Sampler>()?.bits();
        Ok(Value::Bytes(SmallVec::from_slice(&bits.to_le_bytes())))
    }

    fn queue(&self) -> Result<Value> {
        self.handle()?;
        self.check_given()?;
        let queue = self.object::<Queue>().map_err(|it| it.with_status(CL_INVALID_DEVICE_QUEUE))?;
        let Some(bits) = queue.bits else {
            bail!(CL_INVALID_DEVICE_QUEUE, "{} is given a queue on the host", self.name);
        };
        Ok(Value::bytes(&bits.to_le_bytes()))
    }

    fn buffer(&self) -> Result<Value> {
        if self.handle()?.is_null() {
            return Ok(Value::Null);
        }
        let memory = self.object::<Memory>()?;
        memory
            .check_is_buffer()
            .map_err(|error| error.about(format_args!("{} takes a buffer", self.name)))?;
        Ok(Value::memory(&memory.storage))
    }

    fn pipe(&self) -> Result<Value> {
        self.handle()?;
        self.check_given()?;
        let memory = self.object::<Memory>()?;
        let MemoryKind::Pipe { .. } = memory.kind else {
            let error = memory.in_place_of("a pipe");
            return Err(error.about(format_args!("{} takes a pipe", self.name)));
        };
        Ok(Value::memory(&memory.storage))
    }

    fn image(&self, kind: ImageKind, access: ImageAccess) -> Result<Value> {
        let name = &self.name;
        // A wrong size is reported before a missing value.
        self.handle()?;
        self.check_given()?;
        let memory = self.object::<Memory>()?;
        let image =
            memory.image().map_err(|error| error.about(format_args!("{name} takes an image")))?;
        ensure!(
            image.kind == kind,
            CL_INVALID_ARG_VALUE,
            "{name} takes an {kind:?}, but is given an {:?}",
            image.kind
        );
        ensure!(
            !image.format.is_planar(),
            CL_INVALID_ARG_VALUE,
            "{name} is given an NV12 image, and not an image of one of its planes"
        );
        let forbidding = match access {
            ImageAccess::ReadOnly => NO_ACCESS | CL_MEM_WRITE_ONLY,
            ImageAccess::WriteOnly => NO_ACCESS | CL_MEM_READ_ONLY,
            ImageAccess::ReadWrite => NO_ACCESS,
        };
        ensure!(
            memory.flags & forbidding == 0,
            CL_INVALID_ARG_VALUE,
            "{name} is {access:?}, which the image's flags {:#x} forbid",
            memory.flags
        );
        Ok(Value::memory(&memory.storage))
    }
}

#[apply(entry_point)]
fn clGetKernelInfo(kernel: Ref<Kernel>, param_name: cl_kernel_info) -> Result<Info> {
    let signature = kernel.signature();
    Ok(match param_name {
        CL_KERNEL_FUNCTION_NAME => Info::text(&signature.name),
        CL_KERNEL_NUM_ARGS => Info::uint(signature.arguments.len() as cl_uint),
        CL_KERNEL_ATTRIBUTES => Info::text(&signature.attributes),
        CL_KERNEL_REFERENCE_COUNT => Info::uint(reference_count(&kernel)),
        CL_KERNEL_CONTEXT => Info::handle(&kernel.program.context),
        CL_KERNEL_PROGRAM => Info::handle(&kernel.program),
        _ => return ext::answer(Subject::Kernel(&kernel), param_name),
    })
}

#[apply(entry_point)]
fn clGetKernelArgInfo(
    kernel: Ref<Kernel>,
    arg_index: cl_uint,
    param_name: cl_kernel_arg_info,
) -> Result<Info> {
    let argument = kernel.argument(arg_index)?;
    let info = match param_name {
        CL_KERNEL_ARG_NAME => Info::text(&argument.name),
        CL_KERNEL_ARG_TYPE_NAME => Info::text(&argument.type_name),
        CL_KERNEL_ARG_TYPE_QUALIFIER => Info::ulong(type_qualifiers(argument).into()),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::uint(match argument.kind {
            ArgumentKind::Image { access, .. } => match access {
                ImageAccess::ReadOnly => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                ImageAccess::WriteOnly => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                ImageAccess::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            },
            ArgumentKind::Pipe(PipeEnd::Reading) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ArgumentKind::Pipe(PipeEnd::Writing) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::uint(match argument.kind {
            ArgumentKind::Value { .. } | ArgumentKind::Sampler | ArgumentKind::Queue => {
                CL_KERNEL_ARG_ADDRESS_PRIVATE
            }
            ArgumentKind::Global | ArgumentKind::Image { .. } | ArgumentKind::Pipe(_) => {
                CL_KERNEL_ARG_ADDRESS_GLOBAL
            }
            ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
        }),
        _ => bail!(CL_INVALID_VALUE, "param_name {param_name:#x} is not a query about an argument"),
    };
    ensure!(
        !argument.name.is_empty(),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
        "the program does not describe argument {arg_index}"
    );
    Ok(info)
}

fn type_qualifiers(argument: &Argument) -> cl_uint {
    let bit = |word| match word {
        "const" => CL_KERNEL_ARG_TYPE_CONST,
        "restrict" => CL_KERNEL_ARG_TYPE_RESTRICT,
        "pipe" => CL_KERNEL_ARG_TYPE_PIPE,
        "volatile" => CL_KERNEL_ARG_TYPE_VOLATILE,
        _ => CL_KERNEL_ARG_TYPE_NONE,
    };
    argument.type_qualifiers.split(' ').fold(0, |bits, word| bits | bit(word))
}

#[apply(entry_point)]
fn clGetKernelWorkGroupInfo(
    kernel: Ref<Kernel>,
    device: Option<Ref<Device>>,
    param_name: cl_kernel_work_group_info,
) -> Result<Info> {
    let signature = kernel.signature();
    let code = &signature.code;
    Ok(match param_name {
        CL_KERNEL_WORK_GROUP_SIZE => Info::size(kernel.limits().max_size as usize),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            let required = signature.required_group_size.unwrap_or_default();
            Info::array(&required.map(|size| size as usize))
        }
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            // Fused EUs run a group's threads in pairs. Intel's driver gives the same.
            let is_fused = kernel.program.context.device.adapter.gpu.family.flow.has_fused_eus;
            Info::size(code.simd as usize * if is_fused { 2 } else { 1 })
        }
        CL_KERNEL_LOCAL_MEM_SIZE => Info::ulong(local_bytes(signature, &kernel.values())),
        CL_KERNEL_PRIVATE_MEM_SIZE => {
            let spilled = code.scratch_bytes_per_thread / code.simd;
            Info::ulong(u64::from(code.private_bytes()) + u64::from(spilled))
        }
        _ => return ext::answer(Subject::WorkGroup(&kernel), param_name),
    })
}

#[apply(entry_point)]
fn clGetKernelSubGroupInfo(
    kernel: Ref<Kernel>,
    device: Option<Ref<Device>>,
    param_name: cl_kernel_sub_group_info,
    input_value_size: usize,
    #[len(input_value_size)] input_value: Bytes,
    param_value_size: usize,
    #[len(param_value_size)] param_value: Reply,
    param_value_size_ret: Out<usize>,
) -> Result {
    let info = khr_subgroups::kernel_info(&kernel, param_name, &input_value, &param_value)?;
    param_value.send(info, &param_value_size_ret)
}
