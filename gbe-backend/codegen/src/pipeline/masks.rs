//! Chooses how a function's lanes part and meet again.

use super::form::LaidOut;
use crate::layout::Masks;
use crate::layout::structure::{self, Step, Structure};
use crate::machine::Program;
use crate::native;
use gen_device::Family;

/// How many instructions splitting and spilling seldom make of one.
const LIKELY_GROWTH: usize = 3;

/// Gives nothing if only software masks will do.
pub fn in_hardware(laid_out: &LaidOut, program: &Program, family: &Family) -> Option<Masks> {
    let LaidOut { function, layout } = laid_out;
    if !layout.frontiers.resumptions().is_empty() {
        return None;
    } else if family.flow.has_goto {
        return Some(Masks::Goto);
    }
    let guess = |&step: &Step| match step {
        Step::Block(block) => program.blocks[block.index()].len() * LIKELY_GROWTH,
        _ => 1,
    };
    let is_near = |found: &Structure| {
        found.longest_reach(found.steps.iter().map(guess)) <= native::branch_reach(family)
    };
    structure::find(function, layout).filter(is_near).map(Masks::Structured)
}
