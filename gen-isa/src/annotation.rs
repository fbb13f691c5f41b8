//! What an instruction waits for, where the scoreboard is the software's.
//!
//! Sources: Mesa's `brw_eu_defines.h` and `brw_fs_scoreboard.cpp`, and IGC's `SWSB_G4IR.cpp`.

use crate::named_enum;

/// How many sends and math instructions a thread can tell apart while they run.
pub const TOKEN_COUNT: usize = 16;
/// The furthest instruction that an annotation can name.
pub const LONGEST_DISTANCE: u8 = 7;
/// An instruction of the in-order pipe has finished once this many more have entered it.
pub const PIPE_DEPTH: usize = 10;

/// A bit for each token.
pub type TokenSet = u16;

named_enum! {
    /// What an instruction does with a token.
    pub enum TokenUse {
        /// It takes the token, once the last owner has finished.
        Set = "",
        /// It waits until the owner has read its sources.
        Sources = ".src",
        /// It waits until the owner has finished.
        Result = ".dst",
    }
}

named_enum! {
    /// What a `sync` waits for, beyond its annotation.
    pub enum SyncFunction {
        Nothing = 0 "nop",
        /// The sources of the tokens in src0, or if that is null of all.
        Sources = 2 "allrd",
        /// Their results, likewise.
        Results = 3 "allwr",
        /// Gen12's spelling of `wait`, which exists only in text and in the binary form.
        Barrier = 14 "bar",
    }
}

/// Only one use of a token goes with a distance: [`TokenUse::Set`] on a send or a math
/// instruction, and [`TokenUse::Result`] on any other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Annotation {
    /// It waits for the in-order instruction this far back, and so for all before that one. 0
    /// names none.
    pub distance: u8,
    pub token: Option<(u8, TokenUse)>,
}

impl Annotation {
    pub const NONE: Self = Self { distance: 0, token: None };
}
