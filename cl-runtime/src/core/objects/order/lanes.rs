//! The order of an in-order queue, in which transfers overlap launches where nobody can tell.
//!
//! Launches, writes and reads each keep their order, in three lanes. Between lanes a command follows
//! only those that it conflicts with. A command whose effects are not all known is a fence.

use crate::core::command::Command;
use crate::core::command::operand::{Access, Touch};
use crate::core::command::transfer::Transfer;
use crate::core::schedule::{Signal, Signals};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// Of the transfers beyond this many, the older ones are taken to conflict with any host memory.
const MAX_HOST_RANGES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Gpu,
    /// The CPU writes the GPU's memory.
    Upload,
    /// The CPU writes the application's.
    Download,
}

/// All that a command does.
pub struct Effects {
    lane: Lane,
    /// By the buffer's address. One that is used again only brings a needless dependency.
    buffers: SmallVec<[(usize, Access); 8]>,
    host: Option<Range<usize>>,
}

impl Effects {
    /// Gives nothing for a fence.
    pub fn of(command: &Command) -> Option<Effects> {
        let entry = |touch: Touch| (Arc::as_ptr(touch.buffer) as usize, touch.access);
        let transfer = match command {
            Command::Launch(launch) if !launch.is_exposed() => {
                let buffers = launch.touches().map(entry).collect();
                return Some(Effects { lane: Lane::Gpu, buffers, host: None });
            }
            Command::Map(_) | Command::Unmap(_) => return None,
            _ => Transfer::of(command)?,
        };
        let buffers: SmallVec<_> = command.touches().into_iter().map(entry).collect();
        let is_known = !buffers.is_empty() && !transfer.operands().any(|it| it.is_exposed());
        let lane = if transfer.target.is_on_host() { Lane::Download } else { Lane::Upload };
        is_known.then(|| Effects { lane, buffers, host: transfer.host_range() })
    }

    pub fn is_upload(&self) -> bool {
        self.lane == Lane::Upload
    }
}

type Last = Option<Arc<Signal>>;

/// By lane, the last commands that used a buffer and that wrote it.
#[derive(Default)]
struct History {
    used: [Last; 3],
    written: [Last; 3],
}

#[derive(Default)]
pub struct Lanes {
    fence: Last,
    /// The rest concerns the commands since the fence.
    tails: [Last; 3],
    /// The last event that the application was given.
    event: Last,
    buffers: FxHashMap<usize, History>,
    /// By lane, the oldest first.
    host_ranges: [VecDeque<(Range<usize>, Arc<Signal>)>; 3],
}

/// A failure passes to commands that were enqueued before it happened, but not to later ones.
fn unfinished<'a>(signals: impl IntoIterator<Item = &'a Arc<Signal>>) -> Signals {
    let mut distinct = Signals::new();
    for signal in signals.into_iter().filter(|signal| !signal.is_finished()) {
        if !distinct.iter().any(|known| Arc::ptr_eq(known, signal)) {
            distinct.push(signal.clone());
        }
    }
    distinct
}

fn replace(last: &mut Last, signal: &Arc<Signal>) {
    // Most launches have the signal of their batch.
    if last.as_ref().is_none_or(|known| !Arc::ptr_eq(known, signal)) {
        *last = Some(signal.clone());
    }
}

impl Lanes {
    pub fn unfinished(&self) -> Signals {
        unfinished(self.tails.iter().chain([&self.fence, &self.event]).flatten())
    }

    /// The commands whose end the application could notice by other means than waiting.
    pub fn noticeable(&self) -> Signals {
        let download = &self.tails[Lane::Download as usize];
        unfinished([&self.fence, download, &self.event].into_iter().flatten())
    }

    /// What a command must follow.
    pub fn leaders(&self, effects: Option<&Effects>) -> Signals {
        let Some(effects) = effects else { return self.unfinished() };
        let own = effects.lane as usize;
        let is_pending =
            |lane: usize| self.tails[lane].as_ref().is_some_and(|it| !it.is_finished());
        let others = (0..3).filter(|&lane| lane != own && is_pending(lane));
        let conflicts = others.flat_map(|lane| {
            effects.buffers.iter().filter_map(move |(buffer, access)| {
                let History { used, written } = self.buffers.get(buffer)?;
                (if *access == Access::Write { used } else { written })[lane].as_ref()
            })
        });
        let ahead = [&self.fence, &self.tails[own]].into_iter().flatten();
        unfinished(ahead.chain(conflicts).chain(self.host_conflict(effects)))
    }

    /// Whether nothing will change the application's memory before an upload reads it.
    pub fn has_source_ready(&self, upload: &Effects) -> bool {
        unfinished(self.fence.iter().chain(self.host_conflict(upload))).is_empty()
    }

    fn host_conflict(&self, effects: &Effects) -> Option<&Arc<Signal>> {
        let own = effects.host.as_ref()?;
        let opposite = if effects.is_upload() { Lane::Download } else { Lane::Upload };
        let mut ranges = self.host_ranges[opposite as usize].iter();
        ranges.rfind(|(other, _)| other.start < own.end && own.start < other.end).map(|it| &it.1)
    }

    pub fn add(&mut self, effects: Option<&Effects>, signal: &Arc<Signal>) {
        let Some(effects) = effects else {
            *self = Lanes { fence: Some(signal.clone()), ..Lanes::default() };
            return;
        };
        let lane = effects.lane as usize;
        replace(&mut self.tails[lane], signal);
        for &(buffer, access) in &effects.buffers {
            if self.buffers.len() == self.buffers.capacity() && !self.buffers.contains_key(&buffer)
            {
                self.buffers
                    .retain(|_, history| !unfinished(history.used.iter().flatten()).is_empty());
                self.buffers.reserve(self.buffers.len());
            }
            let history = self.buffers.entry(buffer).or_default();
            replace(&mut history.used[lane], signal);
            if access == Access::Write {
                replace(&mut history.written[lane], signal);
            }
        }
        if let Some(range) = &effects.host {
            let ranges = &mut self.host_ranges[lane];
            while ranges.pop_front_if(|oldest| oldest.1.is_finished()).is_some() {}
            ranges.push_back((range.clone(), signal.clone()));
            if ranges.len() > MAX_HOST_RANGES {
                ranges.pop_front();
                ranges[0].0 = 0..usize::MAX;
            }
        }
    }

    pub fn note_event(&mut self, signal: &Arc<Signal>) {
        self.event = Some(signal.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn effects(lane: Lane, buffer: usize, access: Access, host: Option<Range<usize>>) -> Effects {
        Effects { lane, buffers: SmallVec::from_iter([(buffer, access)]), host }
    }

    #[test]
    fn a_transfer_waits_only_for_what_touches_its_memory() {
        let mut lanes = Lanes::default();
        lanes.add(Some(&effects(Lane::Gpu, 1, Access::Read, None)), &Signal::user());
        lanes.add(Some(&effects(Lane::Download, 2, Access::Read, Some(0..8))), &Signal::user());
        let waits = |lanes: &Lanes, buffer, host| {
            lanes.leaders(Some(&effects(Lane::Upload, buffer, Access::Write, Some(host)))).len()
        };
        let cases = [(3, 8..16), (1, 8..16), (2, 8..16), (3, 4..12), (1, 4..12)];
        assert_eq!(cases.map(|(buffer, host)| waits(&lanes, buffer, host)), [0, 1, 1, 1, 2]);
        lanes.add(None, &Signal::user());
        assert_eq!(waits(&lanes, 3, 8..16), 1);
    }
}
