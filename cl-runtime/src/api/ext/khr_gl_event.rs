//! `cl_khr_gl_event`: events of OpenGL's fences.

use super::khr_gl_handover::gl_of;
use crate::api::support::entry::{apply, entry_point};
use crate::core::error::{Result, ensure};
use crate::core::objects::{Context, Event, Ref};
use opencl_sys::*;

/// Only a thread with an OpenGL context can wait for a fence, so this call does.
#[apply(entry_point)]
fn clCreateEventFromGLsyncKHR(context: Ref<Context>, sync: cl_GLsync) -> Result<Ref<Event>> {
    ensure!(
        gl_of(&context)?.wait_for_sync(sync.cast()),
        CL_INVALID_GL_OBJECT,
        "sync, {sync:p}, is no fence of the calling thread's OpenGL context"
    );
    let event = Event::without_queue(context, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
    event.context.scheduler.finish_user_event(&event.signal, CL_COMPLETE)?;
    Ok(event)
}
