//! Compute work on Intel GPUs through the i915 kernel interface.
//!
//! [`discover`] finds [`Adapter`]s. Opening one gives a [`Device`]: a range of addresses
//! in which [`Buffer`]s live. An [`Engine`] records [`Launch`]es into batches and submits them.

mod adapter;
mod address;
mod buffer;
mod cache;
mod device;
mod discovery;
mod engine;
mod error;
mod execute;
mod heap;
mod image;
mod kernel;
mod launch;
mod object;
mod payload;
mod placement;
mod record;
mod residency;
mod scratch;
mod sharing;
mod slab;
mod submission;
mod sync;

pub use adapter::Adapter;
pub use buffer::Buffer;
pub use device::Device;
pub use discovery::{Node, Refusal, discover};
pub use engine::Engine;
pub use error::{Error, Result};
pub use image::{
    COLUMN_WIDTH, Channels, Encoding, Format, Image, Layout, Sampler, Shape, Tiling, Wrap,
};
pub use kernel::{DmaBuf, PAGE_BYTES};
pub use launch::{
    Binding, Footprint, KERNEL_ALIGNMENT, KERNEL_PADDING, Launch, MAX_BINDINGS, MAX_SAMPLERS,
};
pub use placement::{Area, Placement};
pub use scratch::Scratch;
pub use submission::{Submission, Timestamp};

/// The width of the GPU's timestamp counter.
pub const TIMESTAMP_BITS: u32 = 36;
