//! `cl_intel_va_api_media_sharing`: images of the planes of VA-API surfaces.

use super::extension::{Extension, Subject, functions};
use crate::api::support::command::Enqueue;
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::handle::{Handles, Named, handle};
use crate::api::support::info::Info;
use crate::api::support::output::{Out, OutArray};
use crate::core::command::Command;
use crate::core::device::Device;
use crate::core::error::{
    CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL, CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, Result, bail,
    ensure, error,
};
use crate::core::memory::import::video;
use crate::core::memory::origin::{Handover, Import, SurfacePlane};
use crate::core::objects::{Context, Memory, Platform, Ref};
use crate::os::va::{Display, SurfaceId};
use libc::c_void;
use opencl_sys::*;

pub const EXTENSION: Extension = Extension {
    functions: functions![
        clGetDeviceIDsFromVA_APIMediaAdapterINTEL,
        clCreateFromVA_APIMediaSurfaceINTEL,
        clEnqueueAcquireVA_APIMediaSurfacesINTEL,
        clEnqueueReleaseVA_APIMediaSurfacesINTEL,
    ],
    answer,
    ..Extension::of_api("cl_intel_va_api_media_sharing", (1, 0, 0))
};

// From `cl_va_api_media_sharing_intel.h`, which `opencl-sys` lacks.
const CL_VA_API_DISPLAY_INTEL: cl_uint = 0x4094;
const CL_PREFERRED_DEVICES_FOR_VA_API_INTEL: cl_uint = 0x4095;
const CL_ALL_DEVICES_FOR_VA_API_INTEL: cl_uint = 0x4096;
pub const CL_CONTEXT_VA_API_DISPLAY_INTEL: cl_context_properties = 0x4097;
const CL_MEM_VA_API_MEDIA_SURFACE_INTEL: cl_mem_info = 0x4098;
const CL_IMAGE_VA_API_PLANE_INTEL: cl_image_info = 0x4099;
const CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL: cl_command_type = 0x409a;
const CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL: cl_command_type = 0x409b;

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    Ok(Some(match (subject, name) {
        (Subject::Memory(memory), CL_MEM_VA_API_MEDIA_SURFACE_INTEL) => {
            Info::size(queried_plane(memory)?.given_at)
        }
        (Subject::Image(image), CL_IMAGE_VA_API_PLANE_INTEL) => {
            Info::uint(queried_plane(image)?.index)
        }
        _ => return Ok(None),
    }))
}

fn queried_plane(memory: &Memory) -> Result<&SurfacePlane> {
    memory.surface_plane().ok_or_else(|| {
        error!(CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, "the object was not made from a VA surface")
    })
}

/// The application's display, if it is that of the device.
///
/// # Safety
/// `raw` is null, or a `VADisplay` that lasts as long as the result.
pub unsafe fn display(raw: *mut c_void, device: &Device) -> Result<Display> {
    // SAFETY: `of_gpu` asks of `raw` just what this function does.
    unsafe { Display::of_gpu(raw, device.adapter.gpu.pci_id) }.ok_or_else(|| {
        error!(
            CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL,
            "{raw:p} is not an initialised VA display of Intel's driver on this GPU"
        )
    })
}

#[apply(entry_point)]
fn clGetDeviceIDsFromVA_APIMediaAdapterINTEL(
    platform: Ref<Platform>,
    media_adapter_type: cl_uint,
    media_adapter: *mut c_void,
    media_adapter_set: cl_uint,
    num_entries: cl_uint,
    #[len(num_entries)] devices: OutArray<cl_device_id>,
    num_devices: Out<cl_uint>,
) -> Result {
    ensure!(
        media_adapter_type == CL_VA_API_DISPLAY_INTEL,
        CL_INVALID_VALUE,
        "media_adapter_type is {media_adapter_type:#x}, and not CL_VA_API_DISPLAY_INTEL"
    );
    ensure!(
        [CL_PREFERRED_DEVICES_FOR_VA_API_INTEL, CL_ALL_DEVICES_FOR_VA_API_INTEL]
            .contains(&media_adapter_set),
        CL_INVALID_VALUE,
        "media_adapter_set is the unknown {media_adapter_set:#x}"
    );
    devices.list_one(&num_devices, || {
        // SAFETY: with this `media_adapter_type`, the application promises a `VADisplay`.
        unsafe { display(media_adapter, &platform.device) }
            .map_err(|error| error.about("media_adapter").with_status(CL_DEVICE_NOT_FOUND))?;
        Ok(handle(&platform.device))
    })
}

#[apply(entry_point)]
fn clCreateFromVA_APIMediaSurfaceINTEL(
    context: Ref<Context>,
    flags: cl_mem_flags,
    surface: *const SurfaceId,
    plane: cl_uint,
) -> Result<Ref<Memory>> {
    ensure!(
        [0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY].contains(&flags),
        CL_INVALID_VALUE,
        "flags are {flags:#x}, but may only give kernels one kind of access"
    );
    // SAFETY: the application promises a surface's id at a `surface` that is not null.
    let Some(&id) = (unsafe { surface.as_ref() }) else {
        bail!(CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, "surface is null");
    };
    let plane = SurfacePlane { surface: id, given_at: surface as usize, index: plane };
    let storage = video::import(&context.gpu, context.display.as_ref(), plane)?;
    Ok(Memory::new(context, flags, Vec::new(), storage, None))
}

/// Unless the application has taken that on, the call itself waits for the VA driver's work.
#[apply(entry_point)]
fn clEnqueueAcquireVA_APIMediaSurfacesINTEL(
    enqueue: Enqueue,
    num_objects: cl_uint,
    #[len(num_objects)] mem_objects: Handles<Memory>,
) -> Result {
    let context = enqueue.context().clone();
    let display = display_of(&context)?;
    let images = mem_objects.optional()?;
    let imports = imports_of(&enqueue, &images)?;
    Handover::Acquire.apply(&imports, || {
        if !context.leaves_sync_to_user() {
            for plane in images.iter().filter_map(|image| image.surface_plane()) {
                display.wait(plane.surface)?;
            }
        }
        enqueue.submit(CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL, Command::Nothing)
    })
}

/// Unless the application has taken that on, the call itself waits for the queue's work.
#[apply(entry_point)]
fn clEnqueueReleaseVA_APIMediaSurfacesINTEL(
    enqueue: Enqueue,
    num_objects: cl_uint,
    #[len(num_objects)] mem_objects: Handles<Memory>,
) -> Result {
    display_of(enqueue.context())?;
    let images = mem_objects.optional()?;
    let imports = imports_of(&enqueue, &images)?;
    Handover::Release.apply(&imports, || {
        if !enqueue.context().leaves_sync_to_user() && !images.is_empty() {
            enqueue.sleep_through_wait_list();
            enqueue.queue().finish()?;
        }
        enqueue.submit(CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL, Command::Nothing)
    })
}

fn display_of(context: &Context) -> Result<&Display> {
    context.display.as_ref().ok_or_else(|| {
        error!(CL_INVALID_CONTEXT, "the context of command_queue was made without a VA display")
    })
}

fn imports_of<'a>(enqueue: &Enqueue, images: &'a [Named<Memory>]) -> Result<Vec<&'a Import>> {
    let import_of = |image: &'a Named<Memory>| {
        enqueue.check_context(&image.context, image.name)?;
        image.surface_plane().and(image.import.as_ref()).ok_or_else(|| {
            error!(CL_INVALID_MEM_OBJECT, "{} was not made from a VA surface", image.name)
        })
    };
    images.iter().map(import_of).collect()
}
