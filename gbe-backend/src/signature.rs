//! What the runtime needs to know of a kernel's declaration.

use crate::builtins::ImageType;
use crate::error::{ArgumentFault, Error, Problem, Result};
use crate::llvm::{AddressSpace, Module, Type, TypeKind, Value};
use gen_binary::{Argument, ArgumentKind, Code, ImageAccess, Kernel, PipeEnd, features};
use gen_device::Family;

/// Kernels often cast a `local char *` to something wider.
const LEAST_LOCAL_ALIGNMENT: u32 = 16;

const NAMES: &str = "kernel_arg_name";
const HIDDEN_NAMES: &str = "cruller.hidden_argument_names";

/// Keeps the names from `clGetKernelArgInfo`, through any later link or rebuild.
pub fn hide_argument_names(kernel: Value) {
    kernel.set_metadata(HIDDEN_NAMES, &kernel.metadata(NAMES));
    kernel.set_metadata(NAMES, &[]);
}

/// All but the code.
pub fn describe(module: &Module, kernel: Value, family: &Family) -> Result<Kernel> {
    let sizes = features::sub_group_sizes(family);
    if let Some(size) = sub_group_size(kernel).filter(|size| !sizes.contains(size)) {
        let gpu = family.long_name;
        return Err(Error::at(kernel, Problem::SubGroupSize { size, gpu, sizes }));
    }
    let texts = |kind| kernel.metadata(kind).into_iter().map(Value::metadata_text);
    let mut names = texts(NAMES);
    let mut declared_names = texts(NAMES).chain(texts(HIDDEN_NAMES));
    let mut types = texts("kernel_arg_type");
    let mut qualifiers = texts("kernel_arg_type_qual");
    let arguments = (0..).zip(kernel.parameters()).map(|(index, _)| {
        Ok(Argument {
            kind: argument_kind(module, kernel, index)?,
            name: names.next().unwrap_or_default(),
            declared_name: declared_names.next().unwrap_or_default(),
            type_name: types.next().unwrap_or_default(),
            type_qualifiers: qualifiers.next().unwrap_or_default(),
        })
    });
    Ok(Kernel {
        name: kernel.name(),
        attributes: attributes(kernel),
        required_group_size: required_group_size(kernel),
        allows_partial_groups: !has_uniform_groups(kernel),
        required_sub_group_size: sub_group_size(kernel),
        arguments: arguments.collect::<Result<_>>()?,
        code: Code::default(),
    })
}

pub fn required_group_size(kernel: Value) -> Option<[u32; 3]> {
    dimensions(kernel, "reqd_work_group_size")
}

fn sub_group_size(kernel: Value) -> Option<u32> {
    Some(kernel.metadata("intel_reqd_sub_group_size").first()?.as_integer()? as u32)
}

pub fn has_uniform_groups(kernel: Value) -> bool {
    kernel.has_flag("uniform-work-group-size")
}

fn dimensions(kernel: Value, attribute: &str) -> Option<[u32; 3]> {
    let sizes = kernel.metadata(attribute).into_iter().filter_map(Value::as_integer);
    sizes.map(|size| size as u32).collect::<Vec<_>>().try_into().ok()
}

fn argument_kind(module: &Module, kernel: Value, index: u32) -> Result<ArgumentKind> {
    let refuse =
        |fault| Err(Error::at(kernel, Problem::Argument { kernel: kernel.name(), index, fault }));
    let ty = kernel.by_value_type(index).unwrap_or(kernel.parameter(index).ty());
    // In SPIR 1.2 only the metadata tells an image from a buffer, or a sampler from an integer.
    let text = |kind| kernel.metadata(kind).get(index as usize).map(|item| item.metadata_text());
    let access = match text("kernel_arg_access_qual").as_deref() {
        Some("write_only") => ImageAccess::WriteOnly,
        Some("read_write") => ImageAccess::ReadWrite,
        _ => ImageAccess::ReadOnly,
    };
    let name = text("kernel_arg_base_type").or_else(|| text("kernel_arg_type")).unwrap_or_default();
    if let Some(ImageType { kind, access }) =
        name.strip_suffix("_t").and_then(|it| ImageType::new(it, access))
    {
        return Ok(ArgumentKind::Image { kind, access });
    }
    let is_pipe = text("kernel_arg_type_qual").is_some_and(|words| words.contains("pipe"));
    match ty.kind() {
        _ if name == "sampler_t" => Ok(ArgumentKind::Sampler),
        _ if name == "queue_t" => Ok(ArgumentKind::Queue),
        _ if is_pipe && ty.is_pointer() => Ok(ArgumentKind::Pipe(match access {
            ImageAccess::WriteOnly => PipeEnd::Writing,
            _ => PipeEnd::Reading,
        })),
        TypeKind::LLVMPointerTypeKind => match ty.space() {
            AddressSpace::Global => Ok(ArgumentKind::Global),
            AddressSpace::Constant => Ok(ArgumentKind::Constant),
            AddressSpace::Local => {
                let natural = kernel.parameter_alignment(index);
                Ok(ArgumentKind::Local { alignment: natural.max(LEAST_LOCAL_ALIGNMENT) })
            }
            _ => refuse(ArgumentFault::PrivatePointer),
        },
        TypeKind::LLVMTargetExtTypeKind => {
            let name = ty.opaque_name().trim_start_matches("spirv.").to_lowercase();
            refuse(ArgumentFault::OpaqueType(name))
        }
        _ => match u16::try_from(module.layout().size(ty)) {
            Ok(bytes) => Ok(ArgumentKind::Value { bytes: bytes.into() }),
            Err(_) => refuse(ArgumentFault::TooLarge),
        },
    }
}

fn attributes(kernel: Value) -> String {
    let sizes = ["reqd_work_group_size", "work_group_size_hint"].into_iter().filter_map(|name| {
        dimensions(kernel, name).map(|[x, y, z]| format!("{name}({x},{y},{z})"))
    });
    let vector_hint = match kernel.metadata("vec_type_hint")[..] {
        [example, signed] => {
            let is_unsigned = signed.is_zero() && !example.ty().scalar().is_float();
            let prefix = if is_unsigned { "u" } else { "" };
            Some(format!("vec_type_hint({prefix}{})", signed_type_name(example.ty())))
        }
        _ => None,
    };
    let sub_group = sub_group_size(kernel).map(|size| format!("intel_reqd_sub_group_size({size})"));
    sizes.chain(vector_hint).chain(sub_group).collect::<Vec<_>>().join(" ")
}

fn signed_type_name(ty: Type) -> String {
    let scalar = match (ty.scalar().is_float(), ty.bits()) {
        (true, 16) => "half",
        (true, 32) => "float",
        (true, _) => "double",
        (false, 8) => "char",
        (false, 16) => "short",
        (false, 32) => "int",
        (false, _) => "long",
    };
    let lanes = if ty.is_vector() { ty.lanes().to_string() } else { String::new() };
    format!("{scalar}{lanes}")
}
