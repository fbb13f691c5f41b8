//! The forms that code takes between passes.

use crate::ir::Function;
use crate::layout::{Layout, Masks};
use crate::machine::Program;
use crate::native;
use crate::regalloc::{self, Allocation, Window};
use gen_binary::controls::Dump;
use std::error::Error;
use std::fmt::{self, Display, Formatter};

pub type Verdict = Result<(), Box<dyn Error>>;

/// What a pass leaves. It can be dumped and checked.
pub trait Form: Display {
    const STAGE: Dump;

    fn check(&self) -> Verdict;
}

/// For a pass that changes code in place.
impl<F: Form> Form for &F {
    const STAGE: Dump = F::STAGE;

    fn check(&self) -> Verdict {
        F::check(self)
    }
}

impl Form for Function {
    const STAGE: Dump = Dump::GenIr;

    fn check(&self) -> Verdict {
        Ok(self.verify()?)
    }
}

impl Form for Program {
    const STAGE: Dump = Dump::Machine;

    fn check(&self) -> Verdict {
        Ok(self.verify()?)
    }
}

impl Form for native::Code {
    const STAGE: Dump = Dump::Native;

    fn check(&self) -> Verdict {
        Ok(self.verify()?)
    }
}

/// A function whose blocks are in their final order.
pub struct LaidOut {
    pub function: Function,
    pub layout: Layout,
}

impl Display for LaidOut {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.function, self.layout.comments(&self.function))
    }
}

impl Form for LaidOut {
    const STAGE: Dump = Dump::GenIr;

    fn check(&self) -> Verdict {
        self.function.check()?;
        Ok(self.layout.verify(&self.function)?)
    }
}

/// The masks of a function with this many blocks.
pub struct Masked {
    pub masks: Masks,
    pub block_count: usize,
}

impl Display for Masked {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.masks.fmt(f)
    }
}

impl Form for Masked {
    const STAGE: Dump = Dump::Machine;

    fn check(&self) -> Verdict {
        match &self.masks {
            Masks::Structured(structure) => Ok(structure.verify(self.block_count)?),
            Masks::Goto | Masks::Software => Ok(()),
        }
    }
}

/// An allocation, with what it must be true to.
pub struct Allocated<'a> {
    pub allocation: Allocation,
    pub before: &'a Program,
    pub windows: &'a [Window],
}

impl Display for Allocated<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.allocation.fmt(f)
    }
}

impl Form for Allocated<'_> {
    const STAGE: Dump = Dump::Machine;

    fn check(&self) -> Verdict {
        self.allocation.placed().check()?;
        Ok(regalloc::check(self.before, &self.allocation, self.windows)?)
    }
}
