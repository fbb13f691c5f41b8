//! Events and profiling.

use super::handle::{handle, object, objects, publish, reference_count};
use super::info::{Info, info_entry};
use super::{Opaque, array, create, status};
use super::{bare, ensure};
use crate::core::error::Result;
use crate::core::objects::{Event, Ref};
use crate::core::schedule::Moment;
use libc::c_void;
use opencl_sys::*;
use std::sync::Arc;

pub unsafe extern "C" fn user(context: cl_context, error: *mut cl_int) -> cl_event {
    // SAFETY: the contract.
    unsafe { create(error, || Ok(publish(Event::user(object(context)?)))) }
}

pub unsafe extern "C" fn set_user_status(event: cl_event, outcome: cl_int) -> cl_int {
    status(|| {
        // SAFETY: the contract.
        let event = unsafe { object::<Event>(event) }?;
        ensure(event.queue.is_none(), CL_INVALID_EVENT)?;
        ensure(outcome <= CL_COMPLETE, CL_INVALID_VALUE)?;
        event.context.scheduler.finish_user_event(&event.signal, outcome)
    })
}

pub unsafe extern "C" fn wait(count: cl_uint, events: *const cl_event) -> cl_int {
    status(|| {
        // SAFETY: the contract.
        let events = unsafe { objects::<Event>(array(events, count)?) }?;
        let context = &events[0].context;
        ensure(
            events.iter().all(|event| Arc::ptr_eq(&event.context, context)),
            CL_INVALID_CONTEXT,
        )?;
        events.iter().for_each(|event| context.scheduler.wait(&event.signal));
        context.scheduler.catch_up();
        let succeeded = events.iter().all(|event| event.signal.result().is_ok());
        ensure(succeeded, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    })
}

pub unsafe extern "C" fn set_callback(
    event: cl_event,
    awaited: cl_int,
    callback: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    user_data: *mut c_void,
) -> cl_int {
    status(|| {
        // SAFETY: the contract.
        let event = unsafe { object::<Event>(event) }?;
        let callback = callback.ok_or_else(|| bare(CL_INVALID_VALUE))?;
        ensure(matches!(awaited, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE), CL_INVALID_VALUE)?;
        let (kept, user_data) = (event.clone(), Opaque(user_data));
        // SAFETY: the application asked for this call, and `kept` keeps the handle valid for it.
        let call = move |reached| unsafe { callback(handle(&kept), reached, user_data.get()) };
        event.context.scheduler.watch(&event.signal, awaited, Box::new(call))
    })
}

info_entry!(get_info, info);

fn info(event: &Ref<Event>, name: cl_event_info) -> Result<Info> {
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => Info::optional_handle(event.queue.as_ref()),
        CL_EVENT_CONTEXT => Info::handle(&event.context),
        CL_EVENT_COMMAND_TYPE => Info::uint(event.command),
        CL_EVENT_COMMAND_EXECUTION_STATUS => Info::int(event.signal.status()),
        CL_EVENT_REFERENCE_COUNT => Info::uint(reference_count(event)),
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}

info_entry!(get_profiling_info, profiling_info);

fn profiling_info(event: &Ref<Event>, name: cl_profiling_info) -> Result<Info> {
    let moment = match name {
        CL_PROFILING_COMMAND_QUEUED => Moment::Queued,
        CL_PROFILING_COMMAND_SUBMIT => Moment::Submitted,
        CL_PROFILING_COMMAND_START => Moment::Started,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => Moment::Ended,
        _ => return Err(bare(CL_INVALID_VALUE)),
    };
    event.signal.time(moment).map(Info::ulong).ok_or_else(|| bare(CL_PROFILING_INFO_NOT_AVAILABLE))
}
