//! What declarations and tables are made of.

// Layer: bits
mod error;
mod opcode;
mod packet;
pub mod position;

// Layer: named fields
mod field;

// Layer: the macros that declare structures
mod declare;

pub use declare::{Declared, Register};
pub(crate) use declare::{codes, commands, group, registers, structures};
pub use error::Error;
pub use field::{Field, Leaf, Name, Notation, Scalar};
pub use opcode::Opcode;
pub use packet::Packet;
