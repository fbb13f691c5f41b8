//! The kinds of command, and the memory that each touches.

use super::launch::Launch;
use super::operand::{Access, Operand, Touch};
use super::parent::Parent;
use crate::core::memory::Triple;
use crate::core::memory::addresses::Addresses;
use crate::core::memory::mapping::Mapping;
use crate::core::memory::rect::Rows;
use crate::core::memory::view::View;
use crate::os::span::Span;
use drm_intel::SyncFile;
use smallvec::SmallVec;
use std::sync::Arc;

/// A call into the application.
pub type Call = Arc<dyn Fn() + Send + Sync>;

/// Reads and writes are copies of which one side is the application's.
#[derive(Clone)]
pub enum Command {
    /// Only takes its place in the order, as markers, barriers and migrations do.
    Nothing,
    Copy {
        target: Operand<Span>,
        source: Operand<Span>,
    },
    CopyRows {
        target: Operand<Rows>,
        source: Operand<Rows>,
    },
    CopyPixels {
        target: Operand<View>,
        source: Operand<View>,
        region: Triple,
    },
    /// The pattern's length is a power of two that divides the target's.
    Fill {
        target: Operand<Span>,
        pattern: Vec<u8>,
    },
    FillPixels {
        target: Operand<View>,
        pixel: Vec<u8>,
        region: Triple,
    },
    Map(Operand<Mapping>),
    Unmap(Operand<Mapping>),
    FreeShared {
        addresses: Arc<Addresses>,
        pointers: Vec<usize>,
    },
    Call(Call),
    Launch(Launch),
    Parent(Arc<Parent>),
    /// The GPU waits for other drivers.
    Await(Vec<Arc<SyncFile>>),
}

impl Command {
    /// The GPU buffers that the command reads and writes.
    pub fn touches(&self) -> SmallVec<[Touch<'_>; 2]> {
        use Access::{Read, Write};
        let touches = match self {
            Command::Nothing
            | Command::FreeShared { .. }
            | Command::Call(_)
            | Command::Await(_) => [None, None],
            Command::Copy { target, source } => [source.touch(Read), target.touch(Write)],
            Command::CopyRows { target, source } => [source.touch(Read), target.touch(Write)],
            Command::CopyPixels { target, source, .. } => [source.touch(Read), target.touch(Write)],
            Command::Fill { target, .. } => [None, target.touch(Write)],
            Command::FillPixels { target, .. } => [None, target.touch(Write)],
            // The application may write through a mapping as soon as it has it.
            Command::Map(mapping) | Command::Unmap(mapping) => [None, mapping.touch(Write)],
            Command::Launch(launch) => return launch.touches().collect(),
            Command::Parent(parent) => return parent.launch.touches().collect(),
        };
        touches.into_iter().flatten().collect()
    }
}
