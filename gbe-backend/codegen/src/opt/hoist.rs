//! Moves invariant arithmetic out of loops, for as long as there are registers to hold it.

use crate::analysis::{loops::Loops, pressure};
use crate::ir::cfg::Cfg;
use crate::ir::{Function, Value};

/// Hoists while a loop's values, at `simd` lanes, take at most `budget` bytes.
pub fn run(function: &mut Function, simd: u32, budget: u32) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    if loops.loops.is_empty() {
        return;
    }
    let sizes = pressure::sizes(function, simd);
    let mut pressure = pressure::by_block(function, &cfg, &sizes);
    let mut homes = function.homes();
    let use_counts = function.use_counts();
    let mut counted = vec![None; function.value_count()];

    for the_loop in loops.loops.iter().rev() {
        let blocks = loops.blocks(the_loop);
        let preheader = cfg.immediate_dominator(the_loop.header);
        if !blocks.iter().all(|&block| cfg.dominates(the_loop.header, block)) {
            continue;
        }
        let peak = blocks.iter().map(|block| pressure[block.index()]).max().unwrap_or(0);
        let mut added = 0;
        let mut hoisted = Vec::new();
        for &block in blocks.iter().filter(|&&b| loops.depth(b) == loops.depth(the_loop.header)) {
            hoisted.extend(function[block].insts.extract_if(.., |inst| {
                let inside = |value: Value| loops.contains(the_loop, homes[value.index()]);
                if !inst.op.is_pure() || inst.uses().any(inside) {
                    return false;
                }
                let result = inst.results[0].index();
                let is_freed = |value: &Value| {
                    use_counts[value.index()] == 1 && counted[value.index()] == Some(preheader)
                };
                let freed: u32 = inst.uses().filter(is_freed).map(|v| sizes[v.index()]).sum();
                // Many scalars share a register.
                let limit = if sizes[result] < 2 * simd { budget * 4 / 3 } else { budget };
                if sizes[result] > freed && peak + added + sizes[result] - freed > limit {
                    return false;
                }
                added = added + sizes[result] - freed;
                (homes[result], counted[result]) = (preheader, Some(preheader));
                true
            }));
        }
        function[preheader].insts.extend(hoisted);
        for block in blocks {
            pressure[block.index()] += added;
        }
    }
}
