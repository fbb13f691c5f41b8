//! `--header`: a description of each kernel, for C and C++.
//!
//! Users' names appear only inside string literals, so no name can break the header.

use gen_binary::{Argument, ArgumentKind, ImageAccess, Kernel, PipeEnd, Program, digest};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const TYPES: &str = include_str!("header_types.h");

/// `path` is where the header goes, which gives its definitions their names.
pub fn write(path: &Path, source: &Path, programs: &[Program]) -> String {
    let prefix = identifier(&path.file_stem().unwrap_or_default().to_string_lossy());
    let mut arguments = Vec::new();
    let mut kernels = Vec::new();
    for program in programs {
        for kernel in program.declared_kernels() {
            let first = format!("{prefix}_arguments + {}", arguments.len());
            kernels.push(kernel_row(kernel, &program.target, &first));
            arguments.extend(kernel.arguments.iter().map(argument_row));
        }
    }
    // C has no empty arrays, so each ends with a row of nulls.
    let body = format!(
        "static const char {prefix}_source[] = {};\n\n\
         static const struct cruller_argument {prefix}_arguments[] = {{\n\
         {}    {{0, 0, CRULLER_VALUE, 0}}\n}};\n\n\
         static const struct cruller_kernel {prefix}_kernels[] = {{\n\
         {}    {{0, 0, 0, 0, 0, 0, 0, {{0, 0, 0}}, 0}}\n}};\n\n\
         enum {{ {prefix}_kernel_count = {} }};\n",
        literal(source.as_os_str().as_bytes()),
        arguments.concat(),
        kernels.concat(),
        kernels.len(),
    );
    // Two headers of one name must clash, and not hide each other.
    let guard = format!("CRULLER_HEADER_{:016X}", digest(body.as_bytes()) as u64);
    format!(
        "/* Written by `cruller compile --header`. */\n\
         #ifndef {guard}\n#define {guard}\n\n{TYPES}\n{body}\n#endif\n"
    )
}

fn kernel_row(kernel: &Kernel, gpu: &str, arguments: &str) -> String {
    let code = &kernel.code;
    let [x, y, z] = kernel.required_group_size.unwrap_or_default();
    format!(
        "    {{{}, {}, {}, {arguments}, {}, {}, {}, {{{x}, {y}, {z}}}, {}}},\n",
        literal(kernel.name.as_bytes()),
        literal(gpu.as_bytes()),
        kernel.arguments.len(),
        code.local_bytes,
        code.private_bytes(),
        code.scratch_bytes_per_thread,
        code.simd,
    )
}

fn argument_row(Argument { kind, name, type_name, .. }: &Argument) -> String {
    let (kind, bytes) = match *kind {
        ArgumentKind::Value { bytes } => ("VALUE", bytes),
        ArgumentKind::Global => ("GLOBAL", 0),
        ArgumentKind::Constant => ("CONSTANT", 0),
        ArgumentKind::Local { .. } => ("LOCAL", 0),
        ArgumentKind::Image { access: ImageAccess::ReadOnly, .. } => ("READ_ONLY_IMAGE", 0),
        ArgumentKind::Image { access: ImageAccess::WriteOnly, .. } => ("WRITE_ONLY_IMAGE", 0),
        ArgumentKind::Image { access: ImageAccess::ReadWrite, .. } => ("READ_WRITE_IMAGE", 0),
        ArgumentKind::Queue => ("QUEUE", 0),
        ArgumentKind::Sampler => ("SAMPLER", 0),
        ArgumentKind::Pipe(PipeEnd::Reading) => ("READ_ONLY_PIPE", 0),
        ArgumentKind::Pipe(PipeEnd::Writing) => ("WRITE_ONLY_PIPE", 0),
    };
    let [name, type_name] = [name, type_name].map(|text| literal(text.as_bytes()));
    format!("    {{{name}, {type_name}, CRULLER_{kind}, {bytes}}},\n")
}

/// Octal escapes have a fixed length, and an escaped `?` starts no trigraph.
fn literal(text: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.iter().map(escape).collect::<String>())
}

/// C++ reserves names with two underscores in a row.
fn identifier(name: &str) -> String {
    let spell =
        |c: char| if c.is_ascii() { c.to_string() } else { format!("u{:04x}", u32::from(c)) };
    let words = name.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric());
    let mut identifier = String::from("cruller");
    for word in words.filter(|word| !word.is_empty()) {
        identifier.push('_');
        identifier.extend(word.chars().map(spell));
    }
    identifier
}
