//! The time that all the process's contexts together have given the GPU, and not yet seen end.
//!
//! i915's heartbeat waits behind the work of every context, so they share one budget.

use crate::core::program::pace::BUDGET;
use crate::os;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

static SPENT: AtomicU64 = AtomicU64::new(0);
/// Contexts that find the budget spent by others line up, so that a busy one starves none.
static NEXT_TICKET: AtomicU64 = AtomicU64::new(0);
static SERVED_TICKET: AtomicU64 = AtomicU64::new(0);
/// The [`os::fork_generation`] that these counts belong to.
static GENERATION: AtomicU32 = AtomicU32::new(0);

/// Nanoseconds of the budget, which return to it when this is dropped.
#[derive(Default)]
pub struct Charge(u64);

impl Charge {
    pub fn nanoseconds(&self) -> u64 {
        self.0
    }

    pub fn absorb(&mut self, other: Charge) {
        self.0 += std::mem::ManuallyDrop::new(other).0;
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        SPENT.fetch_update(SeqCst, SeqCst, |spent| Some(spent.saturating_sub(self.0))).ok();
    }
}

/// One context's access to the budget.
pub struct Account {
    ticket: Option<u64>,
}

impl Account {
    pub fn open() -> Account {
        // A forked child never sees its parent's batches end.
        if GENERATION.swap(os::fork_generation(), SeqCst) != os::fork_generation() {
            SPENT.store(0, SeqCst);
            SERVED_TICKET.store(NEXT_TICKET.load(SeqCst), SeqCst);
        }
        Account { ticket: None }
    }

    /// Fails while the budget lacks that much, or another context comes first.
    pub fn charge(&mut self, cost: u64) -> Option<Charge> {
        let turn = self.ticket.unwrap_or_else(|| NEXT_TICKET.load(SeqCst));
        if turn > SERVED_TICKET.load(SeqCst) {
            return None;
        }
        let add = |spent| Some(spent + cost).filter(|&total| total <= BUDGET);
        SPENT.fetch_update(SeqCst, SeqCst, add).ok()?;
        if self.ticket.take().is_some() {
            SERVED_TICKET.fetch_add(1, SeqCst);
        }
        Some(Charge(cost))
    }

    /// Takes a place in the line. The context must then try to charge until it succeeds.
    pub fn line_up(&mut self) {
        self.ticket.get_or_insert_with(|| NEXT_TICKET.fetch_add(1, SeqCst));
    }
}
