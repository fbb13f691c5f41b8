//! The runtime's behaviour, through the C API.
#![allow(deprecated, reason = "the driver must keep the older calls working")]

#[macro_use]
mod support;

mod allocation;
mod backlog;
mod beignet;
mod cache;
mod callbacks;
mod command_buffers;
mod device_address;
mod dispatch;
mod enqueue;
mod events;
mod faults;
mod formats;
mod gpus;
mod host;
mod identity;
mod il;
mod images;
mod kernels;
mod memory;
mod mipmaps;
mod objects;
mod pipes;
mod private;
mod programs;
mod queues;
mod reasons;
mod relocation;
mod semaphores;
mod shared;
mod sharing;
mod sweeps;
mod threads;
mod transfers;
mod unified;
mod variants;
