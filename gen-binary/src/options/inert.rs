//! Options that programs pass to Intel's driver, and that ask nothing of this compiler: they tune
//! or instrument Intel's, or promise something that this one has no use for.
//!
//! The names are those of IGC's `BuildOptionsAreValid` and `IGC/Options`, and of
//! compute-runtime's `compiler_options.h`.

const WORDS: &[&str] = &[
    "-cl-allow-zebin",
    "-cl-disable-zebin",
    "-cl-enable-zebin",
    "-cl-force-global-mem-allocation",
    "-cl-kernel-debug-enable",
    "-cl-library-compilation",
    "-cl-match-sincospi",
    "-cl-no-local-to-generic",
    "-cl-no-subgroup-ifp",
    "-cl-poison-unsupported-fp64-kernels",
    "-cl-replace-global-offsets-by-zero",
    // Intel's driver takes this for no version at all.
    "-cl-std=CL2.1",
    "-cl-strict-aliasing",
    "-cl-take-global-address",
    "-dwarf-column-info",
    // Beignet hands this to clang, which emits nothing else.
    "-emit-llvm",
    "-exclude-ir-from-zebin",
    "-fpreserve-vec3-type",
    "-m64",
    "-profiler",
    "-Wno-recompiled-from-ir",
];

/// `-s` names the source for a debugger. Intel's driver lets through all that starts so, which
/// includes `-std=` and AMD's `-save-temps`.
const PREFIXES: &[&str] = &[
    "-cl-include-sip-",
    "-cl-intel-",
    "-dump-opt-llvm",
    "-igc_opts",
    "-s.",
    "-s/",
    "-save-temps",
    "-spir-std=",
    "-std=",
    "-ze-",
];

const WITH_VALUE: &[&str] = &["-igc_opts", "-s", "-Xfinalizer"];

/// After `-cl-`, `-ze-` and their longer forms.
const TUNINGS_WITH_VALUE: &[&str] = &[
    "exp-register-file-size",
    "gtpin-scratch-area-size",
    "large-grf-kernel",
    "library-compile-simd",
    "num-thread-per-eu",
    "regular-grf-kernel",
    "reqd-eu-thread-count",
];

pub enum Inert {
    Alone,
    /// The next word belongs to it.
    WithValue,
}

pub fn find(word: &str) -> Option<Inert> {
    let makers = ["-cl-intel-", "-cl-", "-ze-intel-", "-ze-opt-", "-ze-"];
    let tuning = makers.iter().find_map(|maker| word.strip_prefix(maker));
    if WITH_VALUE.contains(&word) || tuning.is_some_and(|name| TUNINGS_WITH_VALUE.contains(&name)) {
        return Some(Inert::WithValue);
    }
    let is_known = WORDS.contains(&word) || PREFIXES.iter().any(|start| word.starts_with(start));
    is_known.then_some(Inert::Alone)
}
