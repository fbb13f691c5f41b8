//! How far a launch has got, and the recording of its next slice.

use crate::core::command::launch::Launch;
use crate::core::command::printf::Output;
use crate::core::command::walk::{Boxes, Walk};
use crate::core::command::walker::Walker;
use crate::core::program::pace::Workload;
use crate::os::span::Span;
use drm_intel::{Area, Buffer, Engine, Placement, Priority, Result, Scratch};
use gen_binary::printf;
use std::sync::Arc;

/// The driver's memory that a launch works in. A launch that waits holds none.
pub struct Workspace {
    scratch: Option<Scratch>,
    private: Option<Arc<Buffer>>,
    printf: Option<Arc<Buffer>>,
}

/// One run of a launch.
pub struct Progress {
    pub launch: Launch,
    priority: Priority,
    walk: Walk,
    /// From the first slice on.
    printf: Option<Arc<Buffer>>,
    /// The threads of the last slice that was recorded.
    last_slice: Option<u64>,
}

impl Progress {
    pub fn new(launch: Launch, priority: Priority) -> Progress {
        let adapter = launch.adapter();
        let boxes = if adapter.walks_any_box() { Boxes::Any } else { Boxes::FromZero };
        let walk = Walk::new(launch.range, boxes);
        Progress { launch, priority, walk, printf: None, last_slice: None }
    }

    pub fn has_started(&self) -> bool {
        self.last_slice.is_some()
    }

    pub fn is_recorded(&self) -> bool {
        self.walk.is_done()
    }

    pub fn workload(&self) -> Workload<'_> {
        Workload {
            values: &self.launch.values,
            threads: self.launch.threads(),
            wave: self.launch.wave(),
            last_slice: self.last_slice,
        }
    }

    pub fn output(&self) -> Option<Output> {
        let buffer = Span::of(self.printf.as_ref()?);
        Some(Output { buffer, executable: self.launch.executable.clone() })
    }

    /// Allocates what recording the next slice needs. If that is dropped unused it stays at hand,
    /// unless something else needs the memory first.
    pub fn reserve(&self, engine: &mut Engine) -> Result<Workspace> {
        engine.reserve()?;
        self.workspace()
    }

    fn workspace(&self) -> Result<Workspace> {
        let device = self.launch.executable.code.device();
        let spills = self.launch.signature().code.scratch_bytes_per_thread;
        let private = self.launch.private_layout.bytes();
        let output = || Buffer::new(device, printf::BUFFER_BYTES.into(), Placement::Working);
        let needs_output = self.launch.uses_printf && self.printf.is_none();
        Ok(Workspace {
            scratch: (spills != 0).then(|| Scratch::new(device, spills)).transpose()?,
            private: (private != 0)
                .then(|| Buffer::area(device, Area::Private, private))
                .transpose()?,
            printf: needs_output.then(output).transpose()?.map(Arc::new),
        })
    }

    /// Adds the launch's next groups to the engine's open batch: as many as it has room for, and
    /// as have about `threads` threads between them. Returns how many threads they have.
    pub fn record(
        &mut self,
        engine: &mut Engine,
        workspace: Workspace,
        threads: u64,
    ) -> Result<u64> {
        let launch = &self.launch;
        if let Some(prologue) = &launch.prologue {
            let mut prologue = Progress::new(Launch::clone(prologue), self.priority);
            prologue.record(engine, prologue.workspace()?, u64::MAX)?;
        }
        engine.use_priority(self.priority);
        let Workspace { scratch, private, printf } = workspace;
        if let Some(scratch) = &scratch {
            engine.use_scratch(scratch);
        }
        if let Some(buffer) = printf {
            Span::of(self.printf.insert(buffer)).fill(&[0]);
        }

        let walker = Walker { launch, private: private.as_ref(), printf: self.printf.as_ref() };
        let most = threads.div_ceil(launch.threads_per_group);
        let turn = launch.private_layout.groups_per_walker();
        let mut walk = self.walk;
        let mut groups = 0;
        while groups < most
            && (groups == 0 || engine.has_room(launch.footprint))
            && let Some((region, count)) = walk.take((most - groups).min(turn.unwrap_or(most)))
        {
            // Walkers that take turns conflict over private memory, and so get a stall.
            if groups == 0 || turn.is_some() {
                walker.declare_buffers(engine)?;
            }
            walker.record(engine, &region)?;
            groups += count;
            // Topping a slice up with part of a row would split the next one into three walkers.
            if threads < launch.threads() && 2 * count > most {
                break;
            }
        }
        self.walk = walk;
        Ok(*self.last_slice.insert(groups.saturating_mul(launch.threads_per_group)))
    }
}
