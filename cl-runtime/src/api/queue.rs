//! Command queues, and the commands that only order others.

use super::ext::khr_create_command_queue::{check_flags, new_queue};
use super::ext::{self, Subject};
use super::support::command::Enqueue;
use super::support::entry::{apply, entry_point};
use super::support::handle::{Named, Reference, publish, reference_count};
use super::support::info::Info;
use super::support::input::PropertyList;
use super::support::output::Out;
use crate::core::device::Device;
use crate::core::error::{Result, bail, ensure};
use crate::core::objects::{Context, Event, Queue, Ref, Role};
use drm_intel::Priority;
use opencl_sys::*;

#[apply(entry_point)]
fn clCreateCommandQueue(
    context: Ref<Context>,
    device: Ref<Device>,
    properties: cl_command_queue_properties,
) -> Result<Ref<Queue>> {
    check_flags(properties)?;
    ensure!(
        properties & CL_QUEUE_ON_DEVICE == 0,
        CL_INVALID_QUEUE_PROPERTIES,
        "only clCreateCommandQueueWithProperties makes queues on the device"
    );
    Ok(Queue::new(context, properties, Vec::new(), Priority::default()))
}

#[apply(entry_point)]
fn clCreateCommandQueueWithProperties(
    context: Ref<Context>,
    device: Ref<Device>,
    properties: PropertyList<cl_queue_properties>,
) -> Result<Ref<Queue>> {
    new_queue(context, &properties)
}

#[apply(entry_point)]
fn clRetainCommandQueue(command_queue: Ref<Queue>) -> Result {
    publish(command_queue);
    Ok(())
}

/// Every release flushes the queue, as the specification says.
#[apply(entry_point)]
fn clReleaseCommandQueue(command_queue: Reference<Queue>) -> Result {
    if let Some(queue) = command_queue.object() {
        queue.context.scheduler.flush();
    }
    command_queue.release()
}

#[apply(entry_point)]
fn clGetCommandQueueInfo(
    command_queue: Ref<Queue>,
    param_name: cl_command_queue_info,
) -> Result<Info> {
    let queue = &command_queue;
    Ok(match param_name {
        CL_QUEUE_CONTEXT => Info::handle(&queue.context),
        CL_QUEUE_DEVICE => Info::handle(queue.context.device),
        CL_QUEUE_REFERENCE_COUNT => Info::uint(reference_count(queue)),
        CL_QUEUE_PROPERTIES => Info::ulong(queue.properties),
        CL_QUEUE_PROPERTIES_ARRAY => Info::array(&queue.property_list),
        CL_QUEUE_DEVICE_DEFAULT => {
            Info::optional_handle(Queue::default_on_device(&queue.context).as_ref())
        }
        CL_QUEUE_SIZE => match queue.bits {
            Some(bits) => Info::uint(bits as u32),
            None => {
                bail!(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a CL_QUEUE_SIZE")
            }
        },
        _ => return ext::answer(Subject::Queue(queue), param_name),
    })
}

#[apply(entry_point)]
fn clFlush(command_queue: Ref<Queue>) -> Result {
    command_queue.check_is_on_host()?;
    let scheduler = &command_queue.context.scheduler;
    scheduler.flush();
    scheduler.health()
}

#[apply(entry_point)]
fn clFinish(command_queue: Ref<Queue>) -> Result {
    command_queue.finish()
}

#[apply(entry_point)]
fn clEnqueueMarkerWithWaitList(enqueue: Enqueue) -> Result {
    enqueue.order(Role::Marker)
}

#[apply(entry_point)]
fn clEnqueueBarrierWithWaitList(enqueue: Enqueue) -> Result {
    enqueue.order(Role::Barrier)
}

#[apply(entry_point)]
fn clEnqueueMarker(command_queue: Ref<Queue>, event: Out<cl_event>) -> Result {
    event.require()?;
    Enqueue::new(command_queue, event).order(Role::Marker)
}

#[apply(entry_point)]
fn clEnqueueBarrier(command_queue: Ref<Queue>) -> Result {
    Enqueue::new(command_queue, Out::unwanted()).order(Role::Barrier)
}

#[apply(entry_point)]
fn clEnqueueWaitForEvents(
    command_queue: Ref<Queue>,
    num_events: cl_uint,
    #[len(num_events)] event_list: Vec<Named<Event>>,
) -> Result {
    let mut enqueue = Enqueue::new(command_queue, Out::unwanted());
    event_list.iter().try_for_each(|event| enqueue.wait_for(event))?;
    enqueue.order(Role::Barrier)
}
