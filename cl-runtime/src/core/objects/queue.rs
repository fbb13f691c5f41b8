//! Command queues.

use super::context::Context;
use super::kernel_times;
use super::object::{Kind, Object, Ref};
use super::order::barriers::{Barriers, Role};
use super::order::lanes::{Effects, Lanes};
use crate::core::command::Command;
use crate::core::command::route::{self, Circumstances, Route};
use crate::core::command::transfer::Transfer;
use crate::core::error::{Result, ensure};
use crate::core::lock;
use crate::core::schedule::{Signal, Signals, Work, is_idle};
use crate::os::settings::SETTINGS;
use drm_intel::Priority;
use opencl_sys::*;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// How a command is enqueued.
pub struct Terms {
    pub role: Role,
    pub wait_list: Signals,
    pub blocking: bool,
    /// The application wants an event, so the command needs a signal of its own.
    pub observed: bool,
}

enum Order {
    In(Box<Lanes>),
    OutOf(Barriers),
}

impl Order {
    fn unfinished(&mut self) -> Signals {
        match self {
            Order::In(lanes) => lanes.unfinished(),
            Order::OutOf(barriers) => barriers.unfinished(),
        }
    }
}

/// A command, or one of those that a transfer has become.
struct Step {
    command: Command,
    /// Absent if nothing may run beside it in an in-order queue.
    effects: Option<Effects>,
    role: Role,
    after: Signals,
    /// The signal of its event.
    own: Option<Arc<Signal>>,
}

pub struct Queue {
    pub properties: cl_command_queue_properties,
    /// The list that the queue was created with, if any.
    pub property_list: Vec<cl_queue_properties>,
    /// How kernels know a queue on the device: its size, and a serial number in the high dword.
    pub bits: Option<u64>,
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
        let order = Mutex::new(match properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE {
            0 => Order::In(Box::default()),
            _ => Order::OutOf(Barriers::default()),
        });
        context.queues_made.fetch_add(1, Relaxed);
        Object::new(Queue { properties, property_list, bits: None, priority, order, context })
    }

    pub fn on_device(
        context: Ref<Context>,
        properties: cl_command_queue_properties,
        property_list: Vec<cl_queue_properties>,
        size: u32,
    ) -> Ref<Queue> {
        let serial = context.queues_made.fetch_add(1, Relaxed) as u64 + 1;
        Object::new(Queue {
            properties,
            property_list,
            bits: Some(serial << 32 | u64::from(size)),
            priority: Priority::default(),
            order: Mutex::new(Order::OutOf(Barriers::default())),
            context,
        })
    }

    pub fn default_on_device(context: &Context) -> Option<Ref<Queue>> {
        let queue = lock(&context.default_queue).as_ref()?.upgrade();
        queue?.downcast().ok()
    }

    pub fn make_default(queue: &Ref<Queue>) -> Result {
        ensure!(queue.bits.is_some(), CL_INVALID_COMMAND_QUEUE, "command_queue is on the host");
        *lock(&queue.context.default_queue) = Some(Arc::downgrade(queue) as _);
        Ok(())
    }

    pub fn check_is_on_host(&self) -> Result {
        ensure!(
            self.bits.is_none(),
            CL_INVALID_COMMAND_QUEUE,
            "command_queue is on the device, where only kernels can use it"
        );
        Ok(())
    }

    fn has(&self, property: cl_command_queue_properties) -> bool {
        self.properties & property != 0
    }

    /// Returns a signal that finishes no earlier than the command.
    pub fn enqueue(&self, mut command: Command, terms: Terms) -> Result<Arc<Signal>> {
        self.check_is_on_host()?;
        let timed_kernel = SETTINGS.kernel_times.and_then(|detail| match &command {
            Command::Launch(launch) => Some((detail, launch.signature().name.clone())),
            Command::Parent(parent) => Some((detail, parent.launch.signature().name.clone())),
            _ => None,
        });
        let is_profiled = self.has(CL_QUEUE_PROFILING_ENABLE) || timed_kernel.is_some();
        let may_overlap = !is_profiled
            && !self.has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
            && terms.wait_list.iter().all(|signal| signal.status() == CL_COMPLETE);
        let mut effects = may_overlap.then(|| Effects::of(&command)).flatten();
        // Another queue could tell that a write has returned before the launches ahead of it.
        let may_return_early = effects.as_ref().is_some_and(Effects::is_upload)
            && !terms.observed
            && self.context.queues_made.load(Relaxed) == 1;
        let mut awaited = match terms.blocking.then(|| lock(&self.order)).as_deref_mut() {
            Some(Order::In(lanes)) if may_return_early => lanes.noticeable(),
            Some(Order::In(lanes)) => lanes.unfinished(),
            Some(Order::OutOf(_)) | None => Signals::new(),
        };
        let route = self.route(&command, effects.as_ref(), &terms);
        let Terms { role, wait_list: mut after, blocking, observed } = terms;
        awaited.extend(after.iter().filter(|_| blocking).cloned());
        if let Some(route) = route {
            let may_overlap = effects.is_some() && matches!(route, Route::Steps(_));
            let effects_of = |step: &Command| may_overlap.then(|| Effects::of(step)).flatten();
            let (Route::Steps(mut steps) | Route::InPlace(mut steps)) = route;
            command = steps.pop().expect("a route has steps");
            effects = effects_of(&command);
            for command in steps {
                let step = Step { effects: effects_of(&command), command, role, after, own: None };
                after = Signals::from_iter([self.add(step)?]);
                awaited.extend(after.iter().filter(|_| blocking).cloned());
            }
        }
        let has_own = observed || timed_kernel.is_some();
        let own = has_own.then(if is_profiled { Signal::profiled } else { Signal::queued });
        let signal = self.add(Step { command, effects, role, after, own })?;
        if let Some((detail, name)) = timed_kernel {
            kernel_times::note(detail, name, signal.clone());
        }
        if blocking {
            // Waiting for each in turn lets this thread, not the scheduler's, do the command's work.
            awaited.iter().chain([&signal]).for_each(|signal| self.context.scheduler.wait(signal));
            signal.result()?;
        }
        Ok(signal)
    }

    /// This may build kernels, so it holds no lock for long.
    fn route(&self, command: &Command, effects: Option<&Effects>, terms: &Terms) -> Option<Route> {
        let transfer = Transfer::of(command).filter(|_| !is_idle(command))?;
        let (is_held_up, may_stage) = match &mut *lock(&self.order) {
            Order::In(lanes) => (
                !lanes.leaders(effects).is_empty(),
                effects.is_some_and(|it| !it.is_upload() || lanes.has_source_ready(it)),
            ),
            Order::OutOf(barriers) => (!barriers.is_idle(), false),
        };
        let circumstances = Circumstances {
            is_held_up,
            may_split: !self.has(CL_QUEUE_PROFILING_ENABLE),
            may_stage: may_stage && !terms.blocking,
        };
        route::choose(&transfer, circumstances, &self.context.mover)
    }

    fn add(&self, Step { command, effects, role, mut after, own }: Step) -> Result<Arc<Signal>> {
        let work = Work::new(command, self.priority);
        let prints = work.prints();
        let scheduler = &self.context.scheduler;
        let mut session = scheduler.admit(&work)?;
        let signal = match &mut *lock(&self.order) {
            Order::OutOf(barriers) => {
                barriers.follow(role, &mut after);
                let signal = session.add(work, after, own);
                barriers.add(signal.clone(), role);
                signal
            }
            Order::In(lanes) => {
                after.extend(lanes.leaders(effects.as_ref()));
                let is_leader = |it: &Arc<Signal>| after.iter().any(|ours| Arc::ptr_eq(ours, it));
                // An event ends after all that is ahead of it, even if its command does not.
                let overtakes = own.is_some() && !lanes.unfinished().iter().all(is_leader);
                let mut signal = session.add(work, after, own.clone().filter(|_| !overtakes));
                lanes.add(effects.as_ref(), &signal);
                if overtakes {
                    let mut all = lanes.unfinished();
                    all.push(signal);
                    signal = session.add(Work::Nothing, all, own.clone());
                }
                own.iter().for_each(|event| lanes.note_event(event));
                signal
            }
        };
        session.end();
        if prints {
            scheduler.wait_for_output(&signal);
        }
        Ok(signal)
    }

    pub fn finish(&self) -> Result {
        self.check_is_on_host()?;
        let unfinished = lock(&self.order).unfinished();
        let scheduler = &self.context.scheduler;
        unfinished.iter().for_each(|signal| scheduler.wait(signal));
        // So that the next command does not pay for a burst of earlier ones.
        if let Order::OutOf(barriers) = &mut *lock(&self.order) {
            barriers.forget_finished();
        }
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
