//! Binary semaphores. Each wait takes the oldest signal that no other has taken.

use super::context::Context;
use super::object::{Kind, Object, Ref};
use crate::core::error::{Result, bail};
use crate::core::lock;
use crate::core::schedule::{Signal, Signals, Work};
use drm_intel::SyncFile;
use opencl_sys::*;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// What a wait waits for.
#[derive(Clone)]
pub enum Payload {
    Command(Arc<Signal>),
    /// An imported one. `None` has been signalled.
    File(Option<Arc<SyncFile>>),
}

impl Payload {
    fn is_signalled(&self) -> bool {
        match self {
            Payload::Command(signal) => signal.status() == CL_COMPLETE,
            Payload::File(file) => file.as_ref().is_none_or(|file| file.is_signalled()),
        }
    }
}

#[derive(Default)]
struct State {
    /// Until a wait takes it, this stands in for the semaphore's own payload.
    imported: Option<Payload>,
    untaken: VecDeque<Arc<Signal>>,
    /// What the waits follow that were enqueued before their signals.
    early: VecDeque<Arc<Signal>>,
    /// What the last wait took, and that wait's own signal.
    taken: Option<(Payload, Arc<Signal>)>,
}

pub struct Semaphore {
    /// The list that it was created with.
    pub properties: Vec<cl_semaphore_properties_khr>,
    pub is_exportable: bool,
    state: Mutex<State>,
    pub context: Ref<Context>,
}

impl Kind for Semaphore {
    const INVALID: cl_int = CL_INVALID_SEMAPHORE_KHR;
}

/// Whether the application may ask for a semaphore's sync file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Export {
    Allowed,
    Refused,
}

impl Semaphore {
    pub fn new(
        context: Ref<Context>,
        properties: Vec<cl_semaphore_properties_khr>,
        export: Export,
    ) -> Ref<Semaphore> {
        let is_exportable = export == Export::Allowed;
        Object::new(Semaphore { properties, is_exportable, state: Mutex::default(), context })
    }

    pub fn is_signalled(&self) -> bool {
        let state = lock(&self.state);
        let is_unconsumed = |(payload, wait): &(Payload, Arc<Signal>)| {
            payload.is_signalled() && !wait.is_finished()
        };
        match &state.imported {
            Some(imported) => imported.is_signalled(),
            None => {
                state.taken.as_ref().is_some_and(is_unconsumed)
                    || state.untaken.iter().any(|signal| signal.status() == CL_COMPLETE)
            }
        }
    }

    pub fn import(&self, file: Option<SyncFile>) {
        lock(&self.state).imported = Some(Payload::File(file.map(Arc::new)));
    }

    /// Signals the semaphore when `command` finishes.
    pub fn signal_after(&self, command: Arc<Signal>) -> Result {
        let mut state = lock(&self.state);
        let Some(gate) = state.early.pop_front() else {
            // To signal a signalled semaphore changes nothing.
            state.untaken.pop_back_if(|last| last.is_finished());
            state.untaken.push_back(command);
            return Ok(());
        };
        drop(state);
        let mut session = self.context.scheduler.admit(&Work::Nothing)?;
        session.add(Work::Nothing, Signals::from_iter([command]), Some(gate));
        session.end();
        Ok(())
    }

    pub fn take(&self) -> Payload {
        let mut state = lock(&self.state);
        let known =
            state.imported.take().or_else(|| state.untaken.pop_front().map(Payload::Command));
        known.unwrap_or_else(|| {
            // Like a user event, it needs more of the application.
            let gate = Signal::user();
            state.early.push_back(gate.clone());
            Payload::Command(gate)
        })
    }

    pub fn note_wait(&self, payload: Payload, wait: Arc<Signal>) {
        lock(&self.state).taken = Some((payload, wait));
    }

    /// Takes the oldest signal, as a wait would.
    pub fn export(&self) -> Result<SyncFile> {
        let Some(signal) = lock(&self.state).untaken.pop_front() else {
            bail!(CL_INVALID_OPERATION, "no signal of the semaphore has been enqueued");
        };
        let file = self.context.scheduler.sync_file(&signal);
        file.inspect_err(|_| lock(&self.state).untaken.push_front(signal))
    }
}
