//! Queues on the device.

use super::support::entry::{apply, entry_point};
use super::support::handle::object;
use super::support::info::Info;
use crate::core::device::Device;
use crate::core::error::{Result, ensure};
use crate::core::objects::{Context, Queue, Ref};
use gen_binary::enqueue::EVENTS;
use gen_binary::features::Feature;
use opencl_sys::*;
use std::sync::Arc;

const PREFERRED_BYTES: u32 = 1 << 20;
const MAX_BYTES: u32 = 16 << 20;
/// A queue is only a size, so this limit is not enforced.
const MAX_QUEUES: u32 = 16;

pub fn device_info(device: &Device, name: cl_device_info) -> Option<Info> {
    let offered = u32::from(device.offers(Feature::DeviceEnqueue));
    let capabilities = CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT;
    Some(match name {
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => Info::uint(offered * PREFERRED_BYTES),
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => Info::uint(offered * MAX_BYTES),
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => Info::uint(offered * MAX_QUEUES),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => Info::uint(offered * EVENTS as u32),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => Info::ulong(u64::from(offered) * Queue::SUPPORTED),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => Info::ulong(u64::from(offered) * capabilities),
        _ => return None,
    })
}

/// `size` is the value of `CL_QUEUE_SIZE`, if `list` has it.
pub fn create(
    context: Ref<Context>,
    flags: cl_command_queue_properties,
    size: Option<cl_queue_properties>,
    list: Vec<cl_queue_properties>,
) -> Result<Ref<Queue>> {
    ensure!(
        context.device.offers(Feature::DeviceEnqueue),
        CL_INVALID_QUEUE_PROPERTIES,
        "properties have CL_QUEUE_ON_DEVICE, but the device has no queues of its own"
    );
    let size = size.unwrap_or(PREFERRED_BYTES.into());
    ensure!(
        size <= MAX_BYTES.into(),
        CL_INVALID_VALUE,
        "CL_QUEUE_SIZE is {size}, and the limit is {MAX_BYTES}"
    );
    let is_default = flags & CL_QUEUE_ON_DEVICE_DEFAULT != 0;
    if is_default && let Some(existing) = Queue::default_on_device(&context) {
        return Ok(existing);
    }
    let queue = Queue::on_device(context, flags, list, size as u32);
    if is_default {
        Queue::make_default(&queue)?;
    }
    Ok(queue)
}

#[apply(entry_point)]
fn clSetDefaultDeviceCommandQueue(
    context: Ref<Context>,
    device: Ref<Device>,
    command_queue: cl_command_queue,
) -> Result {
    ensure!(
        device.offers(Feature::DeviceEnqueue),
        CL_INVALID_OPERATION,
        "the device has no queues of its own"
    );
    // SAFETY: the application promises that the handle is null or alive.
    let queue = unsafe { object::<Queue>(command_queue, &"command_queue") }?;
    ensure!(
        Arc::ptr_eq(&queue.context, &context),
        CL_INVALID_COMMAND_QUEUE,
        "command_queue belongs to another context"
    );
    Queue::make_default(&queue)
}
