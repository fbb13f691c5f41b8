//! The buffers that the open batch uses, and the uses that need a stall between them.

use crate::memory::Buffer;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The most that a launch may do to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

/// A buffer, and the most that a batch may do to it.
pub type Resident = (Arc<Buffer>, Access);

/// How the open batch uses a buffer. An epoch is the stretch between two stalls, counted from 1.
#[derive(Debug)]
struct Usage {
    /// Into `Residency::buffers`.
    index: usize,
    used_in: u64,
    written_in: u64,
}

#[derive(Debug, Default)]
pub struct Residency {
    buffers: Vec<Resident>,
    /// By [`Buffer::identity`].
    usage: FxHashMap<(u32, u64), Usage>,
    stalls: u64,
}

impl Residency {
    fn epoch(&self) -> u64 {
        self.stalls + 1
    }

    /// Whether a launch since the last stall uses the buffer in a way that this use must follow.
    pub fn conflicts(&self, buffer: &Buffer, access: Access) -> bool {
        self.usage.get(&buffer.identity()).is_some_and(|usage| match access {
            Access::Read => usage.written_in == self.epoch(),
            Access::Write => usage.used_in == self.epoch(),
        })
    }

    pub fn note_stall(&mut self) {
        self.stalls += 1;
    }

    pub fn add(&mut self, buffer: &Arc<Buffer>, access: Access) {
        let epoch = self.epoch();
        let usage = self.usage.entry(buffer.identity()).or_insert_with(|| {
            self.buffers.push((buffer.clone(), Access::Read));
            Usage { index: self.buffers.len() - 1, used_in: 0, written_in: 0 }
        });
        usage.used_in = epoch;
        if access == Access::Write {
            usage.written_in = epoch;
            self.buffers[usage.index].1 = Access::Write;
        }
    }

    pub fn take(&mut self) -> Vec<Resident> {
        self.usage.clear();
        std::mem::take(&mut self.buffers)
    }
}
