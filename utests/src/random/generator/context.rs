//! What holds at the point of the program that is being made.

use crate::random::types::Int;

/// How a value differs across a work-group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    Uniform,
    Varying,
}

/// What a statement does with a place in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
}

/// What is asked of an expression.
#[derive(Clone, Copy)]
pub struct Want {
    pub depth: u32,
    pub spread: Spread,
}

impl Want {
    pub fn varying(depth: u32) -> Self {
        Self { depth, spread: Spread::Varying }
    }

    pub fn is_uniform(self) -> bool {
        self.spread == Spread::Uniform
    }

    pub fn deeper(self) -> Self {
        Self { depth: self.depth.saturating_sub(1), ..self }
    }
}

/// What may happen at a point of the program.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    pub depth: u32,
    /// The whole group passes here together, so a barrier may stand here.
    pub convergent: bool,
    pub may_break: bool,
    pub may_continue: bool,
    pub may_return: bool,
}

impl Flow {
    /// The flow under a branch. Part of a group must not leave what the whole group is in.
    pub fn inside(self, condition: Spread) -> Self {
        let depth = self.depth + 1;
        if self.convergent && condition == Spread::Varying {
            Self { depth, ..Self::default() }
        } else {
            Self { depth, ..self }
        }
    }

    pub fn in_loop(self, condition: Spread) -> Self {
        Self { may_break: true, may_continue: true, ..self.inside(condition) }
    }
}

/// The variables in scope.
#[derive(Clone, Default)]
pub struct Names {
    pub varying: Vec<(String, Int)>,
    /// Assigned only uniform values, and only where the whole group passes.
    pub uniform: Vec<(String, Int)>,
    /// The counters of the enclosing loops. Bodies only read them.
    pub counters: Vec<(String, Spread)>,
    pub floats: Vec<String>,
    pub vectors: Vec<(String, Int)>,
    /// Private arrays, with their lengths.
    pub arrays: Vec<(String, Int, u32)>,
    /// Texts that name a `Mixed` which is this work-item's alone.
    pub structs: Vec<&'static str>,
}
