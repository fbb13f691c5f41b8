//! The streamer's registers, its predicate and its semaphores.

use std::cmp::Ordering;
use std::time::{Duration, Instant};

use gen_commands::registers::{
    self, BarrierMode, BindingPoolMode, CONTEXT_TIMESTAMP, PREDICATE_SOURCES, PredicateResult,
    TIMESTAMP, upper_half,
};
use gen_commands::streamer::{
    Comparison, Predicate, PredicateCombine, PredicateCompare, PredicateLoad, SemaphoreWait,
};
use gen_commands::{Register, Structure};

use super::Streamer;
use crate::base::{Outcome, Rule, Violation};

const TIMESTAMP_UPPER_HALF: u32 = upper_half(TIMESTAMP);

/// How long the CPU has to release a semaphore before the wait counts as a hang.
const SEMAPHORE_TIMEOUT: Duration = Duration::from_secs(10);
const SEMAPHORE_POLL: Duration = Duration::from_micros(200);

impl Streamer<'_> {
    pub(super) fn register(&self, offset: u32) -> u32 {
        match offset {
            TIMESTAMP | CONTEXT_TIMESTAMP => self.timestamp() as u32,
            TIMESTAMP_UPPER_HALF => (self.timestamp() >> 32) as u32,
            _ => self.image.registers.get(&offset).copied().unwrap_or(0),
        }
    }

    pub(super) fn wide_register(&self, offset: u32) -> u64 {
        u64::from(self.register(upper_half(offset))) << 32 | u64::from(self.register(offset))
    }

    /// A register's fields, which are zero until it is written.
    pub(super) fn fields<R: Register + Structure>(&self) -> R {
        R::unpack(self.family.encoding, &[self.register(R::OFFSET)])
    }

    /// The same, if the context has ever written it.
    pub(super) fn written_fields<R: Register + Structure>(&self) -> Option<R> {
        self.image.registers.contains_key(&R::OFFSET).then(|| self.fields())
    }

    pub(super) fn set_register(&mut self, offset: u32, value: u32) -> Outcome {
        let old = self.register(offset);
        if value != old {
            self.check_l3_change(offset, value)?;
        }
        let new = match offset {
            BarrierMode::OFFSET | BindingPoolMode::OFFSET => {
                registers::after_masked_write(old, value)
            }
            _ => value,
        };
        self.image.registers.insert(offset, new);
        Ok(())
    }

    pub(super) fn predicate(&self) -> bool {
        self.fields::<PredicateResult>().holds
    }

    pub(super) fn set_predicate(&mut self, command: Predicate) {
        let compared = match command.compare {
            PredicateCompare::TRUE => true,
            PredicateCompare::FALSE => false,
            _ => {
                let [first, second] = PREDICATE_SOURCES.map(|offset| self.wide_register(offset));
                first == second
            }
        };
        let old = self.predicate();
        let combined = match command.combine {
            PredicateCombine::AND => old & compared,
            PredicateCombine::OR => old | compared,
            PredicateCombine::XOR => old ^ compared,
            _ => compared,
        };
        let new = match command.load {
            PredicateLoad::RESULT => combined,
            PredicateLoad::INVERSE => !combined,
            _ => old,
        };
        self.image.registers.insert(PredicateResult::OFFSET, new.into());
    }

    pub(super) fn wait_for_semaphore(&mut self, wait: SemaphoreWait) -> Outcome {
        let releases = match wait.comparison {
            Comparison::GREATER => Ordering::is_gt,
            Comparison::GREATER_OR_EQUAL => Ordering::is_ge,
            Comparison::LESS => Ordering::is_lt,
            Comparison::LESS_OR_EQUAL => Ordering::is_le,
            Comparison::EQUAL => Ordering::is_eq,
            Comparison::NOT_EQUAL => Ordering::is_ne,
            Comparison(code) => {
                let message = format_args!("unknown comparison {code}");
                return Err(Violation::new(Rule::NotSimulated, message));
            }
        };
        let deadline = Instant::now() + SEMAPHORE_TIMEOUT;
        loop {
            let [value] = self.memory.dwords(wait.address)?;
            if releases(value.cmp(&wait.value)) {
                return Ok(());
            }
            if Instant::now() >= deadline {
                let message = "nothing releases the semaphore, so the GPU is reset";
                return Err(Violation::new(Rule::Submission, message));
            }
            // A running walker may be what releases it.
            self.stall()?;
            std::thread::sleep(SEMAPHORE_POLL);
        }
    }
}
