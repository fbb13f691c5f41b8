//! Spoils the allocator's own work in every way of a kind. `filetests/check/` has single faults.

use super::check;
use crate::layout::Masks;
use crate::machine::{Kind, Program};
use crate::regalloc::allocation::Allocation;
use crate::regalloc::search::allocate;

const PROGRAMS: [&str; 2] = [
    include_str!("../../../filetests/allocate/spills.mir"),
    include_str!("../../../filetests/allocate/spill_beside_waiting_lanes.mir"),
];

/// Calls `spoil` with a fresh allocation for each instruction's block and index, and expects a
/// fault wherever it says that it has changed something. Gives how often it did.
fn count_caught(spoil: impl Fn(&mut Allocation, usize, usize) -> bool) -> usize {
    let mut caught = 0;
    for text in PROGRAMS {
        let before: Program = text.parse().unwrap();
        let sound = allocate(&before, &Masks::Goto, &[], 32).unwrap();
        check(&before, &sound, &[]).unwrap();
        for (block, insts) in sound.program.blocks.iter().enumerate() {
            for (index, inst) in insts.iter().enumerate() {
                let mut spoiled = sound.clone();
                if spoil(&mut spoiled, block, index) {
                    assert!(check(&before, &spoiled, &[]).is_err(), "at `{inst}`:\n{spoiled}");
                    caught += 1;
                }
            }
        }
    }
    caught
}

#[test]
fn each_lost_spill_is_caught() {
    let caught = count_caught(|allocation, block, index| {
        let is_exit = block + 1 == allocation.program.blocks.len();
        let insts = &mut allocation.program.blocks[block];
        let lost = insts.remove(index);
        // Nothing reads what the last one spills.
        let is_last = is_exit && index == insts.len();
        matches!(lost.kind, Kind::Spill(_)) && !is_last
    });
    assert_eq!(caught, 7);
}

#[test]
fn each_fill_from_the_next_slot_is_caught() {
    let caught = count_caught(|allocation, block, index| {
        let Kind::Fill(slot) = &mut allocation.program.blocks[block][index].kind else {
            return false;
        };
        *slot += 1;
        true
    });
    assert!(caught > 5, "{caught}");
}

#[test]
fn each_pair_of_sources_in_one_place_is_caught() {
    let caught = count_caught(|allocation, block, index| {
        let reads: Vec<_> = allocation.program.blocks[block][index].reads().collect();
        let [first, second, ..] = reads[..] else { return false };
        allocation.places[first.index()] = allocation.places[second.index()];
        true
    });
    assert!(caught > 3, "{caught}");
}
