//! The arguments that every `clEnqueue...` call has: a queue, a wait list and a place for an event.

use super::handle::{object, publish};
use super::{bare, ensure};
use super::{optional_array, put};
use crate::core::command::Command;
use crate::core::error::Result;
use crate::core::objects::{Context, Event, Memory, Queue, Ref, Role, Terms};
use crate::core::schedule::Signals;
use opencl_sys::*;
use std::sync::Arc;

pub struct Enqueue {
    queue: Ref<Queue>,
    wait_list: Signals,
    event: *mut cl_event,
    blocking: bool,
    role: Role,
}

impl Enqueue {
    /// # Safety
    /// The contract, with `event` valid for as long as the result.
    pub unsafe fn new(
        queue: cl_command_queue,
        waits: cl_uint,
        wait_list: *const cl_event,
        event: *mut cl_event,
    ) -> Result<Enqueue> {
        // SAFETY: the contract.
        let (queue, handles) = unsafe {
            (object::<Queue>(queue)?, optional_array(wait_list, waits, CL_INVALID_EVENT_WAIT_LIST)?)
        };
        let mut command = Enqueue {
            queue,
            wait_list: Signals::new(),
            event,
            blocking: false,
            role: Role::Ordinary,
        };
        for &handle in handles {
            // SAFETY: the contract.
            let awaited =
                unsafe { object::<Event>(handle) }.map_err(|_| bare(CL_INVALID_EVENT_WAIT_LIST))?;
            command.check_context(&awaited.context)?;
            command.wait_list.push(awaited.signal.clone());
        }
        Ok(command)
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

    pub fn check_context(&self, context: &Ref<Context>) -> Result {
        ensure(Arc::ptr_eq(context, &self.queue.context), CL_INVALID_CONTEXT)
    }

    /// Fails if an event of the wait list already has.
    pub fn check_wait_list(&self) -> Result {
        let is_sound = self.wait_list.iter().all(|signal| signal.result().is_ok());
        ensure(is_sound, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    pub fn sleep_through_wait_list(&self) {
        self.wait_list.iter().for_each(|signal| self.context().scheduler.wait(signal));
    }

    /// A memory object of the queue's context, whoever may use it now.
    pub unsafe fn any_memory(&self, handle: cl_mem) -> Result<Ref<Memory>> {
        // SAFETY: the contract.
        let memory = unsafe { object::<Memory>(handle) }?;
        self.check_context(&memory.context).map(|()| memory)
    }

    /// A memory object whose contents the command uses.
    pub unsafe fn memory(&self, handle: cl_mem) -> Result<Ref<Memory>> {
        // SAFETY: the contract.
        let memory = unsafe { self.any_memory(handle) }?;
        memory.check_acquired().map(|()| memory)
    }

    pub unsafe fn buffer(&self, handle: cl_mem) -> Result<Ref<Memory>> {
        // SAFETY: the contract.
        let memory = unsafe { self.memory(handle) }?;
        memory.check_is_buffer().map(|()| memory)
    }

    /// Enqueues a marker or a barrier.
    pub fn order(self, role: Role) -> Result {
        let kind = if role == Role::Barrier { CL_COMMAND_BARRIER } else { CL_COMMAND_MARKER };
        Enqueue { role, ..self }.submit(kind, Command::Nothing)
    }

    pub fn submit(self, kind: cl_command_type, command: Command) -> Result {
        let Enqueue { queue, wait_list, event, blocking, role } = self;
        let observed = !event.is_null();
        let signal = queue.enqueue(command, Terms { role, wait_list, blocking, observed })?;
        if observed {
            // SAFETY: `new` was promised that `event` is valid.
            unsafe { put(event, publish(Event::of_command(queue, kind, signal))) };
        }
        Ok(())
    }
}
