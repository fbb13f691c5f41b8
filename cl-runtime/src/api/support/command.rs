//! The arguments that every `clEnqueue...` call has: a queue, a wait list and a place for an event.

use super::handle::{Handle, Handles, Name, Named, publish};
use super::input::{Array, PropertyList};
use super::output::Out;
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::error::{Result, bail, ensure};
use crate::core::objects::{CommandBuffer, Context, Event, Memory, Queue, Ref, Role, Terms};
use crate::core::schedule::{Signal, Signals};
use libc::c_void;
use opencl_sys::*;
use std::fmt::Display;
use std::sync::Arc;

enum Destination {
    Queue { event: Out<cl_event> },
    Buffer { buffer: Ref<CommandBuffer>, sync_point: Out<cl_sync_point_khr> },
}

/// The arguments that every `clCommand...KHR` call has.
pub struct Recording {
    pub command_buffer: Ref<CommandBuffer>,
    pub command_queue: Handle,
    pub properties: PropertyList<cl_properties>,
    pub sync_point_wait_list: Array<cl_sync_point_khr>,
    pub sync_point: Out<cl_sync_point_khr>,
    pub mutable_handle: Handle,
}

/// A command on its way into a queue, or into a command buffer.
pub struct Enqueue {
    queue: Ref<Queue>,
    wait_list: Signals,
    destination: Destination,
    blocking: bool,
    role: Role,
}

impl Enqueue {
    pub fn new(queue: Ref<Queue>, event: Out<cl_event>) -> Enqueue {
        Enqueue::to(queue, Destination::Queue { event })
    }

    fn to(queue: Ref<Queue>, destination: Destination) -> Enqueue {
        let wait_list = Signals::new();
        Enqueue { queue, wait_list, destination, blocking: false, role: Role::Ordinary }
    }

    pub fn recording(given: Recording) -> Result<Enqueue> {
        let Recording { command_buffer: buffer, sync_point, .. } = given;
        ensure!(
            given.command_queue.is_null(),
            CL_INVALID_COMMAND_QUEUE,
            "command_queue is not null"
        );
        ensure!(given.mutable_handle.is_null(), CL_INVALID_VALUE, "mutable_handle is not null");
        let properties = given.properties.read(CL_INVALID_VALUE)?;
        ensure!(properties.len() <= 1, CL_INVALID_VALUE, "a command takes no properties");
        let awaited = given.sync_point_wait_list.optional(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)?;
        buffer.check_sync_points(awaited)?;
        Ok(Enqueue::to(buffer.queue.clone(), Destination::Buffer { buffer, sync_point }))
    }

    /// Adds an event to the wait list.
    pub fn wait_for(&mut self, event: &Named<Event>) -> Result {
        self.check_context(&event.context, event.name)?;
        self.wait_list.push(event.signal.clone());
        Ok(())
    }

    pub fn follow(&mut self, signal: Arc<Signal>) {
        self.wait_list.push(signal);
    }

    /// Enqueues a step that the command follows.
    pub fn prepend(&mut self, step: Command) -> Result<Arc<Signal>> {
        let wait_list = std::mem::take(&mut self.wait_list);
        let terms = Terms { role: Role::Ordinary, wait_list, blocking: false, observed: true };
        let signal = self.queue.enqueue(step, terms)?;
        self.follow(signal.clone());
        Ok(signal)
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
        let Enqueue { queue, wait_list, destination, blocking, role } = self;
        let event = match destination {
            Destination::Queue { event } => event,
            Destination::Buffer { buffer, sync_point } => {
                return buffer.record(command).map(|number| sync_point.put(number));
            }
        };
        let observed = event.is_wanted();
        let signal = queue.enqueue(command, Terms { role, wait_list, blocking, observed })?;
        if observed {
            event.put(publish(Event::of_command(queue, kind, signal)));
        }
        Ok(())
    }

    /// The same, for a command whose own signal the caller needs.
    pub fn submit_observed(self, kind: cl_command_type, command: Command) -> Result<Arc<Signal>> {
        let Enqueue { queue, wait_list, destination, blocking, role } = self;
        let signal = queue.enqueue(command, Terms { role, wait_list, blocking, observed: true })?;
        if let Destination::Queue { event } = destination
            && event.is_wanted()
        {
            event.put(publish(Event::of_command(queue, kind, signal.clone())));
        }
        Ok(signal)
    }

    /// Enqueues all the buffer's commands.
    pub fn replay(self, buffer: &CommandBuffer) -> Result {
        let Enqueue { queue, wait_list, destination, .. } = self;
        let Destination::Queue { event } = destination else {
            bail!(CL_INVALID_OPERATION, "a command buffer cannot be recorded");
        };
        let run = buffer.enqueue(&queue, wait_list, event.is_wanted())?;
        if event.is_wanted() {
            event.put(publish(Event::of_command_buffer(queue, run)));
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
