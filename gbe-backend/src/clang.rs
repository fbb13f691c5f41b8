//! From OpenCL C to LLVM IR.

use crate::builtins;
use crate::llvm::{self, Context, Module};
use gen_binary::features;
use gen_binary::options::{Macro, Options};
use gen_binary::protocol::Source;
use gen_device::Family;
use std::fmt::Write;

/// OpenCL C's types and macros. Clang itself declares the functions, as they are used.
const BASE_HEADER: &str = include_str!(concat!(env!("CLANG_HEADERS"), "/opencl-c-base.h"));
/// Declares every function, which takes ten times as long as a small build.
const FULL_HEADER: &str = include_str!(concat!(env!("CLANG_HEADERS"), "/opencl-c.h"));
const INTEL_HEADER: &str = include_str!("builtins/intel.h");
const PRELUDE: &str = "/<built-in>/opencl-c-base.h";

/// Clang is always asked for optimisable code: only then does it emit `inline` functions.
/// Kernels commonly read one type as another, so types prove nothing about aliasing, and pass
/// variables that they have not set, which must not count as unreachable.
/// Casts from floating point saturate, and `long double` is `double`.
const FIXED_ARGUMENTS: &str = "-triple spir64 -x cl -O2 -nostdsysteminc \
    -nobuiltininc -disable-free -discard-value-names -disable-lifetime-markers -relaxed-aliasing \
    -fno-builtin -fdebug-compilation-dir=. -ferror-limit 20 \
    -fno-strict-float-cast-overflow -mlong-double-64 \
    -fbracket-depth 1024 -no-enable-noundef-analysis -D__OPENCL_VERSION__=300";

/// Compilers that kernels were written for only warn of these.
const OLD_WARNINGS: &str = "-Wno-error=int-conversion -Wno-error=implicit-int";

/// Gives clang's messages and, unless there were errors, a module. A source that will be linked
/// has `headers`, if only an empty list.
pub fn compile(
    context: Context,
    family: &Family,
    options: &Options,
    source: &Source,
    headers: Option<&[Source]>,
) -> (String, Option<Module>) {
    let (whole_program, headers) = (headers.is_none(), headers.unwrap_or_default());
    let mut arguments = arguments(family, options);
    if !headers.is_empty() {
        // Embedded headers appear in the working folder, and come before all others.
        arguments.insert(0, "-I.".into());
    }
    // On a last line with no end, clang takes quadratic time to find columns.
    let source = &Source { name: source.name.clone(), text: [&source.text[..], b"\n"].concat() };
    let run = |arguments: &[String], declarations: &str| {
        let text = prelude(family, options) + declarations;
        let prelude = Source { name: PRELUDE.into(), text: text.into_bytes() };
        llvm::run_clang(context, arguments, source, &[&[prelude], headers].concat(), whole_program)
    };
    let lazily = [&arguments[..], &["-fdeclare-opencl-builtins".into()]].concat();
    let mut intel = if names_intel_function(&source.text) { INTEL_HEADER } else { "" };
    let mut quick = run(&lazily, intel);
    // A name that came from a header or a macro shows as an error.
    if intel.is_empty() && quick.1.is_none() && names_intel_function(quick.0.as_bytes()) {
        intel = INTEL_HEADER;
        quick = run(&lazily, intel);
    }
    if !may_hide_builtins(&quick) {
        return quick;
    }
    let all = FULL_HEADER.replace("#include \"opencl-c-base.h\"", "") + intel;
    Some(run(&arguments, &all)).filter(|(_, module)| module.is_some()).unwrap_or(quick)
}

/// Clang declares a built-in function only if the program has not used its name. A program's own
/// overload then takes the calls meant for the built-in, or makes them errors with a note.
fn may_hide_builtins((log, module): &(String, Option<Module>)) -> bool {
    let Some(module) = module else { return log.contains(" note: ") };
    module.functions().filter(|function| !function.is_declaration()).any(|function| {
        let symbol = function.name();
        let name = builtins::source_name(&symbol);
        name != symbol && FULL_HEADER.contains(&format!(" {name}("))
    })
}

/// Their hundreds of declarations would take longer to read than a small program does.
fn names_intel_function(text: &[u8]) -> bool {
    String::from_utf8_lossy(text).contains("intel_sub_group_")
}

fn arguments(family: &Family, options: &Options) -> Vec<String> {
    let math = options.math;
    let switches = [
        (true, FIXED_ARGUMENTS),
        (math.single_precision_constants, "-cl-single-precision-constant"),
        (math.mad, "-ffp-contract=fast"),
        (!math.mad, "-ffp-contract=on"),
        (math.no_signed_zeros, "-fno-signed-zeros"),
        (math.unsafe_optimizations, "-mreassociate -freciprocal-math"),
        (options.uniform_group_size, "-cl-uniform-work-group-size"),
        (options.kernel_argument_info, "-cl-kernel-arg-info"),
        (options.no_warnings, "-w"),
        (options.warnings_are_errors, "-Werror"),
        (!options.warnings_are_errors, OLD_WARNINGS),
    ];
    let chosen = switches.into_iter().filter(|switch| switch.0);
    let mut arguments: Vec<String> =
        chosen.flat_map(|switch| switch.1.split_whitespace()).map(String::from).collect();

    let (major, minor) = options.language.unwrap_or((1, 2));
    arguments.push(format!("-cl-std=CL{major}.{minor}"));
    arguments.push(offered(family).fold("-cl-ext=-all".into(), |list, name| list + ",+" + name));
    arguments.extend(["-include".into(), PRELUDE.into()]);
    arguments.extend(options.include_folders.iter().flat_map(|path| ["-I".into(), path.clone()]));
    arguments.extend(options.macros.iter().map(|item| match item {
        Macro::Define(definition) => format!("-D{definition}"),
        Macro::Undefine(name) => format!("-U{name}"),
    }));
    arguments
}

fn offered(family: &Family) -> impl Iterator<Item = &'static str> {
    let all = features::extensions(family).chain(features::language_features(family));
    all.filter(|feature| feature.in_language).map(|feature| feature.name)
}

/// Clang's header, without its claims that a SPIR target has every feature.
fn prelude(family: &Family, options: &Options) -> String {
    let mut text = String::from("#pragma clang system_header\n");
    for line in BASE_HEADER.lines() {
        let claim = line.strip_prefix("#define ").and_then(|rest| rest.strip_suffix(" 1"));
        let is_false = |name: &str| {
            (name.starts_with("cl_") || name.starts_with("__opencl_c_"))
                && !features::offers(family, name)
                // This only chooses among the overloads of built-ins.
                && name != "__opencl_c_named_address_space_builtins"
        };
        if !claim.is_some_and(is_false) {
            text.extend([line, "\n"]);
        }
    }
    // Clang does not know them all: it would leave out their macros, and warn of their pragmas.
    let extensions: Vec<&str> = offered(family).filter(|name| name.starts_with("cl_")).collect();
    for name in &extensions {
        text += &format!("#pragma OPENCL EXTENSION {name} : begin\n");
    }
    let mut define =
        |name: &str| writeln!(text, "#undef {name}\n#define {name} 1").expect("a string");
    extensions.into_iter().for_each(&mut define);
    define("FP_FAST_FMAF");
    if family.has_conformant_fp64 {
        define("FP_FAST_FMA");
    }
    // Clang is not told of finite maths: it gains little, and breaks kernels that use isnan anyway.
    if options.math.finite_only {
        define("__FINITE_MATH_ONLY__");
    }
    if options.math.fast_relaxed {
        define("__FAST_RELAXED_MATH__");
    }
    text
}
