//! Event objects.

use super::context::Context;
use super::object::{Kind, Object, Ref};
use super::queue::Queue;
use crate::core::schedule::Signal;
use opencl_sys::{CL_COMMAND_USER, CL_INVALID_EVENT, cl_command_type, cl_int};
use std::sync::Arc;

pub struct Event {
    pub command: cl_command_type,
    pub signal: Arc<Signal>,
    /// `None` for a user event.
    pub queue: Option<Ref<Queue>>,
    pub context: Ref<Context>,
}

impl Kind for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl Event {
    pub fn of_command(
        queue: Ref<Queue>,
        command: cl_command_type,
        signal: Arc<Signal>,
    ) -> Ref<Event> {
        Object::new(Event { command, signal, context: queue.context.clone(), queue: Some(queue) })
    }

    pub fn user(context: Ref<Context>) -> Ref<Event> {
        Object::new(Event {
            command: CL_COMMAND_USER,
            signal: Signal::user(),
            queue: None,
            context,
        })
    }
}
