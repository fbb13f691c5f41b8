//! Errors in a program, worded as clang's are.

use crate::llvm::{Value, ValueKind};
use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Error>;

/// Lines for the build log.
#[derive(Debug)]
pub struct Error(pub String);

impl Error {
    pub fn new(message: impl Display) -> Error {
        Error(format!("error: {message}\n"))
    }

    /// Names the line of an instruction, or failing that of its function.
    pub fn at(place: Value, message: impl Display) -> Error {
        let prefix = match place.kind() {
            ValueKind::LLVMInstructionValueKind if place.line() == 0 => {
                return Error::at(place.block().function(), message);
            }
            ValueKind::LLVMInstructionValueKind => {
                format!("{}:{}:{}: ", place.file(), place.line(), place.column())
            }
            ValueKind::LLVMFunctionValueKind if place.line() != 0 => {
                format!("{}:{}: ", place.file(), place.line())
            }
            _ => String::new(),
        };
        Error(prefix + &Error::new(message).0)
    }
}
