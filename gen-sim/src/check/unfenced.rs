//! Writes that a barrier does not order until their own kind of fence has been answered.

use crate::base::watch::AccessKind;
use crate::base::{Outcome, Rule, require};

const MOST_THREADS: usize = 64;

/// How many of each a thread has sent.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Progress {
    fences: u32,
    barriers: u32,
}

/// For a group: who last wrote each place, such as a dword of local memory or an image, and when.
#[derive(Default)]
pub struct Unfenced {
    threads: Vec<Progress>,
    writers: Vec<Option<(u16, Progress)>>,
}

impl Unfenced {
    /// With no places, nothing is checked.
    pub fn reset(&mut self, places: usize) {
        self.threads.clear();
        self.threads.resize(if places == 0 { 0 } else { MOST_THREADS }, Progress::default());
        self.writers.clear();
        self.writers.resize(places, None);
    }

    pub fn fence(&mut self, thread: u16) {
        if let Some(progress) = self.threads.get_mut(usize::from(thread)) {
            progress.fences += 1;
        }
    }

    pub fn barrier(&mut self, thread: u16) {
        if let Some(progress) = self.threads.get_mut(usize::from(thread)) {
            progress.barriers += 1;
        }
    }

    pub fn observe(
        &mut self,
        thread: u16,
        places: std::ops::Range<usize>,
        kind: AccessKind,
        what: &str,
    ) -> Outcome {
        let Some(writers) = self.writers.get_mut(places) else { return Ok(()) };
        if kind != AccessKind::Read {
            writers.fill(Some((thread, self.threads[usize::from(thread)])));
            return Ok(());
        }
        for &(writer, then) in writers.iter().flatten() {
            let now = self.threads[usize::from(writer)];
            require!(
                writer == thread || now.fences != then.fences || now.barriers == then.barriers,
                Rule::Fences,
                "thread {writer} wrote {what} before the barrier, and awaited no fence for it"
            );
        }
        Ok(())
    }
}
