//! How much of a launch the GPU gets at once, and how long that should take.
//!
//! i915 resets a GPU whose backlog lasts some seconds, and before Gen9 nothing else can use the GPU
//! meanwhile. So a launch of many groups goes in slices, each sized by the kernel's known speed, and
//! each slice is charged to a budget. All times are in nanoseconds.

use crate::core::lock;
use crate::core::program::value::{Value, Values};
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

const MILLISECOND: u64 = 1_000_000;
/// What a process may have in flight: a third of the shortest limit, which is Gen7's heartbeat.
pub const BUDGET: u64 = 1000 * MILLISECOND;
/// The most work in a slice, and in a batch.
pub const SLICE: u64 = 250 * MILLISECOND;
/// Other data may make a kernel far slower than it was in an earlier launch.
const FIRST_SLICE: u64 = 10 * MILLISECOND;
/// The least charge for a launch of unknown speed. Two can be in flight, which keeps the GPU fed.
const UNKNOWN: u64 = 400 * MILLISECOND;
/// Launches that cost less are timed only as a batch, since a timestamp stalls the GPU.
const SMALL: u64 = MILLISECOND / 4;
/// The groups at one end of a range may have less to do than the rest.
const MAX_GROWTH: u64 = 16;
/// With this share of a wave, no two threads compete for an EU.
const UNCONTENDED_SHARE: u64 = 8;

/// What the time of a launch may depend on.
#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub values: &'a Values,
    pub threads: u64,
    /// As many of its threads as the GPU runs at once.
    pub wave: u64,
    /// The threads of its last slice.
    pub last_slice: Option<u64>,
}

pub struct Slice {
    pub threads: u64,
    /// The time that it is feared to take.
    pub cost: u64,
    /// It needs timestamps of its own.
    pub is_timed: bool,
}

/// A slice that was timed.
pub struct Sample {
    values: Values,
    range: u64,
    wave: u64,
    threads: u64,
    time: u64,
}

impl Sample {
    /// Of a slice that is yet to run.
    pub fn new(workload: Workload, threads: u64) -> Sample {
        let Workload { values, threads: range, wave, .. } = workload;
        let threads = threads.max(wave / UNCONTENDED_SHARE).max(1);
        Sample { values: values.clone(), range, wave, threads, time: 0 }
    }

    /// No launch is quicker than a wave.
    fn time_of(&self, threads: u64) -> u64 {
        self.time.saturating_mul(threads.max(self.wave.min(self.threads))) / self.threads
    }

    fn threads_within(&self, time: u64) -> u64 {
        self.threads.saturating_mul(time) / self.time
    }
}

/// What is known of one argument's effect on the time.
#[derive(Clone, Copy)]
struct Influence {
    /// A number may be a trip count, so one beyond this is feared to take longer in proportion.
    largest: u64,
    /// The least charge for a launch that changes it. This falls as changes prove harmless.
    doubt: u64,
}

struct Knowledge {
    sample: Sample,
    arguments: Vec<Influence>,
    /// The size of the range may be a trip count too.
    largest_range: u64,
    /// The mean of the small launches in the last batch that had one of this kernel's.
    mean: u64,
}

impl Knowledge {
    fn new(sample: Sample) -> Knowledge {
        let unknown = |value| Influence { largest: magnitude(value), doubt: UNKNOWN };
        let arguments = sample.values.iter().map(unknown).collect();
        Knowledge { arguments, largest_range: sample.range, mean: 0, sample }
    }

    /// How many times slower than the sample a launch may be, and its arguments' greatest doubt.
    fn suspicion(&self, workload: Workload) -> (u64, u64) {
        let beyond = |value: u64, largest: u64| if value > largest { value / largest } else { 1 };
        let mut growth = beyond(workload.threads, self.largest_range.max(1));
        let mut doubt = 0;
        if !Values::ptr_eq(workload.values, &self.sample.values) {
            let pairs = workload.values.iter().zip(&*self.sample.values);
            for ((new, old), influence) in pairs.zip(&self.arguments) {
                if !is_same(new, old) {
                    growth = growth.max(beyond(magnitude(new), influence.largest));
                    doubt = doubt.max(influence.doubt);
                }
            }
        }
        (growth, doubt)
    }

    fn learn(&mut self, new: Sample) {
        let old = &self.sample;
        let expected = old.time_of(new.threads);
        let exceeds = |time: u64, other: u64| time > other.saturating_mul(2).saturating_add(SMALL);
        // A larger launch is quicker for each thread in any case.
        let is_comparable = new.threads / 2 <= old.threads;
        let is_surprise =
            exceeds(new.time, expected) || is_comparable && exceeds(expected, new.time);
        let changes = new.values.iter().zip(&*old.values).zip(&mut self.arguments);
        for ((value, _), influence) in changes.filter(|((new, old), _)| !is_same(new, old)) {
            let Influence { largest, doubt } = *influence;
            *influence = if is_surprise {
                Influence { largest: magnitude(value), doubt: expected.max(new.time) }
            } else {
                Influence { largest: largest.max(magnitude(value)), doubt: doubt / 4 }
            };
        }
        self.largest_range =
            if is_surprise { new.range } else { self.largest_range.max(new.range) };
        self.mean = 0;
        // A small launch is mostly overhead, and says less than a large one that it agrees with.
        if is_surprise || new.threads >= old.threads / 2 {
            self.sample = new;
        }
    }
}

/// An argument's size as an integer, and at least 1.
fn magnitude(value: &Value) -> u64 {
    let Value::Bytes(bytes) = value else { return 1 };
    let number = match bytes[..] {
        [a] => a.into(),
        [a, b] => i16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
        ref other => other.try_into().map_or(1, i64::from_le_bytes),
    };
    number.unsigned_abs().max(1)
}

fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Bytes(one), Value::Bytes(other)) => one == other,
        (Value::Memory(one), Value::Memory(other)) => one.ptr_eq(other),
        (Value::Address(one), Value::Address(other))
        | (Value::LocalBytes(one), Value::LocalBytes(other)) => one == other,
        _ => std::mem::discriminant(one) == std::mem::discriminant(other),
    }
}

/// What is known of a kernel's speed.
#[derive(Default)]
pub struct Pace {
    knowledge: Mutex<Option<Knowledge>>,
    /// The last batch that had a small launch of the kernel.
    pub small_in_batch: AtomicU64,
}

impl Pace {
    pub fn note(&self, sample: Sample, time: u64) {
        let sample = Sample { time: time.max(1), ..sample };
        match &mut *lock(&self.knowledge) {
            Some(knowledge) => knowledge.learn(sample),
            unknown => *unknown = Some(Knowledge::new(sample)),
        }
    }

    /// Takes the mean time of a batch's small launches, of which some were this kernel's.
    pub fn note_mean(&self, time: u64) {
        lock(&self.knowledge).iter_mut().for_each(|knowledge| knowledge.mean = time);
    }

    /// What a launch of so many threads is likely to take, once some launch has been timed.
    pub fn likely_time(&self, threads: u64) -> Option<u64> {
        Some(lock(&self.knowledge).as_ref()?.sample.time_of(threads))
    }

    /// A launch's next slice. At an unknown speed, it has at most `trusted_waves`.
    pub fn next_slice(&self, workload: Workload, trusted_waves: u64) -> Slice {
        let Workload { wave, threads: range, .. } = workload;
        let trusted = trusted_waves * wave;
        let unknown = |threads: u64| UNKNOWN + (BUDGET - UNKNOWN) * threads.min(trusted) / trusted;
        let Some(knowledge) = &*lock(&self.knowledge) else {
            let threads = range.min(trusted);
            return Slice { threads, cost: unknown(threads), is_timed: true };
        };
        let sample = &knowledge.sample;
        let (growth, doubt) = knowledge.suspicion(workload);
        // Less than a wave would be no quicker.
        let threads = if range <= wave {
            range
        } else {
            let most = sample.threads_within(SLICE);
            let allowed = match workload.last_slice {
                Some(last) => most.min(last.saturating_mul(MAX_GROWTH)),
                None if doubt == UNKNOWN => most.min(trusted),
                None => most.min(trusted).max(sample.threads_within(FIRST_SLICE) / growth),
            };
            if allowed >= range { range } else { (allowed - allowed % wave).max(wave) }
        };
        let expected = sample.time_of(threads).max(knowledge.mean);
        let feared = expected.saturating_mul(growth).max(doubt);
        let cost =
            if feared > UNKNOWN { expected.max(feared.min(unknown(threads))) } else { feared };
        Slice { threads, cost: cost.min(BUDGET), is_timed: cost >= SMALL || threads < range }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;

    const WAVE: u64 = 168;

    /// Launches with two integer arguments. Gives each slice with its true time.
    fn launch(pace: &Pace, arguments: [u32; 2], threads: u64, wave_time: u64) -> Vec<(Slice, u64)> {
        let values = Arc::new(arguments.map(|it| Value::bytes(&it.to_le_bytes())).into());
        let mut workload = Workload { values: &values, threads, wave: WAVE, last_slice: None };
        let mut left = threads;
        let mut slices = Vec::new();
        while left != 0 {
            let slice = pace.next_slice(workload, 64);
            let taken = *workload.last_slice.insert(slice.threads.min(left));
            let time = taken.div_ceil(WAVE) * wave_time;
            if slice.is_timed {
                pace.note(Sample::new(workload, taken), time);
            }
            slices.push((slice, time));
            left -= taken;
        }
        slices
    }

    fn cost(pace: &Pace, arguments: [u32; 2], time: u64) -> u64 {
        launch(pace, arguments, WAVE, time)[0].0.cost
    }

    #[test]
    fn thirty_seconds_of_short_groups_go_in_quarter_seconds() {
        let slices = launch(&Pace::default(), [0; 2], 30_000 * WAVE, MILLISECOND);
        assert_eq!((slices.len(), slices.iter().map(|it| it.1).max()), (121, Some(SLICE)));
    }

    #[test]
    fn a_quick_kernel_is_sliced_only_the_first_time() {
        let pace = Pace::default();
        assert_eq!([0, 1].map(|_| launch(&pace, [0; 2], 1_000_000, 840).len()), [3, 1]);
    }

    #[test]
    fn a_kernel_that_is_known_to_be_slow_gets_no_waves_on_trust() {
        for (wave_time, waves) in [(20, 12), (200, 1), (500, 1)] {
            let pace = Pace::default();
            let [_, second] =
                [0, 1].map(|_| launch(&pace, [0; 2], 90 * WAVE, wave_time * MILLISECOND));
            assert!(second[0].0.threads == waves * WAVE && second[0].0.cost == second[0].1);
        }
    }

    #[test]
    fn an_argument_is_doubted_until_its_changes_prove_harmless() {
        let pace = Pace::default();
        let costs = Vec::from_iter((1..1000).map(|step| cost(&pace, [step, 0], 5000)));
        assert!(costs[..2].iter().all(|&cost| cost >= UNKNOWN));
        assert!(costs.iter().filter(|&&cost| cost >= SMALL).count() < 10);
        assert!(cost(&pace, [999, 1], 5000) >= UNKNOWN, "the other has never changed");
        assert!(cost(&pace, [100_000_000, 1], 5000) >= UNKNOWN, "it may be a trip count");
    }

    #[test]
    fn an_argument_that_matters_is_charged_its_worst() {
        let pace = Pace::default();
        let slow = 35 * MILLISECOND;
        for _ in 0..10 {
            cost(&pace, [0, 0], 5000);
            assert!(cost(&pace, [1, 0], slow) >= slow);
        }
    }

    #[test]
    fn small_launches_between_large_ones_do_not_get_those_sliced() {
        let pace = Pace::default();
        let mut slices = (0..20).map(|_| {
            launch(&pace, [16, 0], 1, 8000);
            launch(&pace, [1 << 20, 0], 400 * WAVE, 2500).len()
        });
        assert_eq!(slices.by_ref().skip(2).max(), Some(1));
    }

    #[test]
    fn a_slow_batch_has_its_small_launches_timed_again() {
        let pace = Pace::default();
        cost(&pace, [0; 2], 5000);
        pace.note_mean(35 * MILLISECOND);
        assert_eq!([0, 1].map(|_| cost(&pace, [0; 2], 5000)), [35 * MILLISECOND, 5000]);
    }
}
