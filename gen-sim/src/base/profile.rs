//! Where a launch's modelled cycles go, and why.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// A part of the GPU that can be the bottleneck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    Arithmetic,
    /// The one of an EU's two pipes that does math and 64-bit types.
    SecondPipe,
    DataPort,
    Sampler,
    L3,
    Llc,
    Dram,
    Dispatcher,
}

/// A reason for cycles that a kernel's author can often remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Strided,
    BankConflicts,
    PrivateMemory,
    Spills,
    Divergence,
    /// A group's size is no multiple of the SIMD width.
    PartialThreads,
    Doubles,
    LongIntegers,
    MathUnit,
    Atomics,
    Barriers,
    Latency,
    LaunchOverhead,
}

/// Two sums, of which the quotient matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ratio(pub u64, pub u64);

impl Ratio {
    pub fn value(self) -> Option<f64> {
        (self.1 != 0).then(|| self.0 as f64 / self.1 as f64)
    }
}

impl AddAssign for Ratio {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
        self.1 += other.1;
    }
}

/// Of a launch, or of a line's share in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub cycles: u64,
    /// The cycles that each unit would need if all its copies shared the work.
    pub busy: BTreeMap<Unit, u64>,
    /// The part of the cycles that is put down to each cause.
    pub lost: BTreeMap<Cause, u64>,
    /// Of the lanes of arithmetic instructions.
    pub idle_lanes: Ratio,
    /// Of the GPU's thread slots, over time.
    pub occupancy: Ratio,
    /// For each message to a buffer.
    pub cache_lines: Ratio,
    /// That the banks take, for each message to local memory.
    pub bank_turns: Ratio,
}

impl Profile {
    pub fn limiting_unit(&self) -> Option<(Unit, u64)> {
        self.busy.iter().map(|(&unit, &cycles)| (unit, cycles)).max_by_key(|it| it.1)
    }
}

impl AddAssign<&Profile> for Profile {
    fn add_assign(&mut self, other: &Self) {
        self.cycles += other.cycles;
        other.busy.iter().for_each(|(&unit, more)| *self.busy.entry(unit).or_default() += more);
        other.lost.iter().for_each(|(&cause, more)| *self.lost.entry(cause).or_default() += more);
        self.idle_lanes += other.idle_lanes;
        self.occupancy += other.occupancy;
        self.cache_lines += other.cache_lines;
        self.bank_turns += other.bank_turns;
    }
}
