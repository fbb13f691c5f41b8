//! Command queues, and the commands that only order others.

use super::command::Enqueue;
use super::handle::{self, Handle, object, publish, reference_count};
use super::info::{Info, info_entry};
use super::{bare, ensure};
use super::{create, property_list, status};
use crate::core::device::Device;
use crate::core::error::Result;
use crate::core::objects::{Context, Queue, Ref, Role};
use opencl_sys::*;
use std::ptr;

const ON_DEVICE: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

pub unsafe extern "C" fn with_flags(
    context: cl_context,
    device: cl_device_id,
    flags: cl_command_queue_properties,
    error: *mut cl_int,
) -> cl_command_queue {
    // SAFETY: the contract.
    unsafe { create(error, || new(context, device, flags, Vec::new())) }
}

pub unsafe extern "C" fn with_properties(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_queue_properties,
    error: *mut cl_int,
) -> cl_command_queue {
    // SAFETY: the contract.
    unsafe {
        create(error, || new(context, device, 0, property_list(properties, CL_INVALID_VALUE)?))
    }
}

unsafe fn new(
    context: cl_context,
    device: cl_device_id,
    mut flags: cl_command_queue_properties,
    list: Vec<cl_queue_properties>,
) -> Result<Handle> {
    // SAFETY: the contract.
    let (context, _) = unsafe { (object::<Context>(context)?, object::<Device>(device)?) };
    let mut has_size = false;
    for &[name, value] in list.as_chunks().0 {
        match name.try_into() {
            Ok(CL_QUEUE_PROPERTIES) => flags = value,
            Ok(CL_QUEUE_SIZE) => has_size = true,
            _ => return Err(bare(CL_INVALID_VALUE)),
        }
    }
    ensure(flags & !(Queue::SUPPORTED | ON_DEVICE) == 0, CL_INVALID_VALUE)?;
    let device_queue = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    ensure(flags & device_queue != device_queue, CL_INVALID_QUEUE_PROPERTIES)?;
    ensure(flags & ON_DEVICE == 0 && !has_size, CL_INVALID_VALUE)?;
    Ok(publish(Queue::new(context, flags, list)))
}

pub unsafe extern "C" fn release(queue: cl_command_queue) -> cl_int {
    // SAFETY: the contract.
    unsafe {
        flush(queue);
        handle::release::<Queue>(queue)
    }
}

info_entry!(get_info, info);

fn info(queue: &Ref<Queue>, name: cl_command_queue_info) -> Result<Info> {
    Ok(match name {
        CL_QUEUE_CONTEXT => Info::handle(&queue.context),
        CL_QUEUE_DEVICE => Info::handle(queue.context.device),
        CL_QUEUE_REFERENCE_COUNT => Info::uint(reference_count(queue)),
        CL_QUEUE_PROPERTIES => Info::ulong(queue.properties),
        CL_QUEUE_PROPERTIES_ARRAY => Info::array(&queue.property_list),
        CL_QUEUE_DEVICE_DEFAULT => Info::size(0),
        CL_QUEUE_SIZE => return Err(bare(CL_INVALID_COMMAND_QUEUE)),
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}

pub unsafe extern "C" fn flush(queue: cl_command_queue) -> cl_int {
    status(|| {
        // SAFETY: the contract.
        let queue = unsafe { object::<Queue>(queue) }?;
        queue.context.scheduler.flush();
        queue.context.scheduler.health()
    })
}

pub unsafe extern "C" fn finish(queue: cl_command_queue) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe { object::<Queue>(queue) }?.finish())
}

pub unsafe extern "C" fn marker(
    queue: cl_command_queue,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe { Enqueue::new(queue, waits, wait_list, event) }?.order(Role::Marker))
}

pub unsafe extern "C" fn barrier(
    queue: cl_command_queue,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe { Enqueue::new(queue, waits, wait_list, event) }?.order(Role::Barrier))
}

pub unsafe extern "C" fn plain_marker(queue: cl_command_queue, event: *mut cl_event) -> cl_int {
    status(|| {
        // SAFETY: the contract.
        let command = unsafe { Enqueue::new(queue, 0, ptr::null(), event) }?;
        ensure(!event.is_null(), CL_INVALID_VALUE)?;
        command.order(Role::Marker)
    })
}

pub unsafe extern "C" fn plain_barrier(queue: cl_command_queue) -> cl_int {
    // SAFETY: the contract.
    unsafe { barrier(queue, 0, ptr::null(), ptr::null_mut()) }
}

pub unsafe extern "C" fn wait_for_events(
    queue: cl_command_queue,
    count: cl_uint,
    events: *const cl_event,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        object::<Queue>(queue)?;
        ensure(count != 0 && !events.is_null(), CL_INVALID_VALUE)?;
        let command = Enqueue::new(queue, count, events, ptr::null_mut());
        let rename = |error: crate::core::error::Error| {
            if error.status() == CL_INVALID_EVENT_WAIT_LIST {
                error.with_status(CL_INVALID_EVENT)
            } else {
                error
            }
        };
        command.map_err(rename)?.order(Role::Barrier)
    })
}
