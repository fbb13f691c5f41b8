//! The model's numbers, in GPU clock cycles. `docs/simulator.md` gives the source of each.

/// An EU's arithmetic.
pub struct Pipes {
    /// A pipe takes this many bytes of a result in a cycle.
    pub bytes: u64,
    /// No instruction holds its pipe for less.
    pub least_issue: u64,
    pub latency: u64,
    pub flag_latency: u64,
    pub accumulator_latency: u64,
    /// For eight lanes of the math unit: how long they hold it, and their latency.
    pub math: (u64, u64),
}

pub const TWO_PIPES: Pipes = Pipes {
    bytes: 16,
    least_issue: 2,
    latency: 8,
    flag_latency: 12,
    accumulator_latency: 4,
    math: (4, 16),
};
pub const ONE_PIPE: Pipes = Pipes {
    bytes: 32,
    least_issue: 1,
    latency: 10,
    flag_latency: 16,
    accumulator_latency: 6,
    math: (4, 17),
};

pub const BRANCH_ISSUE: u64 = 8;
pub const WIDE_LATENCY: u64 = 12;
/// Where a token tells of it, a send has read its payload after this, and a cycle for each register.
pub const PAYLOAD_LATENCY: u64 = 8;
pub const MATH_POWER: (u64, u64) = (8, 24);
pub const MATH_INTEGER_DIVIDE: (u64, u64) = (16, 28);

pub const INSTRUCTION_CACHE_BYTES: usize = 48 << 10;
pub const INSTRUCTION_CACHE_WAYS: usize = 12;
/// What a miss costs when the line follows the last one, and so was being prefetched.
pub const PREFETCHED_MISS_LATENCY: u64 = L3_LATENCY / 8;

pub const DATA_CACHE_WAYS: usize = 8;
/// The share of its ports' peak, a line a cycle for each subslice, that the L3 sustains.
pub const L3_SUSTAINED_PERCENT: u64 = 74;
pub const LLC_BYTES: usize = 4 << 20;
pub const L3_LATENCY: u64 = 147;
pub const LLC_LATENCY: u64 = 256;
pub const DRAM_LATENCY: u64 = 440;
pub const LOCAL_BANKS: usize = 16;
pub const LOCAL_LATENCY: u64 = 60;
pub const SAMPLER_LATENCY: u64 = 300;
pub const SAMPLER_LANES_PER_CYCLE: u64 = 4;
pub const BARRIER_LATENCY: u64 = 30;

/// The dispatcher starts a thread in this many cycles, plus one for every 64 bytes of payload.
pub const THREAD_DISPATCH: u64 = 2;
pub const WALKER_OVERHEAD: u64 = 500;
