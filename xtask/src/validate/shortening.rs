//! The Khronos suite's own switches that make it short enough for a simulator.
//! docs/conformance.md says what each leaves out.

use gen_device::Family;

/// One run of a sub-test.
pub struct Run {
    /// They follow the sub-test's name. A bare number is how many elements to test.
    pub switches: Vec<&'static str>,
    /// Of the simulated GPU. Many sub-tests size their data by it.
    pub memory_mib: Option<u32>,
}

/// The least with which the device meets the specification's minimum allocation.
const FULL_MEMORY_MIB: u32 = 512;
/// The least that the simulator offers.
const LEAST_MEMORY_MIB: u32 = 128;

/// The maths functions whose `half` arguments are too many to try them all.
const OF_SEVERAL_ARGUMENTS: &str = "add atan2 atan2pi copysign divide divide_cr fdim fma fmax \
    fmin fmod hypot isequal isgreater isgreaterequal isless islessequal islessgreater isnotequal \
    isordered isunordered ldexp mad maxmag minmag multiply nextafter pow pown powr reciprocal \
    remainder remquo rootn subtract";

/// The maths functions for which a high factor leaves only tiny positive arguments.
const SWEPT_IN_BLOCKS: &str = "fract frexp ilogb lgamma_r modf sincos";

pub fn runs(suite: &str, test: &str, family: &Family) -> Vec<Run> {
    // Shared virtual memory needs an address space as large as the CPU's.
    let memory_mib = (suite != "SVM" && !test.contains("svm")).then(|| memory_mib(suite, test));
    // These two turn a type off only if the device has it, and otherwise on.
    let applies = |switch: &&str| match (suite, *switch) {
        ("math_brute_force", "-g") => family.has_fp16,
        ("math_brute_force", "-d") => family.has_conformant_fp64 || family.emulates_fp64,
        _ => true,
    };
    let run = |all: &&'static str| Run {
        switches: all.split_whitespace().filter(applies).collect(),
        memory_mib,
    };
    switches(suite, test).iter().map(run).collect()
}

fn is_among(names: &str, test: &str) -> bool {
    names.split(' ').any(|name| name == test)
}

fn memory_mib(suite: &str, test: &str) -> u32 {
    match suite {
        "basic" if test.starts_with("imagedim") || test.starts_with("async_strided") => {
            LEAST_MEMORY_MIB
        }
        "basic" if test == "bufferreadwriterect" => LEAST_MEMORY_MIB,
        "events" => LEAST_MEMORY_MIB,
        _ if suite.starts_with("images.") => LEAST_MEMORY_MIB,
        _ => FULL_MEMORY_MIB,
    }
}

fn switches(suite: &str, test: &str) -> &'static [&'static str] {
    match (suite, test) {
        // With more threads, each takes a smaller buffer.
        ("math_brute_force", "remquo") => &["-w -[16384] -1", "-w -[16384] -3 -d -g"],
        ("math_brute_force", _) if is_among(OF_SEVERAL_ARGUMENTS, test) => &["-w -[8192] -t 16"],
        ("math_brute_force", _) if is_among(SWEPT_IN_BLOCKS, test) => {
            &["-w -[16384] -g -3", "-w -[128] -g -1", "-f -d -r"]
        }
        ("math_brute_force", _) => &["-w -[8192] -t 16 -g", "-t 16 -f -d -r"],
        ("conversions" | "select", _) => &["-w -[65536]"],
        ("half", _) => &["-w -[65536] -r"],
        ("integer_ops" | "vectors", _) => &["-w"],
        ("basic", "astype" | "hiloeo" | "enqueued_local_size" | "fpmath") => &["1024"],
        ("commonfns", _) => &["1024"],
        // Each sub-test builds thousands of kernels, so only these try every kind of pointer.
        ("c11_atomics", "atomic_fetch_add" | "atomic_flag" | "atomic_init") => {
            &["-internalIterations 20 -maxDeviceThreads 64"]
        }
        ("c11_atomics", _) => &[
            "-internalIterations 20 -maxDeviceThreads 64 -noGenericAddressSpace -noGlobalVariables",
        ],
        ("thread_dimensions", _) if test.contains("1d") => &["-n 65536 -b 1048576"],
        ("thread_dimensions", _) if test.contains("2d") => &["-n 256 -b 1048576"],
        ("thread_dimensions", _) => &["-n 32 -b 1048576"],
        // 1D alone reads every format with every sampler.
        ("images.kernel_read_write", "1Darray" | "2D" | "2Darray" | "3D") => &[
            "write read_write",
            "read CL_RGBA CL_UNORM_INT8",
            "read CL_FLOAT LINEAR NORMALIZED CL_ADDRESS_CLAMP",
            "read CL_R CL_SIGNED_INT16 NORMALIZED CL_ADDRESS_CLAMP",
            "test_mipmaps write CL_RGBA",
            "test_mipmaps read CL_RGBA CL_UNORM_INT8 CL_ADDRESS_CLAMP",
        ],
        ("images.kernel_read_write", _) => &["", "test_mipmaps CL_RGBA"],
        ("images.kernel_image_methods" | "images.clGetInfo", _) => &[""],
        ("images.clCopyImage" | "images.clReadWriteImage", _) if !test.contains("buffer") => {
            &["small_images", "CL_UNORM_INT8", "test_mipmaps CL_UNORM_INT8"]
        }
        // Every format in small images, then a few formats in images of many tiles.
        _ if suite.starts_with("images.") => &["small_images", "CL_UNORM_INT8"],
        _ => &[""],
    }
}
