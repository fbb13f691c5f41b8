//! From OpenCL C to LLVM IR.

use super::extras::{EXTRAS, SUB_GROUP_PREFIX};
use crate::builtins;
use crate::llvm::{self, Compilation, Context, Scope};
use crate::process::phase;
use gen_binary::features::{self, Feature};
use gen_binary::options::{Macro, Options};
use gen_binary::protocol::Source;
use gen_device::Family;

/// OpenCL C's types and macros. Clang itself declares the functions, as they are used.
const BASE_HEADER: &str = include_str!(concat!(env!("CLANG_HEADERS"), "/opencl-c-base.h"));
/// Declares every function, which takes ten times as long as a small build.
const FULL_HEADER: &str = include_str!(concat!(env!("CLANG_HEADERS"), "/opencl-c.h"));
const PRELUDE: &str = "/<built-in>/opencl-c-base.h";
/// Has an empty file for each of clang's headers, which programs for Intel's driver may include.
const STAND_IN_FOLDER: &str = "/<built-in>/include";

/// Clang is always asked for optimisable code: only then does it emit `inline` functions.
/// Kernels commonly read one type as another, so types prove nothing about aliasing, and pass
/// variables that they have not set, which must not count as unreachable.
/// Casts from floating point saturate, and `long double` is `double`.
/// The runtime's errors name arguments, whether or not the application may ask for the names.
const FIXED_ARGUMENTS: &str = "-triple spir64 -x cl -O2 -nostdsysteminc \
    -nobuiltininc -disable-free -discard-value-names -disable-lifetime-markers -relaxed-aliasing \
    -fno-builtin -fdebug-compilation-dir=. -ferror-limit 20 \
    -fno-strict-float-cast-overflow -mlong-double-64 -cl-kernel-arg-info \
    -fbracket-depth 1024 -no-enable-noundef-analysis";

/// The newest OpenCL C that every release of clang knows. 3.1 adds only functions, which clang
/// has as extensions.
const CLANG_LANGUAGE: (u32, u32) = (3, 0);

/// Compilers that kernels were written for lack these, so `-Werror` must not find them.
const NEW_WARNINGS: &str =
    "-Wno-unknown-warning-option -Wno-deprecated-non-prototype -Wno-default-const-init";

/// Compilers that kernels were written for only warn of these.
const OLD_WARNINGS: &str = "-Wno-error=int-conversion -Wno-error=implicit-int \
    -Wno-error=incompatible-pointer-types";

/// What a module says of its source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Lines,
    Variables,
}

pub fn compile(
    context: Context,
    family: &Family,
    options: &Options,
    source: &Source,
    headers: &[Source],
    scope: Scope,
    detail: Detail,
) -> Compilation {
    let mut arguments = arguments(family, options);
    arguments.extend((detail == Detail::Variables).then(|| "-debug-info-kind=standalone".into()));
    if !headers.is_empty() {
        // Embedded headers appear in the working folder, and come before all others.
        arguments.insert(0, "-I.".into());
    }
    // On a last line with no end, clang takes quadratic time to find columns.
    let source = &Source { name: source.name.clone(), text: [&source.text[..], b"\n"].concat() };
    let run = |arguments: &[String], declarations: &str| {
        let headers = [&built_in_files(family, options, declarations), headers].concat();
        phase("clang", || llvm::run_clang(context, arguments, source, &headers, scope))
    };
    let lazily = [&arguments[..], &["-fdeclare-opencl-builtins".into()]].concat();
    let mut unused = Vec::from(EXTRAS);
    let mut declare_missing = |text: &str| -> String {
        let missed = unused.extract_if(.., |extra| text.contains(extra.sign));
        missed.map(|extra| (extra.declarations)(family)).collect()
    };
    // These are common, and can mostly be foreseen.
    let has_sub_groups = String::from_utf8_lossy(&source.text).contains(SUB_GROUP_PREFIX);
    let mut added = declare_missing(if has_sub_groups { SUB_GROUP_PREFIX } else { "" });
    let mut quick = run(&lazily, &added);
    while quick.module.is_none()
        && let missing = declare_missing(&quick.messages)
        && !missing.is_empty()
    {
        added += &missing;
        quick = run(&lazily, &added);
    }
    if !may_hide_builtins(&quick) {
        return quick;
    }
    let all = FULL_HEADER.replace("#include \"opencl-c-base.h\"", "") + &added;
    let mut thorough = run(&arguments, &all);
    // Programs that are older than this extension have functions of their own by its names.
    let names_bit_function = |name| thorough.messages.contains(name);
    if thorough.module.is_none()
        && ["'bit_reverse'", "'bitfield_"].into_iter().any(names_bit_function)
    {
        let condition = format!("defined({})", Feature::KhrExtendedBitOps);
        thorough = run(&arguments, &all.replace(&condition, "0"));
    }
    if thorough.module.is_some() { thorough } else { quick }
}

/// Clang declares a built-in function only if the program has not used its name. A program's own
/// overload then takes the calls meant for the built-in, or makes them errors with a note.
fn may_hide_builtins(Compilation { messages, module }: &Compilation) -> bool {
    let Some(module) = module else { return messages.contains(" note: ") };
    module.definitions().any(|function| {
        let symbol = function.name();
        let name = builtins::source_name(&symbol);
        name != symbol && FULL_HEADER.contains(&format!(" {name}("))
    })
}

fn built_in_files(family: &Family, options: &Options, declarations: &str) -> [Source; 3] {
    let mut text = prelude(family, options) + declarations;
    // Intel's driver needs no pragma for `half`.
    if features::offers(family, Feature::KhrFp16) {
        text += "\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
    }
    // This comes last, since clang's headers test for the version that it knows.
    if let Some(language) = options.language.filter(|&language| language > CLANG_LANGUAGE) {
        let number = version_number(language);
        text += &format!("\n#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ {number}\n");
    }
    let empty = |name| Source { name: format!("{STAND_IN_FOLDER}/{name}"), text: Vec::new() };
    let prelude = Source { name: PRELUDE.into(), text: text.into_bytes() };
    [prelude, empty("opencl-c.h"), empty("opencl-c-base.h")]
}

fn arguments(family: &Family, options: &Options) -> Vec<String> {
    let math = options.math;
    let switches = [
        (true, FIXED_ARGUMENTS),
        (true, NEW_WARNINGS),
        (math.single_precision_constants, "-cl-single-precision-constant"),
        (math.mad, "-ffp-contract=fast"),
        (!math.mad, "-ffp-contract=on"),
        (math.no_signed_zeros, "-fno-signed-zeros"),
        (math.unsafe_optimizations, "-mreassociate -freciprocal-math"),
        (options.uniform_group_size, "-cl-uniform-work-group-size"),
        (options.no_warnings, "-w"),
        (options.warnings_are_errors, "-Werror"),
        (!options.warnings_are_errors, OLD_WARNINGS),
    ];
    let chosen = switches.into_iter().filter(|&(applies, _)| applies);
    let mut arguments: Vec<String> =
        chosen.flat_map(|(_, words)| words.split_whitespace()).map(String::from).collect();

    let (major, minor) = options.language.unwrap_or((1, 2)).min(CLANG_LANGUAGE);
    arguments.push(format!("-cl-std=CL{major}.{minor}"));
    arguments.push(format!("-D__OPENCL_VERSION__={}", version_number(features::OPENCL_VERSION)));
    arguments.push(offered(family).fold("-cl-ext=-all".into(), |list, name| list + ",+" + name));
    arguments.extend(["-include".into(), PRELUDE.into()]);
    arguments.extend(options.include_folders.iter().flat_map(|path| ["-I".into(), path.clone()]));
    // Intel's driver searches the working folder too.
    arguments.extend(["-I", ".", "-isystem", STAND_IN_FOLDER].map(String::from));
    arguments.extend(options.macros.iter().map(|item| match item {
        Macro::Define(definition) => format!("-D{definition}"),
        Macro::Undefine(name) => format!("-U{name}"),
    }));
    arguments
}

/// As the version macros have it.
fn version_number((major, minor): (u32, u32)) -> u32 {
    100 * major + 10 * minor
}

fn offered(family: &Family) -> impl Iterator<Item = &'static str> {
    features::offered(family).map(Feature::name)
}

/// Clang's header, without its claims that a SPIR target has every feature.
fn prelude(family: &Family, options: &Options) -> String {
    let definition = |name: &str| format!("#undef {name}\n#define {name} 1\n");
    let mut text = String::from("#pragma clang system_header\n");
    // Clang does not know them all, nor in every version: it would leave out their macros, and warn
    // of their pragmas.
    for name in offered(family).filter(|name| name.starts_with("cl_")) {
        text += &format!("#pragma OPENCL EXTENSION {name} : begin\n{}", definition(name));
    }
    // Its functions take the atomic types of OpenCL C 2.0.
    if options.language < Some((2, 0)) {
        text += &format!("#undef {}\n", Feature::ExtFloatAtomics);
    }
    // These belong to their extension in every version.
    for feature in [Feature::DotProductOfVectors, Feature::DotProductOfPackedWords] {
        text += &definition(feature.name());
    }
    for line in BASE_HEADER.lines() {
        let claim = line.strip_prefix("#define ").and_then(|rest| rest.strip_suffix(" 1"));
        let is_false = |name: &str| {
            (name.starts_with("cl_") || name.starts_with("__opencl_c_"))
                && !Feature::named(name).is_some_and(|feature| features::offers(family, feature))
                // This only chooses among the overloads of built-ins.
                && name != "__opencl_c_named_address_space_builtins"
        };
        if !claim.is_some_and(is_false) {
            text.extend([line, "\n"]);
        }
    }
    let macros = [
        ("FP_FAST_FMAF", true),
        ("FP_FAST_FMA", family.has_conformant_fp64),
        // Clang is not told of finite maths: it gains little, and breaks kernels that use isnan.
        ("__FINITE_MATH_ONLY__", options.math.finite_only),
        ("__FAST_RELAXED_MATH__", options.math.fast_relaxed),
    ];
    text.extend(macros.into_iter().filter(|&(_, is_set)| is_set).map(|(name, _)| definition(name)));
    text += "#define CL_VERSION_3_1 310\n#define CLK_NV12_INTEL 0x410E\n";
    for (code, order) in (0x4076..).zip(["YUYV", "UYVY", "YVYU", "VYUY"]) {
        text += &format!("#define CLK_{order}_INTEL {code:#x}\n");
    }
    if options.language >= Some((2, 0)) {
        let bytes = features::max_global_variable_bytes(family);
        text += &format!("#define CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE {bytes}\n");
        // Clang's own casts a pointer to a type that LLVM allows no casts to.
        text += "reserve_id_t __null_reserve_id(void);\n#undef CLK_NULL_RESERVE_ID\n\
                 #define CLK_NULL_RESERVE_ID __null_reserve_id()\n";
    }
    text
}
