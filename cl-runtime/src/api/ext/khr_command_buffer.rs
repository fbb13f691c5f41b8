//! `cl_khr_command_buffer`. Most of its commands stand beside their twins that enqueue.

use super::extension::{Extension, Subject, functions};
use crate::api::execute::clCommandNDRangeKernelKHR;
use crate::api::image_transfer::{
    clCommandCopyBufferToImageKHR, clCommandCopyImageKHR, clCommandCopyImageToBufferKHR,
    clCommandFillImageKHR,
};
use crate::api::shared::{clCommandSVMMemFillKHR, clCommandSVMMemcpyKHR};
use crate::api::support::command::Enqueue;
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::handle::{Handles, Named, Reference, publish, reference_count};
use crate::api::support::info::Info;
use crate::api::support::input::PropertyList;
use crate::api::support::output::Out;
use crate::api::transfer::{
    clCommandCopyBufferKHR, clCommandCopyBufferRectKHR, clCommandFillBufferKHR,
};
use crate::core::error::{Result, bail, ensure};
use crate::core::objects::{CommandBuffer, Event, Queue, Ref, Role};
use opencl_sys::*;

pub const EXTENSION: Extension = Extension {
    functions: functions![
        clCreateCommandBufferKHR,
        clRetainCommandBufferKHR,
        clReleaseCommandBufferKHR,
        clFinalizeCommandBufferKHR,
        clEnqueueCommandBufferKHR,
        clGetCommandBufferInfoKHR,
        clCommandBarrierWithWaitListKHR,
        clCommandCopyBufferKHR,
        clCommandCopyBufferRectKHR,
        clCommandCopyBufferToImageKHR,
        clCommandCopyImageKHR,
        clCommandCopyImageToBufferKHR,
        clCommandFillBufferKHR,
        clCommandFillImageKHR,
        clCommandNDRangeKernelKHR,
        clCommandSVMMemcpyKHR,
        clCommandSVMMemFillKHR,
    ],
    answer,
    ..Extension::of_api("cl_khr_command_buffer", (0, 9, 8))
};

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    let Subject::Device(_) = subject else { return Ok(None) };
    Ok(Some(Info::ulong(match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR,
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => Queue::SUPPORTED,
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => 0,
        _ => return Ok(None),
    })))
}

fn only_queue(mut queues: Vec<Named<Queue>>) -> Result<Named<Queue>> {
    let count = queues.len();
    ensure!(count == 1, CL_INVALID_VALUE, "num_queues is {count}, and a command buffer has one");
    Ok(queues.remove(0))
}

#[apply(entry_point)]
fn clCreateCommandBufferKHR(
    num_queues: cl_uint,
    #[len(num_queues)] queues: Vec<Named<Queue>>,
    properties: PropertyList<cl_command_buffer_properties_khr>,
) -> Result<Ref<CommandBuffer>> {
    let queue = only_queue(queues)?;
    let properties = properties.read(CL_INVALID_VALUE)?;
    for &[name, value] in properties.as_chunks().0 {
        ensure!(
            name == CL_COMMAND_BUFFER_FLAGS_KHR,
            CL_INVALID_VALUE,
            "{name:#x} is no property of a command buffer"
        );
        ensure!(value == 0, CL_INVALID_PROPERTY, "the flags are {value:#x}, and none is offered");
    }
    Ok(CommandBuffer::new(queue.object, properties))
}

#[apply(entry_point)]
fn clRetainCommandBufferKHR(command_buffer: Ref<CommandBuffer>) -> Result {
    publish(command_buffer);
    Ok(())
}

#[apply(entry_point)]
fn clReleaseCommandBufferKHR(command_buffer: Reference<CommandBuffer>) -> Result {
    command_buffer.release()
}

#[apply(entry_point)]
fn clFinalizeCommandBufferKHR(command_buffer: Ref<CommandBuffer>) -> Result {
    command_buffer.finalize()
}

#[apply(entry_point)]
fn clEnqueueCommandBufferKHR(
    num_queues: cl_uint,
    #[len(num_queues)] queues: Handles<Queue>,
    command_buffer: Named<CommandBuffer>,
    num_events_in_wait_list: cl_uint,
    #[len(num_events_in_wait_list)] event_wait_list: Handles<Event>,
    event: Out<cl_event>,
) -> Result {
    let queue = match queues.optional()? {
        queues if queues.is_empty() => command_buffer.queue.clone(),
        queues => only_queue(queues)?.object,
    };
    let enqueue = Enqueue::new(queue, event).after_list(&event_wait_list)?;
    enqueue.check_context(&command_buffer.queue.context, command_buffer.name)?;
    enqueue.replay(&command_buffer)
}

#[apply(entry_point)]
#[recorded]
fn clCommandBarrierWithWaitListKHR(enqueue: Enqueue) -> Result {
    enqueue.order(Role::Barrier)
}

#[apply(entry_point)]
fn clGetCommandBufferInfoKHR(
    command_buffer: Ref<CommandBuffer>,
    param_name: cl_command_buffer_info_khr,
) -> Result<Info> {
    Ok(match param_name {
        CL_COMMAND_BUFFER_QUEUES_KHR => Info::handle(&command_buffer.queue),
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => Info::uint(1),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => Info::uint(reference_count(&command_buffer)),
        CL_COMMAND_BUFFER_STATE_KHR => Info::uint(match command_buffer.is_finalized() {
            true => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            false => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
        }),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => Info::array(&command_buffer.properties),
        CL_COMMAND_BUFFER_CONTEXT_KHR => Info::handle(&command_buffer.queue.context),
        _ => bail!(
            CL_INVALID_VALUE,
            "param_name {param_name:#x} is not a query about a command buffer"
        ),
    })
}
