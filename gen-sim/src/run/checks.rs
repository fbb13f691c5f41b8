//! The watchers that follow every walker.

use std::sync::Arc;

use crate::base::Outcome;
use crate::base::watch::{Event, Interests, Watcher};
use crate::check::{Fences, Footprint, Hazards, History};
use crate::gpu::walker::Walker;

/// Makes a watcher, for each walker and each host thread that runs its groups.
pub type MakeWatcher = Arc<dyn Fn() -> Box<dyn Watcher> + Send + Sync>;

/// What the watchers of one walker start from.
#[derive(Clone, Copy)]
pub struct Checklist<'a> {
    pub walker: Walker<'a>,
    pub history: &'a History<'a>,
    pub overlapping: Option<&'a Footprint>,
    pub more: &'a [MakeWatcher],
}

/// The watchers of one host thread, as one.
pub struct Checks<'a> {
    fences: Fences<'a>,
    hazards: Hazards<'a>,
    more: Vec<Box<dyn Watcher>>,
    interests: Interests,
}

impl<'a> Checks<'a> {
    pub fn new(Checklist { walker, history, overlapping, more }: Checklist<'a>) -> Self {
        let fences = Fences::new(walker);
        let hazards = Hazards::new(walker, history, overlapping);
        let more = Vec::from_iter(more.iter().map(|make| make()));
        let mut interests = fences.interests() | hazards.interests();
        interests.extend(more.iter().map(|watcher| watcher.interests()));
        Self { fences, hazards, more, interests }
    }

    /// What the host thread's groups have touched, if the walker overlaps others.
    pub fn into_footprint(self) -> Footprint {
        self.hazards.into_footprint()
    }
}

impl Watcher for Checks<'_> {
    #[inline]
    fn interests(&self) -> Interests {
        self.interests
    }

    #[inline(never)]
    fn see(&mut self, event: Event) -> Outcome {
        self.fences.see(event)?;
        self.hazards.see(event)?;
        self.more.iter_mut().try_for_each(|watcher| watcher.see(event))
    }
}

/// Two watchers as one.
pub struct Both<'a, A, B>(pub &'a mut A, pub &'a mut B);

impl<A: Watcher, B: Watcher> Watcher for Both<'_, A, B> {
    fn interests(&self) -> Interests {
        self.0.interests() | self.1.interests()
    }

    fn see(&mut self, event: Event) -> Outcome {
        self.0.see(event)?;
        self.1.see(event)
    }
}
