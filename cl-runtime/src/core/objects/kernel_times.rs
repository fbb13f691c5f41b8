//! The table of `OCL_OUTPUT_KERNEL_PERF`: how long each kernel has run, by the GPU's own clock.

use crate::core::lock;
use crate::core::schedule::{Moment, Signal};
use crate::os;
use crate::os::settings::KernelTimes;
use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;
use std::sync::{Arc, Mutex, Once, OnceLock};

#[derive(Default)]
struct Times {
    launches: u64,
    milliseconds: f64,
    squares: f64,
    /// Only for [`KernelTimes::EachLaunch`].
    each: Vec<f64>,
}

struct Table {
    detail: KernelTimes,
    /// The process that made it. A child of that has only a copy.
    generation: u32,
    unfinished: VecDeque<(String, Arc<Signal>)>,
    kernels: BTreeMap<String, Times>,
}

static TABLE: OnceLock<Mutex<Table>> = OnceLock::new();

/// `signal` is that of a profiled launch.
pub fn note(detail: KernelTimes, kernel: String, signal: Arc<Signal>) {
    static AT_EXIT: Once = Once::new();
    let table = TABLE.get_or_init(|| {
        let generation = os::fork_generation();
        Mutex::new(Table {
            detail,
            generation,
            unfinished: VecDeque::new(),
            kernels: BTreeMap::new(),
        })
    });
    AT_EXIT.call_once(|| os::at_exit(print));
    let mut table = lock(table);
    table.unfinished.push_back((kernel, signal));
    while let Some(oldest) = table.unfinished.pop_front_if(|(_, signal)| signal.is_finished()) {
        table.count(oldest);
    }
}

extern "C" fn print() {
    // Another thread may have been stopped while it held the lock.
    if let Some(mut table) = TABLE.get().and_then(|table| table.try_lock().ok())
        && table.generation == os::fork_generation()
    {
        std::mem::take(&mut table.unfinished).into_iter().for_each(|launch| table.count(launch));
        os::print(table.text().as_bytes());
    }
}

impl Table {
    /// A launch that has not completed does not count.
    fn count(&mut self, (kernel, signal): (String, Arc<Signal>)) {
        let Some((start, end)) = signal.time(Moment::Started).zip(signal.time(Moment::Ended))
        else {
            return;
        };
        let milliseconds = (end - start) as f64 / 1e6;
        let times = self.kernels.entry(kernel).or_default();
        times.launches += 1;
        times.milliseconds += milliseconds;
        times.squares += milliseconds * milliseconds;
        times.each.extend((self.detail == KernelTimes::EachLaunch).then_some(milliseconds));
    }

    fn text(&self) -> String {
        let mut kernels = Vec::from_iter(&self.kernels);
        kernels.sort_by(|a, b| b.1.milliseconds.total_cmp(&a.1.milliseconds));
        let total: f64 = kernels.iter().map(|(_, times)| times.milliseconds).sum();
        let mut text =
            String::from("  total ms   share  launches     mean ms  deviation  kernel\n");
        for (name, Times { launches, milliseconds, squares, each }) in kernels {
            let mean = milliseconds / *launches as f64;
            let deviation = (squares / *launches as f64 - mean * mean).max(0.0).sqrt();
            let share = 100.0 * milliseconds / total.max(f64::MIN_POSITIVE);
            _ = writeln!(
                text,
                "{milliseconds:10.3} {share:6.1}% {launches:9} {mean:11.3} {deviation:10.3}  {name}"
            );
            for (number, milliseconds) in (1..).zip(each) {
                _ = writeln!(text, "{milliseconds:10.3}{:40}    launch {number}", "");
            }
        }
        text + &format!("{total:10.3}{:42}all\n", "")
    }
}
