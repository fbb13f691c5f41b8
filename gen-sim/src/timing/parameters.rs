//! The model's numbers, in GPU clock cycles. `docs/simulator.md` gives the source of each.

/// Each of an EU's two pipes takes this many bytes of a result in a cycle.
pub const PIPE_BYTES: u64 = 16;
/// No instruction holds its pipe for less.
pub const LEAST_ISSUE: u64 = 2;
pub const BRANCH_ISSUE: u64 = 8;
pub const ALU_LATENCY: u64 = 8;
pub const WIDE_LATENCY: u64 = 12;
pub const FLAG_LATENCY: u64 = 12;
pub const ACCUMULATOR_LATENCY: u64 = 4;
/// For eight lanes of the math unit: how long they hold it, and their latency.
pub const MATH: (u64, u64) = (4, 16);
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
