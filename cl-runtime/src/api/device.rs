//! Finding and describing the device.

use super::ext::{self, Subject};
use super::support::entry::{apply, entry_point};
use super::support::handle::handle;
use super::support::info::Info;
use super::support::output::{Out, OutArray};
use super::{device_queue, platform};
use crate::core::device::{BUFFER_ALIGNMENT, CACHE_LINE_BYTES, Device};
use crate::core::error::{Result, bail, ensure};
use crate::core::memory::image;
use crate::core::objects::{Platform, Queue, Ref};
use crate::os;
use gen_binary::features::{self, Feature};
use gen_binary::il::SPIRV_VERSIONS;
use gen_binary::{MAX_GROUP_SIZE, pipe, printf};
use opencl_sys::*;

/// For kernels that hide the frequency.
const TYPICAL_MHZ: u32 = 1000;
/// The least that the specification allows. Arguments travel in registers.
const MAX_PARAMETER_BYTES: usize = 1024;
const L3_BYTES_PER_SLICE: u64 = 512 << 10;

/// The GPU, if `device_type` is a valid set of types that includes it.
pub fn of_type(device_type: cl_device_type) -> Result<&'static Ref<Device>> {
    let ours = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT;
    let known = ours | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    ensure!(
        device_type == CL_DEVICE_TYPE_ALL || device_type != 0 && device_type & !known == 0,
        CL_INVALID_DEVICE_TYPE,
        "device_type is {device_type:#x}, which is no set of device types"
    );
    ensure!(
        device_type & ours != 0,
        CL_DEVICE_NOT_FOUND,
        "device_type is {device_type:#x}, but the platform has only a GPU"
    );
    let Some(platform) = Platform::get() else { bail!(CL_INVALID_PLATFORM, "no GPU can be used") };
    Ok(&platform.device)
}

#[apply(entry_point)]
fn clGetDeviceIDs(
    platform: Option<Ref<Platform>>,
    device_type: cl_device_type,
    num_entries: cl_uint,
    #[len(num_entries)] devices: OutArray<cl_device_id>,
    num_devices: Out<cl_uint>,
) -> Result {
    devices.list_one(&num_devices, || of_type(device_type).map(handle))
}

/// A root device has no count of references.
#[apply(entry_point)]
fn clRetainDevice(device: Ref<Device>) -> Result {
    Ok(())
}

#[apply(entry_point)]
fn clReleaseDevice(device: Ref<Device>) -> Result {
    Ok(())
}

/// Profiling uses the host's clock, so that is the device's too.
#[apply(entry_point)]
fn clGetDeviceAndHostTimer(
    device: Ref<Device>,
    device_timestamp: Out<cl_ulong>,
    host_timestamp: Out<cl_ulong>,
) -> Result {
    device_timestamp.require()?;
    host_timestamp.require()?;
    let now = os::now();
    device_timestamp.put(now);
    host_timestamp.put(now);
    Ok(())
}

#[apply(entry_point)]
fn clGetHostTimer(device: Ref<Device>, host_timestamp: Out<cl_ulong>) -> Result {
    host_timestamp.require()?;
    host_timestamp.put(os::now());
    Ok(())
}

#[apply(entry_point)]
fn clGetDeviceInfo(device: Ref<Device>, param_name: cl_device_info) -> Result<Info> {
    let topics = [identity, execution, memory, images, arithmetic, language, sub_groups, pipes];
    let answer = topics.iter().find_map(|topic| topic(&device, param_name));
    let answer = answer.or_else(|| device_queue::device_info(&device, param_name));
    match answer.or_else(|| absent(param_name)) {
        Some(info) => Ok(info),
        None => ext::answer(Subject::Device(&device), param_name),
    }
}

fn identity(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_TYPE => Info::ulong(CL_DEVICE_TYPE_GPU),
        CL_DEVICE_NAME => Info::text(device.adapter.gpu.marketing_name),
        CL_DEVICE_VENDOR => Info::text("Intel(R) Corporation"),
        CL_DEVICE_VENDOR_ID => Info::uint(gen_device::INTEL_VENDOR_ID.into()),
        CL_DEVICE_PLATFORM => Info::optional_handle(Platform::get()),
        CL_DEVICE_PROFILE => Info::text(platform::PROFILE),
        CL_DEVICE_VERSION => platform::version(),
        CL_DEVICE_NUMERIC_VERSION => platform::numeric_version(),
        // Applications key their caches of binaries on this.
        CL_DRIVER_VERSION => Info::text(device.driver_version()),
        // The specification's way of saying "none".
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        CL_DEVICE_EXTENSIONS => Info::names(ext::names(device)),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => Info::versioned_names(ext::names(device)),
        CL_DEVICE_AVAILABLE => Info::bool(true),
        CL_DEVICE_REFERENCE_COUNT => Info::uint(1),
        _ => return None,
    })
}

fn execution(device: &Device, name: cl_device_info) -> Option<Info> {
    let adapter = &device.adapter;
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => Info::uint(adapter.eus),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => {
            Info::uint(adapter.max_frequency_mhz.unwrap_or(TYPICAL_MHZ))
        }
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Info::uint(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::array(&[MAX_GROUP_SIZE as usize; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Info::size(MAX_GROUP_SIZE as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::size(16),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => Info::bool(true),
        CL_DEVICE_MAX_PARAMETER_SIZE => Info::size(MAX_PARAMETER_BYTES),
        CL_DEVICE_EXECUTION_CAPABILITIES => Info::ulong(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Info::ulong(Queue::SUPPORTED),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => {
            Info::size(1_000_000_000 / adapter.timestamp_hz as usize)
        }
        CL_DEVICE_PRINTF_BUFFER_SIZE => Info::size(printf::BUFFER_BYTES as usize),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Info::bool(true),
        _ => return None,
    })
}

fn memory(device: &Device, name: cl_device_info) -> Option<Info> {
    let slices = device.adapter.gpu.topology.slices;
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => Info::uint(64),
        CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_HOST_UNIFIED_MEMORY => Info::bool(true),
        CL_DEVICE_GLOBAL_MEM_SIZE => Info::ulong(device.adapter.memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            Info::ulong(device.max_allocation())
        }
        CL_DEVICE_MAX_CONSTANT_ARGS => Info::uint(8),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => Info::uint(8 * BUFFER_ALIGNMENT as u32),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Info::uint(BUFFER_ALIGNMENT as u32),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Info::uint(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::uint(CACHE_LINE_BYTES as u32),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Info::ulong(L3_BYTES_PER_SLICE * u64::from(slices)),
        CL_DEVICE_SVM_CAPABILITIES => Info::ulong(if device.adapter.can_share_addresses() {
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
        } else {
            0
        }),
        CL_DEVICE_LOCAL_MEM_TYPE => Info::uint(CL_LOCAL),
        CL_DEVICE_LOCAL_MEM_SIZE => Info::ulong(device.family().local_memory_bytes.into()),
        _ => return None,
    })
}

fn images(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => Info::bool(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => Info::uint(128),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS => Info::uint(64),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            Info::uint(if device.has_read_write_images() { 64 } else { 0 })
        }
        CL_DEVICE_MAX_SAMPLERS => Info::uint(drm_intel::MAX_SAMPLERS as u32),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => Info::size(image::MAX_SIDE),
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => Info::size(image::MAX_SLICES),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => Info::size(device.max_buffer_pixels()),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            Info::uint(image::BUFFER_IMAGE_ALIGNMENT as u32)
        }
        _ => return None,
    })
}

fn arithmetic(device: &Device, name: cl_device_info) -> Option<Info> {
    const BASIC: cl_device_fp_config = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    const FULL: cl_device_fp_config =
        BASIC | CL_FP_DENORM | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
    let halves = device.offers(Feature::KhrFp16);
    let doubles = device.offers(Feature::KhrFp64);
    Some(match name {
        CL_DEVICE_SINGLE_FP_CONFIG => {
            let denormals = if device.family().alu.has_float_denormals { CL_FP_DENORM } else { 0 };
            Info::ulong(BASIC | denormals | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        }
        CL_DEVICE_HALF_FP_CONFIG => Info::ulong(if halves { BASIC } else { 0 }),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            Info::uint(if halves { 2 } else { 0 })
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => Info::ulong(if doubles { FULL } else { 0 }),
        // Work-items are the lanes, so vectors help only to fill a dword-sized memory access.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => Info::uint(4),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => {
            Info::uint(2)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => Info::uint(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            Info::uint(doubles.into())
        }
        _ => return None,
    })
}

fn language(device: &Device, name: cl_device_info) -> Option<Info> {
    let offers = |feature| device.offers(feature);
    let atomics = [
        (Feature::AtomicOrderAcqRel, CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        (Feature::AtomicOrderSeqCst, CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        (Feature::AtomicScopeDevice, CL_DEVICE_ATOMIC_SCOPE_DEVICE),
        // No memory is shared that other devices could order, so their scope is the device's.
        (Feature::AtomicScopeAllDevices, CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
    ];
    let atomics = atomics.iter().filter(|&&(feature, _)| offers(feature));
    let least = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    let atomics = atomics.fold(least, |all, (_, bit)| all | bit);
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => {
            Info::bool(device.compiler.exists())
        }
        // The highest version that has all that the earlier ones have.
        CL_DEVICE_OPENCL_C_VERSION if offers(Feature::DeviceEnqueue) => {
            Info::text("OpenCL C 2.0 Cruller")
        }
        CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 Cruller"),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::versioned_names(
            features::LANGUAGE_VERSIONS
                .iter()
                .filter(|&&version| version != (2, 0) || offers(Feature::DeviceEnqueue))
                .map(|&(major, minor)| ("OpenCL C", (major, minor, 0))),
        ),
        CL_DEVICE_IL_VERSION => Info::text(
            SPIRV_VERSIONS.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).join(" "),
        ),
        CL_DEVICE_ILS_WITH_VERSION => Info::versioned_names(
            SPIRV_VERSIONS.iter().map(|&(major, minor)| ("SPIR-V", (major, minor, 0))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => {
            let features = features::language_features(device.family());
            let offered = features.filter(|&feature| offers(feature));
            Info::versioned_names(offered.map(|feature| (feature.name(), feature.version())))
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Info::ulong(atomics),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            Info::ulong(atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
        }
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => Info::bool(offers(Feature::GenericAddressSpace)),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            Info::bool(offers(Feature::WorkGroupCollectiveFunctions))
        }
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            let bytes = features::max_global_variable_bytes(device.family());
            Info::size(if offers(Feature::ProgramScopeGlobalVariables) { bytes } else { 0 })
        }
        _ => return None,
    })
}

fn sub_groups(device: &Device, name: cl_device_info) -> Option<Info> {
    let is_offered = device.offers(Feature::Subgroups);
    Some(match name {
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            let smallest = features::sub_group_sizes(device.family())[0];
            Info::uint(if is_offered { MAX_GROUP_SIZE / smallest } else { 0 })
        }
        // A group's threads are all resident at once, and take turns.
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Info::bool(is_offered),
        _ => return None,
    })
}

fn pipes(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_PIPE_SUPPORT => Info::bool(device.offers(Feature::Pipes)),
        // A pipe is one more buffer, and a reservation only a number.
        CL_DEVICE_MAX_PIPE_ARGS | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => Info::uint(16),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => Info::uint(pipe::MAX_PACKET_BYTES),
        _ => return None,
    })
}

/// The answers that say that an optional feature is not there.
fn absent(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => Info::bool(false),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => Info::uint(0),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => Info::size(0),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Info::ulong(0),
        CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => Info::empty(),
        _ => return None,
    })
}
