//! `cl_khr_create_command_queue`: queues from a list of properties, which OpenCL 2.0 took into its
//! core.

use super::extension::{Extension, functions};
use super::{intel_command_queue_families, khr_priority_hints, khr_throttle_hints};
use crate::api::device_queue;
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::input::PropertyList;
use crate::core::device::Device;
use crate::core::error::{Result, bail, ensure};
use crate::core::objects::{Context, Queue, Ref};
use opencl_sys::*;

pub const EXTENSION: Extension = Extension {
    functions: functions![clCreateCommandQueueWithPropertiesKHR],
    ..Extension::of_api("cl_khr_create_command_queue", (1, 0, 0))
};

#[apply(entry_point)]
fn clCreateCommandQueueWithPropertiesKHR(
    context: Ref<Context>,
    device: Ref<Device>,
    properties: PropertyList<cl_queue_properties>,
) -> Result<Ref<Queue>> {
    new_queue(context, &properties)
}

pub fn new_queue(
    context: Ref<Context>,
    properties: &PropertyList<cl_queue_properties>,
) -> Result<Ref<Queue>> {
    const FLAGS: cl_queue_properties = CL_QUEUE_PROPERTIES as _;
    const SIZE: cl_queue_properties = CL_QUEUE_SIZE as _;
    let list = properties.read(CL_INVALID_VALUE)?;
    let mut flags = 0;
    let mut size = None;
    let mut priority = drm_intel::Priority::default();
    let mut family = None;
    let mut index = None;
    for &[name, value] in list.as_chunks().0 {
        match name {
            FLAGS => flags = value,
            SIZE => size = Some(value),
            CL_QUEUE_PRIORITY_KHR => priority = khr_priority_hints::priority(value)?,
            CL_QUEUE_THROTTLE_KHR => khr_throttle_hints::check(value)?,
            CL_QUEUE_FAMILY_INTEL => family = Some(value),
            CL_QUEUE_INDEX_INTEL => index = Some(value),
            _ => bail!(CL_INVALID_VALUE, "properties has the unknown name {name:#x}"),
        }
    }
    check_flags(flags)?;
    if flags & CL_QUEUE_ON_DEVICE != 0 {
        let has_hint =
            |&[name, _]: &[_; 2]| [CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR].contains(&name);
        ensure!(
            !list.as_chunks().0.iter().any(has_hint),
            CL_INVALID_QUEUE_PROPERTIES,
            "a queue on the device takes no priority or throttle"
        );
        return device_queue::create(context, flags, size, list);
    }
    ensure!(
        size.is_none(),
        CL_INVALID_VALUE,
        "properties has CL_QUEUE_SIZE without CL_QUEUE_ON_DEVICE"
    );
    intel_command_queue_families::check(family, index)?;
    Ok(Queue::new(context, flags, list, priority))
}

pub fn check_flags(flags: cl_command_queue_properties) -> Result {
    const ON_DEVICE: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    let unknown = flags & !(Queue::SUPPORTED | ON_DEVICE);
    ensure!(unknown == 0, CL_INVALID_VALUE, "properties {flags:#x} have the unknown {unknown:#x}");
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    ensure!(
        flags & ON_DEVICE == 0 || flags & on_device == on_device,
        CL_INVALID_VALUE,
        "properties {flags:#x} are for a queue on the device, which needs both CL_QUEUE_ON_DEVICE \
         and CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"
    );
    Ok(())
}
