//! Finding and describing the device.

use super::handle::object;
use super::info::{Info, info_entry};
use super::platform::{self, feature_names, feature_versions, list_one, or_default};
use super::{bare, ensure};
use super::{external, put, status, sub_group};
use crate::core::device::{BUFFER_ALIGNMENT, CACHE_LINE_BYTES, Device};
use crate::core::error::Result;
use crate::core::memory::image;
use crate::core::objects::{Platform, Queue, Ref};
use crate::os;
use gen_binary::features::Feature;
use gen_binary::il::SPIRV_VERSIONS;
use gen_binary::{MAX_GROUP_SIZE, features, printf};
use opencl_sys::*;

/// For kernels that hide the frequency.
const TYPICAL_MHZ: u32 = 1000;
/// The least that the specification allows. Arguments travel in registers.
const MAX_PARAMETER_BYTES: usize = 1024;
const L3_BYTES_PER_SLICE: u64 = 512 << 10;

/// Fails unless `wanted` is a valid set of types that includes the GPU.
pub fn check_type(wanted: cl_device_type) -> Result {
    let ours = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT;
    let known = ours | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    ensure(
        wanted == CL_DEVICE_TYPE_ALL || wanted != 0 && wanted & !known == 0,
        CL_INVALID_DEVICE_TYPE,
    )?;
    ensure(wanted & ours != 0, CL_DEVICE_NOT_FOUND)
}

pub unsafe extern "C" fn get_ids(
    platform: cl_platform_id,
    wanted: cl_device_type,
    capacity: cl_uint,
    devices: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let platform = object::<Platform>(or_default(platform))?;
        list_one(capacity, devices, count, || check_type(wanted).map(|()| &platform.device))
    })
}

/// Profiling uses the host's clock, so that is the device's too.
pub unsafe extern "C" fn get_timers(
    device: cl_device_id,
    on_device: *mut cl_ulong,
    on_host: *mut cl_ulong,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        object::<Device>(device)?;
        ensure(!on_device.is_null() && !on_host.is_null(), CL_INVALID_VALUE)?;
        let now = os::now();
        put(on_device, now);
        put(on_host, now);
        Ok(())
    })
}

pub unsafe extern "C" fn get_host_timer(device: cl_device_id, time: *mut cl_ulong) -> cl_int {
    // SAFETY: the contract.
    unsafe { get_timers(device, time, time) }
}

info_entry!(get_info, info);

fn info(device: &Ref<Device>, name: cl_device_info) -> Result<Info> {
    let answers =
        [identity, execution, memory, images, arithmetic, language, sub_group::device_info];
    answers
        .iter()
        .find_map(|answer| answer(device, name))
        .or_else(|| absent(name))
        .ok_or_else(|| bare(CL_INVALID_VALUE))
}

fn identity(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_TYPE => Info::ulong(CL_DEVICE_TYPE_GPU),
        CL_DEVICE_NAME => Info::text(device.adapter.gpu.marketing_name),
        CL_DEVICE_VENDOR => Info::text("Intel(R) Corporation"),
        CL_DEVICE_VENDOR_ID => Info::uint(gen_device::INTEL_VENDOR_ID.into()),
        CL_DEVICE_PLATFORM => Info::optional_handle(Platform::get()),
        CL_DEVICE_PROFILE => Info::text(platform::PROFILE),
        CL_DEVICE_VERSION => Info::text(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => Info::uint(platform::NUMERIC_VERSION),
        // Applications key their caches of binaries on this.
        CL_DRIVER_VERSION => {
            let compiler = device.compiler_identity().map(|identity| format!("+{identity}"));
            Info::text(format!("{}{}", env!("CARGO_PKG_VERSION"), compiler.unwrap_or_default()))
        }
        // The specification's way of saying "none".
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        CL_DEVICE_EXTENSIONS => feature_names(features::extensions(device.family())),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            feature_versions(features::extensions(device.family()))
        }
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
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR
        | CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR => {
            external::handle_types()
        }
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
        CL_DEVICE_IMAGE2D_MAX_WIDTH
        | CL_DEVICE_IMAGE2D_MAX_HEIGHT
        | CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL
        | CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL => Info::size(image::MAX_SIDE),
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
    let (halves, doubles) = (device.offers(Feature::KhrFp16), device.offers(Feature::KhrFp64));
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
    ];
    let atomics = atomics.iter().filter(|&&(feature, _)| offers(feature));
    let least = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    let atomics = atomics.fold(least, |all, (_, bit)| all | bit);
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => {
            Info::bool(device.compiler.exists())
        }
        CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 Cruller"),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::versioned_names(
            features::LANGUAGE_VERSIONS
                .iter()
                .map(|&(major, minor)| ("OpenCL C", (major, minor, 0))),
        ),
        CL_DEVICE_IL_VERSION => Info::text(
            SPIRV_VERSIONS.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).join(" "),
        ),
        CL_DEVICE_ILS_WITH_VERSION => Info::versioned_names(
            SPIRV_VERSIONS.iter().map(|&(major, minor)| ("SPIR-V", (major, minor, 0))),
        ),
        CL_DEVICE_SPIR_VERSIONS => Info::text("1.2"),
        CL_DEVICE_OPENCL_C_FEATURES => {
            let features = features::language_features(device.family());
            feature_versions(features.filter(|&feature| offers(feature)))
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

/// The answers that say that an optional feature is not there.
fn absent(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_PIPE_SUPPORT => Info::bool(false),
        CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => Info::uint(0),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => Info::size(0),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Info::ulong(0),
        CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => Info::empty(),
        _ => return None,
    })
}
