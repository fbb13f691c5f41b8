//! The environment variables that the runtime reads. The compiler reads its own.

use gen_binary::controls::Probe;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

const DEFAULT_CACHE_MIB: u64 = 512;

/// How the names start of the variables that the compiler is known to ignore.
const NOT_FOR_THE_COMPILER: [&str; 10] = [
    "CRULLER_CACHE",
    "CRULLER_LLVM",
    "CRULLER_LOG",
    "CRULLER_SIM_",
    "CRULLER_SPECIALIZE",
    "CRULLER_TEST_",
    "OCL_ICD_",
    "OCL_KERNEL_PATH",
    "OCL_OUTPUT_BUILD_LOG",
    "OCL_OUTPUT_KERNEL_PERF",
];

/// When a kernel is compiled again for the integers and sizes of its launches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Specialize {
    /// In the background, once the kernel has run long enough.
    Auto,
    Always,
    Never,
}

/// What `OCL_OUTPUT_KERNEL_PERF` prints when the process exits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KernelTimes {
    Totals,
    EachLaunch,
}

pub struct Settings {
    pub kernel_times: Option<KernelTimes>,
    pub specialize: Specialize,
    pub probes: Vec<Probe>,
    /// `OCL_OUTPUT_BUILD_LOG`: write every build's log to standard error.
    pub print_build_logs: bool,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    kernel_times: match env::var("OCL_OUTPUT_KERNEL_PERF").as_deref() {
        Err(_) | Ok("" | "0") => None,
        Ok("1") => Some(KernelTimes::Totals),
        Ok(_) => Some(KernelTimes::EachLaunch),
    },
    specialize: specialize(),
    probes: Probe::of_variable(),
    print_build_logs: env::var("OCL_OUTPUT_BUILD_LOG").is_ok_and(|on| !matches!(&*on, "" | "0")),
});

fn specialize() -> Specialize {
    match &*env::var_os("CRULLER_SPECIALIZE").unwrap_or_default().to_string_lossy() {
        "" | "auto" => Specialize::Auto,
        "always" => Specialize::Always,
        "never" => Specialize::Never,
        other => {
            tracing::warn!("ignoring CRULLER_SPECIALIZE={other}: it takes auto, always or never");
            Specialize::Auto
        }
    }
}

/// The build cache's folder and its size limit in bytes, unless it is off. Like the compiler's
/// variables, these are read at each build.
pub fn cache() -> Option<(PathBuf, u64)> {
    if env::var("CRULLER_CACHE").is_ok_and(|on| matches!(&*on, "0" | "off" | "false" | "no")) {
        return None;
    }
    let path = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    // The XDG specification has relative paths ignored.
    let absolute = |name| path(name).filter(|path| path.is_absolute());
    let shared = || absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    let folder = path("CRULLER_CACHE_DIR").or_else(|| Some(shared()?.join("cruller")))?;
    let mib = env::var("CRULLER_CACHE_MIB").map_or(DEFAULT_CACHE_MIB, |text| {
        text.parse().unwrap_or_else(|error| {
            tracing::warn!("ignoring CRULLER_CACHE_MIB={text}: {error}");
            DEFAULT_CACHE_MIB
        })
    });
    Some((folder, mib.saturating_mul(1 << 20)))
}

/// The variables that may change what the compiler makes.
pub fn compiler_variables() -> BTreeMap<OsString, OsString> {
    let matters = |(name, _): &(OsString, OsString)| {
        let starts = |start: &str| name.as_encoded_bytes().starts_with(start.as_bytes());
        (starts("CRULLER_") || starts("OCL_")) && !NOT_FOR_THE_COMPILER.into_iter().any(starts)
    };
    env::vars_os().filter(matters).collect()
}

/// The library has its own copy of both hooks, so the application's are left alone.
pub fn start_logging() {
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    gen_binary::logging::start(std::io::stderr);
}
