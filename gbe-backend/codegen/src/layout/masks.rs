//! How a function's lanes part and meet again.

use super::structure::Structure;
use std::fmt::{self, Display, Formatter};

pub enum Masks {
    Goto,
    Structured(Structure),
    /// A register holds each lane's next block.
    Software,
}

impl Masks {
    pub fn is_software(&self) -> bool {
        matches!(self, Masks::Software)
    }
}

/// As comments.
impl Display for Masks {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Masks::Goto => writeln!(f, "; goto and join"),
            Masks::Software => writeln!(f, "; software masks"),
            Masks::Structured(structure) => {
                structure.steps.iter().try_for_each(|step| writeln!(f, "; {step}"))
            }
        }
    }
}
