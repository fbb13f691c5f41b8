//! Runs a parent, and then round after round of what it and its descendants enqueue.

use super::signal::{Moment, Signal};
use crate::core::command::launch::Launch;
use crate::core::command::mailbox::{Mail, Mailbox};
use crate::core::command::parent::{Child, Parent};
use crate::core::error::{Result, ensure, error};
use crate::os::{self, span::Span};
use gen_binary::enqueue::Event;
use opencl_sys::{CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_OUT_OF_RESOURCES};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Runs the launches, and returns when their signals have finished.
pub type RunAll<'a> = &'a dyn Fn(Vec<(Launch, Arc<Signal>)>) -> Result;

/// The [`Input::Sender`](gen_binary::Input::Sender) of the launch that the host enqueued.
const ROOT: u32 = 0;

/// A command that has started, and is not yet complete.
struct Started {
    sender: u32,
    /// 0 for none.
    event: u32,
    /// Its children that are not complete, and itself while it runs.
    unfinished: usize,
    /// When it started and ended.
    times: [u64; 2],
}

struct Descendants<'a> {
    parent: &'a Parent,
    mailbox: Mailbox,
    waiting: Vec<Child>,
    /// By the number that each has as a sender.
    started: FxHashMap<u32, Started>,
    last_number: u32,
    /// For each event in use, how many commands await it or will complete it.
    holds: FxHashMap<u32, usize>,
    outcome: Result,
}

/// `own` is the signal of the parent's command, which is given the time at which its kernel ended.
pub fn run(parent: &Parent, own: &Signal, run_all: RunAll) -> Result {
    let mut descendants = Descendants {
        parent,
        mailbox: Mailbox::new(parent)?,
        waiting: Vec::new(),
        started: FxHashMap::default(),
        last_number: ROOT,
        holds: FxHashMap::default(),
        outcome: Ok(()),
    };
    descendants.mailbox.open(0);
    run_all(vec![(descendants.addressed(parent.launch.clone(), ROOT), Signal::queued())])?;
    own.stamp(Moment::Ended);
    descendants.collect()?;
    while !descendants.waiting.is_empty() {
        descendants.round(run_all)?;
    }
    descendants.outcome
}

impl Descendants<'_> {
    fn addressed(&self, mut launch: Launch, number: u32) -> Launch {
        launch.mailbox = Some((self.mailbox.buffer.clone(), number));
        launch
    }

    fn collect(&mut self) -> Result {
        let Mail { children, new_events } = self.mailbox.collect()?;
        self.holds.extend(new_events.into_iter().map(|event| (event, 0)));
        for child in &children {
            let sender = self.started.get_mut(&child.record.sender);
            sender.into_iter().for_each(|sender| sender.unfinished += 1);
            for event in child.wait_list.iter().chain([&child.record.event]) {
                self.holds.entry(*event).and_modify(|holds| *holds += 1);
            }
        }
        self.waiting.extend(children);
        Ok(())
    }

    /// Runs all the commands whose events have finished.
    fn round(&mut self, run_all: RunAll) -> Result {
        let mailbox = &self.mailbox;
        let is_ready = |child: &mut Child| {
            child.wait_list.iter().all(|&event| mailbox.event(event).status <= CL_COMPLETE)
        };
        let ready = Vec::from_iter(self.waiting.extract_if(.., is_ready));
        ensure!(
            !ready.is_empty(),
            CL_OUT_OF_RESOURCES,
            "{} commands on the device wait for user events that no kernel has set",
            self.waiting.len()
        );
        let mut launches = Vec::new();
        let mut running = Vec::new();
        for child in &ready {
            let number = self.start(child);
            // Only a command with an event can be asked for its times.
            let signal =
                if child.record.event == 0 { Signal::queued() } else { Signal::profiled() };
            let launch = self.launch_of(child).unwrap_or_else(|error| {
                self.fail(number, error.status());
                self.outcome = self.outcome.clone().and(Err(error));
                None
            });
            launches.extend(launch.map(|it| (self.addressed(it, number), signal.clone())));
            running.push((number, signal));
        }
        ready.iter().flat_map(|child| &child.wait_list).for_each(|&event| self.let_go(event));
        self.free_events();
        let waiting_bytes = self.waiting.iter().map(|child| child.record.bytes);
        self.mailbox.open(waiting_bytes.fold(0, u32::saturating_add));

        run_all(launches)?;
        self.collect()?;
        running.into_iter().for_each(|(number, signal)| self.end(number, &signal));
        Ok(())
    }

    fn start(&mut self, Child { record, .. }: &Child) -> u32 {
        self.last_number = self.last_number.checked_add(1).unwrap_or(ROOT + 1);
        let times = [os::now(); 2];
        let started = Started { sender: record.sender, event: record.event, unfinished: 1, times };
        self.started.insert(self.last_number, started);
        self.last_number
    }

    fn launch_of(&self, child: &Child) -> Result<Option<Launch>> {
        let mut statuses = child.wait_list.iter().map(|&event| self.mailbox.event(event).status);
        match statuses.find(|&status| status < CL_COMPLETE) {
            Some(status) => Err(error!(
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "a command on the device did not run, because it follows an event of status {status}"
            )),
            None => self.parent.launch_of(child).map_err(|error| error.about("an enqueued block")),
        }
    }

    fn fail(&mut self, number: u32, status: i32) {
        if let event @ 1.. = self.started[&number].event {
            self.mailbox.set_event(event, Event { status, ..self.mailbox.event(event) });
        }
    }

    /// Completes the command unless it has children, and then each ancestor that has no others.
    fn end(&mut self, mut number: u32, signal: &Signal) {
        let times = signal.time(Moment::Started).zip(signal.time(Moment::Ended));
        let started = self.started.get_mut(&number).expect("it has not been completed");
        started.times = times.map_or(started.times, Into::into);
        while let Some(started) = self.started.get_mut(&number) {
            started.unfinished -= 1;
            if started.unfinished != 0 {
                break;
            }
            let Started { sender, event, times, .. } = *started;
            self.started.remove(&number);
            if event != 0 {
                self.complete(event, times);
            }
            number = sender;
        }
    }

    fn complete(&mut self, number: u32, [start, end]: [u64; 2]) {
        let event = self.mailbox.event(number);
        let times = [end, os::now().max(end)].map(|moment| moment.saturating_sub(start).max(1));
        if let Some(place) = self.parent.memory_at(event.capture, size_of_val(&times)) {
            place.copy_from(&Span::owned(bytemuck::bytes_of(&times).to_vec()));
        }
        let status = event.status.min(CL_COMPLETE);
        self.mailbox.set_event(number, Event { status, times, ..event });
        self.let_go(number);
    }

    fn let_go(&mut self, event: u32) {
        self.holds.entry(event).and_modify(|holds| *holds = holds.saturating_sub(1));
    }

    fn free_events(&mut self) {
        let mailbox = &mut self.mailbox;
        self.holds.retain(|&event, &mut holds| {
            let is_used = holds != 0 || mailbox.event(event).references != 0;
            if !is_used {
                mailbox.free_event(event);
            }
            is_used
        });
    }
}
