//! The C entry points. Each checks its arguments as the specification says, then calls `core`.
//!
//! An entry point is a function under `#[apply(entry_point)]`, which `support::entry` describes.
//! Its parameters' types turn C's pointers into Rust values, and its errors carry their reasons.
#![allow(non_snake_case, reason = "the entry points have the specification's names")]

// Layer: what the entry points share
mod support;

// Layer: what extensions use of the core API
mod device_queue;
mod execute;
mod image_description;
mod image_transfer;
mod map;
mod shared;
mod transfer;

// Layer: the extensions
mod ext;

// Layer: the other entry points of the core API
mod absent;
mod build;
mod context;
mod device;
mod event;
mod image;
mod indirect;
mod kernel;
mod memory;
mod pipe;
mod platform;
mod program;
mod queue;
mod sampler;

// Layer: what the ICD loader sees
mod dispatch;
