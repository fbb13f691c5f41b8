//! The mailbox through which kernels enqueue others. `library/enqueue.cl` is its other reader.
//!
//! It holds a [`Header`], a ring of the numbers of free events, the [`Event`]s, and the records.

use bytemuck::{Pod, Zeroable};

/// A block's kernel is named this and its number, which no kernel of OpenCL C can be.
pub const BLOCK_PREFIX: &str = "block.";
/// Fixed, since a kernel can ask for a block's sizes before that has been compiled.
pub const BLOCK_LANES: u32 = 16;
pub const EVENTS: usize = 16384;

pub const FREE_START: usize = size_of::<Header>();
pub const EVENTS_START: usize = FREE_START + EVENTS * size_of::<u32>();
pub const RECORDS_START: usize = EVENTS_START + EVENTS * size_of::<Event>();

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// 0, or a queue's size with its serial number in the high dword.
    pub default_queue: u64,
    pub explains_failures: u32,
    /// The bytes of all the commands that have not run.
    pub charged: u32,
    /// The bytes of the records.
    pub written: u32,
    /// These two count places in the ring, without wrapping at its end.
    pub next_free: u32,
    pub free_end: u32,
    pub unused: u32,
}

/// Events are numbered from 1.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Event {
    pub references: u32,
    pub status: i32,
    /// 0, or the address at which a kernel wants `times`.
    pub capture: u64,
    /// In nanoseconds, from the start until the end, and until all children have ended too.
    pub times: [u64; 2],
}

/// The size of each local argument follows, then the captured bytes, then the wait list.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    /// With all that follows.
    pub bytes: u32,
    /// The [`Input::Sender`](crate::Input::Sender) of the launch that wrote it.
    pub sender: u32,
    /// A block's number, or [`Record::MARKER`].
    pub block: u32,
    /// 0 for none.
    pub event: u32,
    pub waits: u32,
    pub local_arguments: u32,
    pub captured_bytes: u32,
    pub dimensions: u32,
    pub offset: [u32; 3],
    pub global_size: [u32; 3],
    /// Zeros leave the choice to the driver.
    pub local_size: [u32; 3],
}

impl Record {
    pub const MARKER: u32 = u32::MAX;
}
