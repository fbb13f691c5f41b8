//! The input, time and memory that one build may take. Some small sources need more than any
//! machine has.

use gen_binary::protocol::{Message, Request};
use std::num::NonZeroU32;
use std::os::unix::process::parent_id;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs};

const SECONDS: Limit = Limit { variable: "CRULLER_BUILD_SECONDS", default: 600, unit: "seconds" };
const MEMORY: Limit = Limit { variable: "CRULLER_BUILD_MIB", default: 3072, unit: "MiB of memory" };
const MAX_INPUT_MIB: usize = 64;
const INTERVAL: Duration = Duration::from_millis(50);

/// Why a build cannot start or go on.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("{variable} must be a positive number of {unit}")]
    BadLimit { variable: &'static str, unit: &'static str },
    #[error("the build reached its limit of {limit} {unit}, which {variable} can raise")]
    LimitReached { limit: u32, variable: &'static str, unit: &'static str },
    #[error("the program has {bytes} bytes, and the limit is {MAX_INPUT_MIB} MiB")]
    LongInput { bytes: usize },
    #[error("the application has gone")]
    Orphaned,
}

struct Limit {
    variable: &'static str,
    default: u32,
    unit: &'static str,
}

impl Limit {
    fn value(&self) -> Result<u32, Stop> {
        let Some(text) = env::var_os(self.variable).filter(|text| !text.is_empty()) else {
            return Ok(self.default);
        };
        let number = text.to_string_lossy().parse().map(NonZeroU32::get);
        number.map_err(|_| Stop::BadLimit { variable: self.variable, unit: self.unit })
    }

    fn check(&self, used: u64) -> Result<(), Stop> {
        let limit = self.value()?;
        if used < limit.into() {
            return Ok(());
        }
        Err(Stop::LimitReached { limit, variable: self.variable, unit: self.unit })
    }
}

/// Waits until the other end of `job` is dropped, or says why the build must stop.
pub fn watch(job: &Receiver<()>) -> Result<(), Stop> {
    let start = Instant::now();
    let parent = parent_id();
    while job.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
        SECONDS.check(start.elapsed().as_secs())?;
        MEMORY.check(resident_kib().unwrap_or(0) >> 10)?;
        if parent_id() != parent {
            return Err(Stop::Orphaned);
        }
    }
    Ok(())
}

/// Fails if the sources, headers or IR of a request are too long between them.
pub fn check_input(request: &mut Request) -> Result<(), Stop> {
    let bytes: usize = request.binary_fields().iter().map(|field| field.len()).sum();
    if bytes > MAX_INPUT_MIB << 20 {
        return Err(Stop::LongInput { bytes });
    }
    Ok(())
}

/// Fails if a variable holds no limit.
pub fn check_variables() -> Result<(), Stop> {
    SECONDS.value().and(MEMORY.value()).map(drop)
}

fn resident_kib() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    line.split_whitespace().next()?.parse().ok()
}
