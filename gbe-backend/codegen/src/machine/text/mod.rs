//! The text form of machine code. `docs/compiler.md` describes it.

mod message;
mod parse;
mod print;

pub use print::FileByte;
