//! The commands, state and registers of Intel Gen GPUs, as named fields.
//!
//! The driver packs with this crate and the simulator unpacks with it. Other people's drivers run
//! on the simulator, so they confirm the very positions that Cruller uses.
//!
//! ```
//! use gen_commands::Structure;
//! use gen_commands::pipeline::{PipeControl, PostSync};
//! use gen_device::Encoding;
//!
//! let command = PipeControl {
//!     stall: true,
//!     post_sync: PostSync::TIMESTAMP,
//!     address: 0x1_0000_2000,
//!     ..PipeControl::ZERO
//! };
//! let packet = command.pack(Encoding::Gen9)?;
//! assert_eq!(*packet, [0x7a00_0004, 0x10_c000, 0x2000, 1, 0, 0]);
//! assert_eq!(Vec::from_iter(packet.addresses()), [2]);
//! assert_eq!(PipeControl::unpack(Encoding::Gen9, &packet), command);
//!
//! let refusal = command.pack(Encoding::Gen7).unwrap_err();
//! assert_eq!(refusal.to_string(), "PIPE_CONTROL's address cannot hold 0x100002000 on Gen7");
//! # Ok::<(), gen_commands::Error>(())
//! ```
//!
//! # How it is arranged
//!
//! - A *structure* is a command ([`streamer`], [`pipeline`], [`media`]), a piece of [`state`] or
//!   one of the [`registers`]. It is declared once, with the fields that the driver or the
//!   simulator touches on any generation.
//! - A structure's *layout* gives its length and the position of each field.
//! - A *table* has the layout of every structure in one [`Encoding`](gen_device::Encoding). Gen7's
//!   is written out, and each later one is its differences from the last.
//!
//! Fields hold plain values. A position knows if the hardware wants a count less one, a number of
//! larger units, or mask bits beside it. [`Structure::pack`] refuses what does not fit: a value
//! that is too large or misaligned, or anything but zero in a field that the encoding lacks. The
//! tables are constants, so packing compiles to shifts and allocates nothing.
//!
//! Sequences and choices are not here. `drm-intel` has the former, and `gen-device` the latter.
//!
//! # Adding a command
//!
//! 1. Declare it in `structures/`, with its opcode and fields.
//! 2. Name it in the lists of `tables/mod.rs` and `command.rs`. State and registers go only in the
//!    first.
//! 3. Give its layout in `tables/gen7.rs`, as `ABSENT` if it came later, and again in each table
//!    where it changes.
//!
//! The simulator then fails to compile until it executes the command. This crate's tests take it up
//! by themselves.
//!
//! # Adding a generation
//!
//! A new variant of `Encoding` fails to compile in `tables/mod.rs`. Write a file there with the
//! differences from the last table, and add the encoding to the match. A new field is `ABSENT` in
//! `tables/gen7.rs`.
//!
//! Positions are those of Mesa's `genxml`, unless a declaration names another source.
#![forbid(unsafe_code)]

// Layer: positions, fields and packed dwords
mod model;

// Layer: what each structure holds
mod structures;

// Layer: where each encoding puts it
mod tables;

// Layer: packing and unpacking
mod command;
mod structure;

// Layer: tests of every structure in every encoding
#[cfg(test)]
mod tests;

pub use command::{Command, Kind, Repeating};
pub use model::{Error, Packet, Register};
pub use structure::Structure;
pub use structures::{media, pipeline, registers, state, streamer};
