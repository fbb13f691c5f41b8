//! The order of an out-of-order queue.

use crate::core::schedule::{Signal, Signals};
use std::collections::VecDeque;
use std::sync::Arc;

/// What a command means to the others in an out-of-order queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Ordinary,
    /// With an empty wait list, it follows all earlier commands.
    Marker,
    /// A marker that all later commands follow.
    Barrier,
}

/// The commands that later ones may have to follow.
#[derive(Default)]
pub struct Barriers {
    barrier: Option<Arc<Signal>>,
    since_barrier: VecDeque<Arc<Signal>>,
}

impl Barriers {
    /// What a new command follows. A failure passes to commands that were enqueued before it
    /// happened, but not to later ones.
    fn barrier(&self) -> Option<Arc<Signal>> {
        self.barrier.as_ref().filter(|signal| !signal.is_finished()).cloned()
    }

    pub fn unfinished(&mut self) -> Signals {
        self.since_barrier.retain(|signal| !signal.is_finished());
        self.barrier().into_iter().chain(self.since_barrier.iter().cloned()).collect()
    }

    /// Adds to a new command's wait list what else it follows.
    pub fn follow(&mut self, role: Role, after: &mut Signals) {
        if role != Role::Ordinary && after.is_empty() {
            *after = self.unfinished();
            self.since_barrier.clear();
        } else {
            after.extend(self.barrier());
        }
    }

    pub fn forget_finished(&mut self) {
        while self.since_barrier.pop_front_if(|signal| signal.is_finished()).is_some() {}
    }

    pub fn is_idle(&mut self) -> bool {
        self.forget_finished();
        self.since_barrier.is_empty() && self.barrier().is_none()
    }

    pub fn add(&mut self, signal: Arc<Signal>, role: Role) {
        if role == Role::Barrier {
            self.barrier = Some(signal);
        } else if self.since_barrier.back().is_none_or(|last| !Arc::ptr_eq(last, &signal)) {
            if self.since_barrier.len() == self.since_barrier.capacity() {
                self.since_barrier.retain(|signal| !signal.is_finished());
                self.since_barrier.reserve(self.since_barrier.len());
            }
            self.since_barrier.push_back(signal);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use opencl_sys::CL_COMPLETE;

    #[test]
    fn finished_commands_are_looked_at_only_once() {
        let looks: [fn(&mut Barriers) -> bool; 2] =
            [Barriers::is_idle, |it| it.unfinished().is_empty()];
        for look in looks {
            let mut order = Barriers::default();
            let burst = Vec::from_iter((0..1000).map(|_| Signal::user()));
            burst.iter().for_each(|signal| order.add(signal.clone(), Role::Ordinary));
            burst[..999].iter().for_each(|signal| signal.set_status(CL_COMPLETE));
            assert!(!look(&mut order) && order.since_barrier.len() == 1);
            burst[999].set_status(CL_COMPLETE);
            assert!(look(&mut order) && order.since_barrier.is_empty());
        }
    }
}
