//! The arguments that every `clEnqueue...` call has: a queue, a wait list and a place for an event.

use super::handle::{Handles, Name, Named, publish};
use super::output::Out;
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::error::{Result, ensure};
use crate::core::objects::{Context, Event, Memory, Queue, Ref, Role, Terms};
use crate::core::schedule::{Signal, Signals};
use libc::c_void;
use opencl_sys::*;
use std::fmt::Display;
use std::sync::Arc;

/// A command on its way into a queue.
pub struct Enqueue {
    queue: Ref<Queue>,
    wait_list: Signals,
    event: Out<cl_event>,
    blocking: bool,
    role: Role,
}

impl Enqueue {
    pub fn new(queue: Ref<Queue>, event: Out<cl_event>) -> Enqueue {
        Enqueue { queue, wait_list: Signals::new(), event, blocking: false, role: Role::Ordinary }
    }

    /// Adds an event to the wait list.
    pub fn wait_for(&mut self, event: &Named<Event>) -> Result {
        self.check_context(&event.context, event.name)?;
        self.wait_list.push(event.signal.clone());
        Ok(())
    }

    #[inline]
    pub fn after_list(mut self, wait_list: &Handles<Event>) -> Result<Enqueue> {
        for event in wait_list.each(CL_INVALID_EVENT_WAIT_LIST)? {
            self.wait_for(&event.map_err(|error| error.with_status(CL_INVALID_EVENT_WAIT_LIST))?)?;
        }
        Ok(self)
    }

    pub fn blocking(self, blocking: cl_bool) -> Enqueue {
        Enqueue { blocking: blocking != CL_FALSE, ..self }
    }

    pub fn queue(&self) -> &Ref<Queue> {
        &self.queue
    }

    pub fn context(&self) -> &Ref<Context> {
        &self.queue.context
    }

    /// Fails unless `context`, which is that of the argument `name`, is the queue's.
    pub fn check_context(&self, context: &Ref<Context>, name: Name) -> Result {
        ensure!(
            Arc::ptr_eq(context, self.context()),
            CL_INVALID_CONTEXT,
            "{name} belongs to another context than command_queue"
        );
        Ok(())
    }

    /// Fails if an event of the wait list already has.
    pub fn check_wait_list(&self) -> Result {
        for (index, signal) in self.wait_list.iter().enumerate() {
            check_succeeded(signal, format_args!("event_wait_list[{index}]"))?;
        }
        Ok(())
    }

    pub fn sleep_through_wait_list(&self) {
        self.wait_list.iter().for_each(|signal| self.context().scheduler.wait(signal));
    }

    /// Checks a memory object whose contents the command uses.
    pub fn uses(&self, memory: &Named<Memory>) -> Result {
        self.check_context(&memory.context, memory.name)?;
        memory.check_acquired().map_err(|error| error.about(memory.name))
    }

    /// The same, for one that must be a buffer.
    pub fn uses_buffer(&self, buffer: &Named<Memory>) -> Result {
        self.uses(buffer)?;
        buffer.check_is_buffer().map_err(|error| error.about(buffer.name))
    }

    /// What lies behind one of the call's pointers. If that is shared memory, the command keeps it.
    pub fn at_pointer<T>(&self, pointer: *const c_void, place: T) -> Operand<T> {
        Operand::at_pointer(&self.context().addresses.shared, pointer as usize, place)
    }

    /// Enqueues a marker or a barrier.
    pub fn order(self, role: Role) -> Result {
        let kind = if role == Role::Barrier { CL_COMMAND_BARRIER } else { CL_COMMAND_MARKER };
        Enqueue { role, ..self }.submit(kind, Command::Nothing)
    }

    pub fn submit(self, kind: cl_command_type, command: Command) -> Result {
        let Enqueue { queue, wait_list, event, blocking, role } = self;
        let observed = event.is_wanted();
        let signal = queue.enqueue(command, Terms { role, wait_list, blocking, observed })?;
        if observed {
            event.put(publish(Event::of_command(queue, kind, signal)));
        }
        Ok(())
    }
}

/// Fails if the awaited event `name` has, with its reason.
pub fn check_succeeded(signal: &Signal, name: impl Display) -> Result {
    signal.result().map_err(|error| {
        let status = error.status();
        error
            .about(format_args!("{name} ended with status {status}"))
            .with_status(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    })
}
