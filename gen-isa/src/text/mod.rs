//! The text form, in the syntax of Intel's assembler (`iga64`).

mod parser;
mod printer;

pub use parser::{ParseError, parse, parse_instruction};
pub use printer::listing;

use crate::Options;

/// The options that are written in braces.
const OPTION_NAMES: [(Options, &str); 9] = [
    // Gen11's name for both bits of the thread control.
    (Options::ATOMIC.union(Options::SWITCH), "NoPreempt"),
    (Options::ACCUMULATOR_WRITE, "AccWrEn"),
    (Options::ATOMIC, "Atomic"),
    (Options::BREAKPOINT, "Breakpoint"),
    (Options::END_OF_THREAD, "EOT"),
    (Options::NO_DEPENDENCY_CHECK, "NoDDChk"),
    (Options::NO_DEPENDENCY_CLEAR, "NoDDClr"),
    (Options::SERIALIZE, "Serialize"),
    (Options::SWITCH, "Switch"),
];

/// The text shows the end of the thread in the extended descriptor too.
const EXTENDED_END_OF_THREAD: u32 = 1 << 5;
/// The bits of the extended descriptor that Gen12's text gives by name.
const SHARED_FUNCTION: u32 = 0xf;
