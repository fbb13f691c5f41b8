//! The arguments that every `clEnqueue...` call has: a queue, a wait list and a place for an event.

use super::handle::{object, publish};
use super::{bare, ensure};
use super::{optional_array, put};
use crate::core::error::{Error, Result};
use crate::core::objects::{Command, Context, Event, Memory, Queue, Ref, Role};
use crate::core::schedule::{Signals, Work};
use drm_intel::Buffer;
use opencl_sys::*;
use std::cell::RefCell;
use std::sync::Arc;

pub struct Enqueue {
    queue: Ref<Queue>,
    wait_list: Signals,
    event: *mut cl_event,
    blocking: bool,
    role: Role,
    /// Of the memory objects that the command has named, those that are not coherent.
    incoherent: RefCell<Vec<Arc<Buffer>>>,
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
            incoherent: RefCell::default(),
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
        if !memory.buffer.is_coherent() {
            self.incoherent.borrow_mut().push(memory.buffer.clone());
        }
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
        Enqueue { role, ..self }.submit(kind, Work::Nothing)
    }

    /// Enqueues work for the CPU. `keep` is what must not be destroyed before it has run.
    pub fn on_host(
        self,
        kind: cl_command_type,
        keep: impl Send + 'static,
        job: impl FnOnce() + Send + 'static,
    ) -> Result {
        let incoherent = self.incoherent.take();
        let task = move || {
            incoherent.iter().try_for_each(|it| it.begin_cpu_access()).map_err(Error::from)?;
            job();
            incoherent.iter().try_for_each(|it| it.end_cpu_access()).map_err(Error::from)?;
            drop(keep);
            Ok(())
        };
        self.submit(kind, Work::Host(Box::new(task)))
    }

    /// Enqueues a call into the application.
    pub fn call_back(self, kind: cl_command_type, call: impl FnOnce() + Send + 'static) -> Result {
        self.context().scheduler.callbacks.prepare()?;
        self.submit(kind, Work::Call(Box::new(call)))
    }

    pub fn submit(self, kind: cl_command_type, work: Work) -> Result {
        let Enqueue { queue, wait_list, event, blocking, role, .. } = self;
        let observed = !event.is_null();
        let signal = queue.enqueue(Command { work, role, wait_list, blocking, observed })?;
        if observed {
            // SAFETY: `new` was promised that `event` is valid.
            unsafe { put(event, publish(Event::of_command(queue, kind, signal))) };
        }
        Ok(())
    }
}
