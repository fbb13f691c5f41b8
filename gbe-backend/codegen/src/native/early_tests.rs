//! Moves comparisons ahead of the arithmetic before them, so that a flag is ready when it is read.

use super::Pass;
use super::code::{Code, Inst};
use gen_isa::{Instruction, Opcode, Place};

/// This many instructions outlast a flag's latency, and this many that of a register.
const REACH: usize = 5;
const GAP: usize = 3;

pub const EARLY_TESTS: Pass = Pass {
    name: "early_tests",
    is_needed: |_, controls| controls.scheduling,
    run: |code, _| run(code),
};

fn run(code: &mut Code) {
    for block in &mut code.blocks {
        for index in 0..block.insts.len() {
            let test = block.insts[index].instruction;
            if test.opcode == Opcode::Cmp && test.dst.is_null() && is_plain(&test) {
                let passed = room_before(&test, &block.insts[..index]);
                block.insts[index - passed..=index].rotate_right(1);
            }
        }
    }
}

fn room_before(test: &Instruction, earlier: &[Inst]) -> usize {
    // A wide instruction uses both halves of a flag register.
    let shares_flag = |other: &Instruction| {
        (other.predicate.is_some() || other.writes_flag())
            && other.flag as u8 / 2 == test.flag as u8 / 2
    };
    let feeds = |other: &Instruction| {
        let Some(written) = other.dst.grf_span(other.lanes) else { return false };
        let mut read = test.sources().iter().filter_map(|source| source.grf_span(test.lanes));
        read.any(|read| read.start < written.end && written.start < read.end)
    };
    let nearest = || earlier.iter().rev().take(REACH + GAP).map(|inst| &inst.instruction);
    let free = nearest().take_while(|other| is_plain(other) && !shares_flag(other)).count();
    let after_source = nearest().position(feeds).map_or(REACH, |place| place.saturating_sub(GAP));
    free.min(after_source)
}

/// Whether it is arithmetic on general registers alone.
fn is_plain(instruction: &Instruction) -> bool {
    let mut operands = instruction.sources().iter().chain([&instruction.dst]);
    instruction.opcode.is_arithmetic()
        && operands
            .all(|it| it.is_null() || matches!(it.place, Place::Grf(_) | Place::Immediate(_)))
}
