//! Command queues, which turn their ordering rules into dependencies for the scheduler.

use super::context::Context;
use super::object::{Kind, Object, Ref};
use crate::core::command::Command;
use crate::core::error::Result;
use crate::core::lock;
use crate::core::schedule::{Signal, Signals, Work};
use drm_intel::Priority;
use opencl_sys::*;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// What a command means to the others in an out-of-order queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Ordinary,
    /// With an empty wait list, it follows all earlier commands.
    Marker,
    /// A marker that all later commands follow.
    Barrier,
}

/// How a command is enqueued.
pub struct Terms {
    pub role: Role,
    pub wait_list: Signals,
    pub blocking: bool,
    /// The application wants an event, so the command needs a signal of its own.
    pub observed: bool,
}

/// The commands that later ones may have to follow. In an in-order queue each is a barrier.
#[derive(Default)]
struct Order {
    barrier: Option<Arc<Signal>>,
    since_barrier: VecDeque<Arc<Signal>>,
}

impl Order {
    /// What a new command follows. A failure passes to commands that were enqueued before it
    /// happened, but not to later ones.
    fn barrier(&self) -> Option<Arc<Signal>> {
        self.barrier.as_ref().filter(|signal| !signal.is_finished()).cloned()
    }

    fn unfinished(&mut self) -> Signals {
        self.since_barrier.retain(|signal| !signal.is_finished());
        self.barrier().into_iter().chain(self.since_barrier.iter().cloned()).collect()
    }

    fn forget_finished(&mut self) {
        while self.since_barrier.pop_front_if(|signal| signal.is_finished()).is_some() {}
    }

    fn is_idle(&mut self) -> bool {
        self.forget_finished();
        self.since_barrier.is_empty() && self.barrier().is_none()
    }

    fn add(&mut self, signal: Arc<Signal>, role: Role) {
        if role == Role::Barrier {
            self.barrier = Some(signal);
        } else if self.since_barrier.back().is_none_or(|last| !Arc::ptr_eq(last, &signal)) {
            if self.since_barrier.len() == self.since_barrier.capacity() {
                self.since_barrier.retain(|signal| !signal.is_finished());
                self.since_barrier.reserve(self.since_barrier.len());
            }
            self.since_barrier.push_back(signal);
        }
    }
}

pub struct Queue {
    pub properties: cl_command_queue_properties,
    /// The list that the queue was created with, if any.
    pub property_list: Vec<cl_queue_properties>,
    priority: Priority,
    order: Mutex<Order>,
    pub context: Ref<Context>,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

impl Queue {
    pub const SUPPORTED: cl_command_queue_properties =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

    pub fn new(
        context: Ref<Context>,
        properties: cl_command_queue_properties,
        property_list: Vec<cl_queue_properties>,
        priority: Priority,
    ) -> Ref<Queue> {
        Object::new(Queue { properties, property_list, priority, order: Mutex::default(), context })
    }

    /// Returns a signal that finishes no earlier than the command.
    pub fn enqueue(&self, command: Command, terms: Terms) -> Result<Arc<Signal>> {
        let Terms { role, wait_list: mut after, blocking, observed } = terms;
        let in_order = self.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let is_profiled = self.properties & CL_QUEUE_PROFILING_ENABLE != 0;
        let follows_all = role != Role::Ordinary && after.is_empty();
        let is_idle = || lock(&self.order).is_idle();
        let work = Work::new(command, self.priority, &self.context.mover, is_idle);
        let prints = work.prints();
        let own = observed.then(if is_profiled { Signal::profiled } else { Signal::queued });

        let scheduler = &self.context.scheduler;
        let mut session = scheduler.admit(&work)?;
        let mut order = lock(&self.order);
        if follows_all {
            after = order.unfinished();
            order.since_barrier.clear();
        } else {
            after.extend(order.barrier());
        }
        let awaited = if blocking { after.clone() } else { Signals::new() };
        let signal = session.add(work, after, own);
        order.add(signal.clone(), if in_order { Role::Barrier } else { role });
        drop(order);
        session.end();

        if prints {
            scheduler.wait_for_output(&signal);
        }
        if blocking {
            // Waiting for each in turn lets this thread, not the scheduler's, do the command's work.
            awaited.iter().chain([&signal]).for_each(|signal| scheduler.wait(signal));
            signal.result()?;
        }
        Ok(signal)
    }

    pub fn finish(&self) -> Result {
        let unfinished = lock(&self.order).unfinished();
        let scheduler = &self.context.scheduler;
        unfinished.iter().for_each(|signal| scheduler.wait(signal));
        // So that the next command does not pay for a burst of earlier ones.
        lock(&self.order).forget_finished();
        scheduler.catch_up();
        scheduler.health()
    }

    /// Hands the kernel all of the queue's work that needs nothing more of the application, so that
    /// i915 orders other users of shared memory behind it.
    pub fn submit_all(&self) {
        let unfinished = lock(&self.order).unfinished();
        let scheduler = &self.context.scheduler;
        unfinished.iter().for_each(|signal| scheduler.wait_for_submission(signal));
        scheduler.flush();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finished_commands_are_looked_at_only_once() {
        let looks: [fn(&mut Order) -> bool; 2] = [Order::is_idle, |it| it.unfinished().is_empty()];
        for look in looks {
            let mut order = Order::default();
            let burst = Vec::from_iter((0..1000).map(|_| Signal::user()));
            burst.iter().for_each(|signal| order.add(signal.clone(), Role::Ordinary));
            burst[..999].iter().for_each(|signal| signal.set_status(CL_COMPLETE));
            assert!(!look(&mut order) && order.since_barrier.len() == 1);
            burst[999].set_status(CL_COMPLETE);
            assert!(look(&mut order) && order.since_barrier.is_empty());
        }
    }
}
