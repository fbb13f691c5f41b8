//! Sends each fill as early as its registers are free, so that its reply is there when it is read.

use super::allocation::Allocation;
use crate::machine::{Inst, Kind, REGISTER_BYTES, VReg};
use std::ops::Range;

/// This many instructions outlast a reply from L3.
const REACH: usize = 40;

pub fn reschedule(allocation: &mut Allocation) {
    let Allocation { program, places, .. } = allocation;
    let registers = |vreg: VReg| -> Range<u32> {
        let start = places[vreg.index()];
        let end = start + program.storage[vreg.index()].bytes;
        start / REGISTER_BYTES..end.div_ceil(REGISTER_BYTES)
    };
    for block in &mut program.blocks {
        for index in 0..block.len() {
            let (Kind::Fill(slot), Some(vreg)) = (block[index].kind, block[index].writes().next())
            else {
                continue;
            };
            let filled = registers(vreg);
            let overlaps = |other: Range<u32>| other.start < filled.end && filled.start < other.end;
            let may_pass = |inst: &&Inst| {
                !matches!(inst.kind, Kind::Call(_) | Kind::Enter)
                    && inst.kind != Kind::Spill(slot)
                    && !inst.reads().chain(inst.writes()).map(registers).any(overlaps)
            };
            let passed = block[..index].iter().rev().take(REACH).take_while(may_pass).count();
            block[index - passed..=index].rotate_right(1);
        }
    }
}
