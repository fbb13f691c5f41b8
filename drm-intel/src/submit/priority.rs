//! How a context's batches rank against those of other contexts and programs.

use crate::kernel::DrmFile;
use crate::kernel::uapi::{ContextParam, ContextSetParam};

/// The values are the ends and the middle of i915's range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Low = -1023,
    #[default]
    Medium = 0,
    High = 1023,
}

impl Priority {
    /// Gives the context's later batches this priority, as far as the kernel agrees. It has none
    /// before Gen8 or Linux 4.15, and raises one only for a process with `CAP_SYS_NICE`.
    pub(super) fn apply(self, file: &DrmFile, context: u32) {
        let value = (self as i64).cast_unsigned();
        let request = ContextSetParam { context, size: 0, param: ContextParam::Priority, value };
        if let Err(error) = file.request(request) {
            tracing::info!("the priority {self:?} is refused: {error}");
            if self == Priority::High {
                Priority::Medium.apply(file, context);
            }
        }
    }
}
