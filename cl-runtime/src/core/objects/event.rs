//! Event objects.

use super::command_buffer::Run;
use super::context::Context;
use super::object::{Kind, Object, Ref};
use super::queue::Queue;
use crate::core::schedule::{Moment, Signal};
use opencl_sys::*;
use std::sync::Arc;

pub struct Event {
    pub command: cl_command_type,
    pub signal: Arc<Signal>,
    /// That of the first command, where the event stands for several.
    first: Option<Arc<Signal>>,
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
        let context = queue.context.clone();
        Object::new(Event { command, signal, first: None, context, queue: Some(queue) })
    }

    pub fn of_command_buffer(queue: Ref<Queue>, Run { first, last }: Run) -> Ref<Event> {
        Object::new(Event {
            command: CL_COMMAND_COMMAND_BUFFER_KHR,
            signal: last,
            first: Some(first),
            context: queue.context.clone(),
            queue: Some(queue),
        })
    }

    /// In nanoseconds of the host's monotonic clock, once a profiled command has completed.
    pub fn time(&self, moment: Moment) -> Option<u64> {
        let own = self.signal.time(moment)?;
        match (&self.first, moment) {
            (None, _) | (_, Moment::Ended | Moment::Completed) => Some(own),
            (Some(first), _) => first.time(moment),
        }
    }

    /// A user event, or one that the driver sets in the same way.
    pub fn without_queue(context: Ref<Context>, command: cl_command_type) -> Ref<Event> {
        Object::new(Event { command, signal: Signal::user(), first: None, queue: None, context })
    }
}
