//! Compute work on Intel GPUs through the i915 kernel interface.
//!
//! [`discover`] finds [`Adapter`]s. Opening one gives a [`Device`]: a range of addresses
//! in which [`Buffer`]s live. An [`Engine`] records [`Launch`]es into batches and submits them.

// Layer: errors and locks.
mod error;
mod sync;

// Layer: the kernel's interface, and how the hardware lays data out.
mod image;
mod kernel;
mod payload;

// Layer: finding GPUs.
mod gpu;

// Layer: their memory.
mod memory;

// Layer: launches, and the commands that make them.
mod launch;
mod record;

// Layer: running those commands.
mod submit;

pub use error::{Error, Result};
pub use gpu::{Adapter, Node, PciAddress, Refusal, discover};
pub use image::{
    COLUMN_WIDTH, Channels, Encoding, Fold, Format, Image, Layout, Level, Sampler, Shape, Tiling,
    Wrap,
};
pub use kernel::{DmaBuf, PAGE_BYTES, SyncFile};
pub use launch::{
    Binding, Footprint, KERNEL_ALIGNMENT, KERNEL_PADDING, Launch, MAX_BINDINGS, MAX_SAMPLERS,
};
pub use memory::{Area, Buffer, Device, Placement, Scratch};
pub use payload::{LaneOrder, SQUARE_SIDE};
pub use submit::{Engine, Priority, Submission, TIMESTAMP_BITS, Timestamp};
