//! What lasts from one batch to the next, whatever its context.

use std::sync::{Arc, Mutex};

use super::checks::MakeWatcher;
use crate::base::report::Journal;
use crate::base::settings::Settings;
use crate::base::waiver::Waivers;
use crate::inspect::Inspection;
use crate::timing::clock::Clock;

/// One process's GPU.
pub struct Machine {
    pub settings: Arc<Settings>,
    pub journal: Journal,
    pub waivers: Arc<Waivers>,
    pub clock: Clock,
    pub watchers: Vec<MakeWatcher>,
    pub inspection: Mutex<Inspection>,
}

impl Machine {
    pub fn new(settings: Settings, journal: Journal, watchers: Vec<MakeWatcher>) -> Self {
        Self {
            waivers: Waivers::new(&settings.ignored_rules),
            clock: Clock::new(&settings),
            settings: Arc::new(settings),
            journal,
            watchers,
            inspection: Mutex::default(),
        }
    }

    /// Moves the breaks of ignored rules to the journal.
    pub fn record_ignored(&self) {
        self.waivers.take_tally().for_each(|ignored| self.journal.ignored(ignored));
    }
}
