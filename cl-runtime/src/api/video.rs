//! `cl_intel_va_api_media_sharing`.

use super::command::Enqueue;
use super::handle::{object, publish};
use super::platform::list_one;
use super::{bare, ensure};
use super::{create, optional_array, status};
use crate::core::command::Command;
use crate::core::device::Device;
use crate::core::error::{CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, Result};
use crate::core::memory::import::video;
use crate::core::memory::origin::{Handover, SurfacePlane};
use crate::core::objects::{Context, Memory, Platform};
use crate::os::va::{Display, SurfaceId};
use libc::c_void;
use opencl_sys::*;

const CL_VA_API_DISPLAY_INTEL: cl_uint = 0x4094;
const CL_PREFERRED_DEVICES_FOR_VA_API_INTEL: cl_uint = 0x4095;
const CL_ALL_DEVICES_FOR_VA_API_INTEL: cl_uint = 0x4096;
pub const CL_CONTEXT_VA_API_DISPLAY_INTEL: cl_context_properties = 0x4097;
pub const CL_MEM_VA_API_MEDIA_SURFACE_INTEL: cl_mem_info = 0x4098;
pub const CL_IMAGE_VA_API_PLANE_INTEL: cl_image_info = 0x4099;
pub const CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL: cl_command_type = 0x409a;
pub const CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL: cl_command_type = 0x409b;

pub unsafe fn display(raw: *mut c_void, device: &Device) -> Option<Display> {
    // SAFETY: the contract.
    unsafe { Display::of_gpu(raw, device.adapter.gpu.pci_id) }
}

pub fn plane_of(memory: &Memory) -> Result<&SurfacePlane> {
    memory.surface_plane().ok_or_else(|| bare(CL_INVALID_VA_API_MEDIA_SURFACE_INTEL))
}

pub unsafe extern "C" fn get_devices(
    platform: cl_platform_id,
    adapter_type: cl_uint,
    adapter: *mut c_void,
    set: cl_uint,
    capacity: cl_uint,
    devices: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let device = &object::<Platform>(platform)?.device;
        ensure(
            adapter_type == CL_VA_API_DISPLAY_INTEL
                && matches!(
                    set,
                    CL_PREFERRED_DEVICES_FOR_VA_API_INTEL | CL_ALL_DEVICES_FOR_VA_API_INTEL
                ),
            CL_INVALID_VALUE,
        )?;
        let find =
            || display(adapter, device).map(|_| device).ok_or_else(|| bare(CL_DEVICE_NOT_FOUND));
        list_one(capacity, devices, count, find)
    })
}

pub unsafe extern "C" fn image(
    context: cl_context,
    flags: cl_mem_flags,
    surface: *const SurfaceId,
    plane: cl_uint,
    error: *mut cl_int,
) -> cl_mem {
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            let context = object::<Context>(context)?;
            let allowed = [0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY];
            ensure(allowed.contains(&flags), CL_INVALID_VALUE)?;
            let id =
                *surface.as_ref().ok_or_else(|| bare(CL_INVALID_VA_API_MEDIA_SURFACE_INTEL))?;
            let plane = SurfacePlane { surface: id, given_at: surface as usize, index: plane };
            let storage = video::import(&context.gpu, context.display.as_ref(), plane)?;
            Ok(publish(Memory::new(context, flags, Vec::new(), storage, None)))
        })
    }
}

/// Acquires or releases. Unless the application has taken that on, the call itself waits for the
/// other API's work.
pub unsafe extern "C" fn hand_over<const KIND: cl_command_type>(
    queue: cl_command_queue,
    count: cl_uint,
    memory: *const cl_mem,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        let command = Enqueue::new(queue, waits, wait_list, event)?;
        let queue = command.queue().clone();
        let display = queue.context.display.as_ref().ok_or_else(|| bare(CL_INVALID_CONTEXT))?;
        let handles = optional_array(memory, count, CL_INVALID_VALUE)?.iter();
        let images = handles.map(|&it| command.any_memory(it)).collect::<Result<Vec<_>>>()?;
        let planes =
            images.iter().map(|it| it.surface_plane().ok_or_else(|| bare(CL_INVALID_MEM_OBJECT)));
        let planes = planes.collect::<Result<Vec<_>>>()?;

        let imports = Vec::from_iter(images.iter().filter_map(|image| image.import.as_ref()));
        let handover = match KIND {
            CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL => Handover::Acquire,
            _ => Handover::Release,
        };
        let must_wait = !queue.context.leaves_sync_to_user() && !planes.is_empty();
        handover.apply(&imports, || {
            match (must_wait, handover) {
                (false, _) => {}
                (true, Handover::Acquire) => {
                    planes.iter().try_for_each(|plane| display.wait(plane.surface))?
                }
                (true, Handover::Release) => {
                    command.sleep_through_wait_list();
                    queue.finish()?;
                }
            }
            command.submit(KIND, Command::Nothing)
        })
    })
}
