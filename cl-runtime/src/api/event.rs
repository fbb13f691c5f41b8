//! Events and profiling.

use super::ext::{self, Subject};
use super::support::command::check_succeeded;
use super::support::entry::{apply, entry_point};
use super::support::handle::{Named, Reference, handle, publish, reference_count};
use super::support::info::Info;
use super::support::input::UserData;
use crate::core::error::{Error, Result, bail, ensure, error};
use crate::core::objects::{Context, Event, Ref};
use crate::core::schedule::Moment;
use libc::c_void;
use opencl_sys::*;
use std::sync::Arc;

#[apply(entry_point)]
fn clCreateUserEvent(context: Ref<Context>) -> Result<Ref<Event>> {
    Ok(Event::without_queue(context, CL_COMMAND_USER))
}

#[apply(entry_point)]
fn clRetainEvent(event: Ref<Event>) -> Result {
    publish(event);
    Ok(())
}

#[apply(entry_point)]
fn clReleaseEvent(event: Reference<Event>) -> Result {
    event.release()
}

#[apply(entry_point)]
fn clSetUserEventStatus(event: Ref<Event>, execution_status: cl_int) -> Result {
    ensure!(event.command == CL_COMMAND_USER, CL_INVALID_EVENT, "event is not a user event");
    ensure!(
        execution_status <= CL_COMPLETE,
        CL_INVALID_VALUE,
        "execution_status is {execution_status}, and neither CL_COMPLETE nor negative"
    );
    event.context.scheduler.finish_user_event(&event.signal, execution_status)
}

#[apply(entry_point)]
fn clWaitForEvents(
    num_events: cl_uint,
    #[len(num_events)] event_list: Vec<Named<Event>>,
) -> Result {
    let context = &event_list[0].context;
    for event in &event_list {
        ensure!(
            Arc::ptr_eq(&event.context, context),
            CL_INVALID_CONTEXT,
            "{} belongs to another context than event_list[0]",
            event.name
        );
    }
    event_list.iter().for_each(|event| context.scheduler.wait(&event.signal));
    context.scheduler.catch_up();
    event_list.iter().try_for_each(|event| check_succeeded(&event.signal, event.name))
}

#[apply(entry_point)]
fn clSetEventCallback(
    event: Ref<Event>,
    command_exec_callback_type: cl_int,
    pfn_notify: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    user_data: UserData,
) -> Result {
    let Some(notify) = pfn_notify else { bail!(CL_INVALID_VALUE, "pfn_notify is null") };
    let awaited = command_exec_callback_type;
    ensure!(
        matches!(awaited, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE),
        CL_INVALID_VALUE,
        "command_exec_callback_type is {awaited}, and not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE"
    );
    let kept = event.clone();
    // SAFETY: the application gave `notify` to be called with this event, which `kept` keeps alive.
    let call = move |reached| unsafe { notify(handle(&kept), reached, user_data.get()) };
    event.context.scheduler.watch(&event.signal, awaited, Box::new(call))
}

#[apply(entry_point)]
fn clGetEventInfo(event: Ref<Event>, param_name: cl_event_info) -> Result<Info> {
    Ok(match param_name {
        CL_EVENT_COMMAND_QUEUE => Info::optional_handle(event.queue.as_ref()),
        CL_EVENT_CONTEXT => Info::handle(&event.context),
        CL_EVENT_COMMAND_TYPE => Info::uint(event.command),
        CL_EVENT_COMMAND_EXECUTION_STATUS => Info::int(event.signal.status()),
        CL_EVENT_REFERENCE_COUNT => Info::uint(reference_count(&event)),
        _ => return ext::answer(Subject::Event(&event), param_name),
    })
}

#[apply(entry_point)]
fn clGetEventProfilingInfo(event: Ref<Event>, param_name: cl_profiling_info) -> Result<Info> {
    let moment = match param_name {
        CL_PROFILING_COMMAND_QUEUED => Moment::Queued,
        CL_PROFILING_COMMAND_SUBMIT => Moment::Submitted,
        CL_PROFILING_COMMAND_START => Moment::Started,
        CL_PROFILING_COMMAND_END => Moment::Ended,
        CL_PROFILING_COMMAND_COMPLETE => Moment::Completed,
        _ => bail!(CL_INVALID_VALUE, "param_name {param_name:#x} is not a profiling time"),
    };
    event.time(moment).map(Info::ulong).ok_or_else(|| why_no_time(&event))
}

fn why_no_time(event: &Event) -> Error {
    let status = CL_PROFILING_INFO_NOT_AVAILABLE;
    match &event.queue {
        None => error!(status, "event is a user event"),
        Some(queue) if queue.properties & CL_QUEUE_PROFILING_ENABLE == 0 => {
            error!(status, "the queue of event was made without CL_QUEUE_PROFILING_ENABLE")
        }
        Some(_) => {
            error!(status, "event has not completed: its status is {}", event.signal.status())
        }
    }
}
