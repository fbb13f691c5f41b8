//! i915's limits on time, applied to modelled time.
//!
//! On a real machine, whether a limit strikes depends on when the heartbeat falls and on what other
//! programs want of the GPU. Here each falls at the worst moment.

use std::fmt::{self, Display};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use gen_commands::registers::Preemption;

use crate::base::settings::{KernelVersion, Settings};
use crate::base::waiver::break_rule;
use crate::base::{Outcome, Rule, lock};

const ENGINE_FOLDER: &str = "/sys/class/drm/card*/engine/rcs0";
/// The heartbeat's interval is 2.5 s, but its timer is rounded up to a whole second.
const BEAT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Timeout {
    /// A request that joins the end of the queue has to run within some beats
    /// (`intel_engine_heartbeat.c`).
    Heartbeat { beats: u32 },
    /// `DRM_I915_REQUEST_TIMEOUT` in `Kconfig.profile`.
    Request,
    /// `DRM_I915_PREEMPT_TIMEOUT`, where the engine yields between groups.
    GroupPreemption,
    /// The same, where it yields only between commands.
    WalkerPreemption,
    /// `I915_SEQNO_DEAD_TIMEOUT` in `intel_hangcheck.c`.
    BatchHangcheck,
    /// `I915_ENGINE_DEAD_TIMEOUT`, for a streamer that does not move.
    WalkerHangcheck,
}

impl Timeout {
    /// Those that hold for a context that has made this choice, if any.
    fn in_force(settings: &Settings, preemption: Option<Preemption>) -> Vec<Self> {
        let family = settings.gpu().family;
        if settings.kernel < KernelVersion(5, 5) {
            return vec![Self::BatchHangcheck, Self::WalkerHangcheck];
        }
        let mut timeouts = Vec::new();
        if family.commands.has_preemption_control {
            let initial = if family.commands.starts_with_command_preemption {
                Preemption::BETWEEN_COMMANDS
            } else {
                Preemption::WITHIN_THREADS
            };
            match preemption.unwrap_or(initial) {
                Preemption::WITHIN_THREADS if family.commands.preempts_within_threads => {}
                Preemption::WITHIN_THREADS | Preemption::BETWEEN_GROUPS => {
                    timeouts.push(Self::GroupPreemption)
                }
                _ => timeouts.push(Self::WalkerPreemption),
            }
        } else {
            // A scheduler raises the request's priority three times before it gives up. Gen7's one
            // ring has none.
            let beats = if family.has_private_address_space { 4 } else { 1 };
            timeouts.push(Self::Heartbeat { beats });
        }
        timeouts.extend((settings.kernel >= KernelVersion(5, 13)).then_some(Self::Request));
        timeouts
    }

    fn length(self) -> Duration {
        match self {
            Self::Heartbeat { beats } => BEAT * beats,
            Self::Request => Duration::from_secs(20),
            Self::GroupPreemption | Self::WalkerPreemption => Duration::from_millis(640),
            Self::BatchHangcheck => Duration::from_secs(12),
            Self::WalkerHangcheck => Duration::from_secs(4),
        }
    }
}

impl Display for Timeout {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const QUEUED: &str = "the batch, with those before it,";
        let sysfs = |file| format!("{ENGINE_FOLDER}/{file}");
        let parameter = |name| format!("the module parameter i915.{name}");
        let preemption = ("preemption timeout", sysfs("preempt_timeout_ms"));
        let hangcheck = ("hang check", parameter("enable_hangcheck"));
        let (culprit, (limit, setting)) = match self {
            Self::Heartbeat { .. } => (QUEUED, ("heartbeat", sysfs("heartbeat_interval_ms"))),
            Self::Request => (QUEUED, ("request timeout", parameter("request_timeout_ms"))),
            Self::GroupPreemption => ("a work-group", preemption),
            Self::WalkerPreemption => ("a walker that cannot be preempted", preemption),
            Self::BatchHangcheck => ("the batch", hangcheck),
            Self::WalkerHangcheck => ("a walker", hangcheck),
        };
        let result = if *self == Self::Request { "it is cancelled" } else { "the GPU is reset" };
        let length = self.length();
        write!(out, "{culprit} outlasts i915's {limit} of {length:?} ({setting}), so {result}")
    }
}

/// The modelled time that the engine has spent on batches. It never runs ahead of the host's clock,
/// so work piles up before a slow GPU as it would before a real one.
#[derive(Default)]
pub struct BusyTime(Mutex<Progress>);

#[derive(Default)]
struct Progress {
    reached: Duration,
    /// When the latest batch started, on this clock and on the host's.
    batch: Option<(Duration, Instant)>,
    last_reset: Duration,
}

impl BusyTime {
    pub fn now(&self) -> Duration {
        let Progress { reached, batch, .. } = *lock(&self.0);
        batch.map_or(reached, |(start, on_host)| reached.min(start + on_host.elapsed()))
    }

    /// The heartbeat starts afresh.
    pub fn note_reset(&self) {
        let mut progress = lock(&self.0);
        progress.last_reset = progress.reached;
    }
}

/// Times one batch.
pub struct Stopwatch {
    settings: Arc<Settings>,
    busy: Arc<BusyTime>,
    submitted: Duration,
    /// The submission, or a later reset.
    heartbeat_since: Duration,
    started: (Duration, Instant),
    /// Of the walkers that have ended.
    cycles: u64,
    timeouts: Vec<Timeout>,
    expired: Vec<Timeout>,
}

impl Stopwatch {
    pub fn start(settings: &Arc<Settings>, busy: &Arc<BusyTime>, submitted: Duration) -> Self {
        let mut progress = lock(&busy.0);
        let started = (progress.reached, Instant::now());
        progress.batch = Some(started);
        let heartbeat_since = submitted.max(progress.last_reset);
        Self {
            settings: settings.clone(),
            busy: busy.clone(),
            submitted,
            heartbeat_since,
            started,
            cycles: 0,
            timeouts: Vec::new(),
            expired: Vec::new(),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.settings.duration_of(self.cycles)
    }

    /// `preemption` is where the context has said that the engine may yield.
    pub fn start_walker(&mut self, preemption: Option<Preemption>) {
        self.timeouts = Timeout::in_force(&self.settings, preemption);
    }

    /// Fails if a limit has passed at the walker's cycle `now`, when its oldest live group dates
    /// from the cycle `oldest_group`. Otherwise none passes before the cycle that this returns.
    pub fn check(&mut self, now: u64, oldest_group: u64) -> Outcome<u64> {
        let walker_start = self.started.0 + self.elapsed();
        let deadlines = self.timeouts.iter().filter(|it| !self.expired.contains(it)).map(|&it| {
            let since = match it {
                Timeout::Heartbeat { .. } => self.heartbeat_since,
                Timeout::Request => self.submitted,
                Timeout::BatchHangcheck => self.started.0,
                Timeout::WalkerPreemption | Timeout::WalkerHangcheck => walker_start,
                Timeout::GroupPreemption => walker_start + self.settings.duration_of(oldest_group),
            };
            (self.settings.cycles_in((since + it.length()).saturating_sub(walker_start)), it)
        });
        match deadlines.min_by_key(|&(cycle, _)| cycle) {
            Some((cycle, timeout)) if cycle < now => {
                self.expired.push(timeout);
                if let Err(violation) = break_rule(Rule::Submission, timeout) {
                    self.cycles += cycle;
                    lock(&self.busy.0).reached = self.started.0 + self.elapsed();
                    return Err(violation);
                }
                self.check(now, oldest_group)
            }
            next => Ok(next.map_or(u64::MAX, |(cycle, _)| cycle)),
        }
    }

    /// Sleeps if the walker was simulated in less than its modelled time.
    pub fn end_walker(&mut self, cycles: u64) -> Outcome {
        self.check(cycles, cycles)?;
        self.cycles += cycles;
        lock(&self.busy.0).reached = self.started.0 + self.elapsed();
        std::thread::sleep(self.elapsed().saturating_sub(self.started.1.elapsed()));
        Ok(())
    }

    /// i915 drops such a batch without blaming its context.
    pub fn is_cancelled(&self) -> bool {
        self.expired.last() == Some(&Timeout::Request)
    }
}
