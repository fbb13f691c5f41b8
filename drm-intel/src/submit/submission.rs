//! A batch that the kernel has taken.

use super::residency::Resident;
use crate::error::{Error, Result};
use crate::kernel::uapi;
use crate::memory::Buffer;
use crate::record::MARK;
use crate::sync::lock;
use gen_device::Family;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

/// How often, and how long, to look for a batch's end when the kernel will not wait for it. By then
/// it has reset a GPU that hangs.
const POLL: Duration = Duration::from_millis(1);
const PATIENCE: Duration = Duration::from_secs(30);

/// The width of the GPU's timestamp counter.
pub const TIMESTAMP_BITS: u32 = 36;

/// A place in a batch where the GPU records its clock.
#[derive(Clone, Copy, Debug)]
pub struct Timestamp(pub(crate) usize);

/// A submitted batch. It keeps its buffers from being reused, so drop it only after waiting.
#[derive(Debug)]
pub struct Submission {
    pub(crate) batch: Buffer,
    pub(crate) context: u32,
    pub(crate) buffers: Mutex<Vec<Resident>>,
}

impl Submission {
    /// Sleeps until the batch has left the GPU, and fails unless it ran to its end.
    pub fn wait(&self) -> Result<()> {
        let file = &self.batch.device().file;
        let wait = uapi::GemWait { handle: self.batch.object().handle, flags: 0, timeout_ns: -1 };
        // The batch runs on if the kernel lacks the memory to wait. An error now would let the
        // application free memory that the GPU is still writing.
        let start = Instant::now();
        while let Err(error) = file.request(wait) {
            let is_marked = self.read(MARK) != 0;
            thread::sleep(POLL);
            if is_marked {
                break;
            } else if start.elapsed() > PATIENCE {
                return Err(error);
            }
        }
        // Another thread that waits for the batch must not keep its memory from this one.
        lock(&self.buffers).clear();
        // The wait succeeds after a reset too. The statistics count for the whole context, so only
        // the mark tells which of its batches got through.
        if self.read(MARK) != 0 {
            return Ok(());
        }
        let resets =
            file.request(uapi::ResetStats { context: self.context, ..Default::default() })?;
        let limit = time_limit(self.batch.device().adapter().gpu.family);
        Err(if resets.batch_active != 0 { Error::Reset(limit) } else { Error::Cancelled })
    }

    /// The clock's ticks, after a successful wait.
    pub fn timestamp(&self, timestamp: Timestamp) -> u64 {
        self.read(timestamp.0)
    }

    fn read(&self, offset: usize) -> u64 {
        // SAFETY: the offset is that of an aligned result, which every batch has in the same place,
        // and `self` keeps the batch mapped.
        unsafe { self.batch.as_ptr().add(offset).cast::<u64>().read_volatile() }
    }
}

/// The likely cause of a reset. The kernel does not tell the actual one.
fn time_limit(family: &Family) -> &'static str {
    if family.commands.has_preemption_control {
        "a work-group may have outlasted i915's preemption timeout \
         (640 ms, /sys/class/drm/card*/engine/rcs0/preempt_timeout_ms)"
    } else if family.has_private_address_space {
        "a launch may have outlasted i915's heartbeat \
         (12 s, four beats of /sys/class/drm/card*/engine/rcs0/heartbeat_interval_ms)"
    } else {
        "a launch may have outlasted i915's heartbeat \
         (3 s, one beat of /sys/class/drm/card*/engine/rcs0/heartbeat_interval_ms)"
    }
}
