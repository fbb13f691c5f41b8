//! Commands that are recorded once and enqueued many times.

use super::object::{Kind, Object, Ref};
use super::order::barriers::Role;
use super::queue::{Queue, Terms};
use crate::core::command::Command;
use crate::core::error::{Result, bail};
use crate::core::lock;
use crate::core::schedule::{Signal, Signals};
use opencl_sys::*;
use std::sync::{Arc, Mutex};

enum State {
    Recording(Vec<Command>),
    Executable(Arc<[Command]>),
}

pub struct CommandBuffer {
    /// The list that it was created with, if any.
    pub properties: Vec<cl_command_buffer_properties_khr>,
    state: Mutex<State>,
    pub queue: Ref<Queue>,
}

impl Kind for CommandBuffer {
    const INVALID: cl_int = CL_INVALID_COMMAND_BUFFER_KHR;
}

/// The signals of the first and the last command of one run.
pub struct Run {
    pub first: Arc<Signal>,
    pub last: Arc<Signal>,
}

impl CommandBuffer {
    pub fn new(
        queue: Ref<Queue>,
        properties: Vec<cl_command_buffer_properties_khr>,
    ) -> Ref<CommandBuffer> {
        let state = Mutex::new(State::Recording(Vec::new()));
        Object::new(CommandBuffer { properties, state, queue })
    }

    fn while_recording<T>(&self, change: impl FnOnce(&mut Vec<Command>) -> T) -> Result<T> {
        match &mut *lock(&self.state) {
            State::Recording(commands) => Ok(change(commands)),
            State::Executable(_) => bail!(CL_INVALID_OPERATION, "the command buffer is finalized"),
        }
    }

    /// Commands run in the order of their recording, so a sync point needs only to exist.
    pub fn check_sync_points(&self, sync_points: &[cl_sync_point_khr]) -> Result {
        let count = self.while_recording(|commands| commands.len())?;
        if let Some(point) = sync_points.iter().find(|&&it| !(1..=count).contains(&(it as usize))) {
            bail!(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "no command has the sync point {point}");
        }
        Ok(())
    }

    pub fn record(&self, command: Command) -> Result<cl_sync_point_khr> {
        if matches!(command, Command::Parent(..)) {
            bail!(
                CL_INVALID_OPERATION,
                "a command buffer cannot hold a kernel that enqueues kernels"
            );
        }
        self.while_recording(|commands| {
            commands.push(command);
            commands.len() as cl_sync_point_khr
        })
    }

    pub fn finalize(&self) -> Result {
        let mut state = lock(&self.state);
        let State::Recording(commands) = &mut *state else {
            bail!(CL_INVALID_OPERATION, "the command buffer is finalized already");
        };
        commands.retain(|command| !matches!(command, Command::Nothing));
        commands.extend(commands.is_empty().then_some(Command::Nothing));
        *state = State::Executable(std::mem::take(commands).into());
        Ok(())
    }

    pub fn is_finalized(&self) -> bool {
        matches!(*lock(&self.state), State::Executable(_))
    }

    pub fn enqueue(&self, queue: &Queue, mut wait_list: Signals, observed: bool) -> Result<Run> {
        let commands = match &*lock(&self.state) {
            State::Executable(commands) => commands.clone(),
            State::Recording(_) => {
                bail!(CL_INVALID_OPERATION, "the command buffer is not finalized")
            }
        };
        let is_chained = queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
        let mut run: Option<Run> = None;
        for (index, command) in commands.iter().enumerate() {
            let terms = Terms {
                role: Role::Ordinary,
                wait_list: std::mem::take(&mut wait_list),
                blocking: false,
                observed: observed && (index == 0 || index + 1 == commands.len()),
            };
            let last = queue.enqueue(command.clone(), terms)?;
            wait_list.extend(is_chained.then(|| last.clone()));
            run = Some(Run { first: run.map_or(last.clone(), |run| run.first), last });
        }
        Ok(run.expect("a finalized buffer has a command"))
    }
}
