//! Puts a kernel's profile into words.

use super::kernels::{Kernel, name_of_line};
use gen_sim::profile::{Cause, Profile, Ratio, Unit};
use std::cmp::Reverse;

/// A cause of fewer of a kernel's cycles is not worth its author's time.
const LEAST_PERCENT: u64 = 10;
/// If no unit is busier than this, threads mostly wait.
const LIMITING_PERCENT: u64 = 50;

pub fn percent(part: u64, whole: u64) -> u64 {
    Ratio(100 * part, whole).value().map_or(0, |value| value.round() as u64)
}

pub fn name_of_unit(unit: Unit) -> &'static str {
    match unit {
        Unit::Arithmetic => "arithmetic",
        Unit::SecondPipe => "the pipe for math and 64-bit types",
        Unit::DataPort => "the data port",
        Unit::Sampler => "the sampler",
        Unit::L3 => "L3 bandwidth",
        Unit::Llc => "LLC bandwidth",
        Unit::Dram => "memory bandwidth",
        Unit::Dispatcher => "starting threads",
    }
}

pub fn name_of_cause(cause: Cause) -> &'static str {
    match cause {
        Cause::Strided => "strided access",
        Cause::BankConflicts => "bank conflicts",
        Cause::PrivateMemory => "private array in memory",
        Cause::Spills => "register spills",
        Cause::Divergence => "divergence",
        Cause::PartialThreads => "partial threads",
        Cause::Doubles => "doubles",
        Cause::LongIntegers => "64-bit integers",
        Cause::MathUnit => "math unit",
        Cause::Atomics => "contended atomics",
        Cause::Barriers => "waiting at barriers",
        Cause::Latency => "waiting for memory",
        Cause::LaunchOverhead => "small launches",
    }
}

pub struct Finding {
    pub cause: Cause,
    /// Of the kernel's cycles.
    pub percent: u64,
    /// The line that loses most to it.
    pub place: Option<String>,
    pub advice: String,
}

/// The worst first.
pub fn findings(kernel: &Kernel, whole: &Profile) -> Vec<Finding> {
    let mut causes = Vec::from_iter(whole.lost.iter().map(|(&cause, &cycles)| (cause, cycles)));
    causes.retain(|&(_, cycles)| percent(cycles, whole.cycles) >= LEAST_PERCENT);
    causes.sort_by_key(|&(_, cycles)| Reverse(cycles));
    let finding = |(cause, cycles)| {
        let losers = kernel.lines.iter().filter(|((_, line), _)| *line != 0);
        let losers =
            losers.filter_map(|(&at, line)| Some((line.profile.lost.get(&cause)?, at, line)));
        let worst = losers.max_by_key(|loser| loser.0);
        Finding {
            cause,
            percent: percent(cycles, whole.cycles),
            place: worst.map(|(_, at, _)| name_of_line(at)),
            advice: advice(cause, kernel, whole, worst.map_or(whole, |(.., line)| &line.profile)),
        }
    };
    causes.into_iter().map(finding).collect()
}

fn advice(cause: Cause, kernel: &Kernel, whole: &Profile, line: &Profile) -> String {
    let launch = kernel.first();
    let share = |Ratio(part, whole)| percent(part, whole);
    match cause {
        Cause::Strided => format!(
            "A message touches {} cache lines. Let neighbouring work-items take neighbouring \
             elements.",
            quotient(line.cache_lines)
        ),
        Cause::BankConflicts => format!(
            "A message to local memory takes {} turns. Pad the rows, so that neighbouring \
             work-items are not a multiple of 16 dwords apart.",
            quotient(line.bank_turns)
        ),
        Cause::PrivateMemory => format!(
            "Each work-item keeps {} bytes in memory. Constant indices would let them stay in \
             registers.",
            launch.private_bytes_per_item.unwrap_or(0)
        ),
        Cause::Spills => {
            "Too many values are live at once. Unroll less, or split the kernel.".into()
        }
        Cause::Divergence => format!(
            "{}% of the lanes idle while others run. Let neighbouring work-items take the same \
             branches.",
            share(line.idle_lanes)
        ),
        Cause::PartialThreads => format!(
            "A thread has {} lanes. Make the work-group's size a multiple of that.",
            launch.simd
        ),
        Cause::Doubles => "Doubles run at a quarter of the rate of floats. A literal such as 3.0 \
                           is a double: write 3.0f."
            .into(),
        Cause::LongIntegers => "They run at a quarter of the rate of int. size_t is one.".into(),
        Cause::MathUnit => "Divisions, roots and exponentials take two lanes a cycle. Hoist them, \
                            or multiply by a reciprocal."
            .into(),
        Cause::Atomics => "Lanes take turns on one address. Combine their values first.".into(),
        Cause::Barriers => "Use fewer barriers, or smaller work-groups.".into(),
        Cause::Latency => format!(
            "Occupancy is {}%. More work-items, less local memory, or loads that do not depend \
             on each other would hide the wait.",
            share(whole.occupancy)
        ),
        Cause::LaunchOverhead => "Give each launch more work.".into(),
    }
}

fn quotient(ratio: Ratio) -> String {
    ratio.value().map_or("-".into(), |value| format!("{value:.1}"))
}

/// Each has a name and a value.
pub fn facts(kernel: &Kernel, whole: &Profile) -> [(&'static str, String); 7] {
    let launch = kernel.first();
    let share = |Ratio(part, whole)| format!("{}%", percent(part, whole));
    let (unit, busy) = whole.limiting_unit().unwrap_or((Unit::Dispatcher, 0));
    let limit = match (name_of_unit(unit), percent(busy, whole.cycles)) {
        (name, busy @ LIMITING_PERCENT..) => format!("{name}, {busy}% busy"),
        (name, busy) => format!("latency; the busiest unit is {name}, at {busy}%"),
    };
    let per_message = |ratio: Ratio, what: &str| match ratio.value() {
        Some(value) => format!("{value:.1} {what}"),
        None => "no such messages".into(),
    };
    let spills = match (kernel.total(|it| it.scratch_messages), launch.scratch_bytes_per_thread) {
        (0, _) => "none".into(),
        (messages, Some(bytes)) => format!("{messages} messages, {bytes} bytes for each thread"),
        (messages, None) => format!("{messages} messages"),
    };
    let private = match launch.private_bytes_per_item {
        Some(0) => "none".into(),
        Some(bytes) => format!("{bytes} bytes for each work-item"),
        None => "unknown".into(),
    };
    [
        ("limited by", limit),
        ("idle lanes", share(whole.idle_lanes)),
        ("occupancy", share(whole.occupancy)),
        ("cache lines", per_message(whole.cache_lines, "for each message to a buffer")),
        ("local banks", per_message(whole.bank_turns, "turns for each message to local memory")),
        ("spills", spills),
        ("private memory", private),
    ]
}
