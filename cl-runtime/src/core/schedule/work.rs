//! The forms in which commands wait, and how the CPU runs one.

use super::progress::Progress;
use crate::core::command::operand::{Operand, Touch};
use crate::core::command::parent::Parent;
use crate::core::command::{Call, Command};
use crate::core::error::{Result, catch_panic};
use crate::core::memory::mapping::Mapping;
use drm_intel::{Buffer, DmaBuf, Priority, SyncFile};
use std::sync::Arc;

/// A command in the form in which it waits and runs.
pub enum Work {
    /// Only ordering.
    Nothing,
    /// For [`run_on_cpu`], on whichever thread makes it ready.
    Cpu(Command),
    /// For the thread of callbacks.
    Call(Call),
    Gpu(Progress),
    /// For a thread of its own.
    Parent(Arc<Parent>, Priority),
    Await(Vec<Arc<SyncFile>>),
}

impl Work {
    pub fn new(command: Command, priority: Priority) -> Work {
        match command {
            Command::Launch(launch) => Work::Gpu(Progress::new(launch, priority)),
            Command::Call(call) => Work::Call(call),
            Command::Parent(parent) => Work::Parent(parent, priority),
            Command::Await(files) => Work::Await(files),
            _ if is_idle(&command) => Work::Nothing,
            _ => Work::Cpu(command),
        }
    }

    pub fn uses(&self, buffer: &Arc<Buffer>) -> bool {
        let is_it = |touch: Touch| Arc::ptr_eq(touch.buffer, buffer);
        match self {
            Work::Nothing | Work::Call(_) | Work::Await(_) => false,
            Work::Parent(parent, _) => parent.launch.touches().any(is_it),
            Work::Cpu(command) => command.touches().into_iter().any(is_it),
            Work::Gpu(progress) => progress.launch.touches().any(is_it),
        }
    }

    pub fn prints(&self) -> bool {
        match self {
            Work::Gpu(progress) => progress.launch.uses_printf,
            Work::Parent(parent, _) => parent.prints(),
            _ => false,
        }
    }
}

/// Whether it has nothing to do, as a mapping has with nothing to copy and no exporter to tell.
pub fn is_idle(command: &Command) -> bool {
    match command {
        Command::Nothing => true,
        Command::Map(mapping) | Command::Unmap(mapping) => match &mapping.place.mirror {
            None => mapped_dma_buf(mapping).is_none(),
            Some(mirror) if matches!(command, Command::Map(_)) => !mirror.is_read(),
            Some(mirror) => !mirror.is_written(),
        },
        _ => false,
    }
}

/// The dma-buf that a mapping lets the application use in place.
fn mapped_dma_buf(mapping: &Operand<Mapping>) -> Option<&DmaBuf> {
    let dma_buf = mapping.storage()?.buffer.dma_buf()?;
    mapping.place.mirror.is_none().then_some(dma_buf)
}

/// Runs the command of a [`Work::Cpu`]. A panic fails it, like any error.
pub fn run_on_cpu(command: &Command) -> Result {
    catch_panic(|| {
        // The application's own accesses lie between these two.
        if let Command::Map(mapping) = command
            && let Some(dma_buf) = mapped_dma_buf(mapping)
        {
            return Ok(dma_buf.begin_cpu_access()?);
        }
        if let Command::Unmap(mapping) = command
            && let Some(dma_buf) = mapped_dma_buf(mapping)
        {
            return Ok(dma_buf.end_cpu_access()?);
        }
        let mut incoherent = command.touches();
        incoherent.retain(|touch| !touch.buffer.is_coherent());
        incoherent.iter().try_for_each(|touch| touch.buffer.begin_cpu_access())?;
        change_memory(command);
        incoherent.iter().try_for_each(|touch| touch.buffer.end_cpu_access())?;
        Ok(())
    })
}

fn change_memory(command: &Command) {
    match command {
        Command::Copy { target, source } => target.place.copy_from(&source.place),
        Command::CopyRows { target, source } => target.place.copy_from(&source.place),
        Command::CopyPixels { target, source, region } => {
            target.place.copy_from(&source.place, *region)
        }
        Command::Fill { target, pattern } => target.place.fill(pattern),
        Command::FillPixels { target, pixel, region } => target.place.fill(pixel, *region),
        Command::Map(mapping) => mapping.place.mirror.iter().for_each(|it| it.copy_to_host()),
        Command::Unmap(mapping) => mapping.place.mirror.iter().for_each(|it| it.copy_from_host()),
        Command::FreeShared { addresses, pointers } => {
            pointers.iter().for_each(|&pointer| drop(addresses.shared.free(pointer)))
        }
        Command::Nothing
        | Command::Call(_)
        | Command::Launch(_)
        | Command::Parent(_)
        | Command::Await(_) => {
            unreachable!("`Work::new` keeps these from the CPU")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::span::Span;

    fn copy(target: &Span, source: Vec<u8>) -> Command {
        Command::Copy {
            target: Operand::host(target.clone()),
            source: Operand::host(Span::owned(source)),
        }
    }

    #[test]
    fn a_command_can_run_again() {
        let target = Span::owned(vec![0; 3]);
        let command = copy(&target, vec![1, 2, 3]);
        for _ in 0..2 {
            target.fill(&[9]);
            run_on_cpu(&command).unwrap();
            assert_eq!(target.to_vec(), [1, 2, 3]);
        }
    }
}
